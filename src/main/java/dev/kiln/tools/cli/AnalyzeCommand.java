package dev.kiln.tools.cli;

import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.tools.batch.Analyzer;
import dev.kiln.tools.batch.Failure;
import dev.kiln.tools.batch.Input;
import dev.kiln.tools.batch.InputResolver;
import dev.kiln.tools.batch.PipelineJob;
import dev.kiln.tools.batch.SpirvLoader;
import dev.kiln.tools.report.AnalysisTable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code kiln analyze}. */
@Command(
    name = "analyze",
    description = "Shows where a shader's cycles and registers go, for each target side by side.",
    sortOptions = false,
    footer = {"%nExample:", "  kiln analyze blur.comp --target tgl,dg2,lnl,ptl"})
final class AnalyzeCommand extends Subcommand {
  @Option(
      names = "--top",
      paramLabel = "N",
      description = "The rows of each table for each target; by default, ${DEFAULT-VALUE}.")
  private int maxRowCount = 5;

  @Mixin private ShaderArguments shaders = new ShaderArguments();

  @Override
  public Integer call() throws IOException {
    if (maxRowCount < 1) {
      throw new UsageException("--top is " + maxRowCount + ", but must be at least 1");
    }
    List<CompileOptions> targets = shaders.createTargetOptions();
    List<Failure> failures = new ArrayList<>();
    try (InputResolver inputs = shaders.resolveInputs(invocation(), err());
        SpirvLoader loader = shaders.createLoader();
        Compiler compiler = new Compiler()) {
      Analyzer analyzer = new Analyzer(compiler, loader, targets, failures::add);
      for (List<Input> group : PipelineJob.groupByPipeline(inputs.listInputs(), input -> input)) {
        analyzer
            .explainInputs(group)
            .forEach((name, explanations) ->
                out().println(AnalysisTable.formatTable(name, explanations, maxRowCount)));
      }
    }
    return shaders.reportFailures(failures, err());
  }
}
