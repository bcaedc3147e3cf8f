package dev.kiln.internal;

import dev.kiln.intel.BackEnd;
import dev.kiln.intel.BackEndDumper;
import dev.kiln.intel.WidthChoice;
import dev.kiln.ir.PassObserver;
import dev.kiln.ir.build.IrValidatingObserver;
import dev.kiln.ir.build.Shader;
import dev.kiln.ir.text.IrParser;
import dev.kiln.ir.text.IrPrinter;
import dev.kiln.link.Linker;
import dev.kiln.memory.ByteColumn;
import dev.kiln.memory.ColumnArena;
import dev.kiln.pass.Optimizer;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The compiler's phases, from SPIR-V bytes to ELF bytes. A compilation runs {@link #translate},
 * {@link #optimize}, {@link #lower} and {@link #generate} in that order. A tool obtains the
 * pipeline from {@link ApiAccess#runPhases}, and may stop after any phase, start from {@link
 * #parseIr}, or run single passes. Every component is created once and reused.
 */
public final class CompilerPipeline {
  private final ColumnArena arena;
  private final Shader shader;
  private final FrontEnd frontEnd;
  private final Optimizer optimizer;
  private final BackEnd backEnd;
  private final ByteColumn elf;
  private @Nullable PipelineOptions options;

  // Created on first use, so that a separate compile loads none of its classes.
  private @Nullable Linker linker;
  private PassObserver observer = PassObserver.NONE;

  // The observer, wrapped in the IR validator if validation is enabled.
  private PassObserver irObserver = PassObserver.NONE;
  private boolean isGeneratingCode;

  CompilerPipeline(ColumnArena arena) {
    this.arena = arena;
    shader = new Shader(arena);
    frontEnd = new FrontEnd(arena, shader);
    optimizer = new Optimizer(arena, shader);
    backEnd = new BackEnd(arena, shader);
    elf = arena.newByteColumn();
  }

  /** Parses the module {@code spirv} for any number of later compilations. */
  void load(MemorySegment spirv, PassObserver observer) {
    isGeneratingCode = false;
    frontEnd.loadModule(spirv);
    observer.afterPass("load");
  }

  /** Sets the options and the observer of the phases that follow. */
  void configure(PipelineOptions options, PassObserver observer) {
    this.options = options;
    isGeneratingCode = false;
    shader.setLowering(options.lowering());
    shader.setRobust(options.translation().robust());
    shader.setSimplifying(options.simplifies());
    optimizer.setDisabledPasses(options.optimizer().disabledPasses());
    shader.builder().simplifier().setRules(options.optimizer().rules());
    shader.builder().simplifier().setObserver(options.optimizer().ruleObserver());
    setObserver(observer);
  }

  /** Also notifies {@code added} after each of the remaining passes of this compilation. */
  public void addObserver(PassObserver added) {
    PassObserver previous = observer;
    setObserver(pass -> {
      previous.afterPass(pass);
      added.afterPass(pass);
    });
  }

  /** In every later compilation, notifies {@code observer} of each pass that had nothing to do. */
  public void observeInapplicablePasses(PassObserver observer) {
    optimizer.setInapplicablePassObserver(observer);
  }

  /** Runs all phases. The returned ELF bytes are valid until the next compilation. */
  public ByteColumn compile() {
    translate();
    optimize();
    return lowerAndGenerate();
  }

  ByteColumn lowerAndGenerate() {
    lower();
    return generate();
  }

  void beginLink(int stageCount) {
    getLinker().beginPipeline(stageCount);
  }

  /**
   * Translates and optimizes the selected entry point as stage {@code index} of a pipeline.
   *
   * @param precedesPosition whether the next stage is also before the rasterizer
   */
  void addLinkedStage(int index, boolean precedesPosition) {
    translate();
    getLinker().linkInputs(index, frontEnd.reflection(), precedesPosition);
    irObserver.afterPass("link-inputs");
    optimize();
    getLinker().suspendStage(index);
  }

  /** Makes stage {@code index} the current shader. All later stages must have been resumed. */
  void resumeLinkedStage(int index, boolean isLastStage) {
    getLinker().resumeStage(index, isLastStage);
    irObserver.afterPass("pack-varyings");
  }

  private Linker getLinker() {
    if (linker == null) {
      linker = new Linker(arena, shader);
    }
    return linker;
  }

  /** Translates the selected entry point of the loaded module to IR. */
  public void translate() {
    frontEnd.translateEntryPoint(getOptions());
    irObserver.afterPass("translate");
  }

  /** Parses the IR's text form, as an alternative to {@link #translate}. */
  public void parseIr(String text) {
    IrParser.parse(text, shader);
  }

  /** Runs the target-independent optimization passes. */
  public void optimize() {
    optimizer.optimize();
  }

  /** Runs the target-independent pass {@code name}, one of {@link #listPassNames}. */
  public void runPass(String name) {
    optimizer.runPass(name);
  }

  public List<String> listPassNames() {
    return optimizer.listPassNames();
  }

  /** Returns the passes that {@link OptimizerOptions} may disable, in pipeline order. */
  public List<String> listOptionalPassNames() {
    return optimizer.listOptionalPassNames();
  }

  /** Lowers resources, inputs and outputs to target operations, and runs the late passes. */
  public void lower() {
    backEnd.lower(getOptions().backEnd());
    irObserver.afterPass("lower");
    optimizer.runLatePasses();
  }

  /**
   * Generates machine code from the lowered IR. The returned ELF bytes are valid until the next
   * compilation.
   */
  public ByteColumn generate() {
    isGeneratingCode = true;
    backEnd.generate(getOptions().backEnd(), getOptions().validates(), observer, elf);
    return elf;
  }

  FrontEnd frontEnd() {
    return frontEnd;
  }

  public Shader shader() {
    return shader;
  }

  WidthChoice describeWidthChoice() {
    return backEnd.describeWidthChoice();
  }

  BackEndDumper dumper() {
    return backEnd.getDumper();
  }

  /** Returns the IR as text, or the machine code once instruction selection has run. */
  public String dumpCode() {
    return isGeneratingCode && dumper().hasCode()
        ? dumper().createPrinter().formatListing()
        : IrPrinter.print(shader);
  }

  private void setObserver(PassObserver observer) {
    this.observer = observer;
    irObserver = getOptions().validates() ? new IrValidatingObserver(shader, observer) : observer;
    optimizer.setObserver(irObserver);
  }

  private PipelineOptions getOptions() {
    return Objects.requireNonNull(options);
  }
}
