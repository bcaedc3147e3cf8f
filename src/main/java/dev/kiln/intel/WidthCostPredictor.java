package dev.kiln.intel;

import dev.kiln.intel.isa.timing.LatencyModel;
import dev.kiln.intel.isa.timing.LoopWeights;
import dev.kiln.intel.message.send.LogicalSend;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.intel.mir.TargetOp;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.memory.IntColumn;

/**
 * Predicts a thread's cycles at SIMD16 and SIMD32, and its registers, from the lowered IR, so that
 * a width can be chosen without compiling it.
 *
 * <p>A thread issues every instruction, and stalls in each basic block for the longest dependency
 * chain. It stalls longer if the free registers cannot hold the results of all loads at once. Costs
 * one backward pass, after divergence analysis.
 */
final class WidthCostPredictor {
  private static final int NOT_LIVE = -1;
  private static final int NARROW_WIDTH = 16;

  /** The registers to expect for uniform values, message payloads and fragmentation. */
  private static final int REGISTER_OVERHEAD = 24;

  private final SelectionContext selection;
  // For each live value, the latency of the longest path from its uses to the shader's end.
  private final IntColumn pathLatencies;
  private int blockEndLatency;
  private int maxLatency;
  private int liveBytesPerLane;
  private int peakBytesPerLane;
  private double weight;
  private int availableBytes;
  private boolean hasLoads;
  // For each width, the sum over the block's loads of their latency times their share of the free
  // registers, which is the least time in which all of them can complete.
  private double narrowLoadCycles;
  private double wideLoadCycles;
  private double narrowStallCycles;
  private double wideStallCycles;
  private double scalarCount;
  private double vectorCount;

  WidthCostPredictor(SelectionContext selection) {
    this.selection = selection;
    pathLatencies = selection.arena.newIntColumn();
  }

  /** Analyzes the shader for threads with at most {@code budget} registers. */
  void analyzeShader(int budget) {
    Ir ir = selection.ir();
    pathLatencies.reset(ir.size(), NOT_LIVE);
    pathLatencies.set(Ir.NONE, 0);
    blockEndLatency = 0;
    maxLatency = 0;
    liveBytesPerLane = 0;
    peakBytesPerLane = 0;
    weight = 1;
    availableBytes = (budget - REGISTER_OVERHEAD) * selection.device.registerBytes();
    hasLoads = false;
    narrowLoadCycles = 0;
    wideLoadCycles = 0;
    narrowStallCycles = 0;
    wideStallCycles = 0;
    scalarCount = 0;
    vectorCount = 0;
    for (int inst = ir.size() - 1; inst >= Ir.FIRST; inst--) {
      Op op = ir.op(inst);
      if (op.isControl()) {
        finishBlock();
        weight *= op == Op.END_LOOP ? LoopWeights.ASSUMED_TRIP_COUNT : 1;
        weight /= op == Op.LOOP ? LoopWeights.ASSUMED_TRIP_COUNT : 1;
      }
      if (!op.isLiteral()) {
        addInstruction(ir, inst, op);
      }
    }
    finishBlock();
  }

  /** Returns the cycles of one thread at {@code width}, which is 16 or 32. */
  double predictCycles(int width) {
    return (width == NARROW_WIDTH ? narrowStallCycles : wideStallCycles)
        + scalarCount
        + vectorCount * selection.device.countRegisters(width * Integer.BYTES);
  }

  /** Returns the peak number of registers at {@code width}. */
  int predictRegisters(int width) {
    return selection.device.countRegisters(peakBytesPerLane * width) + REGISTER_OVERHEAD;
  }

  /** Returns whether the shader waits for the sampler or for memory. */
  boolean hasLoads() {
    return hasLoads;
  }

  private void finishBlock() {
    narrowStallCycles += weight * Math.max(maxLatency - blockEndLatency, narrowLoadCycles);
    wideStallCycles += weight * Math.max(maxLatency - blockEndLatency, wideLoadCycles);
    narrowLoadCycles = 0;
    wideLoadCycles = 0;
    blockEndLatency = maxLatency;
  }

  private void addInstruction(Ir ir, int inst, Op op) {
    int latency = pathLatencies.get(inst);
    boolean isUsed = latency != NOT_LIVE;
    latency = Math.max(latency, blockEndLatency);
    boolean isDivergent = selection.divergence.isDivergent(inst);
    if (op == Op.COMPONENT) {
      // This issues no instruction: the value moves from the registers of its vector.
      liveBytesPerLane -= isUsed && isDivergent ? countBytesPerLane(ir, inst) : 0;
      addUse(ir, ir.src0(inst), latency);
      return;
    }
    if (isDivergent) {
      vectorCount += weight;
      peakBytesPerLane = Math.max(peakBytesPerLane, liveBytesPerLane);
      liveBytesPerLane -= isUsed ? countBytesPerLane(ir, inst) : 0;
    } else {
      scalarCount += weight;
    }
    if (isUsed) {
      latency +=
          op.isTargetOperation()
              ? addTargetOperation(ir, inst, isDivergent)
              : LatencyModel.ARITHMETIC;
      maxLatency = Math.max(maxLatency, latency);
    }
    // The second operand of a loop phi follows it, and shares its registers.
    int operandCount = op == Op.LOOP_PHI ? 1 : ir.operandCount(inst);
    for (int index = 0; index < operandCount; index++) {
      addUse(ir, ir.operand(inst, index), latency);
    }
  }

  /** Adds the register cost of {@code inst} if it is a load, and returns its latency. */
  private int addTargetOperation(Ir ir, int inst, boolean isDivergent) {
    int latency = getLoadLatency(ir, inst);
    hasLoads |= latency > 0;
    if (latency > 0 && isDivergent) {
      int bytesPerLane = countBytesPerLane(ir, inst);
      narrowLoadCycles += latency * computeRegisterShare(bytesPerLane, NARROW_WIDTH);
      wideLoadCycles += latency * computeRegisterShare(bytesPerLane, 2 * NARROW_WIDTH);
    }
    return latency;
  }

  /** A load also needs an address. */
  private double computeRegisterShare(int bytesPerLane, int width) {
    double bytes = (bytesPerLane + Integer.BYTES) * width;
    return bytes / Math.max(bytes, availableBytes - liveBytesPerLane * width);
  }

  private void addUse(Ir ir, int value, int latency) {
    int previous = pathLatencies.get(value);
    pathLatencies.set(value, Math.max(previous, latency));
    if (previous == NOT_LIVE && selection.divergence.isDivergent(value)) {
      liveBytesPerLane += countBytesPerLane(ir, value);
    }
  }

  private int countBytesPerLane(Ir ir, int value) {
    int type = ir.type(value);
    if (Type.componentCount(type) > 1) {
      return Integer.bitCount(selection.uses.getUsedComponentMask(value)) * Type.byteSize(type);
    }
    return type == Type.BOOL
        ? (selection.uses.isOnlyCondition(value) ? 0 : Integer.BYTES)
        : Type.byteSize(type);
  }

  private static int getLoadLatency(Ir ir, int inst) {
    TargetOp op = TargetOp.ofCode(ir.immediate(inst, 0));
    return switch (op) {
      case SAMPLE -> LatencyModel.SAMPLER;
      case TYPED_READ, TYPED_ATOMIC -> LatencyModel.LOAD_STORE_CACHE;
      case UNTYPED_READ, UNTYPED_ATOMIC, BLOCK_READ ->
          LogicalSend.space(TargetOp.getImmediate(ir, inst)) == LogicalSend.SHARED
              ? LatencyModel.SHARED_MEMORY
              : LatencyModel.LOAD_STORE_CACHE;
      default -> 0;
    };
  }
}
