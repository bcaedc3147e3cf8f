package dev.kiln.tools.server;

import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.testing.Command;
import java.io.File;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.jar.Attributes;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The real launcher in the layout of the archive, with its own runtime directory. */
final class TestInstallation implements AutoCloseable {
  private static final Duration TIMEOUT = Duration.ofMinutes(2);

  final Path workingDirectory;
  private final Path root;
  private final List<Process> clients = new ArrayList<>();

  interface Condition {
    boolean isSatisfied() throws IOException;
  }

  TestInstallation(Path root) throws IOException {
    this.root = root;
    workingDirectory = Files.createDirectory(root.resolve("working directory"));
    Files.createDirectory(root.resolve("run"));
    Files.copy(
        Path.of("kiln"),
        Files.createDirectory(root.resolve("bin")).resolve("kiln"),
        StandardCopyOption.COPY_ATTRIBUTES);
    Path corpus = Files.createDirectories(root.resolve("corpus/post"));
    Files.copy(Path.of("corpus/post/tonemap.frag.spv"), corpus.resolve("tonemap.frag.spv"));
    Files.writeString(corpus.resolve("tonemap.frag"), "#version 450\nvoid main() {}\n");
    Files.copy(Path.of("corpus/post/tonemap.frag.spv"), workingDirectory.resolve("a.frag.spv"));
    Path jar = Files.createDirectory(root.resolve("lib")).resolve("kiln.jar");
    Manifest manifest = new Manifest();
    manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
    manifest
        .getMainAttributes()
        .put(
            Attributes.Name.CLASS_PATH,
            Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                .map(entry -> Path.of(entry).toUri().toString())
                .collect(Collectors.joining(" ")));
    new JarOutputStream(Files.newOutputStream(jar), manifest).close();
  }

  Path getUserDirectory() {
    return root.resolve("run/kiln-" + Posix.getUserId());
  }

  Path getServerDirectory() throws IOException {
    return getUserDirectory()
        .resolve(root.toRealPath().resolve("bin").toString().replace('/', '+'));
  }

  private ProcessBuilder createBuilder(String script) {
    ProcessBuilder builder =
        new ProcessBuilder("bash", "-c", script).directory(workingDirectory.toFile());
    Map<String, String> environment = builder.environment();
    environment.keySet().removeAll(List.of("KILN_SERVER", "KILN_JAVA_OPTS", "JAVA_TOOL_OPTIONS"));
    environment.put("PATH", root.resolve("bin") + File.pathSeparator + environment.get("PATH"));
    environment.put("JAVA_HOME", System.getProperty("java.home"));
    environment.put("XDG_RUNTIME_DIR", root.resolve("run").toString());
    environment.put("KILN_AOT", "off");
    environment.put("LC_ALL", "C");
    return builder;
  }

  /** Runs a bash script, in which {@code kiln} is the launcher. */
  Command runScript(String script) {
    return Command.run(createBuilder(script));
  }

  /** Runs a bash script in an environment in which no JVM can start. */
  Command runScriptWithoutJvm(String script) {
    return runScript("export JAVA_TOOL_OPTIONS=-XX:+NoSuchFlag; " + script);
  }

  Process startClient(String arguments) throws IOException {
    clients.add(createBuilder("exec kiln " + arguments).start());
    return clients.getLast();
  }

  ProcessHandle startServer(String options) throws IOException {
    String output = runScript("kiln server start " + options).assertSuccess().out();
    return ProcessHandle.of(Long.parseLong(output.strip().replace("server started: pid ", "")))
        .orElseThrow();
  }

  ServerStatus readStatus() throws IOException {
    return ServerStatus.parseLine(Files.readString(getServerDirectory().resolve("status")))
        .orElseThrow();
  }

  /** Tests the lock, because an exited process can remain a zombie in a container. */
  boolean isServerRunning() throws IOException {
    try (FileChannel lock = FileChannel.open(getServerDirectory().resolve("lock"))) {
      return lock.tryLock(0, Long.MAX_VALUE, true) == null;
    } catch (NoSuchFileException _) {
      return false;
    }
  }

  static void waitUntil(Condition condition) throws IOException {
    long start = System.nanoTime();
    while (!condition.isSatisfied()) {
      assertTrue(System.nanoTime() - start < TIMEOUT.toNanos(), "timeout of " + TIMEOUT);
      LockSupport.parkNanos(Duration.ofMillis(10).toNanos());
    }
  }

  @Override
  public void close() throws IOException {
    clients.forEach(Process::destroyForcibly);
    if (isServerRunning()) {
      new ServerControl(new ServerDirectory(getServerDirectory())).stopServer();
    }
  }
}
