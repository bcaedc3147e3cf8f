package dev.kiln.pass.opt;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.build.InstructionMover;
import dev.kiln.ir.build.Rewriter;
import dev.kiln.ir.build.Shader;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;

/**
 * A rewrite with the late rules: FMA fusion, narrowing, and lowerings that would obscure patterns
 * if applied earlier. It supplies use counts to the rules, applies {@link Reassociation} and {@link
 * UniformFactorReassociation}, and hoists above an IF the values that its branches or the following
 * code compute redundantly. A back end lowers its own instructions in the same rewrite. Costs an
 * additional verbatim copy if any value was hoisted.
 */
public class LateAlgebraicRewriter extends Rewriter {
  private final Reassociation reassociation;
  private final UniformFactorReassociation uniformFactors;
  private final InstructionMover mover;
  // Indexed by instruction: the number of its uses that are additions into which a product could be
  // fused.
  private final IntColumn addUseCounts;
  private final IntColumn hoistedPairs;

  public LateAlgebraicRewriter(ColumnArena arena, Shader shader) {
    super(arena, shader);
    reassociation = new Reassociation(shader, this::getMappedValue);
    uniformFactors = new UniformFactorReassociation(shader, this::getMappedValue);
    mover = new InstructionMover(arena, shader);
    addUseCounts = arena.newIntColumn();
    hoistedPairs = arena.newIntColumn();
  }

  @Override
  public final void run() {
    hoistedPairs.clear();
    super.run();
    if (!hoistedPairs.isEmpty()) {
      IntColumn anchors = mover.anchors();
      anchors.reset(shader.ir().size(), NONE);
      for (int i = 0; i < hoistedPairs.size(); i += 2) {
        anchors.set(hoistedPairs.get(i), hoistedPairs.get(i + 1));
      }
      mover.moveToAnchors();
    }
  }

  /** Emits the replacement of {@code inst}, which is not arithmetic, a constant or control flow. */
  protected int lowerInstruction(int inst) {
    return copyInstruction(inst);
  }

  /** An overriding method must call this before it emits any instruction. */
  @Override
  protected void emitPrologue() {
    builder.useLateRules();
    builder.enableHoistingFromClosedRegions(hoistedPairs);
    addUseCounts.reset(source.size(), 0);
    for (int inst = source.contains(Op.FADD) ? source.size() - 1 : NONE; inst >= Ir.FIRST; inst--) {
      Op op = source.op(inst);
      if (op == Op.FADD && isLive(inst)) {
        addUseCounts.increment(source.src0(inst), 1);
        addUseCounts.increment(source.src1(inst), 1);
      } else if (op == Op.FNEG && isLive(inst) && addUseCounts.get(inst) == useCount(inst)) {
        addUseCounts.increment(source.src0(inst), 1);
      }
    }
  }

  @Override
  protected final int rewriteInstruction(int inst) {
    Op op = source.op(inst);
    if (op == Op.CONST || op.isControl()) {
      return copyInstruction(inst);
    }
    int firstNewInst = builder.ir().size();
    int value =
        op == Op.FMUL
            ? reassociation.reassociateProduct(source, inst)
            : op == Op.IMUL ? uniformFactors.reassociateProduct(source, inst) : NONE;
    if (value == NONE) {
      value = op.isArithmetic() ? copyInstruction(inst) : lowerInstruction(inst);
    }
    if (value > NONE && (useCount(inst) > 1 || value < firstNewInst)) {
      builder.markMultipleUses(value, addUseCounts.get(inst) < useCount(inst));
    }
    return value;
  }
}
