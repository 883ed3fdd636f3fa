package gridwar.relay;

import robocode.robotinterfaces.IAdvancedEvents;
import robocode.robotinterfaces.IAdvancedRobot;

/** The same under an AdvancedRobot's rules: walls hurt it, and its aim gets no help. */
public class AdvancedRelay extends PlainRelay implements IAdvancedRobot {
    @Override public IAdvancedEvents getAdvancedEventListener() { return null; }
}
