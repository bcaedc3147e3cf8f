package dev.kiln.spirv.precision;

import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.Gpu;
import dev.kiln.tools.exec.Descriptor;
import dev.kiln.tools.exec.DispatchSize;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.exec.driver.Driver;
import dev.kiln.tools.glsl.Language;
import dev.kiln.tools.glsl.SourceCompiler;
import dev.kiln.tools.glsl.SourceOptions;
import java.nio.ByteBuffer;
import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** Compiles a {@link FunctionShader}, runs it in the simulator and checks every result. */
final class SweepRunner implements AutoCloseable {
  static final List<Gpu> ALL_GPUS = List.of(Gpu.TGL, Gpu.DG2, Gpu.LNL);

  private static final int MAX_REPORTED_COUNT = 4;
  private static final int SUBSET_STRIDE = 31;

  /**
   * The permitted results of one invocation.
   *
   * @param description printed if {@code condition} rejects the bits of the result components
   */
  record Expectation(Object description, Predicate<long[]> condition) {}

  private final SourceCompiler assembler = new SourceCompiler();
  private final Compiler compiler = new Compiler();

  /** Each sample holds the bits of every operand component. */
  void checkSamples(
      FunctionShader shader,
      List<Gpu> gpus,
      List<long[]> samples,
      Function<long[], Expectation> reference) {
    byte[] spirv =
        assembler.compile(
            shader.formatAssembly(), "sweep.spvasm", SourceOptions.of(Language.ASSEMBLY));
    List<Expectation> expectations = samples.stream().map(reference).toList();
    int resultCount = FunctionShader.flattenTypes(shader.results()).size();
    List<String> failures = new ArrayList<>();
    for (Gpu gpu : gpus) {
      LongBuffer output = dispatch(spirv, gpu, samples, resultCount);
      long[] actual = new long[resultCount];
      for (int i = 0; i < samples.size(); i++) {
        output.get(actual);
        if (!expectations.get(i).condition().test(actual)) {
          failures.add(
              "%s: %s returned %s, expected %s"
                  .formatted(
                      gpu,
                      formatValues(shader.operands(), samples.get(i)),
                      formatValues(shader.results(), actual),
                      expectations.get(i).description()));
        }
      }
    }
    assertTrue(
        failures.isEmpty(),
        () ->
            "%s with constant operands %s: %d of %d results are wrong%n%s"
                .formatted(
                    shader.function(),
                    shader.constants().keySet(),
                    failures.size(),
                    samples.size() * gpus.size(),
                    String.join("\n", failures.stream().limit(MAX_REPORTED_COUNT).toList())));
  }

  /** Checks a different subset of the samples on each GPU, or in a full sweep all of them. */
  void checkPartitioned(
      FunctionShader shader, List<long[]> samples, Function<long[], Expectation> reference) {
    int stride = SampleGenerator.IS_FULL_SWEEP ? 1 : SUBSET_STRIDE;
    for (int i = 0; i < ALL_GPUS.size(); i++) {
      checkSamples(
          shader, List.of(ALL_GPUS.get(i)), selectEvery(samples, stride, i % stride), reference);
    }
  }

  static List<long[]> selectEvery(List<long[]> samples, int stride, int offset) {
    return IntStream.iterate(offset, i -> i < samples.size(), i -> i + stride)
        .mapToObj(samples::get)
        .toList();
  }

  private LongBuffer dispatch(byte[] spirv, Gpu gpu, List<long[]> samples, int resultCount) {
    int groupCount = Math.ceilDiv(samples.size(), FunctionShader.WORKGROUP_SIZE);
    int bytesPerComponent = groupCount * FunctionShader.WORKGROUP_SIZE * Long.BYTES;
    ByteBuffer input =
        ResourceBindings.allocateMemory(bytesPerComponent * samples.getFirst().length);
    ByteBuffer output = ResourceBindings.allocateMemory(bytesPerComponent * resultCount);
    samples.forEach(input.asLongBuffer()::put);
    var program =
        (ExecutableShader.Compute)
            Driver.load(compiler.compile(spirv, CompileOptions.of(gpu)).elf());
    program.dispatch(
        new ResourceBindings().bind(0, 0, Descriptor.of(input)).bind(0, 1, Descriptor.of(output)),
        new DispatchSize(groupCount, 1, 1));
    return output.asLongBuffer();
  }

  private static List<String> formatValues(List<ValueType> types, long[] bits) {
    List<ValueType> scalars = FunctionShader.flattenTypes(types);
    return IntStream.range(0, bits.length)
        .mapToObj(i ->
            scalars.get(i).isFloat()
                ? Double.toString(FloatFormat.ofBitWidth(scalars.get(i).bitWidth()).decode(bits[i]))
                : "0x" + Long.toHexString(bits[i]))
        .toList();
  }

  @Override
  public void close() {
    compiler.close();
    assembler.close();
  }
}
