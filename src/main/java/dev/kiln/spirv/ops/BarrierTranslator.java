package dev.kiln.spirv.ops;

import dev.kiln.elf.StageState;
import dev.kiln.ir.BarrierFlags;
import dev.kiln.ir.Op;
import dev.kiln.spirv.core.InstructionTranslator;
import dev.kiln.spirv.core.TranslationContext;
import dev.kiln.spirv.grammar.Scope;
import dev.kiln.spirv.grammar.SpirvOpcode;

/** Translates barriers, and the memory ordering that scopes and memory semantics specify. */
public final class BarrierTranslator extends InstructionTranslator {
  // Memory semantics.
  private static final int ACQUIRE = 1 << 1;
  private static final int RELEASE = 1 << 2;
  private static final int ACQUIRE_RELEASE = 1 << 3 | 1 << 4;
  static final int UNIFORM_MEMORY = 1 << 6;
  static final int WORKGROUP_MEMORY = 1 << 8;
  private static final int ATOMIC_COUNTER_MEMORY = 1 << 10;
  static final int IMAGE_MEMORY = 1 << 11;
  private static final int OUTPUT_MEMORY = 1 << 12;

  private static final int DIRECTIONS = BarrierFlags.ACQUIRE | BarrierFlags.RELEASE;

  public BarrierTranslator(TranslationContext context) {
    super(context);
  }

  public void translate() {
    if (cursor.opcode() == SpirvOpcode.OpMemoryBarrier) {
      emitBarrier(computeOrderingFlags(0, 0, DIRECTIONS));
      return;
    }
    // Arriving at a split barrier only releases; waiting at it is a full barrier.
    boolean waits =
        cursor.opcode() != SpirvOpcode.OpControlBarrierArriveEXT
            && getConstantOperand(0) <= Scope.WORKGROUP;
    int barrier = computeOrderingFlags(1, 0, DIRECTIONS);
    if (waits) {
      requireStageProperty(
          info.stage.supportsControlBarrier(),
          "a control barrier with Workgroup scope is not available");
      barrier |= BarrierFlags.WAIT | getImpliedFlags(barrier);
    }
    emitBarrier(barrier);
  }

  /**
   * Emits the acquire or release fence of an atomic operation, according to {@code direction}. The
   * scope is operand {@code scopeOperand}, followed by the semantics. {@code accessedMemory} is the
   * semantics bit of the memory that the operation accesses.
   */
  void emitAtomicFence(int scopeOperand, int accessedMemory, int direction) {
    emitBarrier(computeOrderingFlags(scopeOperand, accessedMemory, direction));
  }

  /**
   * Returns the flags to add to {@code barrier}. GLSL's barrier() orders the stage's shared
   * storage, which older producers omit from the semantics.
   */
  private int getImpliedFlags(int barrier) {
    int storage =
        (info.stage.hasNextStage() ? BarrierFlags.OUTPUTS : 0)
            | (barrier == 0 ? computeStorageFlags(WORKGROUP_MEMORY) : 0);
    return storage == 0 ? 0 : storage | DIRECTIONS | BarrierFlags.WORKGROUP_SCOPE;
  }

  private int computeOrderingFlags(int scopeOperand, int accessedMemory, int requestedDirections) {
    long scope = getConstantOperand(scopeOperand);
    int semantics = (int) getConstantOperand(scopeOperand + 1) | accessedMemory;
    int directions =
        ((semantics & (ACQUIRE | ACQUIRE_RELEASE)) != 0 ? BarrierFlags.ACQUIRE : 0)
            | ((semantics & (RELEASE | ACQUIRE_RELEASE)) != 0 ? BarrierFlags.RELEASE : 0);
    int storage = computeStorageFlags(semantics);
    if ((directions & requestedDirections) == 0 || storage == 0 || scope == Scope.INVOCATION) {
      return 0;
    }
    int scopeFlags =
        scope == Scope.SUBGROUP
            ? 0
            : scope == Scope.WORKGROUP ? BarrierFlags.WORKGROUP_SCOPE : BarrierFlags.DEVICE_SCOPE;
    return (directions & requestedDirections) | storage | scopeFlags;
  }

  private int computeStorageFlags(int semantics) {
    if (info.stage == StageState.Kind.TASK
        && (semantics & (WORKGROUP_MEMORY | OUTPUT_MEMORY)) != 0) {
      // Either bit orders the payload, which the back end may keep in workgroup memory.
      return computeStorageFlags(semantics & ~(WORKGROUP_MEMORY | OUTPUT_MEMORY))
          | BarrierFlags.SHARED
          | BarrierFlags.OUTPUTS;
    }
    return ((semantics & (UNIFORM_MEMORY | ATOMIC_COUNTER_MEMORY)) != 0 ? BarrierFlags.BUFFERS : 0)
        | ((semantics & IMAGE_MEMORY) != 0 ? BarrierFlags.IMAGES : 0)
        | ((semantics & WORKGROUP_MEMORY) != 0 && info.stage.hasWorkgroup()
            ? BarrierFlags.SHARED
            : 0)
        | ((semantics & OUTPUT_MEMORY) != 0 && info.stage.hasSharedOutputs()
            ? BarrierFlags.OUTPUTS
            : 0);
  }

  private void emitBarrier(int barrier) {
    if (barrier != 0) {
      builder.emit(Op.BARRIER, barrier);
    }
  }
}
