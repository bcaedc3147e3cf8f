package dev.kiln.fuzz;

import dev.kiln.elf.ClientApi;
import dev.kiln.opengl.StageModule;
import dev.kiln.tools.glsl.GlslShader;
import dev.kiln.tools.glsl.Language;
import dev.kiln.tools.glsl.SourceCompiler;
import dev.kiln.tools.glsl.SourceOptions;
import dev.kiln.tools.glsl.SourceStage;
import dev.kiln.tools.glsl.TargetEnvironment;
import dev.kiln.tools.opengl.ShaderTestCompiler;
import dev.kiln.tools.opengl.ShaderTestFile;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Checks modules in OpenGL's dialect of SPIR-V as {@link LinkFuzzer} checks Vulkan's. */
public final class OpenGlSpirvFuzzer {
  private static final String PROGRAM = "dev/kiln/fuzz/opengl/stages.shader_test";

  private static final int MAJOR_VERSION_BYTE = 6;

  private OpenGlSpirvFuzzer() {}

  static List<byte[]> createSeeds() throws IOException {
    ShaderTestFile program = ShaderTestFile.read(Seeds.getResource(PROGRAM));
    List<GlslShader> shaders = new ArrayList<>();
    for (SourceStage stage : ShaderTestCompiler.listStages(program)) {
      String text = "#version 450\n" + program.sections().get(1 + shaders.size()).text();
      shaders.add(new GlslShader(stage, PROGRAM, 1, text, Map.of()));
    }
    SourceOptions assembly =
        SourceOptions.of(Language.ASSEMBLY).withEnvironment(new TargetEnvironment(0, 0));
    try (SourceCompiler compiler = new SourceCompiler()) {
      List<byte[]> compiled =
          GlslShader.compileProgram(compiler, shaders, PROGRAM, SourceOptions.of(Language.GLSL));
      // Without a target, glslang writes version 0.0.
      compiled.forEach(module -> module[MAJOR_VERSION_BYTE] = 1);
      List<byte[]> assembled =
          ShaderTestFile.read(Seeds.getResource("opengl/spirv.shader_test")).sections().stream()
              .filter(section -> section.name().endsWith(" spirv"))
              .map(section -> compiler.compile(section.text(), section.name(), assembly))
              .toList();
      List<byte[]> seeds = new ArrayList<>();
      for (List<byte[]> modules : List.of(compiled, assembled)) {
        seeds.add(LinkFuzzer.joinModules(modules));
        seeds.addAll(modules);
      }
      return SpirvFuzzer.assignOptions(seeds);
    }
  }

  /** Returns a program with all five stages in Vulkan's dialect. */
  static List<byte[]> lowerProgram() throws IOException {
    try (SourceCompiler compiler = new SourceCompiler()) {
      return new ShaderTestCompiler(compiler)
          .compileProgram(ShaderTestFile.read(Seeds.getResource(PROGRAM))).stages().stream()
              .map(StageModule::spirv)
              .toList();
    }
  }

  /** Jazzer's entry point. */
  public static void fuzzerTestOneInput(byte[] modules) {
    LinkFuzzer.linkModules(
        modules, SpirvFuzzer.decodeOptions(modules).withClientApi(ClientApi.OPENGL));
  }
}
