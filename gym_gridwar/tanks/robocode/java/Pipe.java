import java.io.*;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;

/**
 * The connection to Python, over standard input and output. A request is a known count of doubles.
 * A reply is a length and that many bytes of doubles, or a negative length and a text message.
 */
final class Pipe {
    private static final int CAPACITY = 1 << 18;
    private final DataInputStream in = new DataInputStream(new FileInputStream(FileDescriptor.in));
    private final OutputStream out = new FileOutputStream(FileDescriptor.out);
    private final ByteBuffer reply = buffer(CAPACITY).putInt(0);

    Pipe() {
        // Robots may use these streams, so they must not lead to Python.
        System.setIn(InputStream.nullInputStream());
        System.setOut(System.err);
    }

    double[] read(int count) throws IOException {
        ByteBuffer bytes = buffer(count * Double.BYTES);
        in.readFully(bytes.array());
        double[] values = new double[count];
        bytes.asDoubleBuffer().get(values);
        return values;
    }

    void put(double... values) {
        for (double value : values) {
            reply.putDouble(value);
        }
    }

    synchronized void send() throws IOException {
        reply.putInt(0, reply.position() - Integer.BYTES);
        out.write(reply.array(), 0, reply.position());
        reply.position(Integer.BYTES);
    }

    /** Sends a text message, with a tab between its parts. */
    synchronized void note(Object... parts) throws IOException {
        StringBuilder line = new StringBuilder();
        for (Object part : parts) {
            line.append(String.valueOf(part).replaceAll("\\s+", " ").strip()).append('\t');
        }
        byte[] text = line.substring(0, line.length() - 1).getBytes(StandardCharsets.UTF_8);
        out.write(buffer(Integer.BYTES + text.length).putInt(-text.length).put(text).array());
    }

    private static ByteBuffer buffer(int size) {
        return ByteBuffer.allocate(size).order(ByteOrder.nativeOrder());
    }
}
