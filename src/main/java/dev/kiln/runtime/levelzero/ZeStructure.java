package dev.kiln.runtime.levelzero;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * An instance of a structure of {@code ze_api.h}. Fields are addressed by their byte offsets on
 * 64-bit platforms.
 */
final class ZeStructure {
  /**
   * The structures: their {@code ze_structure_type_t} and size. Each has its own fields from offset
   * 16.
   */
  enum Type {
    DEVICE_PROPERTIES_1_2(0x20006, 368),
    DEVICE_COMPUTE_PROPERTIES(0x4, 88),
    DEVICE_IMAGE_PROPERTIES(0xa, 56),
    CONTEXT_DESC(0xd, 24),
    COMMAND_QUEUE_DESC(0xe, 40),
    IMAGE_DESC(0x13, 72),
    HOST_MEM_ALLOC_DESC(0x16, 24),
    MODULE_DESC(0x1b, 56),
    KERNEL_DESC(0x1d, 32),
    SAMPLER_DESC(0x1f, 32);

    private final int code;
    private final int byteSize;

    Type(int code, int byteSize) {
      this.code = code;
      this.byteSize = byteSize;
    }
  }

  // ze_device_properties_t
  static final int DEVICE_TYPE = 16;
  static final int DEVICE_VENDOR_ID = 20;
  static final int DEVICE_ID = 24;
  static final int DEVICE_MAX_MEM_ALLOC_SIZE = 40;
  static final int DEVICE_TIMER_RESOLUTION = 80;
  static final int DEVICE_TIMESTAMP_VALID_BITS = 88;
  static final int DEVICE_NAME = 112;

  // ze_device_compute_properties_t
  static final int MAX_TOTAL_GROUP_SIZE = 16;

  // ze_device_image_properties_t
  static final int MAX_IMAGE_DIMS_2D = 20;
  static final int MAX_IMAGE_DIMS_3D = 24;
  static final int MAX_IMAGE_ARRAY_SLICES = 40;

  // ze_command_queue_desc_t
  static final int QUEUE_MODE = 28;

  // ze_image_desc_t
  static final int IMAGE_FLAGS = 16;
  static final int IMAGE_TYPE = 20;
  static final int IMAGE_FORMAT_LAYOUT = 24;
  static final int IMAGE_FORMAT_TYPE = 28;
  static final int IMAGE_SWIZZLES = 32;
  static final int IMAGE_WIDTH = 48;
  static final int IMAGE_HEIGHT = 56;
  static final int IMAGE_DEPTH = 60;
  static final int IMAGE_ARRAY_LEVELS = 64;

  // ze_module_desc_t
  static final int MODULE_FORMAT = 16;
  static final int MODULE_INPUT_SIZE = 24;
  static final int MODULE_INPUT = 32;

  // ze_kernel_desc_t
  static final int KERNEL_NAME = 24;

  // ze_sampler_desc_t
  static final int SAMPLER_ADDRESS_MODE = 16;
  static final int SAMPLER_FILTER_MODE = 20;
  static final int SAMPLER_IS_NORMALIZED = 24;

  private final MemorySegment memory;

  /** Allocates a structure whose fields are zero, except the one that identifies {@code type}. */
  ZeStructure(Arena arena, Type type) {
    memory = arena.allocate(type.byteSize, Long.BYTES);
    memory.set(JAVA_INT, 0, type.code);
  }

  long address() {
    return memory.address();
  }

  ZeStructure setInt(int offset, int value) {
    memory.set(JAVA_INT, offset, value);
    return this;
  }

  ZeStructure setLong(int offset, long value) {
    memory.set(JAVA_LONG, offset, value);
    return this;
  }

  int getInt(int offset) {
    return memory.get(JAVA_INT, offset);
  }

  long getLong(int offset) {
    return memory.get(JAVA_LONG, offset);
  }

  String getString(int offset) {
    return memory.getString(offset);
  }
}
