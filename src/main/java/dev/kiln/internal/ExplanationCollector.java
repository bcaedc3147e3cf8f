package dev.kiln.internal;

import static java.util.Objects.requireNonNull;

import dev.kiln.CompiledShader;
import dev.kiln.Explanation;
import dev.kiln.Explanation.Location;
import dev.kiln.Explanation.Row;
import dev.kiln.KernelReport;
import dev.kiln.KernelReport.Demand;
import dev.kiln.KernelReport.LiveValue;
import dev.kiln.elf.Metadata;
import dev.kiln.intel.BackEndDumper;
import dev.kiln.intel.WidthChoice;
import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.isa.timing.InvocationCost;
import dev.kiln.intel.regalloc.PressureProfiler;
import dev.kiln.ir.PassObserver;
import dev.kiln.ir.ShaderInfo;
import dev.kiln.ir.text.IrPrinter;
import dev.kiln.spirv.core.SourceLocationTable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Observes one compilation and collects its {@link Explanation}. */
final class ExplanationCollector implements PassObserver {
  private final CompilerPipeline pipeline;
  private final SourceLocationTable locations;

  // The last result at each SIMD width.
  private final Map<Integer, PressureProfiler.Profile> pressureByWidth = new HashMap<>();
  private final Map<Integer, InstructionReporter.Result> codeByWidth = new HashMap<>();

  ExplanationCollector(CompilerPipeline pipeline, SourceLocationTable locations) {
    this.pipeline = pipeline;
    this.locations = locations;
  }

  @Override
  public void afterPass(String pass) {
    BackEndDumper dumper = pipeline.dumper();
    switch (pass) {
      case "allocate" -> pressureByWidth.put(dumper.simdWidth(), dumper.measurePressure());
      case "emit" -> codeByWidth.put(dumper.simdWidth(), InstructionReporter.describeCode(dumper));
      default -> {}
    }
  }

  Explanation buildExplanation(CompiledShader shader) {
    List<Row> ir = new ArrayList<>();
    IrPrinter.printInstructions(pipeline.shader(), (text, line) -> ir.add(new Row(text, line)));
    Map<String, List<String>> sources = new LinkedHashMap<>();
    pipeline
        .frontEnd()
        .readSourceTexts()
        .forEach((file, text) -> sources.put(file, text.lines().toList()));
    return new Explanation(
        shader,
        Collections.unmodifiableMap(sources),
        locations.entries().stream()
            .map(entry -> new Location(entry.file(), entry.line(), entry.caller()))
            .toList(),
        List.copyOf(ir),
        shader.kernels().stream()
            .map(kernel -> buildReport(requireNonNull(kernel.metadata())))
            .toList(),
        formatReason(pipeline.describeWidthChoice()));
  }

  private KernelReport buildReport(Metadata metadata) {
    int width = metadata.execution().simdWidth();
    InstructionReporter.Result code = requireNonNull(codeByWidth.get(width));
    PressureProfiler.Profile pressure = requireNonNull(pressureByWidth.get(width));
    DeviceInfo device =
        pipeline.dumper().device().withRegisterCount(metadata.execution().registers());
    ShaderInfo info = pipeline.shader().info();
    return new KernelReport(
        metadata,
        code.instructions(),
        code.busyCycles(),
        InvocationCost.computeCycles(
            metadata.statistics().cycles(),
            InvocationCost.countActiveLanes(
                width, info.stage.hasWorkgroup() ? info.compute.countInvocations() : 0),
            device.registerMode().threadsPerEu()),
        pressure.samples().stream()
            .map(sample -> new Demand(sample.registerCount(), sample.line()))
            .toList(),
        pressure.liveAtPeak().stream()
            .map(live ->
                new LiveValue(
                    (double) live.bytes() / device.registerBytes(),
                    Math.max(live.line(), 0),
                    live.line() == PressureProfiler.PAYLOAD))
            .toList());
  }

  private static String formatReason(WidthChoice choice) {
    String reason = choice.reason().description();
    return choice.rejectedBudget() == 0
        ? reason
        : reason
            + " (about "
            + choice.rejectedPressure()
            + " needed, "
            + choice.rejectedBudget()
            + " available"
            + (choice.rejectedPressure() > choice.rejectedBudget() ? ")" : ", but fragmented)");
  }
}
