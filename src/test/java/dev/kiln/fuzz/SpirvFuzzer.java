package dev.kiln.fuzz;

import dev.kiln.CompileOptions;
import dev.kiln.Gpu;
import java.io.IOException;
import java.util.List;

/**
 * Checks that a module either compiles to code that the ISA validator accepts, or is rejected with
 * a one-line message.
 */
public final class SpirvFuzzer {
  /** The compiler ignores the generator word of the header, so its low byte selects the options. */
  private static final int OPTIONS_BYTE = 8;

  private static final List<Gpu> GPUS = List.of(Gpu.TGL, Gpu.DG2, Gpu.LNL, Gpu.PTL);
  private static final int ROBUST = 0x80;

  private SpirvFuzzer() {}

  static List<byte[]> createSeeds() throws IOException {
    return assignOptions(Seeds.loadModules());
  }

  /** Returns task and mesh shaders, matrix products and ray queries, each for every GPU. */
  static List<byte[]> createFeatureSeeds() throws IOException {
    List<byte[]> modules =
        Seeds.compileResources(
            "dev/kiln/fuzz/pipeline/payload.task",
            "dev/kiln/fuzz/pipeline/payload.mesh",
            "dev/kiln/fuzz/product.comp",
            "dev/kiln/tools/exec/driver/payload.task",
            "dev/kiln/tools/exec/driver/primitives.mesh",
            "dev/kiln/tools/exec/driver/primitive.frag",
            "dev/kiln/fuzz/candidates.comp",
            "level-zero/rays.comp");
    return assignOptions(
        modules.stream().flatMap(module -> GPUS.stream().map(_ -> module.clone())).toList());
  }

  /** Sets the options in the header of each of {@code inputs}, cycling through the GPUs. */
  static List<byte[]> assignOptions(List<byte[]> inputs) {
    for (int i = 0; i < inputs.size(); i++) {
      inputs.get(i)[OPTIONS_BYTE] = (byte) ((i % 3 == 0 ? ROBUST : 0) + i % GPUS.size());
    }
    return inputs;
  }

  static CompileOptions decodeOptions(byte[] input) {
    int choice = input.length > OPTIONS_BYTE ? Byte.toUnsignedInt(input[OPTIONS_BYTE]) : 0;
    return CompileOptions.of(GPUS.get(choice % GPUS.size())).withRobustAccess(choice >= ROBUST);
  }

  /** Jazzer's entry point. */
  public static void fuzzerTestOneInput(byte[] module) {
    CompileAssertions.assertValidOrRejected(
        compiler -> List.of(compiler.compile(module, decodeOptions(module))));
  }
}
