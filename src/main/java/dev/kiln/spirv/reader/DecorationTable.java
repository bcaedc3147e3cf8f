package dev.kiln.spirv.reader;

import dev.kiln.ir.ShaderException;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import dev.kiln.memory.LongColumn;
import dev.kiln.spirv.grammar.Decoration;

/**
 * A module's decorations, indexed by target. A target is an id or a structure member. Members are
 * assigned target numbers above the id bound when their structure is declared.
 */
public final class DecorationTable {
  public static final int ABSENT = -1;

  private static final int NO_MEMBER = -1;
  private static final int END = 0;

  // The fields of an entry.
  private static final int KIND = 0;
  private static final int VALUE = 1;
  private static final int MEMBER = 2;
  private static final int NEXT = 3;

  // For each target, a bit for each decoration and its list of entries.
  private final LongColumn masks;
  private final IntColumn heads;
  // For each id, the entries that are for its members.
  private final IntColumn memberHeads;
  private final IntColumn entries;
  private boolean hasNonUniform;

  DecorationTable(ColumnArena arena) {
    masks = arena.newLongColumn();
    heads = arena.newIntColumn();
    memberHeads = arena.newIntColumn();
    entries = arena.newIntColumn();
  }

  void reset(int idBound) {
    masks.reset(idBound, 0);
    heads.reset(idBound, END);
    memberHeads.reset(idBound, END);
    entries.reset(1, 0);
    hasNonUniform = false;
  }

  /** Records the decoration instruction at {@code cursor}. */
  void recordInstruction(InstructionCursor cursor) {
    switch (cursor.opcode()) {
      case OpDecorate, OpDecorateId -> recordDecoration(cursor, NO_MEMBER, 1);
      case OpMemberDecorate, OpMemberDecorateIdEXT ->
          recordDecoration(cursor, readMemberIndex(cursor, 1), 2);
      case OpGroupDecorate -> {
        for (int i = 1; cursor.hasOperand(i); i++) {
          copyGroup(cursor.id(0), cursor.id(i), NO_MEMBER);
        }
      }
      default -> {
        for (int i = 1; cursor.hasOperand(i); i += 2) {
          copyGroup(cursor.id(0), cursor.id(i), readMemberIndex(cursor, i + 1));
        }
      }
    }
  }

  /** Allocates targets for the {@code count} members of {@code structure} and returns the first. */
  int addMembers(int structure, int count) {
    int first = heads.size();
    masks.extend(first + count, 0);
    heads.extend(first + count, END);
    for (int entry = memberHeads.get(structure); entry != END; entry = entries.get(entry + NEXT)) {
      int member = entries.get(entry + MEMBER);
      if (member >= count) {
        throw ShaderException.ofInvalid(
            "member " + member + " is decorated, but the structure has " + count + " members");
      }
      add(first + member, NO_MEMBER, entries.get(entry + KIND), entries.get(entry + VALUE));
    }
    return first;
  }

  public long getMask(int target) {
    return masks.get(target);
  }

  public boolean has(int target, int decoration) {
    return Decoration.isInMask(masks.get(target), decoration);
  }

  /**
   * Returns the operand of {@code decoration} on {@code target}, or {@code defaultValue} if it is
   * absent. Only a SpecId can be negative.
   */
  public int getValue(int target, int decoration, int defaultValue) {
    if (!has(target, decoration)) {
      return defaultValue;
    }
    int entry = heads.get(target);
    while (entries.get(entry + KIND) != decoration) {
      entry = entries.get(entry + NEXT);
    }
    return entries.get(entry + VALUE);
  }

  public boolean hasNonUniform() {
    return hasNonUniform;
  }

  private void recordDecoration(InstructionCursor cursor, int member, int operand) {
    hasNonUniform |= cursor.literal(operand) == Decoration.NON_UNIFORM;
    int decoration = Decoration.toCode(cursor.literal(operand));
    if (decoration == Decoration.ARRAY_STRIDE_ID || decoration == Decoration.OFFSET_ID) {
      add(cursor.id(0), member, decoration, cursor.id(operand + 1));
    } else if (decoration != Decoration.NO_CODE) {
      int value = takesValue(decoration) ? cursor.literal(operand + 1) : 0;
      if (value < 0 && decoration != Decoration.SPEC_ID) {
        throw ShaderException.ofLimit(
            "value "
                + Integer.toUnsignedString(value)
                + " of decoration "
                + decoration
                + " exceeds the limit of "
                + Integer.MAX_VALUE);
      }
      add(cursor.id(0), member, decoration, value);
    }
  }

  private static boolean takesValue(int decoration) {
    return switch (decoration) {
      case Decoration.SPEC_ID,
          Decoration.ARRAY_STRIDE,
          Decoration.ARRAY_STRIDE_ID,
          Decoration.OFFSET_ID,
          Decoration.MATRIX_STRIDE,
          Decoration.BUILT_IN ->
          true;
      default -> decoration >= Decoration.STREAM && decoration <= Decoration.FP_FAST_MATH_MODE;
    };
  }

  private static int readMemberIndex(InstructionCursor cursor, int operand) {
    int member = cursor.literal(operand);
    if (member < 0) {
      throw ShaderException.ofInvalid(
          "member index "
              + Integer.toUnsignedString(member)
              + " exceeds the limit of "
              + Integer.MAX_VALUE);
    }
    return member;
  }

  private void copyGroup(int group, int target, int member) {
    for (long mask = masks.get(group); mask != 0; mask &= mask - 1) {
      int decoration = Long.numberOfTrailingZeros(mask);
      add(target, member, decoration, takesValue(decoration) ? getValue(group, decoration, 0) : 0);
    }
  }

  private void add(int target, int member, int decoration, int value) {
    if (member == NO_MEMBER) {
      if (has(target, decoration)) {
        return;
      }
      masks.set(target, masks.get(target) | 1L << decoration);
      if (!takesValue(decoration)) {
        return;
      }
    }
    int entry = entries.add(decoration);
    entries.add(value);
    entries.add(member);
    IntColumn lists = member == NO_MEMBER ? heads : memberHeads;
    entries.add(lists.get(target));
    lists.set(target, entry);
  }
}
