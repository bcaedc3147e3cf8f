package dev.kiln.sim;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.isa.InstructionControl;

/**
 * Dispatches each message to its shared function. Messages complete immediately, so fences have no
 * effect.
 */
final class SharedFunctions {
  private static final int GATEWAY_END_OF_THREAD = 0;
  private static final int GATEWAY_BARRIER = 4;

  private SharedFunctions() {}

  static void dispatchMessage(SendMessage message) {
    switch (message.sharedFunction()) {
      case SAMPLER -> SamplerUnit.executeMessage(message);
      case DATA_PORT_0, DATA_PORT_1, CONSTANT_CACHE -> DataPortUnit.executeMessage(message);
      case UGM, SLM, TGM -> LoadStoreCache.executeMessage(message);
      case URB -> {
        if (message.deviceInfo().has(DeviceFeature.LSC_URB)) {
          LoadStoreCache.executeMessage(message);
        } else {
          UrbPort.executeMessage(message);
        }
      }
      case RENDER_CACHE -> RenderCache.executeMessage(message);
      case PIXEL_INTERPOLATOR -> PixelInterpolator.executeMessage(message);
      case RAY_TRACING -> RayTracingUnit.executeMessage(message);
      case GATEWAY -> executeGatewayMessage(message);
      case THREAD_SPAWNER ->
          endThread(message, message.deviceInfo().has(DeviceFeature.THREAD_SPAWNER));
      default -> throw message.createUnsupportedError();
    }
  }

  private static void executeGatewayMessage(SendMessage message) {
    switch (message.getDescriptorField(3, 0)) {
      case GATEWAY_END_OF_THREAD ->
          endThread(message, !message.deviceInfo().has(DeviceFeature.THREAD_SPAWNER));
      case GATEWAY_BARRIER -> signalBarrier(message);
      default -> throw message.createUnsupportedError();
    }
  }

  private static void endThread(SendMessage message, boolean isExpectedUnit) {
    if (!isExpectedUnit || !message.instruction.hasOption(InstructionControl.END_OF_THREAD)) {
      throw message.createUnsupportedError();
    }
    message.requireLengths(message.deviceInfo().registerBytes(), 0);
  }

  private static void signalBarrier(SendMessage message) {
    message.requireLengths(message.deviceInfo().registerBytes(), 0);
    EuThreadGroup group = message.thread.group();
    int fields = message.readHeaderDword(2);
    boolean matches = BitExtraction.extractUnsigned(fields, 31, 24) == group.getBarrierField();
    if (message.deviceInfo().has(DeviceFeature.BARRIER_ID)) {
      boolean hasThreadCount = BitExtraction.isBitSet(fields, 15);
      matches &=
          !hasThreadCount || BitExtraction.extractUnsigned(fields, 14, 8) == group.threadCount();
    } else {
      matches &= BitExtraction.extractUnsigned(fields, 23, 16) == group.threadCount();
      matches &= BitExtraction.extractUnsigned(fields, 15, 14) == 0;
    }
    if (!matches) {
      throw new SimulationException(
          "barrier header 0x%08x does not match barrier field %d and thread count %d"
              .formatted(fields, group.getBarrierField(), group.threadCount()));
    }
    message.thread.signalBarrier();
  }
}
