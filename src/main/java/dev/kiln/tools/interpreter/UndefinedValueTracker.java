package dev.kiln.tools.interpreter;

import dev.kiln.tools.exec.Descriptor;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.exec.VaryingComponent;
import dev.kiln.tools.exec.Varyings;
import it.unimi.dsi.fastutil.objects.Object2LongMap;
import it.unimi.dsi.fastutil.objects.Object2LongMaps;
import it.unimi.dsi.fastutil.objects.Object2LongOpenHashMap;
import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.IntToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Records which results of an execution are undefined, inexact or subject to a data race.
 *
 * <p>A race can be detected after the read that it affects. Therefore, call {@link #resetForRerun}
 * and run the shader again on the same inputs while {@link #hasNewRaces} returns true.
 */
public final class UndefinedValueTracker {
  /** Generates the content of memory on its first read, when its usage is known. */
  @FunctionalInterface
  public interface MemoryInitializer {
    /**
     * Returns the initial little-endian bytes at {@code offset}, for one component of {@code load}.
     */
    long generateBits(int offset, int size, InstructionSnapshot load, int component);
  }

  /** Chooses the type of a descriptor on its first access, if variables of several share it. */
  @FunctionalInterface
  public interface DescriptorSelector {
    /**
     * Returns element {@code index} of resource table entry {@code entry}, or null for the bound
     * one.
     *
     * @throws UndefinedBehaviorException if the element already has another type
     */
    @Nullable Descriptor selectDescriptor(int entry, int index);
  }

  private static final int STEPS_PER_INSTRUCTION = 4;

  private final boolean enabled;
  private final long stepLimit;
  private final double contrast;
  private final Function<ByteBuffer, @Nullable MemoryInitializer> initializers;
  private final Map<String, DataRaceSet> races = new HashMap<>();
  private final IdentityHashMap<ByteBuffer, ShadowMemory> memories = new IdentityHashMap<>();
  private final IdentityHashMap<Varyings, Object2LongMap<VaryingComponent>> outputErrorBounds =
      new IdentityHashMap<>();
  private final Set<Object> indeterminateResults =
      Collections.newSetFromMap(new IdentityHashMap<>());
  private final BitSet executedInstructions = new BitSet();
  private IntToLongFunction inputErrorBounds = _ -> ErrorBound.EXACT;
  private DescriptorSelector descriptorSelector = (_, _) -> null;
  private long stepCount;
  private int clock;
  private int workgroupCount;
  private boolean mayFault;
  private boolean hasOutOfBoundsStore;
  private @Nullable InstructionSnapshot firstUndefined;

  /**
   * Creates a tracker for one set of inputs.
   *
   * @param stepLimit the maximum step count; an instruction costs one step per active lane plus a
   *     constant
   * @param contrast the maximum difference of one channel between the texels of a sampled image
   */
  public UndefinedValueTracker(
      long stepLimit,
      double contrast,
      Function<ByteBuffer, @Nullable MemoryInitializer> initializers) {
    this(true, stepLimit, contrast, initializers);
  }

  private UndefinedValueTracker(
      boolean enabled,
      long stepLimit,
      double contrast,
      Function<ByteBuffer, @Nullable MemoryInitializer> initializers) {
    this.enabled = enabled;
    this.stepLimit = stepLimit;
    this.contrast = contrast;
    this.initializers = initializers;
  }

  /**
   * Returns a tracker that treats every value as exact, so that the interpreter acts as an ordinary
   * implementation.
   */
  public static UndefinedValueTracker ofDisabled(long stepLimit) {
    return new UndefinedValueTracker(false, stepLimit, 1, _ -> null);
  }

  /** Sets the {@link ErrorBound} of the input at each address. By default, inputs are exact. */
  public void setInputErrorBounds(IntToLongFunction boundsByAddress) {
    inputErrorBounds = boundsByAddress;
  }

  public void setDescriptorSelector(DescriptorSelector selector) {
    descriptorSelector = selector;
  }

  DescriptorSelector descriptorSelector() {
    return descriptorSelector;
  }

  long getInputErrorBound(int address) {
    return inputErrorBounds.applyAsLong(address);
  }

  public boolean hasNewRaces() {
    return races.values().stream().anyMatch(DataRaceSet::hasGrown);
  }

  /** Clears all state except the detected races. */
  public void resetForRerun() {
    races.values().forEach(DataRaceSet::clearGrownFlag);
    memories.clear();
    outputErrorBounds.clear();
    indeterminateResults.clear();
    executedInstructions.clear();
    stepCount = 0;
    mayFault = false;
    hasOutOfBoundsStore = false;
    firstUndefined = null;
  }

  /** Returns the shadow memory of a bound buffer or image, or null if it was never accessed. */
  public @Nullable ShadowMemory findShadowMemory(ByteBuffer bytes) {
    return memories.get(bytes);
  }

  public long getOutputErrorBound(Varyings outputs, VaryingComponent varying) {
    return outputErrorBounds
        .getOrDefault(outputs, Object2LongMaps.emptyMap())
        .getOrDefault(varying, ErrorBound.EXACT);
  }

  /**
   * Returns whether the survival of a fragment, or a geometry shader's list of strips, is
   * undefined.
   */
  public boolean isIndeterminate(Object result) {
    return indeterminateResults.contains(result);
  }

  /** Returns whether correct code may hang or access memory out of bounds on these inputs. */
  public boolean mayFault() {
    return mayFault;
  }

  /** Returns whether a store or atomic without robust access may be outside its buffer. */
  public boolean hasOutOfBoundsStore() {
    return hasOutOfBoundsStore;
  }

  /** Returns the first instruction whose result was undefined. */
  public @Nullable InstructionSnapshot firstUndefined() {
    return firstUndefined;
  }

  /** Returns the indices of the instructions that at least one lane executed. */
  public BitSet executedInstructions() {
    return executedInstructions;
  }

  public long stepCount() {
    return stepCount;
  }

  double contrast() {
    return contrast;
  }

  boolean isEnabled() {
    return enabled;
  }

  ShadowMemory getBoundMemory(String name, ByteBuffer bytes) {
    return memories.computeIfAbsent(
        bytes,
        _ ->
            new ShadowMemory(
                bytes, enabled, ErrorBound.EXACT, getRaceSet(name), initializers.apply(bytes)));
  }

  /** Allocates uninitialized memory. It is checked for data races if {@code name} is not null. */
  ShadowMemory allocateTemporary(@Nullable String name, int size) {
    return new ShadowMemory(
        ResourceBindings.allocateMemory(size),
        enabled,
        ErrorBound.UNKNOWN,
        name == null ? null : getRaceSet(name),
        null);
  }

  private DataRaceSet getRaceSet(String name) {
    return races.computeIfAbsent(name, _ -> new DataRaceSet());
  }

  void setOutput(Varyings outputs, VaryingComponent varying, LaneValue value) {
    outputs.set(varying, value.asInt());
    if (enabled) {
      outputErrorBounds
          .computeIfAbsent(outputs, _ -> new Object2LongOpenHashMap<>())
          .put(varying, value.errorBound());
    }
  }

  void markIndeterminate(Object result) {
    indeterminateResults.add(result);
  }

  void recordResult(InstructionSnapshot inst, long errorBound) {
    if (errorBound == ErrorBound.UNKNOWN && firstUndefined == null) {
      firstUndefined = inst;
    }
  }

  void recordOutOfBoundsStore() {
    hasOutOfBoundsStore = true;
  }

  void recordPossibleFault() {
    mayFault = true;
  }

  /**
   * Throws {@link UndefinedBehaviorException} if tracking is enabled; otherwise execution
   * continues.
   */
  void reportUndefinedBehavior(String reason) {
    if (enabled) {
      throw new UndefinedBehaviorException(reason, stepCount);
    }
  }

  void recordStep(int inst, int laneMask) {
    executedInstructions.set(inst);
    stepCount += STEPS_PER_INSTRUCTION + Integer.bitCount(laneMask);
    if (stepCount > stepLimit) {
      throw new UndefinedBehaviorException(
          "execution exceeds the limit of " + stepLimit + " steps", stepCount);
    }
  }

  /** Returns the logical time, which advances at each barrier. */
  int currentTime() {
    return clock;
  }

  int advanceClock() {
    return ++clock;
  }

  int allocateWorkgroupId() {
    return workgroupCount++;
  }
}
