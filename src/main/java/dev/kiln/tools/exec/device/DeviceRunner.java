package dev.kiln.tools.exec.device;

import dev.kiln.CompiledShader;
import dev.kiln.elf.ComputeState;
import dev.kiln.elf.StageState;
import dev.kiln.runtime.ComputeDevice;
import dev.kiln.runtime.DeviceBuffer;
import dev.kiln.runtime.DeviceException;
import dev.kiln.tools.exec.DispatchSize;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.exec.ShaderExecutionException;
import java.util.List;
import java.util.Locale;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs the dispatches of tests on one {@link ComputeDevice}, one at a time. A device that is lost
 * or times out is reopened for the next dispatch. Thread-safe.
 */
public final class DeviceRunner implements AutoCloseable {
  /** The size of the memory at {@link #getMappedAddress}. */
  private static final int MAPPED_BYTES = 1 << 18;

  private record OpenDevice(ComputeDevice device, DeviceBuffer mappedMemory) {}

  private final Supplier<ComputeDevice> opener;
  private @Nullable OpenDevice current;

  /** Creates a runner that calls {@code opener} whenever it needs a device and has none. */
  public DeviceRunner(Supplier<ComputeDevice> opener) {
    this.opener = opener;
  }

  /** Returns the only address that {@link ResourceBindings#mapMemory} can map on this device. */
  public synchronized long getMappedAddress() {
    try {
      return getOrOpenDevice().mappedMemory.address();
    } catch (DeviceException e) {
      throw handleDeviceError(e);
    }
  }

  /**
   * Validates the code of {@code shader} and returns it as an executable, each dispatch of which
   * passes its GPU time in nanoseconds to {@code timeConsumer}.
   *
   * @throws ShaderExecutionException if the code is invalid or is not a compute shader
   */
  public ExecutableShader.Compute loadShader(CompiledShader shader, LongConsumer timeConsumer) {
    StageState stage = shader.metadata().stage();
    if (!(stage instanceof ComputeState)) {
      throw ShaderExecutionException.ofUnsupported(
          "the %s stage is not supported with --device, which runs only compute shaders"
              .formatted(stage.kind().name().toLowerCase(Locale.ROOT).replace('_', ' ')));
    }
    List<String> errors = shader.verify();
    if (!errors.isEmpty()) {
      throw new ShaderExecutionException("the code fails ISA validation: " + errors.getFirst());
    }
    return (bindings, size) -> timeConsumer.accept(runDispatch(shader, bindings, size));
  }

  @Override
  public synchronized void close() {
    OpenDevice open = current;
    current = null;
    if (open != null) {
      open.device.close();
    }
  }

  private synchronized long runDispatch(
      CompiledShader shader, ResourceBindings bindings, DispatchSize size) {
    try {
      OpenDevice open = getOrOpenDevice();
      try (var dispatch = new DeviceDispatch(open.device, open.mappedMemory)) {
        return dispatch.run(shader, bindings, size);
      }
    } catch (IllegalArgumentException e) {
      // The test specifies an invalid argument, such as a misaligned buffer offset.
      throw new ShaderExecutionException(String.valueOf(e.getMessage()));
    } catch (DeviceException e) {
      throw handleDeviceError(e);
    }
  }

  /** Closes the device if {@code error} made it unusable, and returns the exception to throw. */
  private ShaderExecutionException handleDeviceError(DeviceException error) {
    String message = String.valueOf(error.getMessage());
    return switch (error.kind()) {
      case UNSUPPORTED, WORKGROUP_TOO_LARGE -> ShaderExecutionException.ofUnsupported(message);
      case TIMEOUT, DEVICE_LOST -> {
        close();
        yield new ShaderExecutionException(message);
      }
      default -> new ShaderExecutionException(message);
    };
  }

  private OpenDevice getOrOpenDevice() {
    if (current == null) {
      ComputeDevice device = opener.get();
      current = new OpenDevice(device, device.createBuffer(MAPPED_BYTES));
    }
    return current;
  }
}
