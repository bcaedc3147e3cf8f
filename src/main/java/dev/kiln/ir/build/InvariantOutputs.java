package dev.kiln.ir.build;

import dev.kiln.elf.StageState;
import dev.kiln.ir.InstructionFlags;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.ShaderInfo;
import dev.kiln.ir.UseCountAnalysis;
import dev.kiln.ir.VaryingSlot;
import dev.kiln.memory.BitColumn;
import dev.kiln.memory.ColumnArena;
import java.util.function.IntPredicate;

/**
 * The outputs whose bits must not depend on the rest of the shader: the position, the clip and cull
 * distances, and those decorated Invariant.
 *
 * <p>The front end rounds each operation in a way that depends only on the SPIR-V instructions that
 * define it. This class then sets {@link InstructionFlags#INVARIANT} on the backward slice of those
 * outputs, so that if-conversion, unrolling and value numbering preserve its values. Marking more
 * instructions than necessary is conservative. Costs two scans.
 */
public final class InvariantOutputs {
  private final Shader shader;
  private final UseCountAnalysis slice;
  private final BitColumn decoratedSlots;
  private final IntPredicate isRoot = this::isRoot;
  private boolean hasDecoratedSlot;
  private boolean includesAllOutputs;

  public InvariantOutputs(ColumnArena arena, Shader shader) {
    this.shader = shader;
    slice = new UseCountAnalysis(arena);
    decoratedSlots = arena.newBitColumn();
  }

  public void reset() {
    decoratedSlots.reset(VaryingSlot.COUNT);
    hasDecoratedSlot = false;
  }

  /**
   * Records that the output at the {@link VaryingSlot} address {@code address} is decorated
   * Invariant.
   */
  public void addDecoratedOutput(int address) {
    decoratedSlots.set(VaryingSlot.slot(address));
    hasDecoratedSlot = true;
  }

  /** Returns whether the shader has no invariant output. Valid once all outputs are declared. */
  public boolean isEmpty() {
    return !hasDecoratedSlot && !shader.info().stage.isPreRasterization();
  }

  /** Sets {@link InstructionFlags#INVARIANT} on each instruction that these outputs depend on. */
  public void markSlice() {
    Ir ir = shader.ir();
    ShaderInfo info = shader.info();
    // A later stage may compute the position from any output of these shaders.
    includesAllOutputs =
        info.stage == StageState.Kind.TESS_CONTROL
            || (info.stage.isPreRasterization() && info.outputs[VaryingSlot.POSITION] == 0);
    slice.analyzeUses(ir, isRoot);
    for (int inst = Ir.FIRST; inst < ir.size(); inst++) {
      Op op = ir.op(inst);
      if (slice.isLive(inst) && !op.isLiteral() && !op.isControl() && !op.isPhi()) {
        ir.setFlags(inst, ir.flags(inst) | InstructionFlags.INVARIANT);
      }
    }
  }

  /**
   * Every side effect except an output store is a root, because the slice may load what it writes.
   */
  private boolean isRoot(int inst) {
    Ir ir = shader.ir();
    if (includesAllOutputs || ir.op(inst) != Op.STORE_OUTPUT) {
      return true;
    }
    int slot = VaryingSlot.slot(ir.immediate(inst, 0));
    return slot == VaryingSlot.POSITION
        || slot == VaryingSlot.DISTANCES
        || slot == VaryingSlot.DISTANCES + 1
        || decoratedSlots.get(slot);
  }
}
