package dev.kiln.testing;

import java.util.function.IntUnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Generates shaders that keep a given number of per-lane values live across a loop. */
public final class HighPressureShaders {
  private static final int ITERATION_COUNT = 3;

  private HighPressureShaders() {}

  public static String formatCompute(int valueCount, int workgroupSize) {
    return """
    #version 450
    layout(local_size_x = %d) in;
    layout(binding = 0) buffer Data { uint iterationCount; uint results[]; };
    void main() {
      uint seed = gl_LocalInvocationIndex;
    %s  results[seed] = sum;
    }
    """
        .formatted(workgroupSize, formatBody(valueCount));
  }

  public static String formatVertex(int valueCount) {
    return """
    #version 450
    layout(push_constant) uniform Constants { uint iterationCount; };
    void main() {
      uint seed = gl_VertexIndex;
    %s  gl_Position = vec4(sum);
    }
    """
        .formatted(formatBody(valueCount));
  }

  /** Returns an Amber script that runs {@link #formatCompute} and checks every result. */
  public static String formatScript(int valueCount, int workgroupSize) {
    return formatScript(
        formatCompute(valueCount, workgroupSize),
        ITERATION_COUNT,
        workgroupSize,
        seed -> computeResult(valueCount, seed));
  }

  /**
   * Returns an Amber script that runs one workgroup of {@code source} on a buffer filled with
   * {@code input}, and expects the result of each invocation after the first word.
   */
  public static String formatScript(
      String source, int input, int workgroupSize, IntUnaryOperator expectedResult) {
    return """
    #!amber
    SHADER compute shader GLSL
    %sEND
    BUFFER data DATA_TYPE uint32 SIZE %d FILL %d
    PIPELINE compute pipeline
      ATTACH shader
      BIND BUFFER data AS storage DESCRIPTOR_SET 0 BINDING 0
    END
    RUN pipeline 1 1 1
    EXPECT data IDX 4 EQ %s
    """
        .formatted(
            source,
            workgroupSize + 1,
            input,
            IntStream.range(0, workgroupSize)
                .mapToObj(seed -> Integer.toUnsignedString(expectedResult.applyAsInt(seed)))
                .collect(Collectors.joining(" ")));
  }

  private static String formatBody(int valueCount) {
    StringBuilder text = new StringBuilder();
    for (int index = 0; index < valueCount; index++) {
      text.append("  uint v%d = seed + %du;\n".formatted(index, index));
    }
    text.append("  uint sum = 1u;\n  for (uint i = 0; i < iterationCount; i++) {\n");
    for (int index = 0; index < valueCount; index++) {
      text.append("    sum += sum ^ v%d;\n".formatted(index));
    }
    return text.append("  }\n").toString();
  }

  private static int computeResult(int valueCount, int seed) {
    int[] values = IntStream.range(seed, seed + valueCount).toArray();
    int sum = 1;
    for (int iteration = 0; iteration < ITERATION_COUNT; iteration++) {
      for (int index = 0; index < valueCount; index++) {
        sum += sum ^ values[index];
      }
    }
    return sum;
  }
}
