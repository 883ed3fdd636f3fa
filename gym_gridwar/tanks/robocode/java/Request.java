import java.io.IOException;
import java.util.Arrays;
import robocode.control.RobotSetup;

/** Python's request for the next tick. relay.py writes the values in this order. */
final class Request {
    private static final int HEAD = 2, SEAT = 17;
    final boolean beginsRound, beginsBattle;
    final long seed;
    private final double[] values;

    Request(Pipe pipe, int seats) throws IOException {
        values = pipe.read(HEAD + seats * SEAT);
        beginsRound = values[0] >= 1;
        beginsBattle = values[0] == 2;
        seed = (long) values[1];
    }

    int player(int seat) {
        return (int) values[HEAD + seat * SEAT];
    }

    RobotSetup start(int seat) {
        int at = HEAD + seat * SEAT;
        return new RobotSetup(values[at + 1], values[at + 2], values[at + 3]);
    }

    double[] orders(int seat) {
        return Arrays.copyOfRange(values, HEAD + seat * SEAT + 4, HEAD + (seat + 1) * SEAT);
    }
}
