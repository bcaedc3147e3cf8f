package dev.kiln.tools.opengl;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.kiln.CompileException;
import dev.kiln.CompileOptions;
import dev.kiln.CompiledShader;
import dev.kiln.Compiler;
import dev.kiln.Gpu;
import dev.kiln.StageSource;
import dev.kiln.elf.ClientApi;
import dev.kiln.elf.OpenGlResource;
import dev.kiln.elf.StageState;
import dev.kiln.opengl.ProgramLinker;
import dev.kiln.opengl.ProgramState;
import dev.kiln.opengl.StageModule;
import dev.kiln.spirv.reader.EmbeddedResources;
import dev.kiln.tools.glsl.Language;
import dev.kiln.tools.glsl.SourceCompiler;
import dev.kiln.tools.glsl.SourceOptions;
import dev.kiln.tools.glsl.TargetEnvironment;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ClientApiTest {
  private static final CompileOptions VULKAN = CompileOptions.of(Gpu.TGL);
  private static final CompileOptions OPENGL = VULKAN.withClientApi(ClientApi.OPENGL);

  private static byte[] vertex;
  private static byte[] fragment;

  @AutoClose private final Compiler compiler = new Compiler();

  @BeforeAll
  static void assembleModules() throws IOException {
    ShaderTestFile file =
        ShaderTestFile.read(Path.of("src/test/resources/opengl/spirv.shader_test"));
    SourceOptions options =
        SourceOptions.of(Language.ASSEMBLY).withEnvironment(TargetEnvironment.parse("spv1.0"));
    try (SourceCompiler assembler = new SourceCompiler()) {
      vertex = assembler.compile(file.sections().get(1).text(), "vertex", options);
      fragment = assembler.compile(file.sections().get(2).text(), "fragment", options);
    }
  }

  private static List<String> describeUniforms(CompiledShader shader) {
    return shader.metadata().openGlResources().stream()
        .filter(resource -> resource.kind() == OpenGlResource.Kind.UNIFORM)
        .map(u -> "%s[%d] %d at %d".formatted(u.name(), u.arrayLength(), u.location(), u.offset()))
        .toList();
  }

  @Test
  void acceptsUniformsOutsideBlocksOnlyForOpenGl() {
    assertEquals(
        List.of("palette[5] 0 at 0", "[0] 7 at 80"),
        describeUniforms(compiler.compile(fragment, OPENGL.withConstant(4, 5))));
    assertThrows(CompileException.class, () -> compiler.compile(fragment, VULKAN));
    assertNotEquals(VULKAN.fingerprint(), OPENGL.fingerprint());
  }

  @Test
  void keepsLoadedModuleForLaterOptions() {
    byte[] expected = compiler.compile(fragment, OPENGL).elf();
    compiler.load(MemorySegment.ofArray(fragment));
    compiler.compileLoaded(OPENGL.withConstant(4, 5));
    assertArrayEquals(expected, compiler.compileLoaded(OPENGL).elf());
    assertThrows(CompileException.class, () -> compiler.compileLoaded(VULKAN));
  }

  @Test
  void givesLinkedStagesOneDefaultBlock() {
    for (CompiledShader stage :
        compiler.link(List.of(StageSource.of(vertex, OPENGL), StageSource.of(fragment, OPENGL)))) {
      assertEquals(List.of("[0] 7 at 0", "palette[2] 0 at 16"), describeUniforms(stage));
    }
    List<StageSource> mixed =
        List.of(StageSource.of(vertex, OPENGL), StageSource.of(fragment, VULKAN));
    assertEquals(
        CompileException.Kind.LINK,
        assertThrows(CompileException.class, () -> compiler.link(mixed)).kind());
  }

  /** The first row starts at word 1, with its kind and the offset of its name. */
  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void rejectsCorruptResourceOfLinkedModule(int word) {
    byte[] module =
        ProgramLinker.linkProgram(
                List.of(new StageModule(StageState.Kind.FRAGMENT, "main", fragment)),
                ProgramLinker.Matching.BY_LOCATION,
                ProgramState.DEFAULT)
            .stages()
            .getFirst()
            .spirv();
    int start =
        new String(module, StandardCharsets.ISO_8859_1).indexOf(EmbeddedResources.PREFIX)
            + EmbeddedResources.PREFIX.length();
    module[start + 8 * word + 4] |= 1;
    assertEquals(
        CompileException.Kind.INVALID,
        assertThrows(CompileException.class, () -> compiler.compile(module, VULKAN)).kind());
  }

  @Test
  void reportsCorruptModulesAsInputErrors() {
    Random random = new Random(19);
    int rejectedCount = 0;
    for (int i = 0; i < Integer.getInteger("kiln.mutations", 400); i++) {
      byte[] module = fragment.clone();
      module[Integer.BYTES * random.nextInt(5, module.length / Integer.BYTES)] =
          (byte) random.nextInt(36);
      try {
        compiler.compile(module, OPENGL);
      } catch (CompileException e) {
        assertNotEquals(CompileException.Kind.INTERNAL, e.kind(), e.getMessage());
        rejectedCount++;
      }
    }
    assertNotEquals(0, rejectedCount);
  }
}
