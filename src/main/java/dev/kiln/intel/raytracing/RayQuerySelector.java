package dev.kiln.intel.raytracing;

import dev.kiln.elf.Execution;
import dev.kiln.elf.format.Field;
import dev.kiln.intel.abi.MetadataBuilder;
import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.isa.Arf;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.isa.SharedFunction;
import dev.kiln.intel.message.memory.FenceEmitter;
import dev.kiln.intel.message.memory.MemoryLowering;
import dev.kiln.intel.mir.MachineBuilder;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.intel.mir.TargetOp;
import dev.kiln.intel.mir.VirtualRegisters;
import dev.kiln.intel.subgroup.LaneOpEmitter;
import dev.kiln.intel.subgroup.LazyDivergenceAnalysis;
import dev.kiln.ir.Ir;
import dev.kiln.ir.ShaderException;
import dev.kiln.ir.Type;

/** Lowers ray queries through {@link RayQueryLowering}, and selects their target operations. */
public final class RayQuerySelector {
  private static final int GLOBALS_LOW = TargetOp.TRACE_RAY.findOperand("globals_low");
  private static final int GLOBALS_HIGH = TargetOp.TRACE_RAY.findOperand("globals_high");
  private static final int PAYLOAD = TargetOp.TRACE_RAY.findOperand("payload");

  private static final int SIMD16_DESCRIPTOR = 1 << 8;

  /** The header dword whose lowest bit makes the message return to this thread. */
  private static final int SYNCHRONOUS_DWORD = 4;

  private final SelectionContext selection;
  private final MachineBuilder machine;
  private final FenceEmitter fences;
  private final LaneOpEmitter laneOps;
  private final MetadataBuilder metadata;
  private final RayQueryLowering lowering;
  private int setsPerQuery;

  public RayQuerySelector(
      SelectionContext selection,
      MetadataBuilder metadata,
      MemoryLowering memory,
      FenceEmitter fences,
      LazyDivergenceAnalysis uniformity) {
    this.metadata = metadata;
    lowering = new RayQueryLowering(selection, memory, uniformity);
    this.selection = selection;
    this.fences = fences;
    machine = selection.machine;
    laneOps = new LaneOpEmitter(selection);
  }

  /**
   * Begins a shader that has ray queries. SIMD32 doubles their stacks and is no faster, so it is
   * used only if it is required, or if {@code requestedWidth} asks for it.
   */
  public void beginLowering(int requestedWidth) {
    if (!selection.device.has(DeviceFeature.RAY_TRACING)) {
      throw ShaderException.ofUnsupported(
          "capability RayQueryKHR on a GPU without a ray tracing unit");
    }
    int requiredWidth = selection.shader.info().requiredSubgroupSize;
    boolean canBeWide = selection.device.has(DeviceFeature.RAY_QUERY_SIMD32);
    if (requiredWidth > RayStack.LANE_COUNT && !canBeWide) {
      throw ShaderException.ofUnsupported(
          "capability RayQueryKHR with a subgroup size of " + requiredWidth + " on this GPU");
    }
    int width = requiredWidth == 0 ? requestedWidth : requiredWidth;
    setsPerQuery = canBeWide && width > RayStack.LANE_COUNT ? 2 : 1;
    metadata.set(Field.RAY_STACK_SETS, lowering.beginLowering(setsPerQuery));
  }

  /** The widest SIMD width for which the lowered queries have stacks. */
  public int widthLimit() {
    return setsPerQuery * RayStack.LANE_COUNT;
  }

  /** Lowers {@code inst}, which has a ray query opcode. */
  public int lower(int inst) {
    return lowering.lower(inst);
  }

  public void selectThreadLocation(int inst) {
    machine.emitMov(
        selection.values.allocateResult(inst),
        Operand.toScalar(Operand.ofArf(Arf.STATE, 0, DataType.UD)));
  }

  /**
   * The unit reads and writes the stack through the L1 cache, so the shader's stores must complete
   * before the message, and its loads must wait for the response.
   */
  public void selectTrace(int inst) {
    Ir ir = selection.ir();
    long low = laneOps.emitReadFirst(ir.operand(inst, GLOBALS_LOW));
    long high = laneOps.emitReadFirst(ir.operand(inst, GLOBALS_HIGH));
    long payload = selection.values.getPackedVector(ir.operand(inst, PAYLOAD));
    long header = emitHeader(low, high, 0);
    int laneCount = Math.min(machine.width(), RayStack.LANE_COUNT);
    int length = selection.device.countRegisters(laneCount * Integer.BYTES);
    int responseLength = selection.device.countRegisters(machine.width() * Integer.BYTES);
    long response = machine.allocateBlock(responseLength);
    // The response overwrites inactive lanes too.
    machine
        .registers()
        .addFlags(Operand.number(response), responseLength, VirtualRegisters.UNMASKED);
    fences.emitRayStackFence();
    for (int firstLane = 0; firstLane < machine.width(); firstLane += laneCount) {
      long groupHeader =
          firstLane == 0 ? header : emitHeader(low, high, Execution.RAY_GLOBALS_BYTES);
      int send =
          machine
              .withLaneGroup(laneCount, firstLane)
              .withOptions(InstructionControl.SIDE_EFFECTS)
              .emitSend(
                  SharedFunction.RAY_TRACING,
                  Operand.advanceToChannel(response, firstLane),
                  length,
                  groupHeader,
                  1,
                  Operand.advanceToChannel(payload, firstLane),
                  length);
      machine
          .code()
          .setDescriptors(send, laneCount == RayStack.LANE_COUNT ? SIMD16_DESCRIPTOR : 0, 0);
    }
    for (int firstLane = 0; firstLane < machine.width(); firstLane += laneCount) {
      machine.emitWait(Operand.advanceToChannel(response, firstLane));
    }
    if (ir.type(inst) != Type.VOID) {
      machine.emit(
          Opcode.AND,
          selection.values.allocateResult(inst),
          response,
          Operand.ofUd(QueryState.RESPONSE_MASK));
    }
  }

  /** The globals of a query are aligned to their total size, so {@code offset} cannot carry. */
  private long emitHeader(long low, long high, int offset) {
    long header = machine.allocateBlock(1);
    machine.withNoMask(selection.device.minSimdWidth()).emitMov(header, Operand.ofUd(0));
    if (offset == 0) {
      machine.withScalar().emitMov(Operand.selectElement(header, 0), low);
    } else {
      machine
          .withScalar()
          .emit(Opcode.ADD, Operand.selectElement(header, 0), low, Operand.ofUd(offset));
    }
    machine.withScalar().emitMov(Operand.selectElement(header, 1), high);
    machine.withScalar().emitMov(Operand.selectElement(header, SYNCHRONOUS_DWORD), Operand.ofUd(1));
    return header;
  }
}
