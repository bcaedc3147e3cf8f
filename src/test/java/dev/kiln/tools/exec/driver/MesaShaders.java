package dev.kiln.tools.exec.driver;

import static dev.kiln.testing.ExternalTools.MESA_TARGETS;
import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.kiln.elf.Binding;
import dev.kiln.elf.Bytes;
import dev.kiln.elf.Device.Architecture;
import dev.kiln.elf.Execution;
import dev.kiln.elf.Kernel;
import dev.kiln.elf.Metadata;
import dev.kiln.elf.PushLayout;
import dev.kiln.elf.StageState;
import dev.kiln.elf.Statistics;
import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.device.DeviceTable;
import dev.kiln.testing.Command;
import dev.kiln.testing.ExternalTools;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.glsl.Language;
import dev.kiln.tools.glsl.SourceCompiler;
import dev.kiln.tools.glsl.SourceOptions;
import dev.kiln.tools.glsl.SourceStage;
import dev.kiln.tools.glsl.TargetEnvironment;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;

/**
 * The GLSL resources of this package, compiled by Mesa. Mesa's binaries have no metadata, so each
 * test specifies the state that Mesa's driver would program.
 */
final class MesaShaders {
  private static final List<String> ALL_WIDTH_SHADERS =
      List.of(
          "coarse/rate.frag",
          "coordinates.frag",
          "derivatives.frag",
          "discard.frag",
          "facing.frag",
          "interpolation.frag",
          "offset.frag",
          "targets.frag",
          "texture.frag");
  private static final List<String> DEFAULT_WIDTH_SHADERS =
      List.of(
          "attributes.vert",
          "header.vert",
          "indices.vert",
          "pushed.vert",
          "rate.vert",
          "depth.frag",
          "dual.frag",
          "levels.tese",
          "reverse.tesc",
          "strips.geom");
  private static final List<String> XE2_SHADERS = List.of("barycentric.frag");
  private static final List<String> MESH_PIPELINE_SHADERS =
      List.of("payload.task", "primitives.mesh", "primitive.frag");

  /** The machine code of one shader for one architecture and SIMD width. */
  record MesaBinary(Architecture architecture, int width, Path file) {
    ExecutableShader load(PushLayout push, List<Binding> bindings, StageState stage) {
      var execution =
          new Execution(
              width,
              128,
              0,
              8,
              1,
              false,
              false,
              new Execution.FloatMode(false, false, false, false),
              0,
              false);
      var metadata =
          new Metadata(
              execution,
              push,
              bindings,
              stage,
              new Statistics(0, 0, 0, 0, 0, 0, 0),
              null,
              null,
              null);
      try {
        Bytes code = Bytes.copyOf(ByteBuffer.wrap(Files.readAllBytes(file)));
        Bytes noConstantData = Bytes.copyOf(ByteBuffer.allocate(0));
        return Driver.load(
            architecture,
            new Kernel("main", code, List.of(), null, metadata),
            noConstantData,
            dev.kiln.sim.Device.DEFAULT_STEP_LIMIT);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    @Override
    public String toString() {
      return architecture + " SIMD" + width;
    }
  }

  private final Path directory;

  MesaShaders(Path directory) throws IOException {
    this.directory = directory;
    ExternalTools.findTool("mesa-compile");
    List<Path> wide = compileModules(ALL_WIDTH_SHADERS);
    List<Path> all =
        Stream.concat(wide.stream(), compileModules(DEFAULT_WIDTH_SHADERS).stream()).toList();
    List<Path> optional =
        Stream.concat(
                compileModules(XE2_SHADERS).stream(),
                compileModules(MESH_PIPELINE_SHADERS).stream())
            .toList();
    for (String target : MESA_TARGETS.keySet()) {
      dumpBinaries(
          target,
          Stream.concat(all.stream(), optional.stream())
              .filter(
                  module -> isSupported(module.getFileName().toString(), MESA_TARGETS.get(target)))
              .toList(),
          "");
      dumpBinaries(target, wide, "fs32");
    }
  }

  /** Creates one test for each binary of the shader {@code name}. */
  Stream<DynamicTest> createTests(String name, Consumer<MesaBinary> check) {
    return createTests(name, _ -> true, check);
  }

  Stream<DynamicTest> createTests(
      String name, Predicate<MesaBinary> filter, Consumer<MesaBinary> check) {
    List<MesaBinary> binaries = new ArrayList<>();
    MESA_TARGETS.forEach((target, architecture) -> {
      List<MesaBinary> widths =
          Stream.of(8, 16, 32)
              .map(width ->
                  new MesaBinary(
                      architecture,
                      width,
                      directory.resolve(target).resolve(name + ".simd" + width + ".bin")))
              .filter(code -> Files.exists(code.file()))
              .toList();
      assertFalse(
          widths.isEmpty() && isSupported(name, architecture),
          "Mesa has no " + name + " for " + target);
      binaries.addAll(widths);
    });
    return binaries.stream()
        .filter(filter)
        .map(code -> DynamicTest.dynamicTest(name + " " + code, () -> check.accept(code)));
  }

  /** Returns whether {@code architecture} has the features that the file {@code name} uses. */
  private static boolean isSupported(String name, Architecture architecture) {
    if (XE2_SHADERS.stream().anyMatch(name::startsWith)) {
      return architecture.compareTo(Architecture.XE2) >= 0;
    }
    return MESH_PIPELINE_SHADERS.stream().noneMatch(name::startsWith)
        || DeviceTable.findDevice(architecture).has(DeviceFeature.MESH_SHADING);
  }

  private List<Path> compileModules(List<String> names) throws IOException {
    List<Path> modules = new ArrayList<>();
    try (var compiler = new SourceCompiler()) {
      for (String name : names) {
        SourceStage stage =
            SourceStage.ofExtension(name.substring(name.indexOf('.') + 1)).orElseThrow();
        SourceOptions options =
            SourceOptions.of(Language.GLSL)
                .withStage(stage)
                .withEnvironment(TargetEnvironment.parse("vulkan1.2"));
        try (InputStream source =
            Objects.requireNonNull(MesaShaders.class.getResourceAsStream(name))) {
          String text = new String(source.readAllBytes(), StandardCharsets.UTF_8);
          Path module = directory.resolve(name + ".spv");
          Files.createDirectories(module.getParent());
          modules.add(Files.write(module, compiler.compile(text, name, options)));
        }
      }
    }
    return modules;
  }

  private void dumpBinaries(String target, List<Path> modules, String widths) {
    List<Object> arguments =
        new ArrayList<>(List.of("env", "INTEL_SIMD_DEBUG=" + widths, ExternalTools.SCRIPT));
    arguments.addAll(List.of("stats", "--target", target, "--dump", directory.resolve(target)));
    arguments.addAll(modules);
    Command.run(arguments).assertSuccess();
  }
}
