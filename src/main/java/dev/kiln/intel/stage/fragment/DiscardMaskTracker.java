package dev.kiln.intel.stage.fragment;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.elf.FragmentState.Feature;
import dev.kiln.elf.format.Field;
import dev.kiln.intel.abi.MetadataBuilder;
import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.isa.ConditionalModifier;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.isa.Predicate;
import dev.kiln.intel.mir.FlagRegisterAllocator;
import dev.kiln.intel.mir.MachineBuilder;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.intel.mir.Selector;
import dev.kiln.intel.mir.TargetOp;
import dev.kiln.intel.stage.common.IoUsageAnalysis;
import dev.kiln.intel.stage.common.StageContext;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.IrBuilder;

/**
 * Tracks the lanes that are neither helpers nor discarded, and halts unneeded lanes until the
 * render-target writes.
 *
 * <p>In general this reserves a flag register for the entire program. If a shader discards only
 * once, outside control flow, and writes no memory, its writes are predicated on the discard
 * condition instead.
 */
final class DiscardMaskTracker {
  /** A halt and its target cost more than executing up to this many arithmetic instructions. */
  private static final int MAX_CHEAP_INSTRUCTIONS = 40;

  private final SelectionContext selection;
  private final IrBuilder builder;
  private final MachineBuilder machine;
  private final MetadataBuilder metadata;
  private final FragmentPayload payload;
  private boolean needsFlag;
  private int flag;
  private int singleKillCondition;
  private int lastExpensiveInst;
  private boolean halted;

  DiscardMaskTracker(StageContext context, FragmentPayload payload) {
    this.payload = payload;
    selection = context.selection;
    builder = context.builder;
    machine = selection.machine;
    metadata = context.metadata;
  }

  void beginLowering() {
    needsFlag = false;
  }

  int lowerKill(int inst) {
    Ir sourceIr = selection.rewriter.source();
    boolean isSingleKill =
        !hasKill()
            && isLastKill(sourceIr, inst)
            && sourceIr.region(inst) == NONE
            && !sourceIr.contains(Op.IS_HELPER)
            && !IoUsageAnalysis.writesMemory(sourceIr);
    metadata.addToSet(Field.FRAGMENT_FEATURES, Feature.KILLS_PIXELS);
    if (isSingleKill) {
      return Selector.UNCHANGED;
    }
    needsFlag = true;
    return TargetOp.KILL.emit(
        builder,
        Type.VOID,
        selection.rewriter.getLoweredOperand(inst, 0),
        sourceIr.op(inst) == Op.TERMINATE ? 1 : 0);
  }

  private static boolean isLastKill(Ir ir, int inst) {
    return ir.findOpcode(Op.DEMOTE, inst + 1) == ir.size()
        && ir.findOpcode(Op.TERMINATE, inst + 1) == ir.size();
  }

  int lowerIsHelper() {
    needsFlag = true;
    return TargetOp.emitIsHelperLane(builder);
  }

  private boolean hasKill() {
    return metadata.hasMember(Field.FRAGMENT_FEATURES, Feature.KILLS_PIXELS);
  }

  void beginSelection() {
    halted = false;
    singleKillCondition = NONE;
    if (needsFlag || metadata.get(Field.WRITES_MEMORY) != 0) {
      flag = machine.flags().reserveFlag();
      for (int block = 0; block < payload.getBlockCount(); block++) {
        machine
            .withScalar()
            .emitMov(Operand.ofFlag(flag + block, DataType.UW), payload.getPixelMask(block));
      }
    }
    Ir ir = selection.ir();
    lastExpensiveInst = ir.size() - 1;
    while (hasKill()
        && lastExpensiveInst > Math.max(NONE, ir.size() - MAX_CHEAP_INSTRUCTIONS)
        && isCheap(ir, lastExpensiveInst)) {
      lastExpensiveInst--;
    }
  }

  /** Returns whether {@code inst} has low latency and does not depend on the execution mask. */
  private static boolean isCheap(Ir ir, int inst) {
    return switch (ir.op(inst)) {
      case CONST, UNDEF, COMPONENT, IF, ELSE, END_IF, IF_PHI, DEMOTE, TERMINATE -> true;
      case TARGET_VALUE, TARGET_READ, TARGET_EFFECT ->
          !TargetOp.ofCode(ir.immediate(inst, 0)).isMessageOperation();
      default -> ir.op(inst).isArithmetic();
    };
  }

  /** Selects {@code inst} if it is the single DEMOTE or TERMINATE that lowering left unchanged. */
  boolean selectSingleKill(int inst) {
    Op op = selection.ir().op(inst);
    if (op != Op.DEMOTE && op != Op.TERMINATE) {
      return false;
    }
    singleKillCondition = selection.ir().src0(inst);
    if (inst < lastExpensiveInst) {
      int test = selection.conditions.materializeFlag(singleKillCondition);
      if (op == Op.TERMINATE) {
        emitHalt(Predicate.NORMAL, test);
      } else if (FlagRegisterAllocator.isInverted(test)) {
        emitHaltIfNoneLive(FlagRegisterAllocator.flag(test));
      } else {
        emitHalt(
            selection.device.has(DeviceFeature.ANY_ALL_PREDICATES)
                ? Predicate.ALL
                : Predicate.ALL4H,
            test);
      }
    }
    return true;
  }

  void selectKill(int inst, boolean terminates) {
    long condition = selection.values.getSource(selection.ir().operand(inst, 0), DataType.D);
    boolean always = Operand.isImmediate(condition) && Operand.immediateBits(condition) != 0;
    if (always) {
      long arbitraryOperand = Operand.toScalar(machine.threadHeader());
      machine
          .withAllLanes()
          .emitCompare(ConditionalModifier.NE, flag, arbitraryOperand, arbitraryOperand);
    } else {
      machine
          .withAllLanes()
          .withPredicate(flag)
          .emitCompare(ConditionalModifier.EQ, flag, condition, Operand.ofD(0));
    }
    if (inst >= lastExpensiveInst) {
      return;
    }
    if (!terminates) {
      emitHaltIfNoneLive(flag);
    } else {
      // The flag cannot be the predicate here: it is also clear for helpers that other lanes still
      // need.
      emitHalt(
          always ? Predicate.NONE : Predicate.NORMAL,
          always ? 0 : selection.conditions.materializeFlag(selection.ir().operand(inst, 0)));
    }
  }

  /** Halts each quad, or on Xe2 the thread, that has no lane set in {@code liveFlag}. */
  private void emitHaltIfNoneLive(int liveFlag) {
    emitHalt(
        selection.device.has(DeviceFeature.ANY_ALL_PREDICATES) ? Predicate.ANY : Predicate.ANY4H,
        FlagRegisterAllocator.invertTest(liveFlag));
  }

  private void emitHalt(Predicate predicate, int test) {
    machine.withPredicate(predicate, test).emitBranch(Opcode.HALT);
    halted = true;
  }

  void selectIsHelper(int inst) {
    machine
        .withPredicate(flag)
        .emit(Opcode.SEL, selection.values.allocateResult(inst), Operand.ofUd(0), Operand.ofUd(-1));
  }

  /**
   * Resumes the halted lanes, and returns the predicate of the writes or {@link
   * FlagRegisterAllocator#MISSING}.
   */
  int prepareRenderTargetWrite() {
    if (halted) {
      machine.emitBranch(Opcode.HALT_TARGET);
      halted = false;
    }
    if (singleKillCondition != NONE) {
      return FlagRegisterAllocator.invertTest(
          selection.conditions.materializeFlag(singleKillCondition));
    }
    return hasKill() && needsFlag ? flag : FlagRegisterAllocator.MISSING;
  }
}
