import java.io.IOException;
import java.util.*;
import robocode.*;
import robocode.control.snapshot.*;

/** Sends Python the state after each turn of one round. relay.py reads the values in this order. */
final class Report {
    // As in constants.py.
    private static final int SCAN = 2, HIT_BY_BULLET = 3, HIT_WALL = 4, HIT_ROBOT = 5, BULLET_HIT = 6,
            BULLET_HIT_BULLET = 7, BULLET_MISSED = 8, ROBOT_DEATH = 9, WIN = 10, NOBODY = -1;
    private static final int FLYING = 0, INTO_WALL = 1, INTO_TANK = 2, INTO_BULLET = 3;

    private final Pipe pipe;
    private final List<Seat> seats;
    private final List<String> names = new ArrayList<>();
    private final Map<Long, Integer> firedAt = new HashMap<>();
    private final Set<Long> ended = new HashSet<>();

    Report(Pipe pipe, List<Seat> seats) {
        this.pipe = pipe;
        this.seats = seats;
        seats.forEach(seat -> names.add(Hidden.call(seat.peer, "getName")));
    }

    /** The `dying` robots were killed between turns, and the engine counts their deaths in the next turn. */
    void send(ITurnSnapshot turn, List<?> dying, boolean withBullets) throws IOException {
        pipe.put(turn.getTurn());
        IRobotSnapshot[] robots = turn.getRobots();
        for (int seat = 0; seat < robots.length; seat++) {
            putTank(robots[seat], seats.get(seat), dying.contains(seats.get(seat).peer));
        }
        for (IBulletSnapshot bullet : withBullets ? turn.getBullets() : new IBulletSnapshot[0]) {
            putBullet(bullet, turn.getTurn());
        }
        pipe.put(NOBODY);
        for (int seat = 0; seat < robots.length; seat++) {
            if (seats.get(seat).isRelay) {
                List<Event> events = seats.get(seat).events();
                for (Event event : events) {
                    pipe.put(seat);
                    pipe.put(fieldsOf(event));
                }
                events.clear();
            }
        }
        pipe.put(NOBODY);
        pipe.send();
    }

    private void putTank(IRobotSnapshot robot, Seat seat, boolean isDying) {
        pipe.put(robot.getState().isAlive() || isDying ? 1 : 0, robot.getX(), robot.getY());
        pipe.put(robot.getBodyHeading(), robot.getGunHeading(), robot.getRadarHeading());
        pipe.put(robot.getVelocity(), robot.getEnergy(), robot.getGunHeat());
        Object commands = seat.commands();
        for (String name : Seat.REMAINDERS) {
            pipe.put(Hidden.<Double>get(commands, name));
        }
        IScoreSnapshot score = robot.getScoreSnapshot();
        pipe.put(score.getCurrentSurvivalScore(), score.getCurrentSurvivalBonus());
        pipe.put(score.getCurrentBulletDamageScore(), score.getCurrentBulletKillBonus());
        pipe.put(score.getCurrentRammingDamageScore(), score.getCurrentRammingKillBonus());
    }

    /** The engine shows an ended bullet for a while. Python gets it once. */
    private void putBullet(IBulletSnapshot bullet, int time) {
        long key = (long) bullet.getOwnerIndex() << 32 | bullet.getBulletId();
        BulletState state = bullet.getState();
        if (bullet.isExplosion() || !(state.isActive() || ended.add(key))) {
            return;
        }
        int fate = state.isActive() ? FLYING
                : state == BulletState.HIT_VICTIM ? INTO_TANK
                : state == BulletState.HIT_BULLET ? INTO_BULLET : INTO_WALL;
        pipe.put(bullet.getOwnerIndex(), firedAt.computeIfAbsent(key, unused -> time), fate);
        pipe.put(bullet.getVictimIndex(), bullet.getX(), bullet.getY());
        pipe.put(bullet.getHeading(), bullet.getPower());
    }

    /** Returns kind, other, at fault, distance, bearing, energy, heading, velocity and power. */
    private double[] fieldsOf(Event any) {
        if (any instanceof ScannedRobotEvent) {
            var event = (ScannedRobotEvent) any;
            return row(SCAN, event.getName(), 0, event.getDistance(), event.getBearingRadians(),
                    event.getEnergy(), event.getHeadingRadians(), event.getVelocity());
        } else if (any instanceof HitByBulletEvent) {
            var event = (HitByBulletEvent) any;
            return row(HIT_BY_BULLET, event.getName(), 0, 0, event.getBearingRadians(), 0,
                    event.getHeadingRadians(), 0, event.getPower());
        } else if (any instanceof HitWallEvent) {
            return row(HIT_WALL, null, 0, 0, ((HitWallEvent) any).getBearingRadians());
        } else if (any instanceof HitRobotEvent) {
            var event = (HitRobotEvent) any;
            return row(HIT_ROBOT, event.getName(), event.isMyFault() ? 1 : 0, 0,
                    event.getBearingRadians(), event.getEnergy());
        } else if (any instanceof BulletHitEvent) {
            var event = (BulletHitEvent) any;
            return row(BULLET_HIT, event.getName(), 0, 0, 0, event.getEnergy(),
                    event.getBullet().getHeadingRadians(), 0, event.getBullet().getPower());
        } else if (any instanceof BulletHitBulletEvent) {
            var event = (BulletHitBulletEvent) any;
            Bullet other = event.getHitBullet();
            return row(BULLET_HIT_BULLET, other.getName(), 0, 0, 0, other.getPower(),
                    other.getHeadingRadians(), 0, event.getBullet().getPower());
        } else if (any instanceof BulletMissedEvent) {
            double power = ((BulletMissedEvent) any).getBullet().getPower();
            return row(BULLET_MISSED, null, 0, 0, 0, 0, 0, 0, power);
        } else if (any instanceof RobotDeathEvent) {
            return row(ROBOT_DEATH, ((RobotDeathEvent) any).getName());
        }
        return row(WIN, null);
    }

    private double[] row(int kind, String other, double... values) {
        double[] row = new double[9];
        row[0] = kind;
        row[1] = names.indexOf(other);
        System.arraycopy(values, 0, row, 2, values.length);
        return row;
    }
}
