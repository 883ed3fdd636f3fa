import java.io.File;
import java.io.IOException;
import java.lang.reflect.Field;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.text.*;
import java.time.*;
import java.util.*;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Sets up and cleans up the JVM and its folder, before and after the battles. */
final class Housekeeping {
    static final Path HOME = Path.of(System.getProperty("WORKINGDIRECTORY"));
    static final Path ROBOTS_DATA = HOME.resolve("robots").resolve(".data");

    /**
     * Java opens its own files when a service is first used. If a robot is the first, the security
     * manager blames it, and the service stays broken.
     */
    static void loadJavaServices() {
        ZoneId.systemDefault().getRules();
        ZonedDateTime.now(ZoneId.of("Europe/London")).toString();
        TimeZone.getAvailableIDs();
        DateFormat.getDateTimeInstance(DateFormat.FULL, DateFormat.FULL).format(new Date());
        Calendar.getInstance().getTime().toString();
        NumberFormat.getCurrencyInstance().format(1);
        String.format("%.1f %tc", 1.0, new Date());
        Charset.availableCharsets();
        UUID.randomUUID();
        java.util.concurrent.ThreadLocalRandom.current();
        java.util.logging.Logger.getGlobal().getParent().getHandlers();
        java.awt.Color.RED.darker();
    }

    /** Returns the generator of `Math.random`, which Robocode cannot reach on a newer Java. */
    static Random mathRandom() throws ReflectiveOperationException {
        Class<?> holder = Class.forName("java.lang.Math$RandomNumberGeneratorHolder");
        Field field = holder.getDeclaredField("randomNumberGenerator");
        field.setAccessible(true);
        return (Random) field.get(null);
    }

    /** Lists all files and folders, with each folder after its contents. */
    static List<Path> filesIn(Path folder) throws IOException {
        if (!Files.exists(folder)) {
            return List.of();
        }
        try (Stream<Path> all = Files.walk(folder)) {
            return all.sorted(Comparator.reverseOrder()).collect(Collectors.toList());
        }
    }

    static void empty(Path folder, Set<Path> retained) throws IOException {
        filesIn(folder).stream().filter(path -> !retained.contains(path)).map(Path::toFile).forEach(File::delete);
    }

    /** Ends the JVM when Python has gone. The pipe stays open if a fork of Python holds it. */
    static void followParent() {
        Optional<ProcessHandle> parent = ProcessHandle.current().parent();
        new Thread(() -> {
            try {
                while (ProcessHandle.current().parent().equals(parent)) {
                    Thread.sleep(200);
                }
            } catch (InterruptedException ignored) {
                // Exit anyway.
            }
            leave();
        }).start();
    }

    /**
     * Deletes the home folder and ends the JVM. Several threads may notice that Python has gone, and
     * only one may come in here, or it would halt the JVM while the other is still deleting.
     */
    static synchronized void leave() {
        // The engine's threads still run, so a file may appear or vanish during an attempt.
        for (int attempt = 0; attempt < 10 && Files.exists(HOME); attempt++) {
            try {
                empty(HOME, Set.of());
            } catch (IOException | RuntimeException ignored) {
                // Try again.
            }
        }
        Runtime.getRuntime().halt(1);
    }
}
