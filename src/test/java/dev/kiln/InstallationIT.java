package dev.kiln;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertLinesMatch;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.testing.Command;
import dev.kiln.testing.Corpus;
import dev.kiln.tools.glsl.Language;
import dev.kiln.tools.glsl.SourceCompiler;
import dev.kiln.tools.glsl.SourceOptions;
import dev.kiln.tools.glsl.SourceStage;
import java.awt.image.BufferedImage;
import java.io.File;
import java.io.IOException;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.ZipFile;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Tests the artifacts of {@code mvn package} in each form in which they are distributed. */
class InstallationIT {
  private static final String VERSION = System.getProperty("kiln.version");
  private static final String ARTIFACT_PREFIX =
      Path.of("target", "kiln-" + VERSION).toAbsolutePath().toString();
  private static final String SHADER = "pbr/forward.frag";
  private static final String COMPUTE_SHADER = "matrix/tiled.comp";

  /** Larger than fastutil-core, and smaller than all of fastutil. */
  private static final long MAX_JAR_BYTES = 8 << 20;

  private static final String SAXPY =
      """
      [[vk::binding(0)]] RWStructuredBuffer<float> values;
      [numthreads(64, 1, 1)]
      void saxpy(uint index : SV_DispatchThreadID) { values[index] = 2 * values[index] + 1; }
      """;

  /** A program that defines {@code path} and {@code data} for the example in docs/simulator.md. */
  private static final String SIMULATOR_CLIENT =
      """
      package client;

      import module java.base;
      import module dev.kiln;

      public class Main {
        public static void main(String[] arguments) throws IOException {
          Path path = Path.of("saxpy.elf");
          try (var compiler = new Compiler()) {
            byte[] spirv = Files.readAllBytes(Path.of("saxpy.spv"));
            Files.write(path, compiler.compile(spirv, CompileOptions.of(Gpu.DG2)).elf());
          }
          ByteBuffer data = ByteBuffer.allocate(1024 * Float.BYTES).order(ByteOrder.LITTLE_ENDIAN);
          FloatBuffer values = data.asFloatBuffer();
          IntStream.range(0, 1024).forEach(index -> values.put(index, index));
          EXAMPLE
          IntStream.range(0, 1024).forEach(index -> IO.println(values.get(index)));
        }
      }
      """;

  @TempDir Path temporaryDirectory;

  private Command runCommand(Object... arguments) {
    ProcessBuilder builder =
        new ProcessBuilder(Stream.of(arguments).map(Object::toString).toList())
            .directory(temporaryDirectory.toFile());
    builder.environment().put("LC_ALL", "C");
    builder.environment().put("XDG_CACHE_HOME", temporaryDirectory.resolve("cache").toString());
    return Command.run(builder);
  }

  private static CompiledShader compileInProcess(String shader, Gpu gpu) {
    try (Compiler compiler = new Compiler()) {
      return compiler.compile(Corpus.readModule(shader), CompileOptions.of(gpu));
    }
  }

  @Test
  @Tag("slow")
  void compilesFromUnpackedArchiveWithoutWarnings() throws IOException {
    Path home = Files.createDirectory(temporaryDirectory.resolve("team tools"));
    runCommand("tar", "-xzf", ARTIFACT_PREFIX + "-bin.tar.gz", "-C", home, "--strip-components=1")
        .assertSuccess();
    Path kiln =
        Files.createSymbolicLink(temporaryDirectory.resolve("kiln"), home.resolve("bin/kiln"));
    assertEquals("kiln " + VERSION + "\n", runCommand(kiln, "--version").assertSuccess().out());
    String loadedClasses =
        runCommand("env", "KILN_JAVA_OPTS=-Xlog:class+load", kiln, "--version").out();
    for (String name :
        new String[] {"dev.kiln.tools.cli.Main", "picocli.CommandLine", "org.lwjgl.system.JNI"}) {
      assertTrue(
          loadedClasses.contains(name + " source: shared objects file"),
          name + " is not in the AOT cache");
    }

    // The shell creates the non-ASCII file name, because this JVM may also run in the C locale.
    runCommand(
            "bash",
            "-c",
            "cp -r \"$0\" in && cp in/pbr/mesh.vert.spv in/pbr/$'\\303\\251'.spv",
            Corpus.DIRECTORY.toAbsolutePath())
        .assertSuccess();
    Command compile = runCommand(kiln, "compile", "in/pbr", "in/post/tonemap.frag").assertSuccess();
    assertTrue((compile.out() + compile.err()).matches("\\d+ kernels from .*\n"), compile.err());
    assertArrayEquals(
        compileInProcess(SHADER, Gpu.TGL).elf(),
        Files.readAllBytes(temporaryDirectory.resolve("out/forward.frag.elf")));
    runCommand("bash", "-c", "cmp out/mesh.vert.elf out/$'\\303\\251'.elf").assertSuccess();

    for (String collector : List.of("G1", "Parallel", "Z")) {
      String options = "JAVA_TOOL_OPTIONS=-XX:+Use" + collector + "GC";
      assertEquals(
          "",
          runCommand("env", options, kiln, "compile", "in/post/tonemap.frag")
              .assertSuccess()
              .out());
    }

    // An argument file that is a pipe has an unknown size, and so counts as a large batch.
    String largeBatch =
        "KILN_JAVA_OPTS=-Xlog:class+load \"$0\" compile @<(echo in/pbr/forward.frag.spv)";
    assertTrue(
        runCommand("bash", "-c", largeBatch, kiln)
            .assertSuccess()
            .out()
            .contains("jdk.incubator.vector.IntVector"));

    String complete =
        "source \"$0\"; COMP_WORDS=(kiln compile --sha); COMP_CWORD=2; COMP_LINE='kiln compile"
            + " --sha'; _complete_kiln; echo \"${COMPREPLY[@]}\"";
    assertEquals(
        "--shard\n",
        runCommand("bash", "-c", complete, home.resolve("share/bash-completion/completions/kiln"))
            .out());
  }

  @Test
  void shipsBothJarsAndKeysCacheByEach() throws IOException {
    runCommand("tar", "-xzf", ARTIFACT_PREFIX + "-bin.tar.gz", "--strip-components=1")
        .assertSuccess();
    try (Stream<Path> jars = Files.list(temporaryDirectory.resolve("lib"))) {
      assertEquals(List.of(), jars.filter(jar -> jar.toFile().length() > MAX_JAR_BYTES).toList());
    }
    assertTrue(
        Files.isRegularFile(temporaryDirectory.resolve("share/cmake/Kiln/KilnConfig.cmake")));
    assertTrue(Files.isRegularFile(temporaryDirectory.resolve("examples/cmake/CMakeLists.txt")));
    assertFalse(compileAndReportCacheHit());
    assertTrue(compileAndReportCacheHit());
    for (String suffix : List.of(".jar", "-tools.jar")) {
      Path jar = temporaryDirectory.resolve("lib/kiln-" + VERSION + suffix);
      try (FileSystem content = FileSystems.newFileSystem(jar)) {
        Files.writeString(content.getPath("META-INF/patch"), "");
      }
      assertFalse(compileAndReportCacheHit(), suffix);
    }
  }

  private boolean compileAndReportCacheHit() {
    return runCommand(
            "env",
            "KILN_AOT=off",
            "bin/kiln",
            "compile",
            "corpus/post/blur.comp.spv",
            "--cache",
            "results")
        .assertSuccess()
        .err()
        .contains("1 from the cache");
  }

  @Test
  @Tag("slow")
  void buildsAndCompilesFromFreshClone() throws IOException {
    // Commit the working tree to a separate repository, so that uncommitted changes are tested.
    runCommand("git", "init", "--quiet", "origin").assertSuccess();
    runCommand(
            "git",
            "--git-dir",
            temporaryDirectory.resolve("origin/.git"),
            "-C",
            Path.of("").toAbsolutePath(),
            "add",
            "kiln",
            "pom.xml",
            "src",
            "corpus")
        .assertSuccess();
    runCommand(
            "git",
            "-C",
            "origin",
            "-c",
            "user.name=Kiln",
            "-c",
            "user.email=",
            "commit",
            "--quiet",
            "-m",
            "Copy")
        .assertSuccess();
    runCommand("git", "clone", "--quiet", temporaryDirectory.resolve("origin").toUri(), "clone")
        .assertSuccess();
    runCommand("./clone/kiln", "compile", "clone/corpus/pbr").assertSuccess();
    assertEquals(
        List.of(),
        CompiledShader.read(Files.readAllBytes(temporaryDirectory.resolve("out/forward.frag.elf")))
            .verify());
  }

  @Test
  void packagesModuleWithSourcesAndJavadoc() throws IOException {
    ModuleDescriptor module =
        ModuleFinder.of(Path.of(ARTIFACT_PREFIX + ".jar"))
            .find("dev.kiln")
            .orElseThrow()
            .descriptor();
    try (ZipFile sources = new ZipFile(ARTIFACT_PREFIX + "-sources.jar");
        ZipFile javadoc = new ZipFile(ARTIFACT_PREFIX + "-javadoc.jar")) {
      assertNotNull(sources.getEntry("dev/kiln/Compiler.java"));
      assertEquals(
          module.exports().stream()
              .map(export ->
                  "dev.kiln/" + export.source().replace('.', '/') + "/package-summary.html")
              .collect(Collectors.toSet()),
          javadoc.stream()
              .map(Object::toString)
              .filter(name -> name.endsWith("/package-summary.html"))
              .collect(Collectors.toSet()));
    }
  }

  @Test
  void splitsClassesAndSourcesBetweenLibraryAndToolsJars() throws IOException {
    assertSplitByPackage(Path.of("target/classes"), ".jar", "-tools.jar");
    assertSplitByPackage(Path.of("src/main/java"), "-sources.jar", "-tools-sources.jar");
    assertTrue(listJarFiles(".jar").contains("dev/kiln/sim/ZebinKernel.class"));
    assertTrue(listJarFiles("-tools.jar").contains("dev/kiln/amber/Amber.class"));
  }

  /** Asserts that each file under {@code root} is in the jar for its package and in no other. */
  private static void assertSplitByPackage(Path root, String librarySuffix, String toolsSuffix)
      throws IOException {
    Set<String> library = listJarFiles(librarySuffix);
    Set<String> tools = listJarFiles(toolsSuffix);
    assertEquals(List.of(), library.stream().filter(InstallationIT::isToolsFile).toList());
    assertEquals(List.of(), tools.stream().filter(name -> !isToolsFile(name)).toList());
    try (Stream<Path> files = Files.walk(root)) {
      assertEquals(
          List.of(),
          files
              .filter(Files::isRegularFile)
              .map(file -> root.relativize(file).toString())
              .filter(name -> !library.contains(name) && !tools.contains(name))
              .toList());
    }
  }

  private static boolean isToolsFile(String name) {
    return name.startsWith("dev/kiln/tools/") || name.startsWith("dev/kiln/amber/");
  }

  private static Set<String> listJarFiles(String suffix) throws IOException {
    try (ZipFile jar = new ZipFile(ARTIFACT_PREFIX + suffix)) {
      return jar.stream()
          .map(Object::toString)
          .filter(name -> !name.endsWith("/") && !name.startsWith("META-INF/"))
          .collect(Collectors.toSet());
    }
  }

  @Test
  void declaresExactlyTheLibraryExportsAndDependencies() {
    ModuleDescriptor module =
        ModuleFinder.of(Path.of(ARTIFACT_PREFIX + ".jar"))
            .find("dev.kiln")
            .orElseThrow()
            .descriptor();
    assertEquals(
        Set.of(
            "dev.kiln",
            "dev.kiln.elf",
            "dev.kiln.image",
            "dev.kiln.runtime",
            "dev.kiln.sim",
            "dev.kiln.state"),
        module.exports().stream()
            .map(ModuleDescriptor.Exports::source)
            .collect(Collectors.toSet()));
    Set<String> required =
        module.requires().stream().map(ModuleDescriptor.Requires::name).collect(Collectors.toSet());
    assertEquals(
        Set.of(
            "it.unimi.dsi.fastutil.core",
            "java.base",
            "jdk.incubator.vector",
            "org.jspecify",
            "org.snakeyaml.engine"),
        required);

    // The tools' dependencies are visible to javac, so only jdeps detects their use in the library.
    String used =
        runCommand(
                getJdkTool("jdeps"),
                "--multi-release=" + Runtime.version().feature(),
                "--module-path=" + buildLibraryModulePath(),
                "--add-modules=org.jspecify,jdk.incubator.vector",
                "--module=dev.kiln",
                "--no-recursive",
                "-summary")
            .assertSuccess()
            .out();
    assertTrue(used.contains("dev.kiln -> java.base"), used);
    assertEquals(
        List.of(),
        used.lines()
            .filter(line -> line.startsWith("dev.kiln -> "))
            .filter(line -> !required.contains(line.substring("dev.kiln -> ".length())))
            .toList());
  }

  @Test
  void runsDocumentedSimulatorExampleFromAnotherModule() throws IOException {
    String example =
        Stream.of(Files.readString(Path.of("docs/simulator.md")).split("```"))
            .filter(block -> block.startsWith("java\n") && block.contains("new ZebinKernel"))
            .findFirst()
            .orElseThrow()
            .substring("java\n".length());
    Path sources = Files.createDirectory(temporaryDirectory.resolve("client"));
    Path descriptor =
        Files.writeString(
            sources.resolve("module-info.java"), "module client { requires dev.kiln; }");
    Path main =
        Files.writeString(
            sources.resolve("Main.java"), SIMULATOR_CLIENT.replace("EXAMPLE", example));
    Files.write(temporaryDirectory.resolve("saxpy.spv"), compileSaxpy());

    String modulePath = buildLibraryModulePath();
    runCommand(getJdkTool("javac"), "-p", modulePath, "-d", "classes", descriptor, main)
        .assertSuccess();
    Command result =
        runCommand(
                getJdkTool("java"),
                "--enable-native-access=dev.kiln",
                "-p",
                modulePath + File.pathSeparator + "classes",
                "-m",
                "client/client.Main")
            .assertSuccess();
    assertEquals("", result.err());
    assertEquals(
        IntStream.range(0, 1024).mapToObj(index -> String.valueOf(2f * index + 1)).toList(),
        result.out().lines().toList());
  }

  private static byte[] compileSaxpy() {
    try (var compiler = new SourceCompiler()) {
      return compiler.compile(
          SAXPY,
          "saxpy.hlsl",
          SourceOptions.of(Language.HLSL).withStage(SourceStage.COMPUTE).withEntry("saxpy"));
    }
  }

  /** Returns a module path of the library jar and the jars of its dependencies. */
  private static String buildLibraryModulePath() {
    Stream<String> dependencies =
        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
            .filter(jar -> jar.matches(".*/(fastutil-core|jspecify|snakeyaml-engine)-[^/]*\\.jar"));
    return Stream.concat(Stream.of(ARTIFACT_PREFIX + ".jar"), dependencies)
        .collect(Collectors.joining(File.pathSeparator));
  }

  private static Path getJdkTool(String name) {
    return Path.of(System.getProperty("java.home"), "bin", name);
  }

  @Test
  @Tag("slow")
  void runsExampleProjectWithOnlyInstalledJar() throws IOException {
    String output =
        runExample(
            "embed",
            "-Dshader=" + Corpus.DIRECTORY.resolve(COMPUTE_SHADER + ".spv").toAbsolutePath());
    assertTrue(output.contains("COMPUTE shader for dg2: "), output);
    assertTrue(output.contains("Level Zero argument"), output);
    assertTrue(
        output.contains(
            ", " + compileInProcess(COMPUTE_SHADER, Gpu.DG2).code().length + " bytes of code"),
        output);
  }

  @Test
  @Tag("slow")
  void runsComputeExampleWithOnlyInstalledJar() throws IOException {
    // The extents are not multiples of the workgroup size. One red pixel is on opaque blue.
    var input = new BufferedImage(11, 9, BufferedImage.TYPE_INT_RGB);
    IntStream.range(0, 11 * 9).forEach(i -> input.setRGB(i % 11, i / 11, 0x000040));
    input.setRGB(8, 7, 0xa00040);
    Path inputFile = temporaryDirectory.resolve("my input.png");
    ImageIO.write(input, "png", inputFile.toFile());

    String output = runExample("compute", "-Dinput=" + inputFile);

    assertLinesMatch(
        List.of(
            "Running on (the simulator|GPU \\d+): .+",
            "Blurred 11x9 pixels into blurred.png",
            "Multiplied two 32x32 matrices; the product equals the CPU's"),
        output.lines().filter(line -> line.matches("(Running|Blurred|Multiplied) .*")).toList());
    BufferedImage blurred =
        ImageIO.read(temporaryDirectory.resolve("example/blurred.png").toFile());
    for (int y = 0; y < 9; y++) {
      for (int x = 0; x < 11; x++) {
        int weight = Math.max(0, 2 - Math.abs(x - 8)) * Math.max(0, 2 - Math.abs(y - 7));
        assertEquals(0xff000040 | (0xa0 * weight / 16) << 16, blurred.getRGB(x, y), x + ", " + y);
      }
    }
  }

  /**
   * Builds and runs a copy of the example {@code name} with {@code property}, and returns its
   * output.
   */
  private String runExample(String name, String property) throws IOException {
    Path repository = createRepositoryWithoutKiln();
    Path installed = Files.createDirectories(repository.resolve("dev/kiln/kiln/" + VERSION));
    Files.copy(Path.of(ARTIFACT_PREFIX + ".jar"), installed.resolve("kiln-" + VERSION + ".jar"));
    Files.copy(Path.of("pom.xml"), installed.resolve("kiln-" + VERSION + ".pom"));
    runCommand("cp", "-r", Path.of("examples", name).toAbsolutePath(), "example").assertSuccess();
    String output =
        runCommand(
                "mvn",
                "-B",
                "-q",
                "-f",
                "example",
                "-Dmaven.repo.local=" + repository,
                "compile",
                "exec:exec",
                property)
            .assertSuccess()
            .out();
    // JUnit would print a warning for each symbolic link during cleanup.
    runCommand("rm", "-r", repository).assertSuccess();
    return output;
  }

  /**
   * Creates a Maven repository of symbolic links to the downloaded artifacts, so that the test
   * installs nothing in the user's repository.
   */
  private Path createRepositoryWithoutKiln() throws IOException {
    Path repository = Files.createDirectory(temporaryDirectory.resolve("repository"));
    try (Stream<Path> groups = Files.list(Path.of(System.getProperty("localRepository")))) {
      for (Path group : groups.filter(directory -> !directory.endsWith("dev")).toList()) {
        Files.createSymbolicLink(repository.resolve(group.getFileName()), group);
      }
    }
    return repository;
  }
}
