package dev.kiln.runtime.levelzero;

import dev.kiln.runtime.DeviceException;
import dev.kiln.runtime.DeviceException.Kind;

/** Converts values of {@code ze_result_t} to exceptions. */
final class ZeResult {
  static final int SUCCESS = 0;
  static final int NOT_READY = 1;
  static final int UNINITIALIZED = 0x78000001;

  private record Failure(Kind kind, String description) {}

  private ZeResult() {}

  /**
   * Creates the exception for {@code result} of {@code function}, with the driver's {@code log}
   * unless it is blank.
   */
  static DeviceException createException(String function, int result, String log) {
    Failure failure =
        switch (result) {
          case 0x70000001 -> new Failure(Kind.DEVICE_LOST, "the device is lost");
          case 0x70000002 -> new Failure(Kind.OUT_OF_MEMORY, "out of host memory");
          case 0x70000003 -> new Failure(Kind.OUT_OF_MEMORY, "out of device memory");
          case 0x70000004 -> new Failure(Kind.DRIVER, "the driver rejects the module");
          case 0x70000006 -> new Failure(Kind.DEVICE_LOST, "the device requires a reset");
          case 0x70010000 -> new Failure(Kind.DRIVER, "insufficient permissions");
          case 0x78000003 ->
              new Failure(Kind.UNSUPPORTED, "the driver does not support the feature");
          case 0x78000004 -> new Failure(Kind.DRIVER, "the driver rejects an argument");
          case 0x78000009 ->
              new Failure(Kind.OUT_OF_MEMORY, "the driver does not support the size");
          case 0x7800000e ->
              new Failure(Kind.UNSUPPORTED, "the driver does not support the image format");
          case 0x7800000f -> new Failure(Kind.DRIVER, "the driver rejects the ELF file");
          case 0x78000013 ->
              new Failure(
                  Kind.WORKGROUP_TOO_LARGE,
                  "the driver rejects the workgroup size for this kernel");
          default -> new Failure(Kind.DRIVER, "the driver reports an error");
        };
    return new DeviceException(
        failure.kind(),
        "%s (%s returned 0x%08x)%s"
            .formatted(
                failure.description(), function, result, log.isBlank() ? "" : ": " + log.strip()));
  }
}
