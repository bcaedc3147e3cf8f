package dev.kiln.intel.isa;

import static dev.kiln.intel.isa.Bitfield.encodeField;
import static dev.kiln.intel.isa.Bitfield.getField;
import static dev.kiln.intel.isa.Bitfield.isSet;
import static dev.kiln.intel.isa.Bitfield.mask;
import static dev.kiln.intel.isa.Bitfield.ofBit;
import static dev.kiln.intel.isa.Bitfield.ofBits;
import static dev.kiln.intel.isa.Bitfield.withField;

/**
 * The opcode, execution size, predicate and options of an instruction, packed into one {@code
 * long}.
 *
 * <p>The single-bit options are masks: set one with {@code control | InstructionControl.NO_MASK}
 * and test it with {@link #has}.
 */
public final class InstructionControl {
  private static final int OPCODE = ofBits(6, 0);
  private static final int EXEC_SIZE = ofBits(9, 7);
  private static final int CHANNEL_OFFSET = ofBits(14, 10);
  private static final int PREDICATE = ofBits(18, 15);
  private static final int FLAG = ofBits(21, 19);
  private static final int CONDITION = ofBits(25, 22);
  private static final int FUNCTION = ofBits(33, 26);
  private static final int ADDRESS_DWORD = ofBits(36, 34);
  private static final int COMPILER_FLAGS = ofBits(63, 56);

  /** The instruction ignores the execution mask (NoMask). */
  public static final long NO_MASK = mask(ofBit(37));

  /** The predicate is inverted. */
  public static final long INVERT = mask(ofBit(38));

  public static final long SATURATE = mask(ofBit(39));

  /** The result is also written to the accumulator. Xe2 has no such bit and ignores the option. */
  public static final long ACCUMULATOR_WRITE = mask(ofBit(40));

  /** A send that ends the thread. */
  public static final long END_OF_THREAD = mask(ofBit(41));

  /** A send whose descriptor, lengths included, is in {@code a0.0}. */
  public static final long DESCRIPTOR_IN_ADDRESS = mask(ofBit(42));

  /** A send whose extended descriptor is in the address register: see {@link #addressDword}. */
  public static final long EXTENDED_IN_ADDRESS = mask(ofBit(43));

  /**
   * The address register contains only a surface state offset, and the instruction encodes the
   * second payload length (ExBSO).
   */
  public static final long EXTENDED_IS_SURFACE_OFFSET = mask(ofBit(44));

  /** No other thread runs between this instruction and the next. */
  public static final long ATOMIC = mask(ofBit(45));

  /** On a branch, the branch control bit; on a send, serializes the messages of fused EUs. */
  public static final long BRANCH_CONTROL = mask(ofBit(46));

  /**
   * In decoded code, the instruction has the 8-byte encoding. For the encoder, requests that
   * encoding if the compaction tables allow it.
   */
  public static final long COMPACTED = mask(ofBit(47));

  /** A send that writes or orders memory, so it must not be removed or reordered. */
  public static final long SIDE_EFFECTS = ofCompilerFlag(0);

  /** A send to the thread's scratch memory, which counts as a spill or a fill. */
  public static final long SCRATCH = ofCompilerFlag(6);

  private static final int OPCODE_MASK = (int) mask(OPCODE);
  private static final long SELECTS = OpcodeSet.of(Opcode.SEL, Opcode.CSEL);

  private InstructionControl() {}

  /**
   * Returns the mask of compiler-only flag {@code index}, from 0 to 7. These flags are never
   * encoded.
   */
  public static long ofCompilerFlag(int index) {
    return encodeField(COMPILER_FLAGS, 1 << index);
  }

  public static long of(Opcode opcode, int execSize) {
    return withExecSize(encodeField(OPCODE, opcode.ordinal()), execSize);
  }

  public static long ofMath(MathFunction function, int execSize) {
    return withField(of(Opcode.MATH, execSize), FUNCTION, function.ordinal());
  }

  public static long ofSync(SyncFunction function) {
    return withField(of(Opcode.SYNC, 1), FUNCTION, function.ordinal()) | NO_MASK;
  }

  public static long ofSend(SharedFunction unit, int execSize) {
    return withField(of(Opcode.SEND, execSize), FUNCTION, unit.ordinal());
  }

  public static boolean has(long control, long option) {
    return (control & option) != 0;
  }

  public static Opcode opcode(long control) {
    return Opcode.ofOrdinal(getField(control, OPCODE));
  }

  public static boolean is(long control, Opcode opcode) {
    return ((int) control & OPCODE_MASK) == opcode.ordinal();
  }

  /** Returns whether the opcode is a member of {@code opcodeSet}; see {@link OpcodeSet}. */
  public static boolean isAnyOf(long control, long opcodeSet) {
    // The shift uses only the low six bits of control, which are the opcode.
    return (opcodeSet >>> (int) control & 1) != 0;
  }

  public static long withOpcode(long control, Opcode opcode) {
    return withField(control, OPCODE, opcode.ordinal());
  }

  public static int execSize(long control) {
    return 1 << getField(control, EXEC_SIZE);
  }

  public static long withExecSize(long control, int execSize) {
    return withField(control, EXEC_SIZE, Integer.numberOfTrailingZeros(execSize));
  }

  /**
   * Returns the first channel that the instruction uses in the execution mask and the flag
   * register.
   */
  public static int channelOffset(long control) {
    return getField(control, CHANNEL_OFFSET);
  }

  public static long withChannelOffset(long control, int channel) {
    return withField(control, CHANNEL_OFFSET, channel);
  }

  public static Predicate predicate(long control) {
    return Predicate.ofOrdinal(getField(control, PREDICATE));
  }

  public static boolean isPredicated(long control) {
    return isSet(control, PREDICATE);
  }

  public static long withPredicate(long control, Predicate predicate, boolean invert, int flag) {
    long predicated = withFlag(withField(control, PREDICATE, predicate.ordinal()), flag) & ~INVERT;
    return invert ? predicated | INVERT : predicated;
  }

  /**
   * Returns the flag that the predicate reads and the conditional modifier writes, numbered as in
   * {@link Operand#ofFlag}.
   */
  public static int flag(long control) {
    return getField(control, FLAG);
  }

  public static long withFlag(long control, int flag) {
    return withField(control, FLAG, flag);
  }

  public static ConditionalModifier condition(long control) {
    return ConditionalModifier.ofOrdinal(getField(control, CONDITION));
  }

  public static long withCondition(long control, ConditionalModifier condition) {
    return withField(control, CONDITION, condition.ordinal());
  }

  public static long withCondition(long control, ConditionalModifier condition, int flag) {
    return withFlag(withCondition(control, condition), flag);
  }

  /**
   * Returns whether the conditional modifier writes the flag, which is true except for {@code sel}
   * and {@code csel}.
   */
  public static boolean writesFlag(long control) {
    return isSet(control, CONDITION) && !isAnyOf(control, SELECTS);
  }

  public static MathFunction mathFunction(long control) {
    return MathFunction.ofOrdinal(getField(control, FUNCTION));
  }

  public static SyncFunction syncFunction(long control) {
    return SyncFunction.ofOrdinal(getField(control, FUNCTION));
  }

  public static SharedFunction sharedFunction(long control) {
    return SharedFunction.ofOrdinal(getField(control, FUNCTION));
  }

  public static int truthTable(long control) {
    return getField(control, FUNCTION);
  }

  /** Returns the number of rows that a {@code dpas} computes. */
  public static int repeatCount(long control) {
    return getField(control, FUNCTION);
  }

  /** Returns the index of the address register dword that contains the extended descriptor. */
  public static int addressDword(long control) {
    return getField(control, ADDRESS_DWORD);
  }

  /**
   * Returns {@code control} for a send whose extended descriptor is in element {@code dword} of the
   * address register.
   */
  public static long withExtendedInAddress(long control, int dword) {
    return withField(control, ADDRESS_DWORD, dword) | EXTENDED_IN_ADDRESS;
  }

  /** Returns the source operand count of the opcode or of the math function. */
  public static int sourceCount(long control) {
    Opcode opcode = opcode(control);
    return opcode == Opcode.MATH ? mathFunction(control).sourceCount() : opcode.sourceCount();
  }

  /** Returns whether the operands encode macro accumulators instead of subregisters. */
  public static boolean isMacro(long control) {
    Opcode opcode = opcode(control);
    return opcode == Opcode.MADM || (opcode == Opcode.MATH && mathFunction(control).isMacro());
  }

  /**
   * Returns whether {@code control} has a channel offset, a predicate or a flag other than f0.0.
   */
  public static boolean hasChannelSelection(long control) {
    return (control & (mask(CHANNEL_OFFSET) | mask(PREDICATE) | mask(FLAG) | INVERT)) != 0;
  }

  public static int execSizeCode(long control) {
    return getField(control, EXEC_SIZE);
  }

  public static long withFunction(long control, int function) {
    return withField(control, FUNCTION, function);
  }
}
