package dev.kiln;

import static java.util.stream.Collectors.joining;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.testing.ComputeShader;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Memory and counted work must grow linearly with the size of the shader. */
final class CompileScalingTest {
  private static final int SIZE_RATIO = 4;

  /** Linear growth gives a ratio of 4 and quadratic growth one of 16. */
  private static final int MAX_COST_RATIO = 6;

  /** The cancellation condition is checked once per fixed number of watchdog polls. */
  private record Cost(long memoryBytes, long watchdogCheckCount) {}

  /**
   * In {@code template}, text between {@code <<} and {@code >>} is repeated with {@code #} = index.
   */
  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          loops       | 400 | <<for (uint j = 0; j < x; j++) y = y * 0.5 + f[j + #];>>
          switch      | 600 | switch (x) { <<case #: y = y * #.5 + f[#]; break;>> }
          breaks      | 120 | <<float v# = f[i + #];>> for (uint j = 0; j < x; j++) { <<v# += y; if (v# > 9.0) break;>> } <<y += v#;>>
          continues   | 120 | <<float v# = f[i + #];>> for (uint j = 0; j < x; j++) { <<v# += y; if (v# > 9.0) continue;>> } <<y += v#;>>
          arguments   | 100 | <<if (x > #) { y = scale(y); >> <<}>>
          temporaries | 100 | for (uint j = 0; j < x; j++) { <<if (j > #) { vec2 t = vec2(f[#], y); t.x *= y; y = t.x + t.y;>> <<}>> }
          array loops | 100 | float a[COUNT]; <<a[#] = y;>> <<for (uint j = 0; j < x; j++) a[#] += f[j];>> <<y += a[#];>>
          """)
  void scalesLinearlyWithShaderSize(String name, int repeatCount, String template) {
    Cost small = measureCost(template, repeatCount);
    Cost large = measureCost(template, SIZE_RATIO * repeatCount);
    assertTrue(
        large.memoryBytes() < MAX_COST_RATIO * small.memoryBytes()
            && large.watchdogCheckCount() < MAX_COST_RATIO * small.watchdogCheckCount(),
        name + ": " + small + " grows to " + large);
  }

  private static Cost measureCost(String template, int repeatCount) {
    byte[] spirv =
        new ComputeShader(
                """
                layout(local_size_x = 64) in;
                layout(binding = 0) buffer Words { uint u[]; };
                layout(binding = 1) buffer Floats { float f[]; };
                float scale(float value) { return value * f[0]; }
                void main() {
                  uint i = gl_GlobalInvocationID.x, x = u[i];
                  float y = f[i];
                  %s
                  f[i] = y;
                }
                """
                    .formatted(expandTemplate(template, repeatCount)))
            .spirv();
    var checkCount = new AtomicLong();
    try (var compiler = new Compiler()) {
      compiler.compile(
          spirv,
          CompileOptions.of(Gpu.TGL).withCancellation(() -> checkCount.incrementAndGet() < 0));
      return new Cost(compiler.memoryInUse(), checkCount.get());
    }
  }

  private static String expandTemplate(String template, int repeatCount) {
    return Pattern.compile("<<(.*?)>>")
        .matcher(template.replace("COUNT", Integer.toString(repeatCount)))
        .replaceAll(match ->
            IntStream.range(0, repeatCount)
                .mapToObj(index -> match.group(1).replace("#", Integer.toString(index)))
                .collect(joining("\n")));
  }
}
