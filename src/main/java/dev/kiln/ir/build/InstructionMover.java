package dev.kiln.ir.build;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.ir.InstructionFlags;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.UseCountAnalysis;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;

/**
 * Copies a shader's live instructions, moving some of them. It performs no simplification or value
 * numbering, so it is several times cheaper than a {@link Rewriter}.
 */
public final class InstructionMover {
  private final Shader shader;
  private final UseCountAnalysis uses;

  // The new position of each live instruction, and its inverse.
  private final IntColumn remap;
  private final IntColumn order;
  private int liveCount;

  private final IntColumn anchors;
  // Linked lists: for an anchor, the first instruction to insert before it; for a moved
  // instruction, the next one with the same anchor.
  private final IntColumn insertionLists;

  public InstructionMover(ColumnArena arena, Shader shader) {
    this.shader = shader;
    uses = shader.uses();
    remap = arena.newIntColumn();
    order = arena.newIntColumn();
    anchors = arena.newIntColumn();
    insertionLists = arena.newIntColumn();
  }

  /**
   * Returns the insertion points, indexed by instruction: NONE, or the instruction to insert
   * before, which must not itself be moved. Instructions with the same anchor keep their order. The
   * caller resets and fills the column.
   */
  public IntColumn anchors() {
    return anchors;
  }

  public void removeDeadInstructions() {
    Ir source = beginOrder();
    for (int inst = Ir.FIRST; inst < source.size(); inst++) {
      addIfLive(source, inst);
    }
    copyInOrder(source);
  }

  /**
   * Moves each instruction before its anchor, removes dead instructions, and moves the constants to
   * the start.
   */
  public void moveToAnchors() {
    Ir source = beginOrder();
    insertionLists.reset(source.size(), NONE);
    for (int inst = source.size() - 1; inst >= Ir.FIRST; inst--) {
      // Constants have no anchor, so they are in the list of instruction 0.
      if (isMoved(source, inst)) {
        insertionLists.set(inst, insertionLists.get(anchors.get(inst)));
        insertionLists.set(anchors.get(inst), inst);
      }
    }
    addInsertionList(source, NONE);
    for (int inst = Ir.FIRST; inst < source.size(); inst++) {
      if (!isMoved(source, inst)) {
        addInsertionList(source, inst);
        addIfLive(source, inst);
      }
    }
    copyInOrder(source);
  }

  private Ir beginOrder() {
    shader.countUses();
    remap.reset(shader.ir().size(), NONE);
    order.reset(shader.ir().size(), NONE);
    liveCount = Ir.FIRST;
    return shader.ir();
  }

  private boolean isMoved(Ir source, int inst) {
    return anchors.get(inst) != NONE || source.op(inst).isLiteral();
  }

  private void addInsertionList(Ir source, int anchor) {
    for (int inst = insertionLists.get(anchor); inst != NONE; inst = insertionLists.get(inst)) {
      addIfLive(source, inst);
    }
  }

  /** Assigns {@code inst} the next position, which the next call reuses if it is dead. */
  private void addIfLive(Ir source, int inst) {
    order.set(liveCount, inst);
    remap.set(inst, liveCount);
    int representative = source.op(inst).endsRegion() ? source.regionHeader(inst) : inst;
    liveCount += Math.min(uses.useCount(representative), 1);
  }

  private void copyInOrder(Ir source) {
    Ir destination = shader.rebuild(0).ir();
    int region = NONE;
    for (int position = Ir.FIRST; position < liveCount; position++) {
      int inst = order.get(position);
      Op op = source.op(inst);
      if (op.isControl()) {
        region = copyControl(source, op, inst, destination, region);
      } else {
        copyValue(source, op, inst, destination, op.isLiteral() ? NONE : region);
      }
    }
    shader.commitVerbatim(shader.isSimplified(), shader.isLate());
  }

  private void copyValue(Ir source, Op op, int inst, Ir destination, int region) {
    destination.append(
        Ir.withoutFlags(source.header(inst), InstructionFlags.INTERNAL),
        op.isPooled()
            ? copyPoolEntries(source, op, inst, destination.pool())
            : remapField(source.src0(inst), op.getOperandSelector(0)),
        remapField(source.src1(inst), op.getOperandSelector(1)),
        remapField(source.src2(inst), op.isPhi() ? -1 : op.getOperandSelector(2)),
        region,
        source.line(inst));
  }

  /** Remaps {@code field} if {@code selector} is -1, and returns it unchanged if that is 0. */
  private int remapField(int field, int selector) {
    return remap.get(field & selector) | (field & ~selector);
  }

  /** Returns the index in {@code pool} of the first entry. */
  private int copyPoolEntries(Ir source, Op op, int inst, IntColumn pool) {
    int start = pool.size();
    int operandCount = source.src1(inst);
    for (int i = 0; i < operandCount + op.immediateCount(); i++) {
      pool.add(remapField(source.pool().get(source.src0(inst) + i), (i - operandCount) >> 31));
    }
    return start;
  }

  /** Returns the region of the instructions that follow {@code inst}. */
  private int copyControl(Ir source, Op op, int inst, Ir destination, int region) {
    int enclosingRegion = op.endsRegion() ? destination.region(region) : region;
    int copy =
        destination.append(
            source.header(inst),
            remap.get(source.src0(inst)),
            op == Op.LOOP ? source.breakCount(inst) : remap.get(source.src1(inst)),
            op == Op.IF ? remap.get(source.endOfIf(inst)) : source.src2(inst),
            enclosingRegion,
            source.line(inst));
    return op == Op.IF || op == Op.ELSE || op == Op.LOOP ? copy : enclosingRegion;
  }
}
