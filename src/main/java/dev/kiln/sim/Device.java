package dev.kiln.sim;

import dev.kiln.elf.Device.Architecture;
import dev.kiln.image.Sampler;
import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.device.DeviceTable;
import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A simulated device as a driver configures it: memory, surface states, sampler states and the URB.
 */
public final class Device {
  /** The size of a surface state in bytes, which is the stride of bindless surfaces. */
  public static final int SURFACE_STATE_BYTES = 64;

  /**
   * The size of a sampler state in bytes. A message header can address only multiples of twice this
   * size.
   */
  public static final int SAMPLER_STATE_BYTES = 16;

  /** The byte offset, in the sampler state heap, of the table that {@link #bindSampler} fills. */
  static final int SAMPLER_TABLE = 0x10_0000;

  private static final int SAMPLER_TABLE_ENTRIES = 16;

  /** The initial value of {@link #setStepLimit}. */
  public static final long DEFAULT_STEP_LIMIT = 200_000_000;

  private final DeviceInfo deviceInfo;
  private final Memory memory = new Memory();
  private final Urb urb;
  private final Int2ObjectMap<Surface> bindingTable = new Int2ObjectOpenHashMap<>();
  private final Int2ObjectMap<Surface> bindlessSurfaces = new Int2ObjectOpenHashMap<>();
  private final Int2ObjectMap<Sampler> samplers = new Int2ObjectOpenHashMap<>();
  private @Nullable StateHeaps stateHeaps;
  private long stepLimit = DEFAULT_STEP_LIMIT;
  private boolean executesInactiveBlocks;

  /**
   * Creates a device with no memory, surfaces or samplers. {@code architecture} is that of a {@code
   * Gpu}, or of the device of an ELF file.
   */
  public Device(Architecture architecture) {
    deviceInfo = DeviceTable.findDevice(architecture);
    urb = new Urb(deviceInfo);
  }

  /** Returns the instruction set that this device executes. */
  public Architecture architecture() {
    return deviceInfo.elfDevice().architecture();
  }

  DeviceInfo deviceInfo() {
    return deviceInfo;
  }

  /** Returns the 64-bit address space. */
  public Memory memory() {
    return memory;
  }

  /** Returns the unified return buffer. */
  public Urb urb() {
    return urb;
  }

  /** Stores {@code surface} at {@code index} in the binding table. */
  public void bind(int index, Surface surface) {
    bindingTable.put(index, surface);
  }

  /** Stores the state of {@code surface} at byte {@code offset} in the bindless heap. */
  public void bindBindless(int offset, Surface surface) {
    bindlessSurfaces.put(offset, surface);
  }

  /**
   * Stores {@code sampler} at {@code index} in the sampler table that {@code r0.3} of each thread
   * points to.
   */
  public void bindSampler(int index, Sampler sampler) {
    bindBindlessSampler(SAMPLER_TABLE + index * SAMPLER_STATE_BYTES, sampler);
  }

  /**
   * Stores {@code sampler} at byte {@code offset}, below 1 MiB, in the sampler state heap that
   * message headers address.
   */
  public void bindBindlessSampler(int offset, Sampler sampler) {
    samplers.put(offset, sampler);
  }

  /** Makes {@code heaps} the source of each surface and sampler that is not bound. */
  public void setStateHeaps(StateHeaps heaps) {
    stateHeaps = heaps;
  }

  /**
   * Sets the maximum number of instructions that one thread group may execute before a {@link
   * StepLimitException} is thrown.
   */
  public void setStepLimit(long maxInstructionCount) {
    stepLimit = maxInstructionCount;
  }

  /**
   * If {@code fused} is true, runs each thread as if it were fused with a thread that takes every
   * path: a block with no active channel is executed instead of skipped, and each loop runs one
   * extra iteration, so their NoMask instructions execute. This has no effect on a generation
   * without fused EUs.
   */
  public void setFused(boolean fused) {
    executesInactiveBlocks = fused && deviceInfo.has(DeviceFeature.FUSED_EUS);
  }

  long stepLimit() {
    return stepLimit;
  }

  boolean executesInactiveBlocks() {
    return executesInactiveBlocks;
  }

  Surface getSurface(int index) {
    if (stateHeaps != null && !bindingTable.containsKey(index)) {
      bind(index, stateHeaps.readSurface(index));
    }
    return requireState(bindingTable, index, "no surface is bound at binding table index %d");
  }

  Surface getBindlessSurface(int offset) {
    if (stateHeaps != null && !bindlessSurfaces.containsKey(offset)) {
      bindBindless(offset, stateHeaps.readBindlessSurface(offset));
    }
    return requireState(
        bindlessSurfaces, offset, "no surface state is bound at bindless offset 0x%x");
  }

  Sampler getSampler(int offset) {
    if (stateHeaps != null && !samplers.containsKey(offset)) {
      int index = (offset - SAMPLER_TABLE) / SAMPLER_STATE_BYTES;
      boolean isInTable = index >= 0 && index < SAMPLER_TABLE_ENTRIES;
      bindBindlessSampler(
          offset,
          isInTable ? stateHeaps.readSampler(index) : stateHeaps.readBindlessSampler(offset));
    }
    return requireState(samplers, offset, "no sampler state is bound at offset 0x%x");
  }

  private static <T> T requireState(Int2ObjectMap<T> states, int key, String errorFormat) {
    T state = states.get(key);
    if (state == null) {
      throw new SimulationException(String.format(Locale.ROOT, errorFormat, key));
    }
    return state;
  }
}
