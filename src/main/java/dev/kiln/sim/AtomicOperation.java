package dev.kiln.sim;

import dev.kiln.intel.isa.ConditionalModifier;

/** An atomic read-modify-write operation and the number of operands in its message. */
enum AtomicOperation {
  LOAD(0),
  INCREMENT(0),
  DECREMENT(0),
  STORE(1),
  ADD(1),
  SUBTRACT(1),
  REVERSE_SUBTRACT(1),
  AND(1),
  OR(1),
  XOR(1),
  SIGNED_MIN(1),
  SIGNED_MAX(1),
  UNSIGNED_MIN(1),
  UNSIGNED_MAX(1),
  COMPARE_EXCHANGE(2),
  FLOAT_ADD(1),
  FLOAT_SUBTRACT(1),
  FLOAT_MIN(1),
  FLOAT_MAX(1),
  FLOAT_COMPARE_EXCHANGE(2);

  private final int operandCount;

  AtomicOperation(int operandCount) {
    this.operandCount = operandCount;
  }

  int operandCount() {
    return operandCount;
  }

  /**
   * Executes the operation for {@code lane} and writes the previous value to the response.
   *
   * @param dataOffset the byte offset of the first operand vector in the payload
   * @param vectorBytes the byte distance from the first operand vector to the second
   */
  void executeLane(
      SendMessage message,
      int lane,
      AddressSpace space,
      long address,
      int size,
      int dataOffset,
      int vectorBytes) {
    if (size == Long.BYTES && (this == FLOAT_MIN || this == FLOAT_MAX)) {
      throw message.createUnsupportedError();
    }
    space.requireAligned(address, size);
    int slotBytes = Math.max(size, Integer.BYTES);
    long operand0 = operandCount > 0 ? message.readPayload(dataOffset + lane * slotBytes, size) : 0;
    long operand1 =
        operandCount > 1
            ? message.readPayload(dataOffset + vectorBytes + lane * slotBytes, size)
            : 0;
    long oldValue = space.read(address, size);
    space.write(address, size, computeNewValue(oldValue, operand0, operand1, size));
    message.writeResponse(lane * slotBytes, slotBytes, oldValue);
  }

  private long computeNewValue(long oldValue, long operand0, long operand1, int size) {
    return switch (this) {
      case LOAD -> oldValue;
      case INCREMENT -> oldValue + 1;
      case DECREMENT -> oldValue - 1;
      case STORE -> operand0;
      case ADD -> oldValue + operand0;
      case SUBTRACT -> oldValue - operand0;
      case REVERSE_SUBTRACT -> operand0 - oldValue;
      case AND -> oldValue & operand0;
      case OR -> oldValue | operand0;
      case XOR -> oldValue ^ operand0;
      case SIGNED_MIN ->
          Math.min(
              BitExtraction.signExtend(oldValue, size), BitExtraction.signExtend(operand0, size));
      case SIGNED_MAX ->
          Math.max(
              BitExtraction.signExtend(oldValue, size), BitExtraction.signExtend(operand0, size));
      case UNSIGNED_MIN -> Long.compareUnsigned(oldValue, operand0) < 0 ? oldValue : operand0;
      case UNSIGNED_MAX -> Long.compareUnsigned(oldValue, operand0) > 0 ? oldValue : operand0;
      case COMPARE_EXCHANGE -> oldValue == operand0 ? operand1 : oldValue;
      default -> computeNewFloatValue(oldValue, operand0, operand1, size);
    };
  }

  private long computeNewFloatValue(long oldValue, long operand0, long operand1, int size) {
    double stored = FloatControlState.decodeFloat(oldValue, size);
    double operand = FloatControlState.decodeFloat(operand0, size);
    return switch (this) {
      case FLOAT_ADD -> FloatControlState.roundToNearest(stored + operand, size);
      case FLOAT_SUBTRACT -> FloatControlState.roundToNearest(stored - operand, size);
      case FLOAT_MIN ->
          FloatControlState.roundToNearest(
              FloatUnit.selectMinMax(ConditionalModifier.LT, stored, operand), size);
      case FLOAT_MAX ->
          FloatControlState.roundToNearest(
              FloatUnit.selectMinMax(ConditionalModifier.GE, stored, operand), size);
      default -> stored == operand ? operand1 : oldValue;
    };
  }
}
