package dev.kiln.intel;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.device.RegisterMode;
import dev.kiln.intel.mir.MachineBuilder;
import dev.kiln.intel.stage.common.ThreadPayload;
import dev.kiln.ir.ShaderInfo;

/**
 * Steps the machine builder through the register modes that a shader may use at one SIMD width,
 * from the most threads per EU to the fewest.
 *
 * <p>Throughput is modeled as resident lanes: the width times the threads per EU. Halving the width
 * roughly halves the register pressure, so a mode is worth using at the wider width only while it
 * keeps more than half of the threads. At the narrowest width, any mode is better than spilling.
 */
final class RegisterModeSelector {

  private final MachineBuilder machine;
  private int requestedBudget;
  private int workgroupSize;
  private boolean hasLargeModes;
  private boolean canNarrow;
  private int minRegisterCount;

  RegisterModeSelector(MachineBuilder machine) {
    this.machine = machine;
  }

  void beginShader(ShaderInfo info, BackEndOptions options) {
    requestedBudget = getRequestedBudget(options);
    boolean hasWorkgroup = info.stage.hasWorkgroup();
    workgroupSize = hasWorkgroup ? info.compute.getMaxInvocationCount() : 0;
    boolean usesComputeEngine = hasWorkgroup && !info.stage.hasNextStage();
    hasLargeModes = usesComputeEngine || options.device().has(DeviceFeature.VARIABLE_REGISTERS);
  }

  /**
   * Begins the builder's program, after instruction selection.
   *
   * @param canNarrow whether the caller can compile at half the builder's width instead
   */
  void beginWidth(boolean canNarrow) {
    this.canNarrow = canNarrow;
    minRegisterCount = machine.payloadRegisterCount() + ThreadPayload.MIN_FREE_REGISTERS;
  }

  /** Makes {@link #selectFirstMode} skip the modes with fewer than {@code count} registers. */
  void setMinRegisterCount(int count) {
    minRegisterCount = count;
  }

  /** Selects the largest of the modes with the most threads that contain the thread payload. */
  void selectFirstMode() {
    machine.setRegisterCount(minRegisterCount);
    int threadCount = machine.device().registerMode().threadsPerEu();
    while (hasNextMode()
        && getNextMode(machine.device()).registerMode().threadsPerEu() == threadCount) {
      selectNextMode();
    }
  }

  /** Returns whether the shader may use the next larger mode. */
  boolean hasNextMode() {
    return canGrow(machine.device());
  }

  void selectNextMode() {
    machine.setRegisterCount(machine.device().registerCount() + 1);
  }

  /** Selects larger modes until one has {@code count} registers or no other is allowed. */
  void growToCount(int count) {
    while (machine.device().registerCount() < count && hasNextMode()) {
      selectNextMode();
    }
  }

  /** Returns the number of registers that allocation may use in the current mode. */
  int getBudget() {
    return Math.min(requestedBudget, machine.device().registerCount());
  }

  /** Returns the budget of the largest mode that the shader may use. */
  int computeMaxBudget() {
    DeviceInfo device = machine.device();
    while (canGrow(device)) {
      device = getNextMode(device);
    }
    return Math.min(requestedBudget, device.registerCount());
  }

  /** Returns the most registers that are worth using at SIMD32, if SIMD16 is the alternative. */
  static int computeWideBudget(BackEndOptions options) {
    DeviceInfo device = options.device();
    while (device.registerCount() < device.maxRegisterCount()
        && keepsMostThreads(getNextMode(device))) {
      device = getNextMode(device);
    }
    return Math.min(getRequestedBudget(options), device.registerCount());
  }

  private static int getRequestedBudget(BackEndOptions options) {
    return options.registerBudget() == 0 ? DeviceInfo.MAX_REGISTER_COUNT : options.registerBudget();
  }

  private static boolean keepsMostThreads(DeviceInfo device) {
    return 2 * device.registerMode().threadsPerEu()
        > device.variants().getFirst().registerMode().threadsPerEu();
  }

  private boolean canGrow(DeviceInfo device) {
    if (device.registerCount() >= Math.min(requestedBudget, device.maxRegisterCount())) {
      return false;
    }
    RegisterMode next = getNextMode(device).registerMode();
    if (next.registerCount() <= DeviceInfo.DEFAULT_REGISTER_COUNT) {
      return true;
    }
    return hasLargeModes
        && workgroupSize
            <= (machine.width() == DeviceInfo.MAX_SIMD_WIDTH
                ? ShaderInfo.Compute.MAX_DISPATCH_TIME_INVOCATIONS
                : next.maxNarrowWorkgroupSize())
        && (!canNarrow || keepsMostThreads(getNextMode(device)));
  }

  private static DeviceInfo getNextMode(DeviceInfo device) {
    return device.withRegisterCount(device.registerCount() + 1);
  }
}
