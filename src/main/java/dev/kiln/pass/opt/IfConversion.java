package dev.kiln.pass.opt;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.ir.Ir;
import dev.kiln.ir.LoweringOption;
import dev.kiln.ir.MemoryAccessFlags;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.Pass;
import dev.kiln.ir.build.Rewriter;
import dev.kiln.ir.build.Shader;
import dev.kiln.memory.BitColumn;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;

/**
 * If-conversion: executes both branches of a short IF and selects the results. A branch may contain
 * only speculatable instructions, and BREAK, DEMOTE and TERMINATE, which are predicated on the
 * branch condition. Costs one scan, and one rewrite if any IF qualifies.
 */
public final class IfConversion extends Rewriter implements Pass {
  /**
   * Approximately the cost of the jumps. A select costs no more than the moves of the phi that it
   * replaces.
   */
  private static final int MAX_COST = 16;

  private static final int MATH_COST = 2;
  private static final int PROHIBITIVE_COST = MAX_COST + 1;

  private final BitColumn convertedIfs;
  // During analysis, the accumulated cost of each open region. During the rewrite, the condition of
  // each open converted branch.
  private final IntColumn regionStack;

  public IfConversion(ColumnArena arena, Shader shader) {
    super(arena, shader);
    convertedIfs = arena.newBitColumn();
    regionStack = arena.newIntColumn();
  }

  @Override
  public String name() {
    return "flatten";
  }

  @Override
  public boolean apply() {
    source = shader.ir();
    if (!source.contains(Op.IF) || !selectCandidates()) {
      return false;
    }
    run();
    return true;
  }

  private boolean selectCandidates() {
    shader.countUses();
    convertedIfs.reset(source.size());
    regionStack.clear();
    boolean found = false;
    for (int inst = source.findOpcode(Op.IF, Ir.FIRST); inst < source.size(); ) {
      Op op = source.op(inst);
      if (op == Op.IF) {
        regionStack.add(0);
      } else if (op == Op.END_IF) {
        found |= selectIfProfitable(source.regionHeader(inst), regionStack.pop());
      } else if (regionStack.last() < PROHIBITIVE_COST && isLive(inst)) {
        regionStack.increment(regionStack.size() - 1, estimateCost(op, inst));
      }
      inst = regionStack.isEmpty() ? source.findOpcode(Op.IF, inst + 1) : inst + 1;
    }
    return found;
  }

  private boolean selectIfProfitable(int ifInst, int cost) {
    if (!regionStack.isEmpty()) {
      regionStack.increment(regionStack.size() - 1, Math.min(cost, PROHIBITIVE_COST));
    }
    if (cost < PROHIBITIVE_COST && isLive(ifInst)) {
      convertedIfs.set(ifInst);
    }
    return convertedIfs.get(ifInst);
  }

  private int estimateCost(Op op, int inst) {
    return switch (op) {
      case CONST, UNDEF, IF_PHI, COMPONENT, FNEG, FABS, FSAT, INEG, NOT, SYSTEM_VALUE -> 0;
      case FRCP, FSQRT, FRSQ, FEXP2, FLOG2, FPOW, FSIN, FCOS -> MATH_COST;
      case IDIV, UDIV, IREM, UMOD, FDIV -> PROHIBITIVE_COST;
      case BREAK, DEMOTE, TERMINATE, INTERPOLATE -> 1;
      case RESOURCE -> isConstantOrAbsent(source.src0(inst)) ? 0 : PROHIBITIVE_COST;
      case LOAD_INPUT, BARYCENTRIC ->
          source.src0(inst) == NONE && source.src1(inst) == NONE ? 0 : PROHIBITIVE_COST;
      case LOAD_INVARIANT -> isSafeUniformLoad(inst) ? 0 : PROHIBITIVE_COST;
      default -> op.isArithmetic() && !isEmulated(op, inst) ? 1 : PROHIBITIVE_COST;
    };
  }

  private boolean isEmulated(Op op, int inst) {
    return op.hasFloatOperands()
        && source.type(source.src0(inst)) == Type.B64
        && LoweringOption.FLOAT64.isIn(shader.lowering());
  }

  /**
   * Returns whether {@code load} reads uniform data at a constant offset. Such a load cannot fault,
   * and usually becomes a push constant.
   */
  private boolean isSafeUniformLoad(int load) {
    int space = MemoryAccessFlags.space(source.src2(load));
    int base = source.src0(load);
    return source.isConstant(source.src1(load))
        && (space == MemoryAccessFlags.PUSH
            || (space == MemoryAccessFlags.UNIFORM
                && shader.info().resources.isKnownDescriptor(source, base)));
  }

  private boolean isConstantOrAbsent(int index) {
    return index == NONE || source.isConstant(index);
  }

  @Override
  protected int visitInstruction(int inst) {
    switch (source.op(inst)) {
      case IF -> {
        if (builder.ir().isConstant(getMappedValue(source.src0(inst)))) {
          convertedIfs.clear(inst);
        } else if (convertedIfs.get(inst)) {
          regionStack.add(getMappedValue(source.src0(inst)));
          return inst + 1;
        }
      }
      case ELSE -> {
        if (convertedIfs.get(source.regionHeader(inst))) {
          regionStack.add(builder.emit(Op.NOT, regionStack.pop()));
          return inst + 1;
        }
      }
      case END_IF -> {
        if (convertedIfs.get(source.regionHeader(inst))) {
          regionStack.pop();
          emitSelects(inst);
          return inst + 1;
        }
      }
      default -> {}
    }
    return super.visitInstruction(inst);
  }

  @Override
  protected int rewriteInstruction(int inst) {
    Op op = source.op(inst);
    if (regionStack.isEmpty() || (op != Op.BREAK && op != Op.DEMOTE && op != Op.TERMINATE)) {
      return copyInstruction(inst);
    }
    int condition = getMappedValue(source.src0(inst));
    for (int i = 0; i < regionStack.size(); i++) {
      condition = builder.emit(Op.AND, condition, regionStack.get(i));
    }
    if (op == Op.BREAK) {
      copyBreak(inst, condition);
    } else {
      builder.emit(op, condition);
    }
    return NONE;
  }

  private void emitSelects(int endIf) {
    int condition = getMappedValue(source.src0(source.regionHeader(endIf)));
    builder.setFlags(0);
    for (int phi = findNextLivePhi(endIf); phi != NONE; phi = findNextLivePhi(phi)) {
      mapValue(
          phi,
          builder.emit(Op.SELECT, condition, getIncomingValue(phi, 0), getIncomingValue(phi, 1)));
    }
  }
}
