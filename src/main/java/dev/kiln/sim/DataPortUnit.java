package dev.kiln.sim;

import dev.kiln.intel.device.DeviceFeature;

/** Executes data-port (HDC) messages: all memory access on Xe-LP, and some on Xe-HPG. */
final class DataPortUnit {
  private static final int STATELESS = 255;
  private static final int SHARED_MEMORY = 254;
  private static final int STATELESS_NON_COHERENT = 253;
  private static final int OWORD = 16;
  private static final int HWORD = 32;
  private static final int BASE_ADDRESS_MASK = -1 << 10;
  private static final boolean LOAD = false;
  private static final boolean STORE = true;

  private final SendMessage message;

  private DataPortUnit(SendMessage message) {
    this.message = message;
  }

  static void executeMessage(SendMessage message) {
    if (!message.deviceInfo().has(DeviceFeature.DATA_PORTS)) {
      throw message.createUnsupportedError();
    }
    var port = new DataPortUnit(message);
    int type = message.getDescriptorField(18, 14);
    switch (message.sharedFunction()) {
      case DATA_PORT_0 -> port.executePort0Message(type);
      case DATA_PORT_1 -> port.executePort1Message(type);
      default -> port.executeConstantCacheMessage(type);
    }
  }

  private void executeConstantCacheMessage(int type) {
    if (type != 0x00 && type != 0x01 && type != 0x03) {
      throw message.createUnsupportedError();
    }
    executePort0Message(type);
  }

  private void executePort0Message(int type) {
    switch (type) {
      case 0x00 -> executeOwordBlock(LOAD);
      case 0x08 -> executeOwordBlock(STORE);
      case 0x01 -> executeDwordAlignedBlock();
      case 0x03 -> executeDwordScattered(LOAD);
      case 0x0b -> executeDwordScattered(STORE);
      case 0x04 ->
          executeByteScattered(
              createScatter32(message.isDescriptorBitSet(8) ? 16 : 8), resolveSpace32(), LOAD);
      case 0x0c ->
          executeByteScattered(
              createScatter32(message.isDescriptorBitSet(8) ? 16 : 8), resolveSpace32(), STORE);
      case 0x07 -> executeFence();
      default -> {
        if (!message.isDescriptorBitSet(18)) {
          throw message.createUnsupportedError();
        }
        executeScratchBlock();
      }
    }
  }

  private void executePort1Message(int type) {
    switch (type) {
      case 0x01 -> executeUntyped(createScatter32(decodeUntypedWidth()), resolveSpace32(), LOAD);
      case 0x09 -> executeUntyped(createScatter32(decodeUntypedWidth()), resolveSpace32(), STORE);
      case 0x11 -> executeUntyped(createScatter64(decodeUntypedWidth()), resolveSpace64(), LOAD);
      case 0x19 -> executeUntyped(createScatter64(decodeUntypedWidth()), resolveSpace64(), STORE);
      case 0x10 -> executeScattered64(LOAD);
      case 0x1a -> executeScattered64(STORE);
      case 0x14 -> executeBlock64(LOAD);
      case 0x15 -> executeBlock64(STORE);
      case 0x02 -> executeAtomic32(decodeIntegerAtomic(), Integer.BYTES);
      case 0x03 -> executeAtomic32(decodeIntegerAtomic(), Short.BYTES);
      case 0x1b -> executeAtomic32(decodeFloatAtomic(), Float.BYTES);
      case 0x1c -> executeAtomic32(decodeFloatAtomic(), Short.BYTES);
      case 0x12 ->
          executeAtomic64(
              decodeIntegerAtomic(), message.isDescriptorBitSet(12) ? Long.BYTES : Integer.BYTES);
      case 0x13 -> executeAtomic64(decodeIntegerAtomic(), Short.BYTES);
      case 0x1d -> executeAtomic64(decodeFloatAtomic(), Float.BYTES);
      case 0x1e -> executeAtomic64(decodeFloatAtomic(), Short.BYTES);
      case 0x05 -> decodeTypedAccess().transferData(LOAD, decodeComponentMask());
      case 0x0d -> decodeTypedAccess().transferData(STORE, decodeComponentMask());
      case 0x06 ->
          decodeTypedAccess()
              .executeAtomic(decodeIntegerAtomic(), Integer.BYTES, message.isDescriptorBitSet(13));
      case 0x07 ->
          decodeTypedAccess()
              .executeAtomic(decodeIntegerAtomic(), Short.BYTES, message.isDescriptorBitSet(13));
      default -> throw message.createUnsupportedError();
    }
  }

  private void executeFence() {
    int index = message.getDescriptorField(7, 0);
    if (index != 0 && index != SHARED_MEMORY) {
      throw message.createUnsupportedError();
    }
    int registerBytes = message.deviceInfo().registerBytes();
    message.requireLengths(registerBytes, message.isDescriptorBitSet(13) ? registerBytes : 0);
    message.writeAcknowledgment();
  }

  private void executeUntyped(ScatteredAccess scatter, AddressSpace space, boolean store) {
    scatter.transferData(space, store, decodeComponentMask(), Integer.BYTES, Integer.BYTES, true);
  }

  private void executeDwordScattered(boolean store) {
    // The offsets of this message are in dwords; those of all other scattered messages are in
    // bytes.
    createScatter32(message.isDescriptorBitSet(8) ? 16 : 8)
        .transferData(
            new DwordIndexedSpace(resolveSpace32(), getBaseAddress32()),
            store,
            1,
            Integer.BYTES,
            1,
            true);
  }

  private void executeByteScattered(ScatteredAccess scatter, AddressSpace space, boolean store) {
    int size = 1 << message.getDescriptorField(11, 10);
    if (size > Integer.BYTES) {
      throw message.createUnsupportedError();
    }
    scatter.transferData(space, store, 1, size, 1, false);
  }

  private void executeScattered64(boolean store) {
    ScatteredAccess scatter = createScatter64(message.isDescriptorBitSet(12) ? 16 : 8);
    int components = BitExtraction.createLowMask(1 << message.getDescriptorField(11, 10));
    switch (message.getDescriptorField(9, 8)) {
      case 0 -> executeByteScattered(scatter, resolveSpace64(), store);
      case 1 ->
          scatter.transferData(
              resolveSpace64(), store, components, Integer.BYTES, Integer.BYTES, true);
      case 2 ->
          scatter.transferData(resolveSpace64(), store, components, Long.BYTES, Long.BYTES, true);
      default -> throw message.createUnsupportedError();
    }
  }

  private void executeAtomic32(AtomicOperation operation, int size) {
    createScatter32(message.isDescriptorBitSet(12) ? 8 : 16)
        .executeAtomic(resolveSpace32(), operation, size, message.isDescriptorBitSet(13));
  }

  private void executeAtomic64(AtomicOperation operation, int size) {
    createScatter64(8)
        .executeAtomic(resolveSpace64(), operation, size, message.isDescriptorBitSet(13));
  }

  private void executeOwordBlock(boolean store) {
    BlockAccess block = decodeOwordBlock(message.laneMask);
    long offset = Integer.toUnsignedLong(message.readHeaderDword(2) * OWORD);
    block.transferData(resolveSpace32(), store, getBaseAddress32() + offset, OWORD);
  }

  private void executeDwordAlignedBlock() {
    if (message.getDescriptorField(7, 0) == SHARED_MEMORY) {
      throw message.createUnsupportedError();
    }
    BlockAccess block = decodeOwordBlock(BlockAccess.ALL_CHANNELS);
    long offset = Integer.toUnsignedLong(message.readHeaderDword(2));
    block.transferData(resolveSpace32(), LOAD, getBaseAddress32() + offset, Integer.BYTES);
  }

  private void executeBlock64(boolean store) {
    int subtype = message.getDescriptorField(12, 11);
    if (subtype > 1) {
      throw message.createUnsupportedError();
    }
    BlockAccess block = decodeOwordBlock(BlockAccess.ALL_CHANNELS);
    int alignment = store || subtype == 0 ? OWORD : Integer.BYTES;
    block.transferData(resolveSpace64(), store, message.readPayload(0, Long.BYTES), alignment);
  }

  private BlockAccess decodeOwordBlock(int channels) {
    int code = message.getDescriptorField(10, 8);
    if (!message.hasHeader()
        || code > (!message.deviceInfo().has(DeviceFeature.DATA_PORT_16_OWORD_BLOCKS) ? 4 : 5)) {
      throw message.createUnsupportedError();
    }
    int bytes = code < 2 ? OWORD : OWORD << (code - 1);
    return new BlockAccess(message, message.headerBytes(), code == 1 ? OWORD : 0, bytes, channels);
  }

  private void executeScratchBlock() {
    int pointer = message.readHeaderDword(5) & BASE_ADDRESS_MASK;
    if (!message.hasHeader() || pointer != message.thread.getScratchPointer()) {
      throw new SimulationException(
          "a scratch message requires a header with the scratch pointer 0x%x, found 0x%x"
              .formatted(message.thread.getScratchPointer(), pointer));
    }
    long base = message.deviceInfo().has(DeviceFeature.SCRATCH_SURFACE) ? 0 : pointer;
    int bytes = HWORD << message.getDescriptorField(13, 12);
    int channels = message.instruction.execSize == 8 ? message.laneMask * 0x101 : message.laneMask;
    new BlockAccess(message, message.headerBytes(), 0, bytes, channels)
        .transferData(
            message.thread.scratch(),
            message.isDescriptorBitSet(17),
            base + (long) message.getDescriptorField(11, 0) * HWORD,
            HWORD);
  }

  private TypedAccess decodeTypedAccess() {
    return new TypedAccess(message, message.resolveSurface(), 8, message.headerBytes(), false);
  }

  /** Returns the mask of enabled components. The descriptor stores the mask of disabled ones. */
  private int decodeComponentMask() {
    int components = ~message.getDescriptorField(11, 8) & 0xf;
    if (components == 0) {
      throw message.createUnsupportedError();
    }
    return components;
  }

  private int decodeUntypedWidth() {
    return switch (message.getDescriptorField(13, 12)) {
      case 1 -> 16;
      case 2 -> 8;
      default -> throw message.createUnsupportedError();
    };
  }

  private ScatteredAccess createScatter32(int width) {
    return new ScatteredAccess(
        message, width, message.headerBytes(), Integer.BYTES, getBaseAddress32());
  }

  private ScatteredAccess createScatter64(int width) {
    if (message.hasHeader()) {
      throw message.createUnsupportedError();
    }
    return new ScatteredAccess(message, width, 0, Long.BYTES, 0);
  }

  /**
   * Returns the base address in the header of a stateless message, or 0. Scratch accesses use it.
   */
  private long getBaseAddress32() {
    return message.hasHeader() && isStateless()
        ? Integer.toUnsignedLong(message.readHeaderDword(5) & BASE_ADDRESS_MASK)
        : 0;
  }

  private AddressSpace resolveSpace32() {
    if (isStateless()) {
      return new GeneralState(message.thread);
    }
    return message.getDescriptorField(7, 0) == SHARED_MEMORY
        ? message.thread.group().sharedMemory()
        : message.resolveSurface().byteSpace();
  }

  private AddressSpace resolveSpace64() {
    if (!isStateless()) {
      throw message.createUnsupportedError();
    }
    return message.device.memory().space();
  }

  private boolean isStateless() {
    return message.getDescriptorField(7, 0) == STATELESS
        || message.getDescriptorField(7, 0) == STATELESS_NON_COHERENT;
  }

  private AtomicOperation decodeIntegerAtomic() {
    return switch (message.getDescriptorField(11, 8)) {
      case 1 -> AtomicOperation.AND;
      case 2 -> AtomicOperation.OR;
      case 3 -> AtomicOperation.XOR;
      case 4 -> AtomicOperation.STORE;
      case 5 -> AtomicOperation.INCREMENT;
      case 6 -> AtomicOperation.DECREMENT;
      case 7 -> AtomicOperation.ADD;
      case 8 -> AtomicOperation.SUBTRACT;
      case 9 -> AtomicOperation.REVERSE_SUBTRACT;
      case 10 -> AtomicOperation.SIGNED_MAX;
      case 11 -> AtomicOperation.SIGNED_MIN;
      case 12 -> AtomicOperation.UNSIGNED_MAX;
      case 13 -> AtomicOperation.UNSIGNED_MIN;
      case 14 -> AtomicOperation.COMPARE_EXCHANGE;
      default -> throw message.createUnsupportedError();
    };
  }

  private AtomicOperation decodeFloatAtomic() {
    int code = message.getDescriptorField(10, 8);
    if (code > 3 && !message.deviceInfo().has(DeviceFeature.ATOMIC_FLOAT_ADD)) {
      throw message.createUnsupportedError();
    }
    return switch (code) {
      case 1 -> AtomicOperation.FLOAT_MAX;
      case 2 -> AtomicOperation.FLOAT_MIN;
      case 3 -> AtomicOperation.FLOAT_COMPARE_EXCHANGE;
      case 4 -> AtomicOperation.FLOAT_ADD;
      case 5 -> AtomicOperation.FLOAT_SUBTRACT;
      default -> throw message.createUnsupportedError();
    };
  }

  /** An address space whose offsets from {@code base} are in dwords. */
  private record DwordIndexedSpace(AddressSpace byteSpace, long base) implements AddressSpace {
    @Override
    public long read(long address, int size) {
      return byteSpace.read(toByteAddress(address), size);
    }

    @Override
    public void write(long address, int size, long value) {
      byteSpace.write(toByteAddress(address), size, value);
    }

    @Override
    public boolean contains(long address, int size) {
      return byteSpace.contains(toByteAddress(address), size);
    }

    private long toByteAddress(long address) {
      return base + (address - base) * Integer.BYTES;
    }
  }
}
