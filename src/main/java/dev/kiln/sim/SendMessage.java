package dev.kiln.sim;

import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.SharedFunction;
import org.jspecify.annotations.Nullable;

/**
 * A send instruction being executed by a shared function: its descriptors, payload and response.
 */
final class SendMessage {
  private static final int BINDLESS_INDEX = 252;

  final EuThread thread;
  final Device device;
  final PredecodedInstruction instruction;
  final int descriptor;
  final int extendedDescriptor;

  /** The enabled lanes. */
  final int laneMask;

  private final ThreadRegisters registers;
  private final int registerBytes;

  /**
   * The concatenation of both sources. Most shared functions do not depend on where the payload is
   * split.
   */
  private final int[] payload;

  private final boolean isGather;
  private final int firstBytes;
  private final int responseBytes;
  private final @Nullable PayloadDependenceTracker tracker;

  SendMessage(EuThread thread, PredecodedInstruction instruction, int laneMask) {
    this.thread = thread;
    this.instruction = instruction;
    this.laneMask = laneMask;
    device = thread.group().device();
    registers = thread.registers();
    tracker = thread.tracker();
    registerBytes = device.deviceInfo().registerBytes();
    descriptor =
        instruction.hasOption(InstructionControl.DESCRIPTOR_IN_ADDRESS)
            ? readAddressDword(0)
            : instruction.descriptor;
    boolean indirect = instruction.hasOption(InstructionControl.EXTENDED_IN_ADDRESS);
    extendedDescriptor =
        indirect
            ? readAddressDword(InstructionControl.addressDword(instruction.control))
            : instruction.extendedDescriptor;
    firstBytes = getDescriptorField(28, 25) * registerBytes;
    isGather = instruction.source0.getOffset(0) >= ThreadRegisters.SCALAR;
    int secondBytes =
        registerBytes
            * (indirect && !hasSurfaceOffset() && !isGather
                ? BitExtraction.extractUnsigned(extendedDescriptor, 10, 6)
                : instruction.secondPayloadLength);
    payload = new int[(firstBytes + secondBytes) / Integer.BYTES];
    if (isGather) {
      gatherPayload();
    } else {
      copyToPayload(instruction.source0, 0, firstBytes);
      copyToPayload(instruction.source1, firstBytes, secondBytes);
    }
    responseBytes = getDescriptorField(24, 20) * registerBytes;
    if (responseBytes > 0 && !instruction.destination.isNull) {
      registers.requireGrfRange(instruction.destination.getOffset(0), responseBytes);
    }
  }

  SharedFunction sharedFunction() {
    return InstructionControl.sharedFunction(instruction.control);
  }

  DeviceInfo deviceInfo() {
    return device.deviceInfo();
  }

  int getDescriptorField(int high, int low) {
    return BitExtraction.extractUnsigned(descriptor, high, low);
  }

  boolean isDescriptorBitSet(int index) {
    return BitExtraction.isBitSet(descriptor, index);
  }

  boolean hasHeader() {
    return isDescriptorBitSet(19);
  }

  int headerBytes() {
    return hasHeader() ? registerBytes : 0;
  }

  boolean isEnabled(int lane) {
    return BitExtraction.isBitSet(laneMask, lane);
  }

  /**
   * Returns the size of {@code width} elements of {@code size} bytes, rounded up to full registers.
   */
  int computeVectorBytes(int width, int size) {
    return Math.ceilDiv(width * size, registerBytes) * registerBytes;
  }

  int payloadBytes() {
    return payload.length * Integer.BYTES;
  }

  int responseBytes() {
    return responseBytes;
  }

  /**
   * Verifies the payload and response lengths, in bytes. The hardware hangs or loses data if they
   * differ from those that the message type implies.
   */
  void requireLengths(int expectedPayload, int expectedResponse) {
    if (payloadBytes() != expectedPayload || responseBytes != expectedResponse) {
      throw new SimulationException(
          "the payload and response lengths are %d and %d registers, but the descriptor implies %d and %d"
              .formatted(
                  payloadBytes() / registerBytes,
                  responseBytes / registerBytes,
                  expectedPayload / registerBytes,
                  expectedResponse / registerBytes));
    }
  }

  /**
   * Verifies that the execution size is at most {@code width}, the SIMD width in the descriptor.
   */
  void requireWidth(int width) {
    if (instruction.execSize > width) {
      throw new SimulationException(
          "execution size " + instruction.execSize + " exceeds the message's SIMD width " + width);
    }
  }

  long readPayload(int byteOffset, int size) {
    if (tracker != null) {
      tracker.recordRead(findRegisterOffset(byteOffset), size);
    }
    return DwordArrays.get(payload, byteOffset, size);
  }

  int readDword(int byteOffset) {
    return (int) readPayload(byteOffset, Integer.BYTES);
  }

  /** Returns the dword of {@code lane} in the vector at {@code vectorOffset}. */
  int readDword(int vectorOffset, int lane) {
    return readDword(vectorOffset + lane * Integer.BYTES);
  }

  int readHeaderDword(int index) {
    return readDword(0, index);
  }

  void writeResponse(int byteOffset, int size, long value) {
    if (!instruction.destination.isNull && responseBytes > 0) {
      registers.set(instruction.destination.getOffset(0) + byteOffset, size, value);
      if (tracker != null) {
        tracker.recordWrite(instruction.destination.getOffset(0) + byteOffset, size);
      }
    }
  }

  /** Overwrites the response with poison, for a message whose response only signals completion. */
  void writeAcknowledgment() {
    for (int byteOffset = 0; byteOffset < responseBytes; byteOffset += Long.BYTES) {
      writeResponse(byteOffset, Long.BYTES, PoisonPattern.createValue(byteOffset));
    }
  }

  /**
   * Returns the surface that the low byte of the descriptor identifies. Load/store-cache messages
   * use a different encoding.
   */
  Surface resolveSurface() {
    int index = getDescriptorField(7, 0);
    return index == BINDLESS_INDEX
        ? device.getBindlessSurface(getSurfaceStateOffset())
        : device.getSurface(index);
  }

  int getSurfaceStateOffset() {
    return hasSurfaceOffset()
        ? extendedDescriptor & -Device.SURFACE_STATE_BYTES
        : BitExtraction.extractUnsigned(extendedDescriptor, 31, 12) * Device.SURFACE_STATE_BYTES;
  }

  SimulationException createUnsupportedError() {
    return SimulationException.ofUnsupported(
        "the %s message 0x%08x on %s"
            .formatted(sharedFunction().mnemonic(), descriptor, deviceInfo()));
  }

  private boolean hasSurfaceOffset() {
    return instruction.hasOption(InstructionControl.EXTENDED_IS_SURFACE_OFFSET);
  }

  private int readAddressDword(int index) {
    return registers.getInt(ThreadRegisters.ADDRESS + index * Integer.BYTES);
  }

  /**
   * Returns the offset in the register file of a byte of the payload. The registers of a gather
   * send are listed in s0.
   */
  private int findRegisterOffset(int payloadOffset) {
    int start = instruction.source0.getOffset(0);
    if (isGather) {
      int register = (int) registers.get(start + payloadOffset / registerBytes, Byte.BYTES);
      return register * registerBytes + payloadOffset % registerBytes;
    }
    return payloadOffset < firstBytes
        ? start + payloadOffset
        : instruction.source1.getOffset(0) + payloadOffset - firstBytes;
  }

  private void gatherPayload() {
    for (int offset = 0; offset < payloadBytes(); offset += registerBytes) {
      copyRegisters(findRegisterOffset(offset), offset, registerBytes);
    }
  }

  private void copyToPayload(OperandRegion source, int payloadOffset, int bytes) {
    if (bytes == 0) {
      return;
    }
    if (source.isNull) {
      throw new SimulationException(
          "a null source has a length of " + bytes + " bytes, expected 0");
    }
    copyRegisters(source.getOffset(0), payloadOffset, bytes);
  }

  private void copyRegisters(int byteOffset, int payloadOffset, int bytes) {
    registers.requireGrfRange(byteOffset, bytes);
    System.arraycopy(
        registers.dwords(),
        byteOffset / Integer.BYTES,
        payload,
        payloadOffset / Integer.BYTES,
        bytes / Integer.BYTES);
  }
}
