import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Callable;

/**
 * Reaches the engine's internal objects by reflection. Robocode's control API cannot give a robot
 * orders between turns, place robots for one round, or say which robot has failed.
 */
@SuppressWarnings("unchecked")
final class Hidden {
    private static final int FIELD = -1; // In place of a method's parameter count.
    private static final Map<Class<?>, Map<String, Member>> FIELDS = new HashMap<>();
    private static final Map<Class<?>, Map<String, Member>> METHODS = new HashMap<>();

    static <T> T get(Object owner, String name) {
        return (T) attempt(name, () -> ((Field) find(owner, name, FIELD)).get(owner));
    }

    static void set(Object owner, String name, Object value) {
        attempt(name, () -> {
            ((Field) find(owner, name, FIELD)).set(owner, value);
            return null;
        });
    }

    static <T> T call(Object owner, String name, Object... arguments) {
        return (T) attempt(name, () -> ((Method) find(owner, name, arguments.length)).invoke(owner, arguments));
    }

    /** Returns a new object of a class that the class loader of `relative` knows. */
    static Object make(Object relative, String name, Object... arguments) {
        ClassLoader loader = relative.getClass().getClassLoader();
        return attempt(name, () -> Class.forName(name, true, loader).getConstructors()[0].newInstance(arguments));
    }

    private static Member find(Object owner, String name, int parameterCount) throws ReflectiveOperationException {
        boolean isField = parameterCount == FIELD;
        var cache = isField ? FIELDS : METHODS;
        Map<String, Member> known = cache.computeIfAbsent(owner.getClass(), key -> new HashMap<>());
        // getMethods would fail: the engine's interfaces belong to another loader, and would not link.
        for (Class<?> type = owner.getClass(); !known.containsKey(name); type = type.getSuperclass()) {
            if (type == null) {
                throw new ReflectiveOperationException("it is not in " + owner.getClass().getName());
            }
            for (Member member : isField ? type.getDeclaredFields() : type.getDeclaredMethods()) {
                int count = isField ? FIELD : ((Method) member).getParameterCount();
                if (member.getName().equals(name) && count == parameterCount) {
                    ((AccessibleObject) member).setAccessible(true);
                    known.put(name, member);
                }
            }
        }
        return known.get(name);
    }

    private static Object attempt(String name, Callable<Object> access) {
        try {
            return access.call();
        } catch (Exception error) {
            Throwable cause = error.getCause() == null ? error : error.getCause();
            throw new IllegalStateException("cannot use this version's " + name + ": " + cause);
        }
    }
}
