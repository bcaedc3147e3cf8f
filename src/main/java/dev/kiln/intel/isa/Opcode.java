package dev.kiln.intel.isa;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.device.DeviceInfo;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The hardware opcodes, and the pseudo opcodes that exist only before encoding. */
public enum Opcode {
  ILLEGAL(0x00, Format.NO_OPERANDS),
  NOP(0x60, Format.NO_OPERANDS),
  /** Waits as specified by its {@link SyncFunction}. Source 0 is null or a token mask. */
  SYNC(0x01, Format.SYNC),

  MOV(0x61, Format.UNARY),
  NOT(0x64, Format.UNARY),
  BFREV(0x77, Format.UNARY),
  CBIT(0x4d, Format.UNARY),
  FBH(0x4b, Format.UNARY),
  FBL(0x4c, Format.UNARY),
  LZD(0x4a, Format.UNARY),
  FRC(0x43, Format.UNARY),
  RNDU(0x44, Format.UNARY),
  RNDD(0x45, Format.UNARY),
  RNDE(0x46, Format.UNARY),
  RNDZ(0x47, Format.UNARY),

  /**
   * Selects a source by the predicate, or computes a minimum or maximum by the conditional modifier
   * without writing the flag.
   */
  SEL(0x62, Format.BINARY),
  MOVI(0x63, Format.BINARY),
  AND(0x65, Format.BINARY),
  OR(0x66, Format.BINARY),
  XOR(0x67, Format.BINARY),
  SHR(0x68, Format.BINARY),
  SHL(0x69, Format.BINARY),
  ASR(0x6c, Format.BINARY),
  ROR(0x6e, Format.BINARY),
  ROL(0x6f, Format.BINARY),
  CMP(0x70, Format.BINARY),
  CMPN(0x71, Format.BINARY),
  BFI1(0x79, Format.BINARY),
  ADD(0x40, Format.BINARY),
  MUL(0x41, Format.BINARY),
  AVG(0x42, Format.BINARY),
  MAC(0x48, Format.BINARY),
  /** The high half of a 32-bit product that a {@code mul} began in the accumulator. */
  MACH(0x49, Format.BINARY),
  /** The low half of a 32-bit product that a {@code mul} began in the accumulator. */
  MACL(0x53, Format.BINARY, DeviceFeature.MACL),
  /** Adds, leaving the carry in the accumulator. */
  ADDC(0x4e, Format.BINARY),
  /** Subtracts, leaving the borrow in the accumulator. */
  SUBB(0x4f, Format.BINARY),
  /** Applies its {@link MathFunction}; source 1 is null when that takes one argument. */
  MATH(0x38, Format.BINARY),

  /** Source 0 plus source 1 times source 2. */
  MAD(0x5b, Format.TERNARY),
  MADM(0x5d, Format.TERNARY, DeviceFeature.MADM),
  /**
   * Selects source 0 if source 2 compared with zero satisfies the condition, otherwise source 1.
   * Writes no flag.
   */
  CSEL(0x72, Format.TERNARY),
  BFE(0x78, Format.TERNARY),
  BFI2(0x7a, Format.TERNARY),
  DP4A(0x58, Format.TERNARY),
  ADD3(0x52, Format.TERNARY, DeviceFeature.ADD3),
  /** Any bitwise function of three inputs; the instruction's function is its truth table. */
  BFN(0x6b, Format.TERNARY, DeviceFeature.BFN),

  /** Source 0 plus the matrix product of source 2 and source 1; see {@link Systolic}. */
  DPAS(0x59, Format.SYSTOLIC, DeviceFeature.SYSTOLIC),

  SEND(0x31, Format.SEND),
  /** A send that first waits for earlier threads on the same pixels. */
  SENDC(0x32, Format.SEND),

  IF(0x22, Format.JUMP_AND_JOIN),
  ELSE(0x24, Format.JUMP_AND_JOIN),
  ENDIF(0x25, Format.JUMP),
  WHILE(0x27, Format.JUMP),
  BREAK(0x28, Format.JUMP_AND_JOIN),
  CONT(0x29, Format.JUMP_AND_JOIN),
  HALT(0x2a, Format.JUMP_AND_JOIN),
  GOTO(0x2e, Format.JUMP_AND_JOIN),
  JOIN(0x2f, Format.JUMP),
  JMPI(0x20, Format.JUMP),
  /** Jumps to a subroutine, saving the return address and mask in its destination. */
  CALL(0x2c, Format.JUMP),
  RET(0x2d, Format.RETURN),

  /** Marks the target of the matching {@link #WHILE}. */
  LOOP_START(-1, Format.PSEUDO),
  /** Marks where halted channels resume. */
  HALT_TARGET(-1, Format.PSEUDO),
  /** Defines the destination with an undefined value, which starts its live range. */
  UNDEF(-1, Format.PSEUDO),
  /** The scheduler moves no instruction across this marker. */
  SCHEDULE_BARRIER(-1, Format.PSEUDO);

  /** The instruction format, which determines the encoded fields. */
  public enum Format {
    NO_OPERANDS(0),
    SYNC(1),
    UNARY(1),
    BINARY(2),
    TERNARY(3),
    /** Three sources without regions. */
    SYSTOLIC(3),
    SEND(2),
    /** A branch with one target, the JIP. */
    JUMP(0),
    /** A branch with a JIP and a UIP. */
    JUMP_AND_JOIN(0),
    /** A branch to the address in source 0. */
    RETURN(1),
    PSEUDO(0);

    private final int sourceCount;

    Format(int sourceCount) {
      this.sourceCount = sourceCount;
    }
  }

  private static final Opcode[] ALL = values();

  private final int encoding;
  private final Format format;
  private final @Nullable DeviceFeature requiredFeature;
  private final int sourceCount;

  Opcode(int encoding, Format format) {
    this(encoding, format, null);
  }

  Opcode(int encoding, Format format, @Nullable DeviceFeature requiredFeature) {
    this.encoding = encoding;
    this.format = format;
    this.requiredFeature = requiredFeature;
    this.sourceCount = format.sourceCount;
  }

  static Opcode ofOrdinal(int ordinal) {
    return ALL[ordinal];
  }

  public int encoding() {
    return encoding;
  }

  /** Returns whether {@code device} can execute this opcode. */
  public boolean isSupportedBy(DeviceInfo device) {
    return !isPseudo() && (requiredFeature == null || device.has(requiredFeature));
  }

  public Format format() {
    return format;
  }

  /** Returns the number of source operands. The remaining sources are null. */
  public int sourceCount() {
    return sourceCount;
  }

  public boolean isSend() {
    return format == Format.SEND;
  }

  /** Returns whether this opcode is a branch with a JIP. */
  public boolean isBranch() {
    return format == Format.JUMP || format == Format.JUMP_AND_JOIN;
  }

  public boolean isPseudo() {
    return format == Format.PSEUDO;
  }

  /**
   * Returns whether this is an ALU or {@code math} opcode, which computes a destination from
   * sources.
   */
  public boolean isArithmetic() {
    return format == Format.UNARY || format == Format.BINARY || format == Format.TERNARY;
  }

  /** Returns whether source negation means bitwise complement for this opcode. */
  public boolean isLogic() {
    return this == AND || this == OR || this == XOR || this == NOT;
  }

  public String mnemonic() {
    return name().toLowerCase(Locale.ROOT);
  }
}
