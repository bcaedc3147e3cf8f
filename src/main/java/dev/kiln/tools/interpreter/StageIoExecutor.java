package dev.kiln.tools.interpreter;

import dev.kiln.ir.SystemValue;
import dev.kiln.ir.VaryingSlot;
import java.util.List;
import java.util.stream.IntStream;

/** Executes input, output and system-value instructions through a {@link StageIo}. */
final class StageIoExecutor {
  /** Greater than every valid vertex index and address, and small enough not to overflow. */
  private static final int MAX_INDEX = 1 << 16;

  private final Subgroup subgroup;
  private final StageIo stageIo;

  StageIoExecutor(Subgroup subgroup) {
    this.subgroup = subgroup;
    stageIo = subgroup.stageIo;
  }

  void executeInstruction(InstructionSnapshot inst, int lane) {
    switch (inst.op()) {
      case STORE_OUTPUT -> {
        if (!isAddressDefined(inst, lane)) {
          subgroup.tracker.reportUndefinedBehavior("out-of-bounds store");
        }
        LaneValue value = subgroup.readOperand(inst, 2, lane);
        stageIo.writeOutput(
            subgroup.createAccessor(lane),
            lane,
            readVertexIndex(inst, lane),
            computeAddress(inst, lane),
            value);
      }
      case SET_MESH_OUTPUTS, EMIT_MESH_TASKS ->
          stageIo.setCounts(
              lane,
              IntStream.range(0, inst.operandCount())
                  .mapToObj(i -> subgroup.readOperand(inst, i, lane))
                  .toList());
      case EMIT_VERTEX -> stageIo.emitVertex(lane, inst.immediate(0));
      case END_PRIMITIVE -> stageIo.endPrimitive(lane, inst.immediate(0));
      case BARYCENTRIC -> {
        List<LaneValue> weights =
            stageIo.computeBarycentrics(
                lane,
                inst.immediate(0),
                subgroup.readOperand(inst, 0, lane),
                subgroup.readOperand(inst, 1, lane));
        subgroup.setResult(inst, 0, lane, weights.get(0));
        subgroup.setResult(inst, 1, lane, weights.get(1));
      }
      case CLOCK -> {
        long time = subgroup.tracker.stepCount();
        subgroup.setResult(inst, 0, lane, LaneValue.of((int) time, ErrorBound.UNKNOWN));
        subgroup.setResult(
            inst, 1, lane, LaneValue.of((int) (time >>> Integer.SIZE), ErrorBound.UNKNOWN));
      }
      default -> subgroup.setResult(inst, 0, lane, readValue(inst, lane));
    }
  }

  private LaneValue readValue(InstructionSnapshot inst, int lane) {
    return switch (inst.op()) {
      case SYSTEM_VALUE ->
          readSystemValue(SystemValue.ofCode(inst.immediate(0)), inst.immediate(1), lane);
      case IS_HELPER ->
          LaneValue.of(LaneVector.hasLane(subgroup.helperMask, lane))
              .withDefinedness(!LaneVector.hasLane(subgroup.indeterminateMask, lane));
      case INTERPOLATE -> interpolateInput(inst, lane);
      case LOAD_INPUT -> loadInput(inst, lane);
      case LOAD_OUTPUT ->
          checkIndexedLoad(
              inst,
              lane,
              stageIo.readOutput(
                  subgroup.createAccessor(lane),
                  readVertexIndex(inst, lane),
                  computeAddress(inst, lane)));
      default -> throw new IllegalArgumentException(inst.op() + " cannot be interpreted");
    };
  }

  private LaneValue loadInput(InstructionSnapshot inst, int lane) {
    int address = computeAddress(inst, lane);
    LaneValue value =
        checkIndexedLoad(inst, lane, stageIo.readInput(lane, readVertexIndex(inst, lane), address));
    return value.isExact()
        ? new LaneValue(value.bits(), subgroup.tracker.getInputErrorBound(address))
        : value;
  }

  private LaneValue interpolateInput(InstructionSnapshot inst, int lane) {
    LaneValue second = subgroup.readOperand(inst, 0, lane);
    LaneValue third = subgroup.readOperand(inst, 1, lane);
    LaneValue value = stageIo.interpolateInput(second, third, inst.immediate(0));
    long vertexErrorBound = subgroup.tracker.getInputErrorBound(inst.immediate(0));
    if (vertexErrorBound == ErrorBound.EXACT) {
      return value;
    }
    // This bounds the magnitudes of all three weights, which are negative outside the triangle.
    double weightSum = 1 + 2 * (Math.abs(second.asFloat()) + Math.abs(third.asFloat()));
    double error =
        value.getAbsoluteError() + weightSum * ErrorBound.toAbsoluteError(vertexErrorBound);
    return new LaneValue(value.bits(), Math.max(ErrorBound.SAME_NUMBER, ErrorBound.ofError(error)));
  }

  private LaneValue readSystemValue(SystemValue systemValue, int component, int lane) {
    return switch (systemValue) {
      case SUBGROUP_SIZE ->
          LaneValue.of(subgroup.width).withDefinedness(stageIo.hasFixedLaneOrder());
      case LANE -> LaneValue.of(lane).withDefinedness(stageIo.hasFixedLaneOrder());
      default -> stageIo.readSystemValue(lane, systemValue, component);
    };
  }

  private LaneValue checkIndexedLoad(InstructionSnapshot inst, int lane, LaneValue loaded) {
    LaneValue value = loaded.withDefinedness(isAddressDefined(inst, lane));
    if (value.errorBound() == ErrorBound.UNKNOWN) {
      subgroup.tracker.recordPossibleFault();
    }
    return value;
  }

  private boolean isAddressDefined(InstructionSnapshot inst, int lane) {
    return subgroup.readOperand(inst, 0, lane).isExact()
        && subgroup.readOperand(inst, 1, lane).isExact();
  }

  private int readVertexIndex(InstructionSnapshot inst, int lane) {
    return inst.hasOperand(0) ? readClampedIndex(inst, 0, lane) : StageIo.NO_VERTEX;
  }

  private int computeAddress(InstructionSnapshot inst, int lane) {
    return inst.immediate(0) + readClampedIndex(inst, 1, lane) * VaryingSlot.COMPONENT_COUNT;
  }

  private int readClampedIndex(InstructionSnapshot inst, int operand, int lane) {
    return (int) Math.min(subgroup.readOperand(inst, operand, lane).bits(), MAX_INDEX);
  }
}
