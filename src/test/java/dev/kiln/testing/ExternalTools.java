package dev.kiln.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.fail;
import static org.junit.jupiter.api.Assumptions.abort;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.kiln.elf.Device.Architecture;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The external references: Intel's and Khronos's tools, Mesa's compiler and real shaders. A test
 * that needs a missing one is skipped with the reason, or fails if {@code KILN_REQUIRE_REFERENCES}
 * is {@code true}.
 */
public final class ExternalTools {
  /** The architecture of each target name of Mesa's compiler. */
  public static final Map<String, Architecture> MESA_TARGETS =
      Map.of(
          "tgl",
          Architecture.XE_LP,
          "dg2",
          Architecture.XE_HPG,
          "lnl",
          Architecture.XE2,
          "ptl",
          Architecture.XE3);

  /** The script that installs and runs the references. */
  public static final Path SCRIPT = Path.of("scripts", "reference").toAbsolutePath();

  private static final String SUITES_MISSING = "the Khronos test suites: set KILN_TEST_SUITES";
  private static final Path HOME =
      getPathVariable(
          "KILN_PEER_HOME", Path.of(System.getProperty("user.home"), ".cache", "kiln-peer"));
  private static final Path DUMPS = getPathVariable("KILN_MESA_DUMPS", Path.of("target", "mesa"));
  private static final Path SETS = HOME.resolve("corpus");
  private static final List<Integer> WIDTHS = List.of(8, 16, 32);

  /** One width of a shader as Mesa compiles it. The listing has Mesa's IR and every width. */
  public record MesaKernel(Path shader, int simd, Path binary, Path listing) {
    /** Returns the number of registers that Mesa's driver requests for this kernel. */
    public int readRegisterCount() {
      Pattern summary = Pattern.compile("^SIMD" + simd + " shader: .* GRF registers: (\\d+)");
      try (Stream<String> lines = Files.lines(listing)) {
        return lines
            .filter(line -> line.startsWith("SIMD"))
            .flatMap(line -> summary.matcher(line).results())
            .mapToInt(match -> Integer.parseInt(match.group(1)))
            .reduce((_, last) -> last)
            .orElseThrow();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  private ExternalTools() {}

  private static Path getPathVariable(String variable, Path defaultPath) {
    String value = System.getenv(variable);
    return (value == null ? defaultPath : Path.of(value)).toAbsolutePath();
  }

  /** Unless {@code available}, skips the test with {@code reason}, or fails it in CI. */
  public static void requireAvailable(boolean available, String reason) {
    if (available) {
      return;
    }
    if (Boolean.parseBoolean(System.getenv("KILN_REQUIRE_REFERENCES"))) {
      fail(reason);
    }
    abort(reason);
  }

  /** Returns a file or directory of the Khronos test suites, such as {@code amber/compute}. */
  public static Path findTestSuite(String path) {
    String directory = System.getenv("KILN_TEST_SUITES");
    assumeTrue(directory != null, SUITES_MISSING);
    Path found = Path.of(directory, path).toAbsolutePath().normalize();
    requireAvailable(Files.exists(found), found + " is missing");
    return found;
  }

  /**
   * Returns the program {@code name}, such as {@code iga64}, from the reference tools directory or
   * the PATH.
   */
  public static Path findTool(String name) {
    Stream<Path> onPath =
        Arrays.stream(System.getenv().getOrDefault("PATH", "").split(File.pathSeparator))
            .map(Path::of);
    List<Path> found =
        Stream.concat(Stream.of(HOME.resolve("bin")), onPath)
            .map(directory -> directory.resolve(name))
            .filter(Files::isExecutable)
            .toList();
    requireAvailable(
        !found.isEmpty(),
        name + ": run scripts/reference setup, or install the packages in .ci/run");
    return found.getFirst();
  }

  /** Returns the directory of piglit's tests. */
  public static Path findPiglit() {
    Path directory = HOME.resolve("piglit/usr/lib/x86_64-linux-gnu/piglit");
    requireAvailable(Files.isDirectory(directory), "piglit: run scripts/reference piglit");
    return directory;
  }

  /** Returns the directory of Intel's Level Zero driver, with its loader and headers. */
  public static Path findLevelZero() {
    Path directory = HOME.resolve("level-zero");
    requireAvailable(
        Files.isDirectory(directory),
        "Intel's Level Zero driver: run scripts/reference level-zero");
    return directory;
  }

  /**
   * Runs {@code command} on Intel's driver and a stand-in for {@code target}, with the {@code
   * options} of {@code scripts/fake-gpu}.
   */
  public static Command runOnFakeGpu(String target, List<?> command, String... options) {
    findLevelZero();
    List<String> arguments =
        new ArrayList<>(List.of(Path.of("scripts", "fake-gpu").toAbsolutePath().toString()));
    arguments.addAll(List.of(options));
    arguments.add(target);
    command.forEach(argument -> arguments.add(argument.toString()));
    var builder = new ProcessBuilder(arguments);
    builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
    builder.environment().put("KILN_CLASSPATH", System.getProperty("java.class.path"));
    return Command.run(builder);
  }

  /** Runs a tool found by {@link #findTool} and waits for it to exit. */
  public static Command run(String tool, Object... arguments) {
    return Command.run(Stream.concat(Stream.of(findTool(tool)), Arrays.stream(arguments)).toList());
  }

  /**
   * Returns the names of the sets of small shaders, omitting {@code samples} if it is not
   * installed.
   */
  public static List<String> listSmallSets() {
    Stream<String> optionalSets =
        Stream.of("samples", "khronos").filter(set -> Files.isDirectory(SETS.resolve(set)));
    return Stream.concat(Stream.of("gtk", "vkquake"), optionalSets).toList();
  }

  /** The modules of a set such as {@code gtk}, sorted by name. */
  public static List<Path> listShaders(String set) {
    Path directory = SETS.resolve(set);
    if (set.startsWith("samples")) {
      // This set is built from a clone of another repository, which CI does not have.
      assumeTrue(Files.isDirectory(directory), "the samples set: see docs/reference.md");
    } else if (set.startsWith("khronos")) {
      assumeTrue(
          Files.isDirectory(directory) || System.getenv("KILN_TEST_SUITES") != null,
          SUITES_MISSING);
    }
    requireAvailable(
        Files.isDirectory(directory), "the " + set + " set: run scripts/reference corpus");
    try (Stream<Path> files = Files.list(directory)) {
      return files.filter(file -> file.toString().endsWith(".spv")).sorted().toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * Returns a deterministic sample of at most {@code count} modules, evenly spaced over {@code
   * set}.
   */
  public static List<Path> sampleShaders(String set, int count) {
    List<Path> all = listShaders(set);
    int sampleCount = Math.min(count, all.size());
    return IntStream.range(0, sampleCount)
        .mapToObj(i -> all.get(i * all.size() / sampleCount))
        .toList();
  }

  /**
   * Returns Mesa's kernels for the {@code shaders} that it can compile. Dumps are cached between
   * runs.
   */
  public static synchronized List<MesaKernel> dumpMesaKernels(String target, List<Path> shaders) {
    findTool("mesa-compile");
    List<Path> stale =
        shaders.stream()
            .filter(shader -> isStale(getDumpFile(target, shader, ".txt"), shader))
            .toList();
    for (Path directory :
        stale.stream().map(shader -> getDumpDirectory(target, shader)).distinct().toList()) {
      List<Object> arguments =
          new ArrayList<>(List.of(SCRIPT, "stats", "--target", target, "--dump", directory));
      stale.stream()
          .filter(shader -> getDumpDirectory(target, shader).equals(directory))
          .forEach(arguments::add);
      Command.run(arguments).assertSuccess();
    }
    return shaders.stream()
        .flatMap(shader ->
            WIDTHS.stream()
                .map(simd ->
                    new MesaKernel(
                        shader,
                        simd,
                        getDumpFile(target, shader, ".simd" + simd + ".bin"),
                        getDumpFile(target, shader, ".txt"))))
        .filter(kernel -> !isStale(kernel.binary(), kernel.shader()))
        .toList();
  }

  private static boolean isStale(Path dump, Path shader) {
    long dumpTime = dump.toFile().lastModified();
    return dumpTime < shader.toFile().lastModified()
        || dumpTime < HOME.resolve("ready").toFile().lastModified();
  }

  private static Path getDumpDirectory(String target, Path shader) {
    Path parent = shader.toAbsolutePath().getParent();
    String name =
        parent.startsWith(SETS)
            ? parent.getFileName().toString()
            : UUID.nameUUIDFromBytes(parent.toString().getBytes(UTF_8)).toString();
    return DUMPS.resolve(target).resolve(name);
  }

  private static Path getDumpFile(String target, Path shader, String suffix) {
    return getDumpDirectory(target, shader)
        .resolve(shader.getFileName().toString().replaceFirst("\\.spv$", "") + suffix);
  }
}
