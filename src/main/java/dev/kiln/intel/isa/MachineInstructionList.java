package dev.kiln.intel.isa;

import static dev.kiln.intel.isa.Bitfield.encodeField;
import static dev.kiln.intel.isa.Bitfield.getField;
import static dev.kiln.intel.isa.Bitfield.ofBits;
import static dev.kiln.intel.isa.Bitfield.withField;

import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import dev.kiln.memory.LongRecordColumn;
import dev.kiln.memory.Watchdog;

/**
 * A list of machine instructions in program order.
 *
 * <p>It is the machine IR before register allocation, the encoder's input and the decoder's output.
 * An instruction is an {@link InstructionControl} word, four {@link Operand}s and two qwords of
 * extra data. Passes read most fields of an instruction together and copy entire instructions, so
 * each is one record, which fills a cache line.
 */
public final class MachineInstructionList {
  private static final int CONTROL = 0;
  private static final int DESTINATION = 1;
  private static final int SOURCES = 2;
  private static final int EXTRA = 5;
  private static final int ANNOTATIONS = 6;

  // The EXTRA qword is a send's two descriptors, a branch's two targets or a 64-bit immediate.
  private static final int FIRST = ofBits(31, 0);
  private static final int SECOND = ofBits(63, 32);

  private static final int LINE = ofBits(31, 0);
  private static final int SWSB = ofBits(45, 32);

  // Wider than a send needs, because the source array of a gather can have 32 registers.
  private static final int PAYLOAD_LENGTH = ofBits(53, 46);
  private static final int SECOND_PAYLOAD_LENGTH = ofBits(58, 54);
  private static final int RESPONSE_LENGTH = ofBits(63, 59);

  private final LongRecordColumn qwords;
  private final Watchdog watchdog;
  private int currentLine;

  public MachineInstructionList(ColumnArena arena) {
    qwords = arena.newLongRecordColumn();
    watchdog = arena.watchdog();
  }

  public int size() {
    return qwords.size();
  }

  public void clear() {
    truncate(0);
    currentLine = 0;
  }

  /** Removes all instructions from index {@code instCount} on. */
  public void truncate(int instCount) {
    qwords.resize(instCount);
  }

  /** Sets the source line of the instructions added from now on. */
  public void setCurrentLine(int line) {
    currentLine = line;
  }

  /** Appends an instruction with no operands and returns its index. */
  public int add(long control) {
    return add(control, Operand.NULL, Operand.NULL, Operand.NULL, Operand.NULL);
  }

  public int add(long control, long destination, long source) {
    return add(control, destination, source, Operand.NULL, Operand.NULL);
  }

  public int add(long control, long destination, long source0, long source1) {
    return add(control, destination, source0, source1, Operand.NULL);
  }

  public int add(long control, long destination, long source0, long source1, long source2) {
    return append(
        control, destination, source0, source1, source2, 0, encodeField(LINE, currentLine));
  }

  private int append(
      long control,
      long destination,
      long source0,
      long source1,
      long source2,
      long extra,
      long annotations) {
    watchdog.poll();
    int inst = qwords.add();
    qwords.set(inst, CONTROL, control);
    qwords.set(inst, DESTINATION, destination);
    qwords.set(inst, SOURCES, source0);
    qwords.set(inst, SOURCES + 1, source1);
    qwords.set(inst, SOURCES + 2, source2);
    qwords.set(inst, EXTRA, extra);
    qwords.set(inst, ANNOTATIONS, annotations);
    return inst;
  }

  /**
   * Appends a copy of instruction {@code inst} of {@code sourceList}, which may be this list, and
   * returns the new index.
   */
  public int appendCopy(MachineInstructionList sourceList, int inst) {
    watchdog.poll();
    int copy = qwords.add();
    qwords.copyRecord(copy, sourceList.qwords, inst);
    return copy;
  }

  /** As {@link #appendCopy}, with other operands. */
  public void appendWithOperands(
      MachineInstructionList sourceList,
      int inst,
      long destination,
      long source0,
      long source1,
      long source2) {
    long extra = sourceList.qwords.get(inst, EXTRA);
    long annotations = sourceList.qwords.get(inst, ANNOTATIONS);
    append(sourceList.control(inst), destination, source0, source1, source2, extra, annotations);
  }

  /** Replaces the contents with the instructions at {@code indices} of another list. */
  public void gather(MachineInstructionList sourceList, IntColumn indices) {
    qwords.gather(sourceList.qwords, indices);
  }

  /**
   * Replaces {@code inst} with a copy of {@code sourceInst} of {@code sourceList}, which may be
   * this list.
   */
  public void overwrite(int inst, MachineInstructionList sourceList, int sourceInst) {
    qwords.copyRecord(inst, sourceList.qwords, sourceInst);
  }

  public long control(int inst) {
    return qwords.get(inst, CONTROL);
  }

  public void setControl(int inst, long control) {
    qwords.set(inst, CONTROL, control);
  }

  public Opcode opcode(int inst) {
    return InstructionControl.opcode(control(inst));
  }

  public int execSize(int inst) {
    return InstructionControl.execSize(control(inst));
  }

  /** Returns whether {@code inst} has {@code option}, a mask from {@link InstructionControl}. */
  public boolean has(int inst, long option) {
    return InstructionControl.has(control(inst), option);
  }

  public long destination(int inst) {
    return qwords.get(inst, DESTINATION);
  }

  public void setDestination(int inst, long operand) {
    qwords.set(inst, DESTINATION, operand);
  }

  /**
   * Returns source {@code index} (0 to 2) of {@code inst}, or {@link Operand#NULL} if it is unused.
   */
  public long source(int inst, int index) {
    return qwords.get(inst, SOURCES + index);
  }

  public void setSource(int inst, int index, long operand) {
    qwords.set(inst, SOURCES + index, operand);
  }

  /** Returns the 64-bit immediate source of the {@code mov} at {@code inst}. */
  public long immediate64(int inst) {
    return qwords.get(inst, EXTRA);
  }

  /**
   * Sets the source of the {@code mov} at {@code inst} to a 64-bit immediate. No other opcode
   * accepts one.
   */
  public void setImmediate64(int inst, DataType type, long bits) {
    setSource(inst, 0, Operand.ofImmediate(type, (int) bits));
    qwords.set(inst, EXTRA, bits);
  }

  /**
   * Returns a send's message descriptor. The encoder sets its length fields, and the decoder
   * preserves them.
   */
  public int descriptor(int inst) {
    return getField(qwords.get(inst, EXTRA), FIRST);
  }

  /**
   * Returns a send's extended descriptor. If that is in the address register, returns the Xe2
   * immediate offset.
   */
  public int extendedDescriptor(int inst) {
    return getField(qwords.get(inst, EXTRA), SECOND);
  }

  public void setDescriptors(int inst, int descriptor, int extended) {
    qwords.set(inst, EXTRA, encodeField(FIRST, descriptor) | encodeField(SECOND, extended));
  }

  /** Returns the number of registers that a send reads from source 0, including the header. */
  public int payloadLength(int inst) {
    return getField(qwords.get(inst, ANNOTATIONS), PAYLOAD_LENGTH);
  }

  /** Returns the number of registers that a send reads from source 1. */
  public int secondPayloadLength(int inst) {
    return getField(qwords.get(inst, ANNOTATIONS), SECOND_PAYLOAD_LENGTH);
  }

  /** Returns the number of registers that a send writes. */
  public int responseLength(int inst) {
    return getField(qwords.get(inst, ANNOTATIONS), RESPONSE_LENGTH);
  }

  /** Returns the three lengths of a send as one value, for comparisons. */
  public int packedLengths(int inst) {
    return (int) (qwords.get(inst, ANNOTATIONS) >>> Bitfield.lowBit(PAYLOAD_LENGTH));
  }

  /**
   * Sets a send's lengths in hardware registers, whether its descriptors are immediate or in the
   * address register.
   */
  public void setLengths(int inst, int payload, int secondPayload, int response) {
    long annotations = withField(qwords.get(inst, ANNOTATIONS), PAYLOAD_LENGTH, payload);
    annotations = withField(annotations, SECOND_PAYLOAD_LENGTH, secondPayload);
    qwords.set(inst, ANNOTATIONS, withField(annotations, RESPONSE_LENGTH, response));
  }

  /**
   * Returns the JIP: the index of the instruction that the branch jumps to if all channels are
   * disabled.
   */
  public int jip(int inst) {
    return getField(qwords.get(inst, EXTRA), FIRST);
  }

  /**
   * Returns the UIP: the index of the instruction where the channels that the branch disables
   * resume.
   */
  public int uip(int inst) {
    return getField(qwords.get(inst, EXTRA), SECOND);
  }

  public void setJip(int inst, int target) {
    setField(inst, EXTRA, FIRST, target);
  }

  public void setUip(int inst, int target) {
    setField(inst, EXTRA, SECOND, target);
  }

  /** Returns the software scoreboard annotation; see {@link Swsb}. */
  public int swsb(int inst) {
    return getField(qwords.get(inst, ANNOTATIONS), SWSB);
  }

  public void setSwsb(int inst, int swsb) {
    setField(inst, ANNOTATIONS, SWSB, swsb);
  }

  /** Returns the shader source line of {@code inst}, or 0 if it is unknown. */
  public int line(int inst) {
    return getField(qwords.get(inst, ANNOTATIONS), LINE);
  }

  private void setField(int inst, int qwordIndex, int field, int value) {
    qwords.set(inst, qwordIndex, withField(qwords.get(inst, qwordIndex), field, value));
  }
}
