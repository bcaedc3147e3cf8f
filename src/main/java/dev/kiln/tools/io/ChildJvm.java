package dev.kiln.tools.io;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Starts other JVMs with this one's JDK and class path. */
public final class ChildJvm {
  /** Variables whose flags, such as a collector or an agent, would add to the given ones. */
  private static final List<String> OPTION_VARIABLES =
      List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS");

  private ChildJvm() {}

  /** Returns the builder of a JVM that has only {@code flags}, and runs {@code mainClass}. */
  public static ProcessBuilder createBuilder(
      List<String> flags, Class<?> mainClass, List<String> arguments) {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(flags);
    command.addAll(List.of("-cp", System.getProperty("java.class.path"), mainClass.getName()));
    command.addAll(arguments);
    ProcessBuilder builder = new ProcessBuilder(command);
    builder.environment().keySet().removeAll(OPTION_VARIABLES);
    return builder;
  }
}
