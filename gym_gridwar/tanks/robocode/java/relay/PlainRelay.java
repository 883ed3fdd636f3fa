package gridwar.relay;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import robocode.*;

/** Stands in for a tank that lives in Python. It keeps its events for the referee to collect. */
public class PlainRelay extends Robot implements Supplier<List<Event>> {
    private final List<Event> events = new ArrayList<>();

    @Override public List<Event> get() { return events; }

    @Override public void onScannedRobot(ScannedRobotEvent event) { events.add(event); }
    @Override public void onHitByBullet(HitByBulletEvent event) { events.add(event); }
    @Override public void onHitWall(HitWallEvent event) { events.add(event); }
    @Override public void onHitRobot(HitRobotEvent event) { events.add(event); }
    @Override public void onBulletHit(BulletHitEvent event) { events.add(event); }
    @Override public void onBulletHitBullet(BulletHitBulletEvent event) { events.add(event); }
    @Override public void onBulletMissed(BulletMissedEvent event) { events.add(event); }
    @Override public void onRobotDeath(RobotDeathEvent event) { events.add(event); }
    @Override public void onWin(WinEvent event) { events.add(event); }
}
