package dev.kiln.tools.cli;

import dev.kiln.CompileOptions;
import dev.kiln.Gpu;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The arguments that select the target GPU and control code generation. */
final class CodegenArguments {
  @Option(
      names = "--target",
      paramLabel = "GPU",
      split = ",",
      converter = GpuConverter.class,
      description =
          "A name from `kiln targets` or a PCI ID; by default, tgl. compile and analyze accept"
              + " several.")
  private List<Gpu> gpus = new ArrayList<>();

  @Option(
      names = "--simd",
      paramLabel = "8|16|32",
      description = "The SIMD width; by default, Kiln selects it.")
  private int simd;

  @Option(
      names = "--registers",
      paramLabel = "N",
      description =
          "Use at most N registers per thread: 128 rules out the larger modes, and fewer forces"
              + " spills.")
  private @Nullable Integer registers;

  @Option(
      names = "--validate",
      description = "Validate the IR and the register allocation after every pass.")
  private boolean validate;

  @Mixin private LoweringArguments lowering = new LoweringArguments();
  @Mixin private OptimizerArguments optimizer = new OptimizerArguments();

  OptimizerArguments optimizer() {
    return optimizer;
  }

  /** Selects {@code target}, the target of {@code device}, and rejects any other --target. */
  void requireTarget(Gpu target, String device) {
    for (Gpu gpu : gpus) {
      if (gpu != target) {
        throw new UsageException(
            "--target is " + gpu.shortName() + ", but " + device + " is " + target.shortName());
      }
    }
    gpus = List.of(target);
  }

  /** Returns the arguments that select this code generation at {@code simdWidth}, or 0 for any. */
  String formatArguments(int simdWidth) {
    return "--target "
        + createOptions().gpu().shortName()
        + (simdWidth == 0 ? "" : " --simd " + simdWidth)
        + (registers == null ? "" : " --registers " + registers)
        + lowering.formatArguments()
        + optimizer.formatArguments();
  }

  List<CompileOptions> createTargetOptions() {
    List<Gpu> targets = gpus.isEmpty() ? List.of(Gpu.TGL) : gpus;
    return targets.stream().distinct().map(this::createOptionsFor).toList();
  }

  /** Returns the options of a command that accepts a single target. */
  CompileOptions createOptions() {
    List<CompileOptions> targetOptions = createTargetOptions();
    if (targetOptions.size() > 1) {
      throw new UsageException(
          "--target has "
              + targetOptions.size()
              + " values, but only compile and analyze accept more than one");
    }
    return targetOptions.getFirst();
  }

  private CompileOptions createOptionsFor(Gpu gpu) {
    try {
      CompileOptions options = lowering.applyTo(CompileOptions.of(gpu).withSimd(simd));
      options = optimizer.applyTo(options);
      options = validate ? options.withValidation(true) : options;
      return registers == null ? options : options.withRegisterBudget(registers);
    } catch (IllegalArgumentException e) {
      throw new UsageException(e.getMessage());
    }
  }
}
