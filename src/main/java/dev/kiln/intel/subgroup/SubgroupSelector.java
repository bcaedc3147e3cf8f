package dev.kiln.intel.subgroup;

import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.mir.FlagRegisterAllocator;
import dev.kiln.intel.mir.MachineBuilder;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.intel.mir.Selector;
import dev.kiln.intel.mir.ValueLocations;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;

/** Lowers and selects subgroup operations and derivatives. */
public final class SubgroupSelector implements Selector {
  private final SelectionContext selection;
  private final MachineBuilder machine;
  private final ValueLocations values;
  private final SubgroupLowering lowering;
  private final LaneOpEmitter laneOps;
  private final QuadOpSelector quads;
  private final ReductionSelector reductions;

  public SubgroupSelector(SelectionContext selection, LazyDivergenceAnalysis uniformity) {
    this.selection = selection;
    machine = selection.machine;
    values = selection.values;
    lowering = new SubgroupLowering(selection, uniformity);
    laneOps = new LaneOpEmitter(selection);
    quads = new QuadOpSelector(selection);
    reductions = new ReductionSelector(selection, laneOps);
  }

  @Override
  public int lower(int inst) {
    return lowering.lower(inst);
  }

  @Override
  public boolean select(int inst) {
    Ir ir = selection.ir();
    Op op = ir.op(inst);
    switch (op) {
      case DDX_COARSE, DDX_FINE, DDY_COARSE, DDY_FINE -> quads.selectDerivative(inst, op);
      case BALLOT -> selectBallot(inst, ir.src0(inst));
      case READ_FIRST -> emitCopy(inst, laneOps.emitReadFirst(ir.src0(inst)));
      case READ_LANE, SHUFFLE -> selectReadLane(inst, ir.src0(inst), ir.src1(inst));
      case QUAD_BROADCAST -> quads.selectBroadcast(inst, (int) ir.constantBits(ir.src1(inst)));
      case QUAD_SWAP -> quads.selectSwap(inst, ir.immediate(inst, 0));
      case REDUCE -> reductions.selectReduce(inst, ir.immediate(inst, 1));
      case INCLUSIVE_SCAN -> reductions.selectInclusiveScan(inst);
      case EXCLUSIVE_SCAN -> reductions.selectExclusiveScan(inst);
      default -> {
        return false;
      }
    }
    return true;
  }

  private void emitCopy(int inst, long source) {
    machine.emitMov(values.allocateResult(inst), source);
  }

  private void selectBallot(int inst, int condition) {
    Ir ir = selection.ir();
    if (ir.isConstant(condition)) {
      emitCopy(inst, ir.constantBits(condition) == 0 ? Operand.ofUd(0) : laneOps.emitActiveMask());
      return;
    }
    long active = laneOps.emitActiveMask();
    int test = selection.conditions.materializeFlag(condition);
    long conditionMask =
        Operand.ofFlag(
            FlagRegisterAllocator.flag(test),
            machine.width() > Short.SIZE ? DataType.UD : DataType.UW);
    machine.emit(
        Opcode.AND,
        values.allocateResult(inst),
        FlagRegisterAllocator.isInverted(test) ? Operand.negate(conditionMask) : conditionMask,
        active);
  }

  private void selectReadLane(int inst, int value, int lane) {
    long source = values.getSource(value);
    long index = values.getSource(lane);
    if (Operand.isScalar(source)) {
      emitCopy(inst, source);
    } else if (Operand.isImmediate(index)) {
      emitCopy(
          inst, Operand.selectElement(source, Operand.immediateBits(index) & machine.width() - 1));
    } else if (values.isUniform(inst) || Operand.isScalar(index)) {
      long result = machine.allocateScalar(DataType.UD);
      laneOps.emitReadLane(result, value, lane);
      values.bindLocation(inst, result);
    } else {
      laneOps.emitReadLane(values.allocateResult(inst), value, lane);
    }
  }
}
