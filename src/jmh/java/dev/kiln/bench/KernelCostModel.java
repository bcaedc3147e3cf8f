package dev.kiln.bench;

import dev.kiln.Gpu;
import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.device.DeviceTable;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.isa.encoding.Decoder;
import dev.kiln.intel.isa.timing.CycleEstimator;
import dev.kiln.intel.isa.timing.FunctionalUnit;
import dev.kiln.intel.isa.timing.InvocationCost;
import dev.kiln.memory.ColumnArena;
import java.util.Arrays;

/** Estimates the cost of any compiler's kernel from its encoded instructions alone. */
final class KernelCostModel {
  /**
   * The estimates for one kernel.
   *
   * @param invocationCycles the result of {@link InvocationCost#computeCycles}
   * @param unitBoundCycles the same, but at least the busiest functional unit's cycles per lane
   */
  record KernelCost(
      int simdWidth,
      int loopCount,
      int threadCycles,
      int threadsPerEu,
      double invocationCycles,
      double unitBoundCycles) {
    @Override
    public String toString() {
      return "SIMD%d %d cycles, %d loops, %d threads"
          .formatted(simdWidth, threadCycles, loopCount, threadsPerEu);
    }
  }

  private final DeviceInfo device;
  private final MachineInstructionList code;
  private final CycleEstimator estimator;

  KernelCostModel(Gpu gpu, ColumnArena arena) {
    device = DeviceTable.findDevice(gpu.architecture());
    code = new MachineInstructionList(arena);
    estimator = new CycleEstimator(arena);
  }

  /** Measures {@code bytes}. {@code invocationCount} is the workgroup size, or 0. */
  KernelCost measure(byte[] bytes, int simdWidth, int invocationCount) {
    code.clear();
    new Decoder(device).decode(bytes, code);
    estimator.measureCode(device, code);
    int threadCount = device.withRegisterCount(countRegisters()).registerMode().threadsPerEu();
    double laneCount = InvocationCost.countActiveLanes(simdWidth, invocationCount);
    double cycles = InvocationCost.computeCycles(estimator.cycleCount(), laneCount, threadCount);
    long busyCycles =
        Arrays.stream(FunctionalUnit.values()).mapToLong(estimator::busyCycles).max().orElseThrow();
    return new KernelCost(
        simdWidth,
        estimator.loopCount(),
        estimator.cycleCount(),
        threadCount,
        cycles,
        Math.max(cycles, busyCycles / laneCount));
  }

  /** Returns the number of registers up to the highest one that the code writes. */
  private int countRegisters() {
    int count = 1;
    for (int inst = 0; inst < code.size(); inst++) {
      long destination = code.destination(inst);
      if (Operand.isGrf(destination) && !Operand.isIndirect(destination)) {
        int length =
            code.opcode(inst).isSend()
                ? code.responseLength(inst)
                : device.countRegisters(code.execSize(inst) << Operand.typeShift(destination));
        count = Math.max(count, Operand.number(destination) + length);
      }
    }
    return count;
  }
}
