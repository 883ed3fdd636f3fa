import java.io.File;
import java.io.IOException;
import java.io.PrintStream;
import java.util.Arrays;
import robocode.control.BattleSpecification;
import robocode.control.BattlefieldSpecification;
import robocode.control.RandomFactory;
import robocode.control.RobocodeEngine;
import robocode.control.RobotSetup;
import robocode.control.RobotSpecification;
import robocode.control.events.BattleAdaptor;
import robocode.control.events.BattleErrorEvent;
import robocode.control.events.RoundStartedEvent;
import robocode.control.events.TurnEndedEvent;
import robocode.control.snapshot.IRobotSnapshot;

/**
 * Runs battles in real Robocode, headless, and prints a line for each thing that happens. The
 * arguments are the robots. The settings are system properties that begin with "referee.".
 */
public class Referee extends BattleAdaptor {
    private final PrintStream out = System.out; // The engine takes it over.
    private long ticks;
    private boolean decided;

    @Override
    public void onRoundStarted(RoundStartedEvent event) {
        decided = false;
    }

    @Override
    public void onTurnEnded(TurnEndedEvent event) {
        ticks++;
        if (decided) {
            return;
        }
        IRobotSnapshot[] robots = event.getTurnSnapshot().getRobots();
        int alive = 0;
        int winner = -1;
        for (int seat = 0; seat < robots.length; seat++) {
            String said = robots[seat].getOutputStreamSnapshot();
            if (said != null && !said.isEmpty()) {
                for (String line : said.split("\\R")) {
                    out.println("said " + seat + " " + line);
                }
            }
            if (robots[seat].getState().isAlive()) {
                alive++;
                winner = seat;
            }
        }
        if (alive <= 1) {
            decided = true;
            out.print("round " + event.getTurnSnapshot().getTurn() + " " + winner);
            for (IRobotSnapshot robot : robots) {
                out.print(" " + robot.getScoreSnapshot().getCurrentScore());
            }
            out.println();
        }
    }

    @Override
    public void onBattleError(BattleErrorEvent event) {
        out.println("error " + event.getError().replaceAll("\\R", " "));
    }

    private static double cpuSeconds() {
        return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos() / 1e9;
    }

    private static double[] numbers(String setting) {
        String text = System.getProperty("referee." + setting);
        return Arrays.stream(text.split(","))
                .filter(part -> !part.isEmpty())
                .mapToDouble(Double::parseDouble)
                .toArray();
    }

    private static BattleSpecification battle(RobotSpecification[] robots, int rounds) {
        double[] size = numbers("field");
        double[] starts = numbers("starts");
        RobotSetup[] setups = starts.length == 0 ? null : new RobotSetup[robots.length];
        for (int at = 0; at < starts.length; at += 3) {
            setups[at / 3] = new RobotSetup(starts[at], starts[at + 1], starts[at + 2]);
        }
        var field = new BattlefieldSpecification((int) size[0], (int) size[1]);
        long inactivity = (long) numbers("inactivity")[0];
        double cooling = numbers("cooling")[0];
        return new BattleSpecification(field, rounds, inactivity, cooling, 100, false, robots, setups);
    }

    private void run(String[] names) {
        RobocodeEngine.setLogMessagesEnabled(false);
        RobocodeEngine engine = new RobocodeEngine(new File(System.getProperty("WORKINGDIRECTORY")));
        engine.addBattleListener(this);
        RobotSpecification[] robots = engine.getLocalRepository(String.join(",", names));
        if (robots.length != names.length) {
            throw new IllegalArgumentException("it cannot load all of " + String.join(", ", names));
        }
        long seed = Long.getLong("referee.seed");
        for (int count = Integer.getInteger("referee.battles"); count > 0; count--) {
            RandomFactory.resetDeterministic(seed + count);
            ticks = 0;
            double began = cpuSeconds();
            engine.runBattle(battle(robots, Integer.getInteger("referee.rounds")), true);
            out.println("battle " + ticks + " " + (cpuSeconds() - began));
        }
    }

    /** Standard input closes when whoever started this has gone, however that came about. */
    private static void followParent() {
        try {
            System.in.read();
        } catch (IOException error) {
            // It has gone as well.
        }
        Runtime.getRuntime().halt(1);
    }

    public static void main(String[] names) {
        new Thread(Referee::followParent).start();
        Referee referee = new Referee();
        try {
            referee.run(names);
        } catch (RuntimeException error) {
            referee.out.println("error " + error.getMessage());
        }
        referee.out.flush();
        System.exit(0);
    }
}
