package dev.kiln.tools.exec.driver;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;

import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.amber.AmberAssertions;
import dev.kiln.image.TexelConversions;
import dev.kiln.tools.exec.BuiltInVariable;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.FragmentResult;
import dev.kiln.tools.exec.Polygon;
import dev.kiln.tools.exec.Quad;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.exec.Varyings;
import dev.kiln.tools.glsl.Language;
import dev.kiln.tools.glsl.SourceCompiler;
import dev.kiln.tools.glsl.SourceOptions;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.Test;

/** Tests the proof that all pixels of a polygon have one result. */
class UniformResultTest {
  private static final List<Quad> QUADS =
      List.of(
          new Quad(0, 0, List.of(1, 1, 1, 1), Quad.WHOLE_PIXEL),
          new Quad(62, 0, List.of(1, 0, 0, 0), Quad.WHOLE_PIXEL));

  /** Passes the result at each width to {@code check}. The input is 2 at all but one vertex. */
  private static void findResults(
      String expression, float lastInput, Consumer<FragmentResult> check) {
    String source =
        """
        #version 450
        #pragma shader_stage(fragment)
        #extension GL_ARB_shader_clock : enable
        #extension GL_KHR_shader_subgroup_basic : enable
        layout(location = 0) in float value;
        layout(location = 0) out vec4 color;
        void main() { color = vec4(%s); }
        """
            .formatted(expression);
    var polygon =
        new Polygon(
            List.of(createVertex(0, 0, 2), createVertex(64, 0, 2), createVertex(0, 64, lastInput)),
            true,
            1);
    try (var sourceCompiler = new SourceCompiler();
        var compiler = new Compiler()) {
      byte[] spirv = sourceCompiler.compile(source, "test.frag", SourceOptions.of(Language.GLSL));
      for (CompileOptions options : AmberAssertions.createOptionsForAllWidths()) {
        var shader =
            (ExecutableShader.Fragment) Driver.load(compiler.compile(spirv, options).elf());
        check.accept(shader.findUniformResult(new ResourceBindings(), polygon, QUADS));
      }
    }
  }

  private static Varyings createVertex(float x, float y, float value) {
    return new Varyings()
        .set(BuiltInVariable.POSITION, TexelConversions.toBits(x, y, 0, 1))
        .set(0, TexelConversions.toBits(value));
  }

  @Test
  void findsResultOfConstantInput() {
    findResults(
        "value * 3",
        2,
        result -> {
          assertNotNull(result);
          assertArrayEquals(TexelConversions.toBits(6, 6, 6, 6), result.outputs().getLocation(0));
        });
  }

  @Test
  void rejectsInputThatDiffersOnlyOutsideTheShadedQuads() {
    findResults("value > 2.5", 3, Assertions::assertNull);
  }

  @Test
  void rejectsUseOfPosition() {
    findResults("gl_FragCoord.y == 40.5", 2, Assertions::assertNull);
  }

  @Test
  void rejectsResultThatDependsOnLaneOrClock() {
    findResults("gl_SubgroupInvocationID == 7u", 2, Assertions::assertNull);
    findResults("clock2x32ARB().x == 12345u", 2, Assertions::assertNull);
  }
}
