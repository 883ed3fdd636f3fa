import java.io.File;
import java.io.PrintStream;
import java.util.Arrays;
import robocode.control.BattleSpecification;
import robocode.control.BattlefieldSpecification;
import robocode.control.RobocodeEngine;
import robocode.control.events.BattleAdaptor;
import robocode.control.events.TurnEndedEvent;

/** Times real Robocode, headless. Arguments: its home folder, warm-up rounds, rounds, robots. */
public class Referee extends BattleAdaptor {
    private long ticks;

    @Override
    public void onTurnEnded(TurnEndedEvent event) {
        ticks++;
    }

    private static double cpuSeconds() {
        return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos() / 1e9;
    }

    public static void main(String[] arguments) {
        PrintStream out = System.out; // The engine takes it over.
        RobocodeEngine.setLogMessagesEnabled(false);
        RobocodeEngine engine = new RobocodeEngine(new File(arguments[0]));
        String[] names = Arrays.copyOfRange(arguments, 3, arguments.length);
        var robots = engine.getLocalRepository(String.join(",", names));
        Referee referee = new Referee();
        engine.addBattleListener(referee);

        double began = 0;
        for (String rounds : Arrays.copyOfRange(arguments, 1, 3)) {
            referee.ticks = 0;
            began = cpuSeconds();
            var field = new BattlefieldSpecification(800, 600);
            engine.runBattle(new BattleSpecification(Integer.parseInt(rounds), field, robots), true);
        }
        out.println(referee.ticks + " " + (cpuSeconds() - began));
        out.flush();
        System.exit(robots.length == names.length ? 0 : 1);
    }
}
