package dev.kiln.intel.isa.encoding;

import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.isa.Bitfield;
import dev.kiln.intel.isa.EncodingFields;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.OpcodeSet;
import dev.kiln.intel.isa.Operand;
import dev.kiln.memory.ByteColumn;

/**
 * Encodes and compacts instructions through a direct-mapped cache of templates.
 *
 * <p>The <em>form</em> of an instruction is all of it except its general register numbers and its
 * scoreboard annotation. Its <em>template</em> is its encoding with those fields cleared. No other
 * field and no compaction table depends on them, and programs repeat few forms, so most
 * instructions need one lookup. {@link InstructionEncoder} and {@link Compaction} encode the
 * others.
 */
final class TemplateEncoder {
  /** A larger cache has more hits, but its slots leave the CPU's caches between shaders. */
  private static final int SLOT_BITS = 8;

  private static final long HASH_MULTIPLIER = 0x9e3779b97f4a7c15L;

  private static final long WITH_THREE_SOURCES = OpcodeSet.TERNARY | OpcodeSet.of(Opcode.DPAS);
  private static final long WITH_TWO_SOURCES =
      WITH_THREE_SOURCES | OpcodeSet.SEND | OpcodeSet.of(Opcode.Format.BINARY);
  private static final long WITH_ONE_SOURCE = WITH_TWO_SOURCES | OpcodeSet.of(Opcode.Format.UNARY);

  // The qwords of a slot: a form and its template. A send has its lengths in place of source 2.
  private static final int CONTROL = 0;
  private static final int DESTINATION = 1;
  private static final int SOURCE0 = 2;
  private static final int SOURCE1 = 3;
  private static final int SOURCE2 = 4;
  private static final int EXTRA = 5;
  private static final int LOW = 6;
  private static final int HIGH = 7;
  private static final int SLOT_QWORDS = 8;

  // An unused slot has the form and the template of an `illegal` instruction.
  private final long[] slots = new long[SLOT_QWORDS << SLOT_BITS];
  private final InstructionEncoder encoder;
  private final Compaction compaction;
  private final int registerCount;
  private final int registerShift;

  TemplateEncoder(DeviceInfo device) {
    encoder = new InstructionEncoder(device);
    compaction = Compaction.of(device.encoding());
    registerCount = device.registerCount();
    registerShift = device.registerShift();
  }

  /** Appends the encoding of {@code inst} to {@code out}. Branch targets are encoded as zero. */
  void append(MachineInstructionList code, int inst, ByteColumn out) {
    long control = code.control(inst);
    long destination = code.destination(inst);
    long a = code.source(inst, 0);
    long b = code.source(inst, 1);
    long c =
        InstructionControl.isAnyOf(control, OpcodeSet.SEND)
            ? Operand.ofUd(code.packedLengths(inst))
            : code.source(inst, 2);
    long extra = InstructionControl.isAnyOf(control, OpcodeSet.BRANCH) ? 0 : code.immediate64(inst);
    int destinationNumber = extractNumber(destination, control, WITH_ONE_SOURCE);
    int aNumber = extractNumber(a, control, WITH_ONE_SOURCE);
    int bNumber = extractNumber(b, control, WITH_TWO_SOURCES);
    int cNumber = extractNumber(c, control, WITH_THREE_SOURCES);
    long lowNumbers = (long) destinationNumber << Compaction.WIDE_DST;
    long highNumbers =
        (long) aNumber << Compaction.WIDE_SRC0
            | (long) bNumber << Compaction.WIDE_SRC1
            | (long) cNumber << Compaction.WIDE_SRC2;
    int slot =
        findTemplate(
            code,
            inst,
            Operand.addToNumber(destination, -destinationNumber),
            Operand.addToNumber(a, -aNumber),
            Operand.addToNumber(b, -bNumber),
            Operand.addToNumber(c, -cNumber),
            extra,
            lowNumbers,
            highNumbers);
    long low = slots[slot + LOW] | encoder.encodeSwsb(control, code.swsb(inst));
    if (Bitfield.isSet(low, EncodingFields.COMPACTED)) {
      out.addLong(
          low | compaction.encodeRegisterNumbers(destinationNumber, aNumber, bNumber, cNumber));
    } else {
      out.addLong(low | lowNumbers);
      out.addLong(slots[slot + HIGH] | highNumbers);
    }
  }

  /**
   * Returns the register number of {@code operand} if the opcode is in {@code opcodeSet} and
   * encodes the number unchanged. Otherwise it returns 0, which leaves the number in the form.
   */
  private int extractNumber(long operand, long control, long opcodeSet) {
    return Operand.isGrf(operand)
            && InstructionControl.isAnyOf(control, opcodeSet)
            && Operand.offset(operand) >> registerShift == 0
            && Operand.number(operand) < registerCount
        ? Operand.number(operand)
        : 0;
  }

  /** Returns the slot of a form, which it fills from {@code inst} if it has another form. */
  private int findTemplate(
      MachineInstructionList code,
      int inst,
      long destination,
      long a,
      long b,
      long c,
      long extra,
      long lowNumbers,
      long highNumbers) {
    long control = code.control(inst);
    long hash =
        (control + extra + Long.rotateLeft(destination, 19) + Long.rotateLeft(a, 37))
            * HASH_MULTIPLIER;
    hash = (Long.rotateLeft(hash, 32) + b + Long.rotateLeft(c, 19)) * HASH_MULTIPLIER;
    int slot = (int) (hash >>> (Long.SIZE - SLOT_BITS)) * SLOT_QWORDS;
    if (slots[slot + CONTROL] != control
        || slots[slot + DESTINATION] != destination
        || slots[slot + SOURCE0] != a
        || slots[slot + SOURCE1] != b
        || slots[slot + SOURCE2] != c
        || slots[slot + EXTRA] != extra) {
      storeTemplate(code, inst, slot, lowNumbers, highNumbers);
      slots[slot + CONTROL] = control;
      slots[slot + DESTINATION] = destination;
      slots[slot + SOURCE0] = a;
      slots[slot + SOURCE1] = b;
      slots[slot + SOURCE2] = c;
      slots[slot + EXTRA] = extra;
    }
    return slot;
  }

  private void storeTemplate(
      MachineInstructionList code, int inst, int slot, long lowNumbers, long highNumbers) {
    encoder.encode(code, inst);
    long low = encoder.low() ^ lowNumbers;
    long high = encoder.high() ^ highNumbers;
    long compacted =
        code.has(inst, InstructionControl.COMPACTED)
            ? compaction.compactInstruction(code.opcode(inst), low, high)
            : Compaction.NOT_COMPACTABLE;
    slots[slot + LOW] = compacted == Compaction.NOT_COMPACTABLE ? low : compacted;
    slots[slot + HIGH] = high;
  }
}
