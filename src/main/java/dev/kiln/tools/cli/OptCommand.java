package dev.kiln.tools.cli;

import dev.kiln.CompileException;
import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.EntryPoint;
import dev.kiln.Gpu;
import dev.kiln.internal.ApiAccess;
import dev.kiln.internal.CompilerPipeline;
import dev.kiln.internal.OptimizerOptions;
import dev.kiln.ir.LoweringOption;
import dev.kiln.tools.batch.Input;
import dev.kiln.tools.batch.SpirvLoader;
import dev.kiln.tools.glsl.SourceException;
import dev.kiln.tools.glsl.SourceFileReader;
import dev.kiln.tools.shaderc.SourceDiagnosticsException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/**
 * {@code kiln opt}: runs named passes and prints the IR. No target is involved, so nothing is
 * lowered by default.
 */
@Command(
    name = "opt",
    description = "Runs target-independent passes on a shader and prints its IR.",
    sortOptions = false,
    footer = {
      "%nExamples:",
      "  kiln opt blur.comp.spv --passes flatten,unroll,drop-dead-rows > blur.ir",
      "  kiln opt blur.ir --passes late-rules,code-motion --lower fdiv --lower int64"
    })
final class OptCommand extends Subcommand {
  private static final String TEXT_EXTENSION = ".ir";

  /** The GPU is irrelevant: no target phase runs, and --lower replaces its lowering options. */
  private static final CompileOptions BASE_OPTIONS =
      CompileOptions.of(Gpu.TGL).withValidation(true);

  @Parameters(
      paramLabel = "FILE",
      arity = "0..1",
      description = "SPIR-V, source, or IR text in a .ir file.")
  private @Nullable Path file;

  @Option(
      names = "--passes",
      paramLabel = "PASS",
      split = ",",
      description = "The passes, in order.")
  private List<String> passes = new ArrayList<>();

  @Option(names = "--list", description = "List the passes and the lowering options.")
  private boolean list;

  @Mixin private LoweringArguments lowering = new LoweringArguments();
  @Mixin private RuleArguments rules = new RuleArguments();
  @Mixin private SourceArguments source = new SourceArguments();

  @Override
  public Integer call() throws IOException {
    try (Compiler compiler = new Compiler()) {
      List<String> passNames =
          runPhases(compiler, null, BASE_OPTIONS, CompilerPipeline::listPassNames);
      if (list) {
        out().println("Passes: " + String.join(" ", passNames));
        List<String> optionalPasses =
            runPhases(compiler, null, BASE_OPTIONS, CompilerPipeline::listOptionalPassNames);
        out().println("Optional passes: " + String.join(" ", optionalPasses));
        List<String> options =
            Arrays.stream(LoweringOption.values()).map(LoweringOption::textName).toList();
        out().println("Lowering options: " + String.join(" ", options));
        return 0;
      }
      if (file == null) {
        throw new UsageException("missing FILE or --list");
      }
      for (String pass : passes) {
        if (!passNames.contains(pass)) {
          throw new UsageException("unknown pass '" + pass + "'; expected one of " + passNames);
        }
      }
      return printOptimizedIr(compiler, file) ? 0 : Main.EXIT_FAILURE;
    }
  }

  private int parseLoweringOptions() {
    try {
      return lowering.getEnabledOptions();
    } catch (IllegalArgumentException e) {
      throw new UsageException(e.getMessage());
    }
  }

  /**
   * Prints the IR of {@code path} after the passes. On failure, prints the error and returns false.
   */
  private boolean printOptimizedIr(Compiler compiler, Path path) throws IOException {
    boolean isText = path.toString().toLowerCase(Locale.ROOT).endsWith(TEXT_EXTENSION);
    try {
      out().print(isText ? optimizeText(compiler, path) : optimizeSpirv(compiler, path));
      return true;
    } catch (CompileException e) {
      if (e.kind() == CompileException.Kind.INTERNAL) {
        throw e;
      }
      err()
          .println(
              path + (isText && e.line() > 0 ? ":" + e.line() : "") + ": error: " + e.getMessage());
    } catch (SourceException | SourceDiagnosticsException e) {
      err().println(e.getMessage());
    }
    return false;
  }

  private String optimizeText(Compiler compiler, Path path) throws IOException {
    String text = SourceFileReader.read(path);
    return runPhases(
        compiler,
        null,
        BASE_OPTIONS,
        pipeline -> {
          pipeline.parseIr(text);
          return runPasses(pipeline);
        });
  }

  private String optimizeSpirv(Compiler compiler, Path path) throws IOException {
    MemorySegment spirv;
    try (SpirvLoader loader =
        new SpirvLoader(source.createOptions(), null, Compiler.DEFAULT_MEMORY_LIMIT)) {
      spirv = MemorySegment.ofArray(loader.loadSpirv(new Input(path, path)));
    }
    return runPhases(
        compiler,
        spirv,
        selectFirstEntryPoint(compiler.load(spirv)),
        pipeline -> {
          pipeline.translate();
          return runPasses(pipeline);
        });
  }

  /** Selects the first entry point that matches --entry. If none does, translation reports it. */
  private CompileOptions selectFirstEntryPoint(List<EntryPoint> entryPoints) {
    String name = source.entry();
    return entryPoints.stream()
        .filter(entryPoint -> name == null || entryPoint.name().equals(name))
        .findFirst()
        .map(BASE_OPTIONS::withEntry)
        .orElse(name == null ? BASE_OPTIONS : BASE_OPTIONS.withEntry(name));
  }

  private String runPasses(CompilerPipeline pipeline) {
    passes.forEach(pipeline::runPass);
    return pipeline.dumpCode();
  }

  private <T> T runPhases(
      Compiler compiler,
      @Nullable MemorySegment spirv,
      CompileOptions options,
      Function<CompilerPipeline, T> action) {
    ApiAccess access = ApiAccess.get();
    CompileOptions withRules =
        access.withOptimizer(options, OptimizerOptions.of(Set.of(), rules.getFiles()));
    return access.runPhases(
        compiler,
        spirv,
        access.getPipelineOptions(withRules).withLowering(parseLoweringOptions()),
        action);
  }
}
