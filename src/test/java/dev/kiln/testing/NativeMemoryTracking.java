package dev.kiln.testing;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.management.ManagementFactory;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.management.JMException;
import javax.management.ObjectName;

/** The JVM's own count of native memory, in a JVM that was started with {@link #JVM_OPTION}. */
public final class NativeMemoryTracking {
  public static final String JVM_OPTION = "-XX:NativeMemoryTracking=summary";

  /** The JVM reports arenas under this category. */
  private static final Pattern ARENA_BYTES = Pattern.compile("Other \\(reserved=(\\d+)");

  private NativeMemoryTracking() {}

  /** Returns the bytes that all open arenas have allocated. */
  public static long getArenaBytes() throws JMException {
    Object summary =
        ManagementFactory.getPlatformMBeanServer()
            .invoke(
                new ObjectName("com.sun.management:type=DiagnosticCommand"),
                "vmNativeMemory",
                new Object[] {new String[] {"summary", "scale=1"}},
                new String[] {String[].class.getName()});
    Matcher arenas = ARENA_BYTES.matcher(summary.toString());
    assertTrue(arenas.find(), summary::toString);
    return Long.parseLong(arenas.group(1));
  }
}
