package dev.kiln.tools.interpreter;

import dev.kiln.ir.BarrierFlags;
import dev.kiln.ir.InstructionFlags;
import dev.kiln.ir.Ir;
import dev.kiln.ir.MemoryAccessFlags;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;

/**
 * The lanes that execute in lockstep: their registers, execution masks and instruction dispatch
 * loop.
 */
final class Subgroup {

  final WorkgroupState group;
  final IrSnapshot snapshot;
  final UndefinedValueTracker tracker;
  final StageIo stageIo;
  final ScalarOperation operation;
  final int width;
  final int dispatchMask;

  int activeMask;
  int helperMask;

  /** Lanes that are suspended for a region because their branch condition is undefined. */
  int suspendedMask;

  /** Lanes for which it is unknown whether they were killed, or which vertices they emitted. */
  int indeterminateMask;

  private final int index;
  private final LaneVector[] registers;
  private final ValueSlotAllocator slotAllocator;
  private final ControlFlowExecutor controlFlow;
  private final LoadStoreExecutor memory;
  private final SubgroupOpExecutor subgroupOps;
  private final TextureExecutor textures;
  private final StorageImageExecutor images;
  private final StageIoExecutor stageIoExecutor;
  private final RayQueryExecutor rayQueries;
  private final AluExecutor alu;
  private int nextInst = Ir.FIRST;
  private int lastBarrier;

  Subgroup(WorkgroupState group, int index, int width, int dispatchMask, StageIo stageIo) {
    this.group = group;
    this.index = index;
    this.width = width;
    this.dispatchMask = dispatchMask;
    this.stageIo = stageIo;
    snapshot = group.snapshot;
    tracker = group.tracker;
    activeMask = dispatchMask;
    operation = new ScalarOperation(snapshot.info().floatControls, tracker.isEnabled());
    slotAllocator = snapshot.slotAllocator();
    registers =
        slotAllocator.allocateRegisters(
            LaneVector.ofUniform(0, ErrorBound.ofExactness(!tracker.isEnabled())));
    alu = new AluExecutor(this);
    memory = new LoadStoreExecutor(this);
    controlFlow = new ControlFlowExecutor(this, memory);
    subgroupOps = new SubgroupOpExecutor(this);
    textures = new TextureExecutor(this);
    images = new StorageImageExecutor(this);
    rayQueries = new RayQueryExecutor(this);
    stageIoExecutor = new StageIoExecutor(this);
  }

  /**
   * Runs until a barrier and returns its instruction index, or {@link Ir#NONE} at the end of the
   * shader.
   */
  int runToBarrier() {
    while (nextInst < snapshot.size()) {
      InstructionSnapshot inst = snapshot.instruction(nextInst++);
      if (inst.op().isControl()) {
        tracker.recordStep(inst.index(), activeMask);
        nextInst = controlFlow.executeControlFlow(inst);
      } else if (activeMask != 0) {
        tracker.recordStep(inst.index(), activeMask);
        if (inst.op() != Op.BARRIER) {
          executeInstruction(inst);
        } else if (executeBarrier(inst)) {
          return inst.index();
        }
      }
    }
    return Ir.NONE;
  }

  LaneVector getVector(int value) {
    return registers[slotAllocator.getSlot(value)];
  }

  private LaneVector getComponentVector(int value, int component) {
    return registers[slotAllocator.getSlot(value) + component];
  }

  LaneValue readOperand(InstructionSnapshot inst, int position, int lane) {
    return getVector(inst.operand(position)).get(lane);
  }

  void setResult(InstructionSnapshot inst, int component, int lane, LaneValue value) {
    tracker.recordResult(inst, value.errorBound());
    getComponentVector(inst.index(), component)
        .set(lane, value.bits(), tracker.isEnabled() ? value.errorBound() : ErrorBound.EXACT);
  }

  ShadowMemory.Accessor createAccessor(int lane) {
    return new Invocation(
        AccessTimestamp.of(tracker.currentTime(), group.id, index, lane),
        group.lastBarrier,
        lastBarrier);
  }

  private record Invocation(long timestamp, int groupBarrier, int subgroupBarrier)
      implements ShadowMemory.Accessor {
    @Override
    public boolean happensAfter(long earlier) {
      return AccessTimestamp.happensBefore(earlier, timestamp, groupBarrier, subgroupBarrier);
    }
  }

  /** Returns whether all four lanes of the quad of {@code lane} are known to be active. */
  boolean isQuadActive(int lane) {
    int quad = 0xf << (lane & ~3);
    return (activeMask & ~indeterminateMask & quad) == quad;
  }

  private boolean executeBarrier(InstructionSnapshot barrier) {
    lastBarrier = tracker.advanceClock();
    boolean waits = (barrier.immediate(0) & BarrierFlags.WAIT) != 0;
    if (waits && activeMask != dispatchMask) {
      tracker.reportUndefinedBehavior("barrier in divergent control flow");
    }
    return waits;
  }

  private void executeInstruction(InstructionSnapshot inst) {
    Op op = inst.op();
    if (op.isArithmetic()) {
      alu.executeInstruction(inst);
      return;
    }
    switch (op) {
      case NOP, CONST, UNDEF, IF_PHI, LOOP_PHI, EXIT_PHI -> {}
      case BEGIN_INTERLOCK, END_INTERLOCK, SET_VERTEX_COUNT -> {}
      case COMPONENT ->
          getVector(inst.index()).copyFrom(getComponentVector(inst.operand(0), inst.immediate(0)));
      case DEMOTE, TERMINATE -> killLanes(inst);
      case DDX_COARSE, DDX_FINE, DDY_COARSE, DDY_FINE, QUAD_BROADCAST, QUAD_SWAP ->
          subgroupOps.executeQuadOp(inst);
      case BALLOT, ELECT, VOTE_ANY, VOTE_ALL, READ_FIRST, READ_LANE, SHUFFLE ->
          subgroupOps.executeVoteOrShuffle(inst);
      case REDUCE, INCLUSIVE_SCAN, EXCLUSIVE_SCAN -> subgroupOps.executeReduction(inst);
      case MATRIX_MULTIPLY_ADD -> new MatrixProductExecutor(this, inst).execute();
      case LOAD -> executeLoad(inst);
      case RESOURCE, LOAD_INVARIANT ->
          executeInLanes(
              hasUniformOperands(inst) ? Integer.lowestOneBit(activeMask) : activeMask, inst);
      default -> executeInLanes(activeMask, inst);
    }
  }

  boolean hasUniformOperands(InstructionSnapshot inst) {
    boolean uniform = true;
    for (int i = 0; i < inst.operandCount(); i++) {
      uniform &= getVector(inst.operand(i)).isUniform();
    }
    return uniform;
  }

  /**
   * Once two lanes have read an address, it has been checked against the writes of every lane and
   * its readers are a wildcard, so further lanes change nothing and read what the second did.
   */
  private void executeLoad(InstructionSnapshot inst) {
    int repeatingMask = activeMask & (activeMask - 1);
    int secondLane = LaneVector.findFirstLane(repeatingMask);
    repeatingMask &= repeatingMask - 1;
    if (repeatingMask == 0
        || !hasUniformOperands(inst)
        || MemoryAccessFlags.space(inst.immediate(0)) == MemoryAccessFlags.PRIVATE) {
      executeInLanes(activeMask, inst);
      return;
    }
    executeInLanes(activeMask & ~repeatingMask, inst);
    for (int i = 0; i < Type.componentCount(inst.type()); i++) {
      LaneVector component = getComponentVector(inst.index(), i);
      if (!component.isUniform()) {
        LaneValue value = component.get(secondLane);
        component.mergeLanes(LaneVector.ofUniform(value.bits(), value.errorBound()), repeatingMask);
      }
    }
  }

  private void executeInLanes(int laneMask, InstructionSnapshot inst) {
    for (int lane = LaneVector.findFirstLane(laneMask);
        lane < LaneVector.MAX_LANES;
        lane = LaneVector.findNextLane(laneMask, lane)) {
      executeInLane(inst, lane);
    }
    for (int i = 0; inst.type() != Type.VOID && i < Type.componentCount(inst.type()); i++) {
      getComponentVector(inst.index(), i).collapseIfUniform(laneMask);
    }
  }

  private void executeInLane(InstructionSnapshot inst, int lane) {
    switch (inst.op()) {
      case RESOURCE -> {
        boolean allowed =
            (inst.flags() & InstructionFlags.NON_UNIFORM) != 0
                || readOperand(inst, 0, lane)
                    .equals(readOperand(inst, 0, LaneVector.findFirstLane(activeMask)));
        if (!allowed) {
          tracker.reportUndefinedBehavior(
              "a descriptor array index is divergent without NonUniform");
        }
        setResult(
            inst,
            0,
            lane,
            DescriptorResolver.createHandle(inst.immediate(0), readOperand(inst, 0, lane)));
      }
      case LOAD, LOAD_INVARIANT -> memory.executeLoad(inst, lane);
      case STORE -> memory.executeStore(inst, lane);
      case ATOMIC -> memory.executeAtomic(inst, lane);
      case BUFFER_SIZE -> memory.queryBufferSize(inst, lane);
      case SCENE_ADDRESS -> rayQueries.loadSceneAddress(inst, lane);
      case RAY_QUERY_INITIALIZE,
          RAY_QUERY_PROCEED,
          RAY_QUERY_COMMIT,
          RAY_QUERY_TERMINATE,
          RAY_QUERY_GET ->
          rayQueries.executeInstruction(inst, lane);
      case TEXTURE, TEXTURE_IMPLICIT -> textures.executeInstruction(inst, lane);
      case IMAGE_LOAD -> images.executeLoad(inst, lane);
      case IMAGE_STORE -> images.executeStore(inst, lane);
      case IMAGE_ATOMIC -> images.executeAtomic(inst, lane);
      default -> stageIoExecutor.executeInstruction(inst, lane);
    }
  }

  private void killLanes(InstructionSnapshot inst) {
    LaneVector condition = getVector(inst.operand(0));
    int undefinedMask = condition.computeInexactMask(activeMask);
    int killed = condition.computeTrueMask(activeMask & ~undefinedMask);
    indeterminateMask |= undefinedMask;
    helperMask |= killed;
    if (inst.op() == Op.TERMINATE) {
      activeMask &= ~killed;
    }
  }
}
