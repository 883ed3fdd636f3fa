package gridwar.relay;

import robocode.robotinterfaces.IAdvancedEvents;
import robocode.robotinterfaces.IAdvancedRobot;

/** A relay under an AdvancedRobot's rules: walls damage it, and it gets no aim assist. */
public class AdvancedRelay extends PlainRelay implements IAdvancedRobot {
    @Override public IAdvancedEvents getAdvancedEventListener() { return null; }
}
