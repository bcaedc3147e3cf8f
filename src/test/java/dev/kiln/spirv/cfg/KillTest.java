package dev.kiln.spirv.cfg;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.kiln.CompileOptions;
import dev.kiln.Gpu;
import dev.kiln.amber.Amber;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** OpKill in the left column of a quad. The right column must still store 50. */
class KillTest {
  private static final String DERIVATIVE = "result = dFdx(x);";

  @AutoClose private static final Amber TGL = new Amber(CompileOptions.of(Gpu.TGL));
  @AutoClose private static final Amber DG2 = new Amber(CompileOptions.of(Gpu.DG2).withSimd(8));
  @AutoClose private static final Amber LNL = new Amber(CompileOptions.of(Gpu.LNL).withSimd(32));

  @ParameterizedTest
  @ValueSource(
      strings = {
        "if (isLeft) discard;",
        "if (isLeft) { scratch = 1; discard; }",
        "if (!isLeft) scratch = 2; else { scratch = 1; discard; }",
        "if (isLeft) kill();",
        "if (isLeft) { kill(); for (int n = 0; n < four; n++) scratch = n; }",
        "switch (int(isLeft)) { case 0: scratch = 1; break; default: discard; }",
        "for (int n = 0; n < four; n++) if (isLeft && n == 1) discard;",
        "for (int n = 0; n < 4; n++) if (isLeft) { scratch = n; discard; }"
      })
  void keepsLaterDerivatives(String statement) {
    assertStoresFifty(statement + "x = x * one;" + DERIVATIVE);
  }

  @ParameterizedTest
  @ValueSource(strings = {"if (isLeft) discard;", "killIf(isLeft);"})
  void keepsDerivativesInLaterIterations(String statement) {
    assertStoresFifty(
        "for (int n = 0; n < four; n++) { result += dFdx(x * (n + 1)) / 10; %s }"
            .formatted(statement));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "while (isLeft) discard;",
        "while (isLeft) kill();",
        "while (isLeft) killIf(++count == four);",
        "if (isLeft) while (true) if (++count == four) discard;",
        "if (isLeft) while (true) while (true) if (++count == four) discard;",
        "while (isLeft) for (int n = 0; n < four; n++) if (++count == 6) { scratch = 1; discard; }",
        "while (isLeft) { if (++count != four) continue; discard; }",
        "while (isLeft) { if (++count == four) discard; if (count > 1) continue; scratch = 1; }",
        "while (isLeft) switch (++count) { case 3: discard; default: break; }"
      })
  void terminatesLoopWhoseOnlyExitIsTheKill(String statement) {
    assertStoresFifty(statement + "x = x * one;" + DERIVATIVE);
  }

  @Test
  void stopsLaneThatNoDerivativeNeeds() {
    assertStoresFifty(
        DERIVATIVE
            + """
            int step = isLeft ? 0 : 1;
            if (step == 0) discard;
            for (int n = 0; n < four; n += step) scratch = n;
            """);
  }

  private static void assertStoresFifty(String statements) {
    String script =
        """
        #!amber
        SHADER vertex vs GLSL
        #version 460
        layout(location = 0) out vec2 uv;
        void main() {
          uv = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 2.0;
          gl_Position = vec4(uv * 2.0 - 1.0, 0, 1);
        }
        END
        SHADER fragment fs GLSL TARGET_ENV spv1.3
        #version 460
        layout(location = 0) in vec2 uv;
        layout(location = 0) out vec4 color;
        layout(binding = 0) buffer In { int four; int one; int scratch; };
        layout(binding = 1) buffer Out { uint results[]; };
        void kill() { discard; }
        void killIf(bool condition) { if (condition) discard; }
        void main() {
          uvec2 pixel = uvec2(gl_FragCoord.xy);
          bool isLeft = pixel.x == 0;
          float x = uv.x, result = 0;
          int count = 0;
          color = vec4(1);
          %s
          results[pixel.y * 2 + pixel.x] = uint(result * 100 + 0.5);
        }
        END
        BUFFER inputs DATA_TYPE int32 DATA 4 1 0 END
        BUFFER results DATA_TYPE uint32 SIZE 4 FILL 7
        BUFFER frame FORMAT R8G8B8A8_UNORM
        PIPELINE graphics draw
          ATTACH vs
          ATTACH fs
          FRAMEBUFFER_SIZE 2 2
          BIND BUFFER frame AS color LOCATION 0
          BIND BUFFER inputs AS storage DESCRIPTOR_SET 0 BINDING 0
          BIND BUFFER results AS storage DESCRIPTOR_SET 0 BINDING 1
        END
        RUN draw DRAW_ARRAY AS TRIANGLE_LIST START_IDX 0 COUNT 3
        EXPECT results IDX 0 EQ 7 50 7 50
        EXPECT frame IDX 0 0 SIZE 1 2 EQ_RGBA 0 0 0 0
        EXPECT frame IDX 1 0 SIZE 1 2 EQ_RGBA 255 255 255 255
        """
            .formatted(statements);
    for (Amber amber : List.of(TGL, DG2, LNL)) {
      assertEquals("", amber.run(script).detail());
    }
  }
}
