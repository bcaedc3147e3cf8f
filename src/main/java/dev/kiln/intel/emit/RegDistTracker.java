package dev.kiln.intel.emit;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.isa.Pipe;
import dev.kiln.intel.isa.Swsb;
import dev.kiln.intel.isa.timing.FunctionalUnit;

/**
 * Computes the RegDist annotation that orders an instruction after its dependencies in the in-order
 * pipes.
 */
final class RegDistTracker {
  private static final int ARITHMETIC_DEPTH = 10;
  private static final int LONG_DEPTH = 14;
  private static final int MATH_DEPTH = 18;

  /** The pipe states, indexed by {@link FunctionalUnit} ordinal. */
  private final InOrderPipeState[] pipeStates = {
    new InOrderPipeState(ARITHMETIC_DEPTH),
    new InOrderPipeState(ARITHMETIC_DEPTH),
    new InOrderPipeState(LONG_DEPTH),
    new InOrderPipeState(MATH_DEPTH)
  };

  private int pipeCount;

  /** A superset of the pipes that have an instruction in flight, as a bit mask. */
  private int busyPipes;

  void begin(DeviceInfo device) {
    FunctionalUnit last =
        device.has(DeviceFeature.IN_ORDER_MATH) ? FunctionalUnit.MATH : FunctionalUnit.INTEGER;
    pipeCount = device.has(DeviceFeature.SPLIT_PIPES) ? last.ordinal() + 1 : 1;
    busyPipes = 0;
    for (InOrderPipeState pipeState : pipeStates) {
      pipeState.clear();
    }
  }

  /** Returns the annotation that waits for every in-order instruction. */
  int getAllPipesWait() {
    return Swsb.ofDistance(pipeCount == 1 ? Pipe.NONE : Pipe.ALL, 1);
  }

  /** Makes the next instruction wait for every pipe, because it can have another predecessor. */
  void invalidate() {
    busyPipes = (1 << pipeCount) - 1;
    for (int pipe = 0; pipe < pipeCount; pipe++) {
      pipeStates[pipe].invalidate();
    }
  }

  void add(FunctionalUnit unit, RegisterAccessSet access) {
    busyPipes |= 1 << unit.ordinal();
    pipeStates[unit.ordinal()].add(access);
  }

  int computeWait(RegisterAccessSet access, FunctionalUnit unit, boolean masked) {
    if (pipeCount == 1) {
      // With one pipe the hardware orders flags and accumulators, for branches and sends too.
      int distance =
          pipeStates[0].findDependencyDistance(
              access, access.arfReads, unit != FunctionalUnit.FLOAT, masked);
      return distance == InOrderPipeState.NO_DEPENDENCY
          ? Swsb.NONE
          : encodeWait(Pipe.NONE, distance);
    }
    int waitPipes = 0;
    int minDistance = InOrderPipeState.NO_DEPENDENCY;
    for (int rest = busyPipes; rest != 0; rest &= rest - 1) {
      int pipe = Integer.numberOfTrailingZeros(rest);
      boolean crossPipe = pipe != unit.ordinal();
      int arfMask = access.arfReads | (crossPipe ? access.implicitReads : 0);
      int distance = pipeStates[pipe].findDependencyDistance(access, arfMask, crossPipe, masked);
      if (distance != InOrderPipeState.NO_DEPENDENCY) {
        waitPipes |= 1 << pipe;
        minDistance = Math.min(minDistance, distance);
      } else if (pipeStates[pipe].isIdle()) {
        busyPipes &= ~(1 << pipe);
      }
    }
    if (waitPipes == 0) {
      return Swsb.NONE;
    }
    return encodeWait(
        Integer.bitCount(waitPipes) > 1
            ? Pipe.ALL
            : Pipe.ofOrdinal(Pipe.FLOAT.ordinal() + Integer.numberOfTrailingZeros(waitPipes)),
        minDistance);
  }

  /**
   * Records the wait in {@code swsb}. {@code guaranteed} is false if the hardware can skip the wait
   * with its instruction.
   */
  void retireInstructions(int swsb, boolean guaranteed) {
    Pipe waitPipe = Swsb.pipe(swsb);
    int distance = Swsb.distance(swsb);
    if (waitPipe == Pipe.ALL || waitPipe == Pipe.NONE) {
      for (int pipe = 0; pipe < pipeCount; pipe++) {
        pipeStates[pipe].retireInstructions(distance, guaranteed);
      }
    } else {
      pipeStates[waitPipe.ordinal() - Pipe.FLOAT.ordinal()].retireInstructions(
          distance, guaranteed);
    }
  }

  private static int encodeWait(Pipe pipe, int distance) {
    return Swsb.ofDistance(pipe, Math.min(distance, Swsb.MAX_DISTANCE));
  }
}
