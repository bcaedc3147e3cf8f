package dev.kiln;

import dev.kiln.elf.ClientApi;
import dev.kiln.elf.StageState;
import dev.kiln.intel.BackEndOptions;
import dev.kiln.intel.TargetLowering;
import dev.kiln.internal.OptimizerOptions;
import dev.kiln.internal.PipelineOptions;
import dev.kiln.internal.TimeoutPolicy;
import dev.kiln.ir.LoweringOption;
import dev.kiln.spirv.core.SpecConstant;
import dev.kiln.spirv.core.TranslationOptions;
import dev.kiln.state.PipelineState;
import dev.kiln.state.SubgroupControl;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** The options of one compilation. Immutable: each {@code with} method returns a modified copy. */
public final class CompileOptions {
  private static final int MIN_REGISTER_BUDGET = 48;

  private final Gpu gpu;
  private final OptionValues values;
  private final PipelineOptions pipelineOptions;

  /**
   * A mutable copy of the option values. It is never modified after it is passed to the
   * constructor.
   */
  private static final class OptionValues implements Cloneable {
    int simd;
    int registerBudget;
    int lowering;
    SubgroupControl subgroups = SubgroupControl.DEFAULT;
    ClientApi clientApi = ClientApi.VULKAN;
    boolean robust;
    boolean validate;
    boolean lastStage;
    boolean dispatchTimeWorkgroupSize;
    @Nullable String entryName;
    StageState.@Nullable Kind entryStage;
    PipelineState state = PipelineState.DEFAULT;
    List<SpecConstant> constants = List.of();
    TimeoutPolicy timeoutPolicy = TimeoutPolicy.NONE;
    OptimizerOptions optimizer = OptimizerOptions.DEFAULT;

    OptionValues copy() {
      try {
        return (OptionValues) clone();
      } catch (CloneNotSupportedException e) {
        throw new AssertionError(e);
      }
    }
  }

  private CompileOptions(Gpu gpu, OptionValues values) {
    this.gpu = gpu;
    this.values = values;
    BackEndOptions backEnd =
        new BackEndOptions(
            gpu.deviceInfo(),
            values.simd,
            values.registerBudget,
            values.robust,
            values.state,
            values.subgroups);
    TranslationOptions translation =
        new TranslationOptions(
            values.constants,
            values.robust,
            values.dispatchTimeWorkgroupSize,
            values.subgroups.allowVaryingSize() || values.subgroups.requiredSize() != 0,
            values.clientApi);
    pipelineOptions =
        new PipelineOptions(
            values.entryName,
            values.entryStage,
            translation,
            values.optimizer,
            backEnd,
            values.timeoutPolicy,
            values.lowering,
            /* simplifies= */ true,
            values.validate);
  }

  /**
   * Returns options that compile a module's only entry point for {@code gpu}, at the SIMD width
   * that Kiln selects.
   */
  public static CompileOptions of(Gpu gpu) {
    OptionValues defaults = new OptionValues();
    defaults.lowering = TargetLowering.computeRequiredOptions(gpu.deviceInfo());
    defaults.validate = Boolean.getBoolean("kiln.validate");
    return new CompileOptions(gpu, defaults);
  }

  /**
   * Sets the API that the module was written for; by default, Vulkan. An OpenGL compilation
   * allocates on the heap, and {@link Compiler#link} gives its stages one default uniform block.
   */
  public CompileOptions withClientApi(ClientApi clientApi) {
    OptionValues copy = values.copy();
    copy.clientApi = Objects.requireNonNull(clientApi);
    return new CompileOptions(gpu, copy);
  }

  /**
   * Sets the SIMD width to 8, 16 or 32. With 0, Kiln selects the width, and may add a SIMD32 kernel
   * to a fragment shader.
   */
  public CompileOptions withSimd(int simd) {
    if (simd != 0 && simd != 8 && simd != 16 && simd != 32) {
      throw new IllegalArgumentException("the SIMD width must be 8, 16 or 32, not " + simd);
    }
    OptionValues copy = values.copy();
    copy.simd = simd;
    return new CompileOptions(gpu, copy);
  }

  /**
   * Limits register allocation to {@code registers} registers, from 48 to the largest of {@link
   * Gpu#registerCounts}. A low budget forces spills, and 128 rules out the larger register modes.
   */
  public CompileOptions withRegisterBudget(int registers) {
    int maxCount = gpu.deviceInfo().maxRegisterCount();
    if (registers < MIN_REGISTER_BUDGET || registers > maxCount) {
      throw new IllegalArgumentException(
          "the register budget must be from "
              + MIN_REGISTER_BUDGET
              + " to "
              + maxCount
              + ", not "
              + registers);
    }
    OptionValues copy = values.copy();
    copy.registerBudget = registers;
    return new CompileOptions(gpu, copy);
  }

  /**
   * Enables or disables the lowering of an operation to simpler ones, overriding the GPU's default.
   * {@code name} is a value of {@code --lower}, such as {@code "isinf"} or {@code "extract_byte"}.
   */
  public CompileOptions withLowering(String name, boolean lowered) {
    LoweringOption option = LoweringOption.ofName(name);
    if (!lowered && option.isIn(TargetLowering.computeRequiredOptions(gpu.deviceInfo()))) {
      throw new IllegalArgumentException(
          gpu + " has no instruction for " + option.textName() + ", so it must be lowered");
    }
    OptionValues copy = values.copy();
    copy.lowering = lowered ? values.lowering | option.bit() : values.lowering & ~option.bit();
    return new CompileOptions(gpu, copy);
  }

  /** Selects the entry point by {@code name}, which must be unique in the module. */
  public CompileOptions withEntry(String name) {
    OptionValues copy = values.copy();
    copy.entryName = Objects.requireNonNull(name);
    copy.entryStage = null;
    return new CompileOptions(gpu, copy);
  }

  /** Selects the entry point by name and stage. */
  public CompileOptions withEntry(EntryPoint entry) {
    OptionValues copy = values.copy();
    copy.entryName = entry.name();
    copy.entryStage = entry.stage();
    return new CompileOptions(gpu, copy);
  }

  /** Sets the state of the graphics pipeline that the shader will run in. */
  public CompileOptions withState(PipelineState state) {
    OptionValues copy = values.copy();
    copy.state = Objects.requireNonNull(state);
    return new CompileOptions(gpu, copy);
  }

  /**
   * Sets whether no shader stage follows this one, as in a pipeline that writes only depth. {@link
   * Compiler#link} then removes its varyings, unless transform feedback captures them. The option
   * affects nothing else.
   */
  public CompileOptions withLastStage(boolean lastStage) {
    OptionValues copy = values.copy();
    copy.lastStage = lastStage;
    return new CompileOptions(gpu, copy);
  }

  /**
   * Sets specialization constant {@code id} to the integer {@code value}, converted to the
   * constant's type.
   */
  public CompileOptions withConstant(int id, long value) {
    return withSpecConstant(SpecConstant.ofInteger(id, value));
  }

  /** Sets the floating-point specialization constant {@code id} to {@code value}. */
  public CompileOptions withConstant(int id, double value) {
    return withSpecConstant(SpecConstant.ofFloat(id, value));
  }

  /**
   * Sets specialization constant {@code id} to the raw {@code bits}, as stored in a {@code
   * VkSpecializationInfo}.
   */
  public CompileOptions withConstantBits(int id, long bits) {
    return withSpecConstant(SpecConstant.ofBits(id, bits));
  }

  /**
   * Enables or disables robust buffer access, under which out-of-bounds accesses have no side
   * effects.
   */
  public CompileOptions withRobustAccess(boolean robust) {
    OptionValues copy = values.copy();
    copy.robust = robust;
    return new CompileOptions(gpu, copy);
  }

  /**
   * Sets whether a compute shader takes its workgroup size from each dispatch, up to 1,024
   * invocations.
   */
  public CompileOptions withDispatchTimeWorkgroupSize(boolean atDispatch) {
    OptionValues copy = values.copy();
    copy.dispatchTimeWorkgroupSize = atDispatch;
    return new CompileOptions(gpu, copy);
  }

  /**
   * Requires a subgroup size of 8, 16 or 32. Unlike {@link #withSimd}, this fails the compilation
   * if the size is not supported.
   */
  public CompileOptions withSubgroupSize(int size) {
    if (size == 0) {
      throw new IllegalArgumentException("the subgroup size must be 8, 16 or 32, not " + size);
    }
    return withSubgroups(
        new SubgroupControl(size, subgroups().allowVaryingSize(), subgroups().requireFull()));
  }

  /**
   * Sets whether {@code SubgroupSize} may be the SIMD width in a module below SPIR-V 1.6, where it
   * is otherwise {@link SubgroupControl#DEVICE_SIZE}.
   */
  public CompileOptions withAllowVaryingSubgroupSize(boolean allow) {
    return withSubgroups(
        new SubgroupControl(subgroups().requiredSize(), allow, subgroups().requireFull()));
  }

  /**
   * Sets whether every subgroup of a compute shader must have {@code SubgroupSize} active lanes.
   */
  public CompileOptions withRequireFullSubgroups(boolean require) {
    return withSubgroups(
        new SubgroupControl(subgroups().requiredSize(), subgroups().allowVaryingSize(), require));
  }

  /** Sets the required subgroup size and both subgroup flags. */
  public CompileOptions withSubgroups(SubgroupControl subgroups) {
    OptionValues copy = values.copy();
    copy.subgroups = Objects.requireNonNull(subgroups);
    return new CompileOptions(gpu, copy);
  }

  /**
   * Sets whether the IR, the machine IR and the register allocation are validated after every pass.
   * A violation fails the compile with {@link CompileException.Kind#INTERNAL}, and the message
   * names the pass and the instruction. Validation does not change the ELF, but it takes time and
   * allocates on the heap. The default is the system property {@code kiln.validate}, or false.
   */
  public CompileOptions withValidation(boolean validate) {
    OptionValues copy = values.copy();
    copy.validate = validate;
    return new CompileOptions(gpu, copy);
  }

  /**
   * Makes each compilation fail with {@link CompileException.Kind#TIMEOUT} when its duration
   * exceeds {@code timeout}.
   */
  public CompileOptions withTimeout(Duration timeout) {
    if (!timeout.isPositive()) {
      throw new IllegalArgumentException("the timeout must be positive, not " + timeout);
    }
    return withTimeoutPolicy(
        new TimeoutPolicy(TimeUnit.NANOSECONDS.convert(timeout), values.timeoutPolicy.cancelled()));
  }

  /**
   * Makes a compilation fail with {@link CompileException.Kind#CANCELLED} once {@code cancelled},
   * such as {@code future::isCancelled}, returns true. The compiling thread polls it many times per
   * millisecond.
   */
  public CompileOptions withCancellation(BooleanSupplier cancelled) {
    return withTimeoutPolicy(
        new TimeoutPolicy(values.timeoutPolicy.timeoutNanos(), Objects.requireNonNull(cancelled)));
  }

  /** Returns a cache key that contains every option that affects the ELF file. */
  public String fingerprint() {
    return Arrays.asList(
            gpu,
            pipelineOptions.backEnd(),
            values.lowering,
            values.lastStage,
            values.optimizer.fingerprint(),
            entryStage(),
            pipelineOptions.translation(),
            entryName())
        .toString();
  }

  CompileOptions withOptimizer(OptimizerOptions optimizer) {
    OptionValues copy = values.copy();
    copy.optimizer = optimizer;
    return new CompileOptions(gpu, copy);
  }

  private CompileOptions withTimeoutPolicy(TimeoutPolicy timeoutPolicy) {
    OptionValues copy = values.copy();
    copy.timeoutPolicy = timeoutPolicy;
    return new CompileOptions(gpu, copy);
  }

  private CompileOptions withSpecConstant(SpecConstant constant) {
    List<SpecConstant> constants = new ArrayList<>(values.constants);
    constants.removeIf(existing -> existing.id() == constant.id());
    constants.add(constant);
    OptionValues copy = values.copy();
    copy.constants = constants;
    return new CompileOptions(gpu, copy);
  }

  /** Returns the target GPU. */
  public Gpu gpu() {
    return gpu;
  }

  /** Returns the requested SIMD width, or 0 if Kiln selects it. */
  public int simd() {
    return values.simd;
  }

  /** Returns the graphics pipeline state that the shader is compiled for. */
  public PipelineState state() {
    return values.state;
  }

  /** The required subgroup size and the subgroup flags. */
  public SubgroupControl subgroups() {
    return values.subgroups;
  }

  /** Returns the name of the requested entry point, or null. */
  public @Nullable String entryName() {
    return values.entryName;
  }

  /** Returns the stage of the requested entry point, or null. */
  public StageState.@Nullable Kind entryStage() {
    return values.entryStage;
  }

  /** Whether no shader stage follows this one. */
  public boolean isLastStage() {
    return values.lastStage;
  }

  /** Whether the result of every pass is validated. */
  public boolean isValidationEnabled() {
    return values.validate;
  }

  PipelineOptions pipelineOptions() {
    return pipelineOptions;
  }
}
