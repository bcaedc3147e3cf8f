package dev.kiln.intel.stage;

import dev.kiln.CompileOptions;
import dev.kiln.CompiledShader;
import dev.kiln.Compiler;
import dev.kiln.Gpu;
import dev.kiln.elf.Metadata;
import dev.kiln.ir.LoweringOption;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.driver.Driver;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Compiles one stage's GLSL for each GPU, and loads it into the simulator. */
final class StageTestHarness {
  private static final List<Gpu> GPUS = List.of(Gpu.TGL, Gpu.DG2, Gpu.LNL);

  private StageTestHarness() {}

  /** A compiled shader, and its program in the simulator. */
  record LoadedShader<P extends ExecutableShader>(P program, Metadata metadata) {}

  /** Returns one set of options per generation. */
  static List<CompileOptions> createOptionsPerGeneration() {
    return GPUS.stream().map(CompileOptions::of).toList();
  }

  /** Returns one set of options per SIMD width of each generation. */
  static List<CompileOptions> createOptionsPerWidth() {
    List<CompileOptions> optionSets = new ArrayList<>();
    for (CompileOptions options : createOptionsPerGeneration()) {
      for (int simd = options.gpu() == Gpu.LNL ? 16 : 8; simd <= 32; simd *= 2) {
        optionSets.add(options.withSimd(simd));
      }
    }
    return optionSets;
  }

  /**
   * Returns two variants of each set of options: with all lowerings enabled, and with the optional
   * ones disabled.
   */
  static List<CompileOptions> createLoweringVariants(List<CompileOptions> optionSets) {
    List<CompileOptions> variants = new ArrayList<>();
    for (CompileOptions options : optionSets) {
      CompileOptions enabled = options;
      CompileOptions disabled = options;
      for (LoweringOption lowering : LoweringOption.values()) {
        enabled = enabled.withLowering(lowering.textName(), true);
      }
      for (String optional : List.of("isinf", "extract_byte", "extract_word", "bitfield_extract")) {
        disabled = disabled.withLowering(optional, false);
      }
      variants.addAll(List.of(enabled, disabled));
    }
    return variants;
  }

  /** Runs a test once for each set of options, and names the set that fails. */
  static <P extends ExecutableShader> void runWithEachOptions(
      List<CompileOptions> optionSets,
      Class<P> stage,
      byte[] spirv,
      Consumer<LoadedShader<P>> test) {
    try (var compiler = new Compiler()) {
      for (CompileOptions options : optionSets) {
        try {
          CompiledShader shader = compiler.compile(spirv, options);
          test.accept(new LoadedShader<>(stage.cast(Driver.load(shader.elf())), shader.metadata()));
        } catch (AssertionError | RuntimeException e) {
          throw new AssertionError(
              options.gpu() + " SIMD" + options.simd() + ": " + e.getMessage(), e);
        }
      }
    }
  }

  /** Sets dword i of {@code memory} to {@code first + i}. */
  static ByteBuffer fillWithSequence(ByteBuffer memory, int first) {
    for (int i = 0; i < memory.limit() / Integer.BYTES; i++) {
      memory.putInt(i * Integer.BYTES, first + i);
    }
    return memory;
  }
}
