package dev.kiln.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.fail;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The exit status, standard output and standard error of a finished process. */
public record Command(int status, String out, String err) {
  private static final Duration TIMEOUT = Duration.ofMinutes(10);

  /** Runs a program in the project root and waits for it to exit. */
  public static Command run(List<?> arguments) {
    return run(new ProcessBuilder(arguments.stream().map(Object::toString).toList()));
  }

  /** Runs a class of the tests or the product in a new JVM. */
  public static Command runJava(Class<?> main, Object... arguments) {
    return run(buildJavaCommand(main, arguments));
  }

  public static List<String> buildJavaCommand(Class<?> main, Object... arguments) {
    Stream<Object> java =
        Stream.of(
            Path.of(System.getProperty("java.home"), "bin", "java"),
            "-XX:+UseSerialGC",
            "-XX:-UsePerfData",
            "-XX:TieredStopAtLevel=1",
            "--enable-native-access=ALL-UNNAMED",
            "-cp",
            System.getProperty("java.class.path"),
            main.getName());
    return Stream.concat(java, Stream.of(arguments)).map(Object::toString).toList();
  }

  /** Runs {@code main} in a JVM that has the Vector API's module. */
  public static Command runJavaWithVectorApi(Class<?> main) {
    List<String> command = new ArrayList<>(buildJavaCommand(main));
    command.add(1, "--add-modules=jdk.incubator.vector");
    return run(command);
  }

  public static Command run(ProcessBuilder builder) {
    try {
      Path out = Files.createTempFile("kiln", ".out");
      Path err = Files.createTempFile("kiln", ".err");
      try {
        Process process = builder.redirectOutput(out.toFile()).redirectError(err.toFile()).start();
        process.getOutputStream().close();
        if (!process.waitFor(TIMEOUT)) {
          process.descendants().forEach(ProcessHandle::destroyForcibly);
          process.destroyForcibly();
          fail(builder.command() + " did not finish");
        }
        return new Command(process.exitValue(), readText(out), readText(err));
      } finally {
        Files.delete(out);
        Files.delete(err);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException(e);
    }
  }

  private static String readText(Path file) throws IOException {
    return new String(Files.readAllBytes(file), UTF_8);
  }

  /** Fails the test unless the status is zero. */
  public Command assertSuccess() {
    assertEquals(0, status, () -> out + err);
    return this;
  }
}
