package dev.kiln.runtime.levelzero;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.kiln.Gpu;
import dev.kiln.runtime.DeviceDescription;
import dev.kiln.runtime.backend.DeviceLimits;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * A GPU that Level Zero reports.
 *
 * @param driver its {@code ze_driver_handle_t}
 * @param device its {@code ze_device_handle_t}
 */
public record LevelZeroGpu(
    long driver, long device, DeviceDescription description, DeviceLimits limits) {
  private static final int INIT_FLAG_GPU_ONLY = 1;
  private static final int DEVICE_TYPE_GPU = 1;
  private static final int INTEL_VENDOR_ID = 0x8086;

  /** Initializes Level Zero and returns the GPUs of all drivers. */
  public static synchronized List<LevelZeroGpu> listAll() {
    int result = ZeFunction.INIT.invoke(INIT_FLAG_GPU_ONLY, 0, 0, 0, 0, 0, 0);
    if (result == ZeResult.UNINITIALIZED) {
      // The loader found no driver that has a device.
      return List.of();
    }
    ZeFunction.INIT.checkResult(result);
    List<LevelZeroGpu> gpus = new ArrayList<>();
    try (Arena arena = Arena.ofConfined()) {
      for (long driver :
          queryHandles(
              arena, (count, handles) -> ZeFunction.DRIVER_GET.call(count, handles, 0, 0))) {
        for (long device :
            queryHandles(
                arena, (count, handles) -> ZeFunction.DEVICE_GET.call(driver, count, handles, 0))) {
          var properties = new ZeStructure(arena, ZeStructure.Type.DEVICE_PROPERTIES_1_2);
          ZeFunction.DEVICE_GET_PROPERTIES.call(device, properties.address(), 0, 0);
          if (properties.getInt(ZeStructure.DEVICE_TYPE) == DEVICE_TYPE_GPU) {
            gpus.add(
                new LevelZeroGpu(
                    driver,
                    device,
                    queryDescription(arena, device, properties),
                    queryLimits(arena, device, properties)));
          }
        }
      }
    }
    return List.copyOf(gpus);
  }

  private interface HandleQuery {
    void call(long countAddress, long handlesAddress);
  }

  private static long[] queryHandles(Arena arena, HandleQuery query) {
    MemorySegment count = arena.allocate(JAVA_INT);
    query.call(count.address(), 0);
    MemorySegment handles = arena.allocate(JAVA_LONG, count.get(JAVA_INT, 0));
    query.call(count.address(), handles.address());
    return handles.toArray(JAVA_LONG);
  }

  private static DeviceDescription queryDescription(
      Arena arena, long device, ZeStructure properties) {
    var compute = new ZeStructure(arena, ZeStructure.Type.DEVICE_COMPUTE_PROPERTIES);
    ZeFunction.DEVICE_GET_COMPUTE_PROPERTIES.call(device, compute.address(), 0, 0);
    int pciId = properties.getInt(ZeStructure.DEVICE_ID);
    boolean isIntel = properties.getInt(ZeStructure.DEVICE_VENDOR_ID) == INTEL_VENDOR_ID;
    return new DeviceDescription(
        properties.getString(ZeStructure.DEVICE_NAME),
        isIntel ? Gpu.ofPciId(pciId) : Optional.empty(),
        pciId,
        false,
        compute.getInt(ZeStructure.MAX_TOTAL_GROUP_SIZE));
  }

  private static DeviceLimits queryLimits(Arena arena, long device, ZeStructure properties) {
    var images = new ZeStructure(arena, ZeStructure.Type.DEVICE_IMAGE_PROPERTIES);
    ZeFunction.DEVICE_GET_IMAGE_PROPERTIES.call(device, images.address(), 0, 0);
    return new DeviceLimits(
        properties.getLong(ZeStructure.DEVICE_MAX_MEM_ALLOC_SIZE),
        images.getInt(ZeStructure.MAX_IMAGE_DIMS_2D),
        images.getInt(ZeStructure.MAX_IMAGE_DIMS_3D),
        images.getInt(ZeStructure.MAX_IMAGE_ARRAY_SLICES),
        properties.getLong(ZeStructure.DEVICE_TIMER_RESOLUTION),
        properties.getInt(ZeStructure.DEVICE_TIMESTAMP_VALID_BITS));
  }
}
