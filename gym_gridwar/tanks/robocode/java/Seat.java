import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import robocode.Event;

/** One robot in one round, accessed through the engine's RobotPeer. */
final class Seat {
    static final String[] REMAINDERS = {
        "distanceRemaining", "bodyTurnRemaining", "gunTurnRemaining", "radarTurnRemaining"
    };
    private static final String[] LIMITS = {"maxVelocity", "maxTurnRate"};
    private static final String[] FLAGS = {
        "isAdjustGunForBodyTurn", "isAdjustRadarForGunTurn", "isAdjustRadarForBodyTurn", "scan"
    };
    // The engine's limits on skipped turns in a row. A robot that uses files has the higher limit.
    private static final int MAX_SKIPS = 30, MAX_SKIPS_WITH_IO = 240;
    private static final int START_MILLIS = 5000;

    final Object peer;
    final boolean isRelay;
    private int missedTurns, shots;

    Seat(Object peer, boolean isRelay) {
        this.peer = peer;
        this.isRelay = isRelay;
    }

    Object commands() {
        return Hidden.<AtomicReference<?>>get(peer, "commands").get();
    }

    /** Replaces the orders with which the relay ended its turn. Call it while the relay sleeps. */
    void order(double[] orders) {
        Object commands = commands();
        int at = 0;
        for (String[] names : List.of(REMAINDERS, LIMITS)) {
            for (String name : names) {
                Hidden.set(commands, name, orders[at++]);
            }
        }
        for (String name : FLAGS) {
            Hidden.set(commands, name, orders[at++] != 0);
        }
        double power = orders[at], heading = orders[at + 1];
        boolean isAssisted = orders[at + 2] != 0;
        List<Object> bullets = Hidden.get(commands, "bullets");
        bullets.clear();
        if (power != 0) {
            String kind = "net.sf.robocode.peer.BulletCommand";
            bullets.add(Hidden.make(commands, kind, power, isAssisted, heading, ++shots));
        }
    }

    /** Waits until the robot has given its first orders, or has failed. */
    void awaitStart() throws InterruptedException {
        for (int waited = 0; isRelay || waited < START_MILLIS; waited++) {
            if (is("isSleeping") || !is("isAlive") || Hidden.<Boolean>get(peer, "isEnergyDrained")) {
                return;
            }
            Thread.sleep(1);
        }
    }

    /** Waits until the relay has ended its turn, so that it skips no turn however busy the machine is. */
    void awaitSleep() {
        while (is("isRunning") && !is("isSleeping")) {
            Hidden.call(peer, "waitSleeping", 100L, 1);
        }
    }

    /** Returns a relay's events since the list was last cleared. */
    List<Event> events() {
        return Hidden.<Supplier<List<Event>>>get(Hidden.get(peer, "robotProxy"), "robot").get();
    }

    /** Returns what has gone wrong with the robot in this turn, or null. */
    String trouble(int time) {
        if (Hidden.<Boolean>get(peer, "isEnergyDrained")) {
            return "was disabled";
        }
        if (!is("isAlive")) {
            // The engine does not wait for a dead robot. On a busy machine its thread may wake up many
            // turns late, and the engine would count those as skipped and ban it.
            Hidden.set(peer, "currentExecutionTime", time);
            return null;
        }
        missedTurns = Hidden.<Integer>get(peer, "currentExecutionTime") == time ? 0 : missedTurns + 1;
        if (missedTurns > (Hidden.<Boolean>get(peer, "isIORobot") ? MAX_SKIPS_WITH_IO : MAX_SKIPS)) {
            // The engine would wait out each turn. If the robot comes back, the engine penalises it.
            Hidden.call(peer, "setRunning", is("isSleeping"));
            return "hung";
        }
        return missedTurns > 0 ? "skipped turns" : null;
    }

    private boolean is(String question) {
        return Hidden.call(peer, question);
    }
}
