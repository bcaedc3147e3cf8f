package dev.kiln.sim;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.SharedFunction;
import java.util.List;

/**
 * Executes the load/store-cache (LSC) messages of Xe-HPG and Xe2. On Xe2 they also access the URB.
 */
final class LoadStoreCache {
  private static final int LOAD = 0x00;
  private static final int LOAD_MASKED = 0x02;
  private static final int STORE = 0x04;
  private static final int STORE_MASKED = 0x06;
  private static final int FIRST_ATOMIC = 0x08;
  private static final int FENCE = 0x1f;
  private static final int LOAD_SAMPLE = 0x31;
  private static final int STORE_SAMPLE = 0x32;

  private static final int FLAT = 0;
  private static final int BINDLESS = 1;
  private static final int SURFACE_STATE = 2;
  private static final int STATELESS_INDEX = 255;

  private static final int[] VECTOR_LENGTHS = {1, 2, 3, 4, 8, 16, 32, 64};
  private static final List<AtomicOperation> ATOMICS =
      List.of(
          AtomicOperation.INCREMENT,
          AtomicOperation.DECREMENT,
          AtomicOperation.LOAD,
          AtomicOperation.STORE,
          AtomicOperation.ADD,
          AtomicOperation.SUBTRACT,
          AtomicOperation.SIGNED_MIN,
          AtomicOperation.SIGNED_MAX,
          AtomicOperation.UNSIGNED_MIN,
          AtomicOperation.UNSIGNED_MAX,
          AtomicOperation.COMPARE_EXCHANGE,
          AtomicOperation.FLOAT_ADD,
          AtomicOperation.FLOAT_SUBTRACT,
          AtomicOperation.FLOAT_MIN,
          AtomicOperation.FLOAT_MAX,
          AtomicOperation.FLOAT_COMPARE_EXCHANGE,
          AtomicOperation.AND,
          AtomicOperation.OR,
          AtomicOperation.XOR);

  private final SendMessage message;
  private final int operation;
  private final int addressType;

  private LoadStoreCache(SendMessage message) {
    this.message = message;
    this.operation = message.getDescriptorField(5, 0);
    this.addressType = message.getDescriptorField(30, 29);
  }

  static void executeMessage(SendMessage message) {
    if (!message.deviceInfo().has(DeviceFeature.LSC)) {
      throw message.createUnsupportedError();
    }
    var cache = new LoadStoreCache(message);
    if (cache.operation == FENCE) {
      message.requireLengths(message.deviceInfo().registerBytes(), message.responseBytes());
      message.writeAcknowledgment();
    } else if (message.sharedFunction() == SharedFunction.TGM) {
      cache.executeTyped();
    } else {
      cache.executeUntyped();
    }
  }

  private void executeUntyped() {
    int size = decodeDataSize();
    if (message.sharedFunction() == SharedFunction.URB && size != Integer.BYTES) {
      throw message.createUnsupportedError();
    }
    switch (operation) {
      case LOAD, STORE -> {
        int length = VECTOR_LENGTHS[message.getDescriptorField(14, 12)];
        if (message.isDescriptorBitSet(15)) {
          executeTransposed(length, size);
        } else if (length > 8 || (length > 1 && size < Integer.BYTES)) {
          throw message.createUnsupportedError();
        } else {
          int alignment = length == 1 && size <= Integer.BYTES ? 1 : Integer.BYTES;
          createScatter()
              .transferData(
                  resolveSpace(),
                  isStore(),
                  BitExtraction.createLowMask(length),
                  size,
                  alignment,
                  true);
        }
      }
      case LOAD_MASKED, STORE_MASKED -> executeMasked(size);
      default ->
          createScatter()
              .executeAtomic(resolveSpace(), decodeAtomic(), size, message.responseBytes() > 0);
    }
  }

  private void executeMasked(int size) {
    if (size != Integer.BYTES) {
      throw message.createUnsupportedError();
    }
    createScatter()
        .transferData(
            resolveSpace(), isStore(), message.getDescriptorField(15, 12), size, size, true);
  }

  private void executeTransposed(int length, int size) {
    if (size < Integer.BYTES || message.instruction.execSize != 1) {
      throw new SimulationException(
          "transposed message has execution size %d and %d-byte elements, expected 1 and 4 or 8 bytes"
              .formatted(message.instruction.execSize, size));
    }
    ScatteredAccess address = createScatter(1);
    var block =
        new BlockAccess(
            message, address.getDataOffset(), 0, length * size, BlockAccess.ALL_CHANNELS);
    block.transferData(resolveSpace(), isStore(), address.readAddress(0), size);
  }

  private void executeTyped() {
    boolean multisampled = operation == LOAD_SAMPLE || operation == STORE_SAMPLE;
    if (multisampled && !message.deviceInfo().has(DeviceFeature.TYPED_LSC)) {
      throw message.createUnsupportedError();
    }
    int width = Math.max(message.instruction.execSize, message.deviceInfo().minSimdWidth());
    if (width
        > message.deviceInfo().minSimdWidth()
            * (message.deviceInfo().has(DeviceFeature.TYPED_LSC) ? 2 : 1)) {
      throw message.createUnsupportedError();
    }
    var access = new TypedAccess(message, resolveSurface(), width, 0, multisampled);
    if (multisampled || operation == LOAD_MASKED || operation == STORE_MASKED) {
      access.transferData(isStore(), message.getDescriptorField(15, 12));
    } else {
      access.executeAtomic(decodeAtomic(), decodeDataSize(), message.responseBytes() > 0);
    }
  }

  private boolean isStore() {
    return operation == STORE || operation == STORE_MASKED || operation == STORE_SAMPLE;
  }

  private AtomicOperation decodeAtomic() {
    int index = operation - FIRST_ATOMIC;
    if (index < 0 || index >= ATOMICS.size()) {
      throw message.createUnsupportedError();
    }
    return ATOMICS.get(index);
  }

  /**
   * Returns the element size in memory, in bytes. A byte or word element occupies a dword of the
   * register.
   */
  private int decodeDataSize() {
    return switch (message.getDescriptorField(11, 9)) {
      case 2 -> Integer.BYTES;
      case 3 -> Long.BYTES;
      case 4 -> Byte.BYTES;
      case 5 -> Short.BYTES;
      default -> throw message.createUnsupportedError();
    };
  }

  private ScatteredAccess createScatter() {
    if (message.instruction.execSize > 2 * message.deviceInfo().minSimdWidth()) {
      throw message.createUnsupportedError();
    }
    // Payload vectors have at least the minimum native SIMD width, even if the execution size is 1.
    return createScatter(
        Math.max(message.instruction.execSize, message.deviceInfo().minSimdWidth()));
  }

  private ScatteredAccess createScatter(int width) {
    int code = message.getDescriptorField(8, 7);
    boolean flatGlobal = message.sharedFunction() == SharedFunction.UGM && addressType == FLAT;
    if (code == 0 || (code == 3 && !flatGlobal)) {
      throw message.createUnsupportedError();
    }
    return new ScatteredAccess(message, width, 0, 1 << code, decodeImmediateOffset());
  }

  /**
   * Returns the signed immediate offset that Xe2 stores in the extended descriptor bits that do not
   * identify the surface.
   */
  private int decodeImmediateOffset() {
    if (!message.deviceInfo().has(DeviceFeature.LSC_IMMEDIATE_OFFSET)) {
      return 0;
    }
    boolean indirect = message.instruction.hasOption(InstructionControl.EXTENDED_IN_ADDRESS);
    int bits = message.instruction.extendedDescriptor;
    return switch (addressType) {
      case FLAT -> BitExtraction.extractSigned(bits, 31, 12);
      case BINDLESS, SURFACE_STATE ->
          indirect
              ? BitExtraction.extractSigned(bits, 31, 19) << 4
                  | BitExtraction.extractUnsigned(bits, 15, 12)
              : 0;
      default -> BitExtraction.extractSigned(message.extendedDescriptor, 23, 12);
    };
  }

  private AddressSpace resolveSpace() {
    if (message.sharedFunction() != SharedFunction.UGM) {
      if (addressType != FLAT) {
        throw message.createUnsupportedError();
      }
      return message.sharedFunction() == SharedFunction.SLM
          ? message.thread.group().sharedMemory()
          : message.device.urb().space();
    }
    return switch (addressType) {
      case FLAT -> message.device.memory().space();
      case BINDLESS -> resolveSurface().byteSpace();
      case SURFACE_STATE -> resolveScratch();
      default ->
          getBindingTableIndex() == STATELESS_INDEX
              ? new GeneralState(message.thread)
              : resolveSurface().byteSpace();
    };
  }

  /**
   * Returns the thread's scratch, the only surface outside the binding table and the bindless heap.
   */
  private AddressSpace resolveScratch() {
    if (message.getSurfaceStateOffset() != EuThread.SCRATCH_SURFACE) {
      throw new SimulationException(
          "surface state offset is 0x%x, expected the scratch surface 0x%x from r0.5"
              .formatted(message.getSurfaceStateOffset(), EuThread.SCRATCH_SURFACE));
    }
    return message.thread.scratch();
  }

  private Surface resolveSurface() {
    return switch (addressType) {
      case FLAT, SURFACE_STATE -> throw message.createUnsupportedError();
      case BINDLESS -> message.device.getBindlessSurface(message.getSurfaceStateOffset());
      default -> message.device.getSurface(getBindingTableIndex());
    };
  }

  private int getBindingTableIndex() {
    return BitExtraction.extractUnsigned(message.extendedDescriptor, 31, 24);
  }
}
