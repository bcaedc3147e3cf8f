package dev.kiln.intel.validate;

import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.Operand;
import java.util.List;

/** An operand of a decoded instruction. {@code name} is the subject of error messages about it. */
record DecodedOperand(String name, long operand, int execSize, int registerBytes) {
  DataType type() {
    return Operand.type(operand);
  }

  int bytes() {
    return type().bytes();
  }

  boolean isFloat() {
    return type().isFloat();
  }

  boolean isOneOf(DataType... types) {
    return List.of(types).contains(type());
  }

  boolean isGrf() {
    return Operand.isGrf(operand);
  }

  boolean isNull() {
    return Operand.isNull(operand);
  }

  boolean isImmediate() {
    return Operand.isImmediate(operand);
  }

  boolean isIndirect() {
    return Operand.isIndirect(operand);
  }

  boolean isArf(int kind) {
    return Operand.isArf(operand, kind);
  }

  boolean isScalar() {
    return Operand.isScalar(operand);
  }

  boolean hasModifier() {
    return Operand.hasModifier(operand);
  }

  int number() {
    return Operand.number(operand);
  }

  /** Returns the byte offset within the first register. */
  int offset() {
    return Operand.offset(operand);
  }

  int byteStride() {
    return Operand.stride(operand) * bytes();
  }

  /**
   * Returns the byte offset of the element of {@code channel} from the start of the register file.
   */
  int computeAddress(int channel) {
    return number() * registerBytes + offset() + Operand.computeChannelOffset(operand, channel);
  }

  int computeRegister(int channel) {
    return computeAddress(channel) / registerBytes;
  }

  int computeLastRegister() {
    return (computeAddress(execSize - 1) + bytes() - 1) / registerBytes;
  }

  /**
   * Returns whether this operand is linear and has the byte stride and subregister offset of {@code
   * other}.
   */
  boolean hasSameLayout(DecodedOperand other) {
    return Operand.isLinear(operand)
        && byteStride() == other.byteStride()
        && offset() == other.offset();
  }
}
