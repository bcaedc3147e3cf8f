package dev.kiln.intel;

import dev.kiln.elf.format.Field;
import dev.kiln.elf.format.Table;
import dev.kiln.intel.abi.ElfWriter;
import dev.kiln.intel.abi.MetadataBuilder;
import dev.kiln.intel.abi.SpecializationWriter;
import dev.kiln.intel.emit.Emitter;
import dev.kiln.intel.isa.timing.CycleEstimator;
import dev.kiln.intel.isa.timing.FunctionalUnit;
import dev.kiln.intel.message.MessageSelector;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.intel.mir.Selector;
import dev.kiln.intel.select.FloatControlEmitter;
import dev.kiln.intel.stage.StageSelector;
import dev.kiln.intel.subgroup.LazyDivergenceAnalysis;
import dev.kiln.intel.subgroup.SubgroupSelector;
import dev.kiln.ir.PassObserver;
import dev.kiln.ir.ShaderInfo;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.Shader;
import dev.kiln.memory.ByteColumn;
import dev.kiln.memory.ColumnArena;
import org.jspecify.annotations.Nullable;

/**
 * Compiles optimized IR to an ELF file of Intel GPU code. One instance is reused for every shader.
 */
public final class BackEnd {

  private final SelectionContext selection;
  private final MetadataBuilder metadata;
  private final StageSelector stages;
  private final LazyDivergenceAnalysis uniformity;
  private final MessageSelector messages;
  private final Selector[] selectors;
  private final WidthSelector widths;
  private final MachinePasses machinePasses;
  private final Emitter emitter;
  private final ElfWriter elfWriter;
  private final ByteColumn code;
  private final ByteColumn wideCode;
  private @Nullable BackEndDumper dumper;

  public BackEnd(ColumnArena arena, Shader shader) {
    shader.setTargetOpSyntax(new IntelOpSyntax());
    selection = new SelectionContext(arena, shader);
    metadata = new MetadataBuilder(arena);
    stages = new StageSelector(selection, metadata);
    uniformity = new LazyDivergenceAnalysis(selection);
    messages = new MessageSelector(selection, metadata, uniformity);
    selectors = new Selector[] {stages, messages, new SubgroupSelector(selection, uniformity)};
    selection.machine.setThreadEndEmitter(messages::emitEndOfThreadFences);
    widths = new WidthSelector(selection, stages, messages);
    machinePasses = new MachinePasses(selection, selectors, messages.spillMessages(), widths);
    emitter = new Emitter(arena);
    elfWriter = new ElfWriter(arena);
    code = arena.newByteColumn();
    wideCode = arena.newByteColumn();
  }

  /** Lowers resource accesses, inputs and outputs to target operations. */
  public void lower(BackEndOptions options) {
    metadata.clear();
    selection.device = options.device();
    stages.prepare(options.state(), options.robust());
    messages.setRequestedWidth(options.simd());
    uniformity.reset();
    selection.rewriter.run(selectors);
  }

  /** Compiles the lowered and optimized IR, and writes the ELF file to {@code elf}. */
  public void generate(
      BackEndOptions options, boolean validate, PassObserver observer, ByteColumn elf) {
    selection.machine.code().clear();
    code.clear();
    ShaderInfo info = selection.shader.info();
    wideCode.clear();
    metadata.clear(Table.WIDE_KERNEL);
    stages.allocatePushData();
    machinePasses.setValidation(validate);
    machinePasses.beginShader(options, observer);
    // The primary kernel is last, so that its state remains in the metadata and in the dumper.
    if (machinePasses.tryCompileWideKernel(observer)) {
      emitKernel(observer);
      metadata.saveWideKernel();
      wideCode.addAll(code);
      code.clear();
    }
    machinePasses.compilePrimaryKernel(observer);
    emitKernel(observer);
    SpecializationWriter.write(
        options.state(), options.robust(), options.subgroups(), info, metadata);
    elfWriter.write(options.device(), info, metadata, code, wideCode, elf);
    observer.afterPass("write-elf");
  }

  /** Returns the SIMD width that the last {@link #generate} chose, with the reason for it. */
  public WidthChoice describeWidthChoice() {
    return widths.describeChoice();
  }

  /** Returns the dumper, which is created on first use because only tools need it. */
  public BackEndDumper getDumper() {
    if (dumper == null) {
      dumper = new BackEndDumper(selection, machinePasses.allocator(), emitter, code);
    }
    return dumper;
  }

  private void emitKernel(PassObserver observer) {
    emitter.emit(
        selection.machine.device(), selection.machine.width(), selection.machine.code(), code);
    observer.afterPass("emit");
    recordExecutionState(selection.shader.info().floatControls);
    recordStatistics();
  }

  private void recordExecutionState(int floatControls) {
    metadata.set(Field.SIMD_WIDTH, selection.machine.width());
    metadata.set(Field.REGISTERS, selection.machine.device().registerCount());
    metadata.set(
        Field.SCRATCH_BYTES, messages.computeScratchBytes(machinePasses.allocator().spillBytes()));
    metadata.set(Field.USES_SYSTOLIC_ARRAY, emitter.cost().busyCycles(FunctionalUnit.SYSTOLIC) > 0);
    metadata.set(Field.ROUNDS_TOWARD_ZERO, FloatControlEmitter.roundsToZero(floatControls));
    metadata.set(
        Field.KEEPS_DENORMALS_16, FloatControlEmitter.preservesDenormals(floatControls, Type.B16));
    metadata.set(
        Field.KEEPS_DENORMALS_32, FloatControlEmitter.preservesDenormals(floatControls, Type.B32));
    metadata.set(
        Field.KEEPS_DENORMALS_64, FloatControlEmitter.preservesDenormals(floatControls, Type.B64));
  }

  private void recordStatistics() {
    CycleEstimator cost = emitter.cost();
    metadata.set(Field.INSTRUCTIONS, cost.instructionCount());
    metadata.set(Field.SENDS, cost.sendCount());
    metadata.set(Field.LOOPS, cost.loopCount());
    metadata.set(Field.CYCLES, cost.cycleCount());
    metadata.set(Field.SPILLS, cost.spillCount());
    metadata.set(Field.FILLS, cost.fillCount());
    metadata.set(Field.CODE_BYTES, code.size());
  }
}
