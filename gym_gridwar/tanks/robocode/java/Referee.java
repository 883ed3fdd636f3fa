import java.awt.geom.Rectangle2D;
import java.io.EOFException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.*;
import net.sf.robocode.battle.IBattleManagerBase;
import net.sf.robocode.core.ContainerBase;
import net.sf.robocode.io.Logger;
import net.sf.robocode.security.HiddenAccess;
import robocode.control.*;
import robocode.control.events.*;
import robocode.control.snapshot.*;

/**
 * Runs real Robocode, headless, a turn for each request. It talks to Python between turns, where no
 * robot's clock runs. Its settings are the system properties that begin with "referee.".
 */
public class Referee extends BattleAdaptor {
    private static final String RELAYS = "gridwar.relay.";
    private static final int SEATS = setting("seats"), ROUNDS = setting("rounds");
    // The time before a robot loses its turn. It is generous, so that a busy machine changes no result.
    private static final long TURN_MILLIS = 50;

    private final Pipe pipe = new Pipe();
    private final Deque<String> log = new ArrayDeque<>(); // The engine's latest errors and messages.
    private final Set<String> noted = new HashSet<>(); // This round's troubles.
    private final RobotSpecification[] lineup = new RobotSpecification[SEATS];
    private final List<Seat> seats = new ArrayList<>();
    private Request request;
    private Report report;
    private Object battle;
    private volatile String lastError = "";
    private boolean isFollowed, isLeaving, reportsEachTurn, wasDecided;

    private interface Step {
        void run() throws Exception;
    }

    public static void main(String[] ignored) {
        Housekeeping.followParent();
        Referee referee = new Referee();
        referee.orFail(referee::run);
    }

    private static int setting(String name) {
        return Integer.getInteger("referee." + name);
    }

    private void run() throws Exception {
        Housekeeping.loadJavaServices();
        Random robotsRandom = Housekeeping.mathRandom();
        RobocodeEngine.setLogMessagesEnabled(false);
        RobocodeEngine engine = new RobocodeEngine(Housekeeping.HOME.toFile());
        engine.addBattleListener(this);
        if (System.getSecurityManager() == null) {
            throw new IllegalStateException("its security manager is off, so no robot may run");
        }
        RobotSpecification[] robots = engine.getLocalRepository();
        list(robots);
        double[] robotOfPlayer = pipe.read(setting("players"));
        Set<Path> shipped = new HashSet<>(Housekeeping.filesIn(Housekeeping.ROBOTS_DATA));
        var field = new BattlefieldSpecification(setting("width"), setting("height"));
        double cooling = Double.parseDouble(System.getProperty("referee.cooling"));
        request = new Request(pipe, SEATS);
        do {
            // Nothing outlasts a battle: neither what a robot has saved, nor a ban.
            Housekeeping.empty(Housekeeping.ROBOTS_DATA, shipped);
            for (int seat = 0; seat < SEATS; seat++) {
                RobotSpecification robot = robots[(int) robotOfPlayer[request.player(seat)]];
                Object item = HiddenAccess.getFileSpecification(robot);
                Hidden.call(item, "setValid", true);
                lineup[seat] = Hidden.call(item, "createRobotSpecification"); // Each seat needs its own.
            }
            RandomFactory.getRandom().setSeed(request.seed);
            robotsRandom.setSeed(~request.seed);
            isLeaving = false;
            long inactivity = setting("inactivity");
            engine.runBattle(new BattleSpecification(ROUNDS, inactivity, cooling, false, field, lineup), true);
        } while (isLeaving);
        throw new IllegalStateException("the battle broke off: " + log.peekLast());
    }

    /** Tells Python all that the engine has found in its folder. */
    private void list(RobotSpecification[] robots) throws IOException {
        for (RobotSpecification robot : robots) {
            Object item = HiddenAccess.getFileSpecification(robot);
            String jar = robot.getJarFile().toString();
            String kind = Hidden.<Boolean>call(item, "isTeam") ? "team"
                    : Hidden.<Boolean>call(item, "isSentryRobot") ? "sentry"
                    : !jar.contains(".jar") || Hidden.<Boolean>call(item, "validate") ? "robot" : "broken";
            pipe.note("found", kind, robot.getClassName(), jar);
        }
        noteCpu();
        pipe.note("ready", String.join("; ", log));
    }

    @Override
    public void onBattleStarted(BattleStartedEvent event) {
        orFail(() -> {
            battle = Hidden.get(ContainerBase.getComponent(IBattleManagerBase.class), "battle");
            if (peers().size() != SEATS) {
                throw new IllegalStateException("it cannot load a robot: " + log.peekLast());
            }
            // Raising the CPU constant would not do: the engine waits 300 times that if it misses a robot's start.
            if (setting("limited") == 0) {
                Hidden.set(battle, "millisWait", TURN_MILLIS);
            }
            RobotSetup[] starts = chooseStarts();
            peers().forEach(peer -> Hidden.call(peer, "initializeRound", peers(), starts));
        });
    }

    @Override
    public void onRoundEnded(RoundEndedEvent event) {
        orFail(() -> {
            if (isFollowed) {
                throw new IllegalStateException("a round broke off: " + log.peekLast());
            }
            chooseStarts();
        });
    }

    private List<Object> peers() {
        return Hidden.get(battle, "robots");
    }

    private RobotSetup[] chooseStarts() {
        RobotSetup[] starts = new RobotSetup[SEATS];
        for (int seat = 0; seat < SEATS; seat++) {
            starts[seat] = request.start(seat);
            // The engine would reject a start that overlaps where a robot was before.
            Hidden.<Rectangle2D>call(peers().get(seat), "getBoundingBox").setRect(-100, -100, 1, 1);
        }
        Hidden.set(battle, "initialRobotSetups", starts);
        return starts;
    }

    @Override
    public void onRoundStarted(RoundStartedEvent event) {
        orFail(() -> {
            if (isLeaving) {
                return;
            }
            seats.clear();
            noted.clear();
            for (IRobotSnapshot robot : event.getStartSnapshot().getRobots()) {
                int seat = seats.size();
                if (robot.getX() != request.start(seat).getX()) {
                    throw new IllegalStateException("it moved the start of " + robot.getName());
                }
                seats.add(new Seat(peers().get(seat), lineup[seat].getClassName().startsWith(RELAYS)));
            }
            reportsEachTurn = setting("watched") == 1 || seats.stream().anyMatch(seat -> seat.isRelay);
            report = new Report(pipe, seats);
            isFollowed = true;
            wasDecided = false;
            for (Seat seat : seats) {
                seat.awaitStart();
            }
            passOrders();
        });
    }

    @Override
    public void onTurnEnded(TurnEndedEvent event) {
        orFail(() -> {
            if (isFollowed) {
                awaitRelays();
            }
            noteTroubles(event.getTurnSnapshot());
            boolean isDecided = Hidden.<Integer>get(battle, "endTimer") > 0;
            if (!isFollowed || !(reportsEachTurn || isDecided)) {
                return;
            }
            if (isDecided && !wasDecided) {
                noteCpu();
                wasDecided = true;
            }
            report.send(event.getTurnSnapshot(), Hidden.get(battle, "deathRobots"), reportsEachTurn);
            request = new Request(pipe, SEATS);
            if (request.beginsRound) {
                leaveRound(event.getTurnSnapshot().getRound());
            } else {
                passOrders();
            }
        });
    }

    private void noteCpu() throws IOException {
        pipe.note("cpu", ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos() / 1e9);
    }

    private void awaitRelays() {
        for (Seat seat : seats) {
            if (seat.isRelay) {
                seat.awaitSleep();
            }
        }
    }

    private void passOrders() {
        for (int seat = 0; seat < SEATS; seat++) {
            if (seats.get(seat).isRelay) {
                seats.get(seat).order(request.orders(seat));
            }
        }
    }

    private void leaveRound(int round) {
        isFollowed = false;
        isLeaving = request.beginsBattle || round == ROUNDS - 1;
        if (!wasDecided) {
            peers().forEach(peer -> Hidden.call(peer, "kill"));
        }
        if (isLeaving && round < ROUNDS - 1) {
            Hidden.call(battle, "stop", false);
        }
    }

    private void noteTroubles(ITurnSnapshot turn) throws IOException {
        for (int seat = 0; seat < SEATS; seat++) {
            String trouble = seats.get(seat).trouble(turn.getTurn());
            if (trouble != null && isFollowed && !wasDecided && noted.add(seat + trouble)) {
                String name = Hidden.call(seats.get(seat).peer, "getName");
                String cause = trouble.equals("was disabled") ? causeFor(name) : "";
                if (turn.getRound() == 0 && cause.contains("could not be started or loaded")) {
                    pipe.note("unloadable", request.player(seat), lastError);
                }
                pipe.note("trouble", request.player(seat), name, trouble, cause);
            }
        }
    }

    private String causeFor(String robot) {
        Logger.logMessage(""); // The engine holds back what robots' threads log, until the next message.
        synchronized (log) {
            String cause = log.stream().filter(line -> line.contains(robot)).findFirst().orElse("");
            log.removeIf(line -> line.contains(robot));
            return cause;
        }
    }

    @Override
    public void onBattleError(BattleErrorEvent event) {
        String error = event.getError();
        addToLog(error.lines().limit(2).reduce("", (text, line) -> text + " " + line));
        // The root cause of a stack trace comes last.
        lastError = error.lines().filter(line -> !line.isBlank() && !line.startsWith("\t")).reduce("", (a, b) -> b);
    }

    @Override
    public void onBattleMessage(BattleMessageEvent event) {
        // Other messages only report progress, and would push errors out of the log.
        event.getMessage().lines().filter(this::namesARobot).forEach(this::addToLog);
    }

    private boolean namesARobot(String line) {
        return Arrays.stream(lineup).anyMatch(robot -> robot != null && line.contains(robot.getClassName()));
    }

    private void addToLog(String line) {
        synchronized (log) {
            // The engine's progress dots end up in front of the next message.
            log.add(line.substring(0, Math.min(line.length(), 500)).replaceFirst("^[\\s.]+", "").strip());
            if (log.size() > 20) {
                log.remove();
            }
        }
    }

    /** Reports any error and halts, since the engine would swallow a listener's error and play on. */
    private void orFail(Step step) {
        try {
            step.run();
        } catch (EOFException gone) {
            Housekeeping.leave();
        } catch (Throwable error) {
            try {
                pipe.note("error", error instanceof IllegalStateException ? error.getMessage() : error);
            } catch (IOException gone) {
                Housekeeping.leave();
            }
            Runtime.getRuntime().halt(1);
        }
    }
}
