import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.Map;

/**
 * Reaches the engine's own objects by name. Its control API cannot order a robot between turns,
 * place robots for one round, or say which has failed.
 */
final class Hidden {
    private static final Map<Class<?>, Map<String, Field>> FIELDS = new HashMap<>();
    private static final Map<Class<?>, Map<String, Method>> METHODS = new HashMap<>();

    @SuppressWarnings("unchecked")
    static <T> T get(Object owner, String name) {
        try {
            return (T) field(owner.getClass(), name).get(owner);
        } catch (ReflectiveOperationException error) {
            throw unknown(name, error);
        }
    }

    static void set(Object owner, String name, Object value) {
        try {
            field(owner.getClass(), name).set(owner, value);
        } catch (ReflectiveOperationException error) {
            throw unknown(name, error);
        }
    }

    @SuppressWarnings("unchecked")
    static <T> T call(Object owner, String name, Object... arguments) {
        try {
            return (T) method(owner.getClass(), name, arguments.length).invoke(owner, arguments);
        } catch (ReflectiveOperationException error) {
            throw unknown(name, error);
        }
    }

    /** A new object of a class that the loader of `relative` knows. */
    static Object make(Object relative, String name, Object... arguments) {
        try {
            Class<?> kind = Class.forName(name, true, relative.getClass().getClassLoader());
            return kind.getConstructors()[0].newInstance(arguments);
        } catch (ReflectiveOperationException error) {
            throw unknown(name, error);
        }
    }

    private static Field field(Class<?> kind, String name) throws NoSuchFieldException {
        Map<String, Field> known = FIELDS.computeIfAbsent(kind, key -> new HashMap<>());
        for (Class<?> each = kind; !known.containsKey(name); each = each.getSuperclass()) {
            if (each == null) {
                throw new NoSuchFieldException(kind.getName());
            }
            for (Field field : each.getDeclaredFields()) {
                if (field.getName().equals(name)) {
                    field.setAccessible(true);
                    known.put(name, field);
                }
            }
        }
        return known.get(name);
    }

    private static Method method(Class<?> kind, String name, int count) throws NoSuchMethodException {
        Map<String, Method> known = METHODS.computeIfAbsent(kind, key -> new HashMap<>());
        // Not by getMethods: the engine's interfaces belong to another loader, and would not link.
        for (Class<?> each = kind; !known.containsKey(name); each = each.getSuperclass()) {
            if (each == null) {
                throw new NoSuchMethodException(kind.getName());
            }
            for (Method method : each.getDeclaredMethods()) {
                if (method.getName().equals(name) && method.getParameterCount() == count) {
                    method.setAccessible(true);
                    known.put(name, method);
                }
            }
        }
        return known.get(name);
    }

    private static RuntimeException unknown(String name, Exception error) {
        Throwable cause = error.getCause() == null ? error : error.getCause();
        return new IllegalStateException("cannot use this version's " + name + ": " + cause);
    }
}
