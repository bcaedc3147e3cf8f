package dev.kiln.pass.opt;

import dev.kiln.ir.InstructionFlags;
import dev.kiln.ir.Ir;
import dev.kiln.ir.MemoryAccessFlags;
import dev.kiln.ir.Op;
import dev.kiln.ir.build.Pass;
import dev.kiln.ir.build.Rewriter;
import dev.kiln.ir.build.Shader;
import dev.kiln.memory.BitColumn;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import dev.kiln.pass.analysis.LoadStoreOperands;

/**
 * Code hoisting for memory and texture reads: a read that both branches of an IF begin with is
 * executed once, before the IF. It is never speculative. Costs a scan of the first basic block of
 * each branch, and one rewrite if any read qualifies.
 */
public final class CommonLoadHoisting extends Rewriter implements Pass {
  /** The most reads of one branch that are considered. */
  private static final int MAX_READS = 16;

  /** The most pairs of instructions that are compared for one pair of reads. */
  private static final int MAX_COMPARISONS = 32;

  // Triples of an IF, a read in its then-branch and the equivalent read in its else-branch.
  private final IntColumn matches;
  private final IntColumn thenReads;
  private final IntColumn elseReads;
  private final BitColumn hoisted;
  private int nextMatch;
  private int remainingComparisons;

  public CommonLoadHoisting(ColumnArena arena, Shader shader) {
    super(arena, shader);
    matches = arena.newIntColumn();
    thenReads = arena.newIntColumn();
    elseReads = arena.newIntColumn();
    hoisted = arena.newBitColumn();
  }

  @Override
  public String name() {
    return "hoist-loads";
  }

  @Override
  public boolean apply() {
    source = shader.ir();
    matches.clear();
    for (int inst = source.findOpcode(Op.IF, Ir.FIRST);
        inst < source.size();
        inst = source.findOpcode(Op.IF, inst + 1)) {
      if (collectReads(source.elseOf(inst), elseReads) && collectReads(inst, thenReads)) {
        matchReads(inst);
      }
    }
    if (matches.isEmpty()) {
      return false;
    }
    hoisted.reset(source.size());
    nextMatch = 0;
    run();
    return true;
  }

  /**
   * Lists in {@code reads} those that can move to the start of the branch that {@code header}
   * begins, and returns whether there are any.
   */
  private boolean collectReads(int header, IntColumn reads) {
    reads.clear();
    boolean mayBeWritten = false;
    for (int inst = header + 1; reads.size() < MAX_READS; inst++) {
      Op op = source.op(inst);
      if (op.isControl() || (op.hasSideEffect() && op != Op.STORE && op != Op.STORE_OUTPUT)) {
        break;
      }
      boolean isVolatile = MemoryAccessFlags.isVolatileLoad(source, inst);
      mayBeWritten |= op == Op.STORE || isVolatile;
      if (op == Op.TEXTURE
          || op == Op.TEXTURE_IMPLICIT
          || (op == Op.LOAD && !mayBeWritten)
          || (op == Op.LOAD_INVARIANT
              && !LoadStoreOperands.isConstantOffsetUniform(source, inst))) {
        reads.add(inst);
      }
    }
    return !reads.isEmpty();
  }

  private void matchReads(int ifInst) {
    for (int i = 0; i < thenReads.size(); i++) {
      for (int j = 0; j < elseReads.size(); j++) {
        remainingComparisons = MAX_COMPARISONS;
        if (haveEquivalentFields(ifInst, thenReads.get(i), elseReads.get(j))) {
          matches.add(ifInst);
          matches.add(thenReads.get(i));
          matches.add(elseReads.get(j));
        }
      }
    }
  }

  private boolean haveEquivalentFields(int ifInst, int first, int second) {
    int operandCount = source.operandCount(first);
    if (source.header(first) != source.header(second)
        || operandCount != source.operandCount(second)
        || --remainingComparisons < 0) {
      return false;
    }
    for (int i = operandCount + source.op(first).immediateCount() - 1; i >= 0; i--) {
      int a = source.operand(first, i);
      int b = source.operand(second, i);
      if (i < operandCount && isAssumedUniform(a)) {
        return false;
      }
      if (a != b
          && (i >= operandCount
              || Math.min(a, b) < ifInst
              || !source.op(a).isPure()
              || !haveEquivalentFields(ifInst, a, b))) {
        return false;
      }
    }
    return true;
  }

  /**
   * Returns whether {@code value} is a descriptor whose dynamic index the shader promises to be
   * uniform where it is used. That holds within each branch, but not for the lanes of both.
   */
  private boolean isAssumedUniform(int value) {
    return source.op(value) == Op.RESOURCE
        && source.src0(value) != Ir.NONE
        && !source.isConstant(source.src0(value))
        && !source.hasFlag(value, InstructionFlags.NON_UNIFORM);
  }

  @Override
  protected int visitInstruction(int inst) {
    for (; nextMatch < matches.size() && matches.get(nextMatch) <= inst; nextMatch += 3) {
      int thenRead = matches.get(nextMatch + 1);
      int elseRead = matches.get(nextMatch + 2);
      if (matches.get(nextMatch) == inst && isLive(thenRead) && isLive(elseRead)) {
        hoistValue(inst, thenRead);
        mapValue(elseRead, getMappedValue(thenRead));
        hoisted.set(elseRead);
      }
    }
    return hoisted.get(inst) ? inst + 1 : super.visitInstruction(inst);
  }

  /** Emits {@code value} and the operands that are defined after {@code ifInst}. */
  private void hoistValue(int ifInst, int value) {
    if (value < ifInst || hoisted.get(value)) {
      return;
    }
    for (int i = 0, count = source.operandCount(value); i < count; i++) {
      hoistValue(ifInst, source.operand(value, i));
    }
    builder.setFlags(source.flags(value));
    builder.setLine(source.line(value));
    mapValue(value, copyInstruction(value));
    hoisted.set(value);
  }
}
