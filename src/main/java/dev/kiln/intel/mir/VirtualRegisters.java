package dev.kiln.intel.mir;

import static dev.kiln.intel.isa.Bitfield.encodeField;
import static dev.kiln.intel.isa.Bitfield.getField;
import static dev.kiln.intel.isa.Bitfield.ofBits;
import static dev.kiln.intel.isa.Bitfield.withField;

import dev.kiln.intel.isa.Operand;
import dev.kiln.ir.ShaderException;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.LongColumn;

/**
 * The virtual registers of one program. Each represents one hardware register, or a scalar that can
 * share one. A <em>block</em> is a sequence of registers that must be contiguous, such as a SIMD16
 * value or a message payload; it is identified by its first register.
 */
public final class VirtualRegisters {

  /** Contains part of the thread payload at thread start. */
  public static final int INCOMING = 1;

  /** Contains a loop-carried value of the loop that starts after its first write. */
  public static final int LOOP_CARRIED = 1 << 1;

  /** Written without the execution mask, which also modifies disabled lanes. */
  public static final int UNMASKED = 1 << 2;

  /** Read as a send's first or second payload. The two may not overlap. */
  public static final int FIRST_PAYLOAD = 1 << 3;

  public static final int SECOND_PAYLOAD = 1 << 4;

  /** Read by the end-of-thread send, which requires the highest registers. */
  public static final int FINAL_PAYLOAD = 1 << 5;

  /** A scalar that may share its register. */
  public static final int SCALAR = 1 << 6;

  /** A scalar that needs 8 aligned bytes instead of 4. */
  public static final int WIDE_SCALAR = 1 << 7;

  // The fields of a register's entry.
  private static final int FLAGS = ofBits(15, 0);
  private static final int BLOCK_LENGTH = ofBits(31, 16);
  private static final int BLOCK_START = ofBits(53, 32);
  private static final int PHYSICAL_PLUS_ONE = ofBits(63, 54);

  private final LongColumn entries;

  VirtualRegisters(ColumnArena arena) {
    entries = arena.newLongColumn();
  }

  void clear() {
    entries.clear();
  }

  /** Allocates a block of {@code length} registers and returns its first register. */
  public int allocateBlock(int length, int initialFlags) {
    int first = entries.size();
    if (first + length > Operand.MAX_VIRTUAL_NUMBER) {
      throw ShaderException.ofLimit(
          "the shader needs more than " + Operand.MAX_VIRTUAL_NUMBER + " virtual registers");
    }
    long entry = encodeField(BLOCK_START, first) | encodeField(BLOCK_LENGTH, length) | initialFlags;
    for (int i = 0; i < length; i++) {
      entries.add(entry);
    }
    return first;
  }

  /** Splits the block that contains {@code vreg} so that a new block starts there. */
  void splitBlock(int vreg) {
    int start = blockStart(vreg);
    int limit = start + blockLength(vreg);
    setBlock(start, vreg);
    setBlock(vreg, limit);
  }

  private void setBlock(int start, int limit) {
    for (int vreg = start; vreg < limit; vreg++) {
      long entry = withField(entries.get(vreg), BLOCK_START, start);
      entries.set(vreg, withField(entry, BLOCK_LENGTH, limit - start));
    }
  }

  public int count() {
    return entries.size();
  }

  public int blockStart(int vreg) {
    return getField(entries.get(vreg), BLOCK_START);
  }

  /** Returns the length of the block that contains {@code vreg}. */
  public int blockLength(int vreg) {
    return getField(entries.get(vreg), BLOCK_LENGTH);
  }

  public int flags(int vreg) {
    return getField(entries.get(vreg), FLAGS);
  }

  /** Returns whether {@code vreg} has any flag in {@code flagMask}. */
  public boolean hasFlag(int vreg, int flagMask) {
    return (entries.get(vreg) & flagMask) != 0;
  }

  public void addFlags(int vreg, int flagMask) {
    entries.set(vreg, entries.get(vreg) | flagMask);
  }

  public void addFlags(int first, int count, int flagMask) {
    for (int i = 0; i < count; i++) {
      addFlags(first + i, flagMask);
    }
  }

  /** Makes the scalar {@code vreg} occupy an entire register, at offset 0. */
  public void requireFullRegister(int vreg) {
    entries.set(vreg, entries.get(vreg) & ~(SCALAR | WIDE_SCALAR));
  }

  /** Returns the first hardware register of the payload {@code block}. */
  public int physicalRegister(int block) {
    return getField(entries.get(block), PHYSICAL_PLUS_ONE) - 1;
  }

  void setPhysicalRegister(int block, int hardwareRegister) {
    entries.set(block, withField(entries.get(block), PHYSICAL_PLUS_ONE, hardwareRegister + 1));
  }
}
