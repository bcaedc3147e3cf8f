package dev.kiln.intel.isa.print;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.SharedFunction;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The message of a {@code send} in words, decoded from its descriptor.
 *
 * @param operation what the message does, such as {@code buffer load}
 * @param details its data size and surface, or empty
 */
public record MessageDescription(String operation, String details) {
  private static final List<String> INTERPOLATION_POSITIONS =
      List.of("an offset", "a sample", "the centroid", "per-lane offsets");

  private static final int RENDER_TARGET_WRITE = 12;
  private static final int RENDER_TARGET_READ = 13;

  /** Describes the send {@code inst}, which any compiler may have generated. */
  public static MessageDescription of(DeviceInfo device, MachineInstructionList code, int inst) {
    SharedFunction unit = InstructionControl.sharedFunction(code.control(inst));
    if (code.has(inst, InstructionControl.DESCRIPTOR_IN_ADDRESS)) {
      return ofOperation(formatUnit(unit) + " message", "computed descriptor");
    }
    int descriptor = code.descriptor(inst);
    MessageDescription description =
        switch (unit) {
          case SAMPLER -> SamplerMessageNames.describe(device, descriptor);
          case UGM, SLM, TGM -> LscMessageNames.describe(unit, code, inst);
          case URB ->
              device.has(DeviceFeature.LSC_URB)
                  ? LscMessageNames.describe(unit, code, inst)
                  : describeUrbMessage(descriptor);
          case DATA_PORT_0, CONSTANT_CACHE -> DataPortMessageNames.describePort0(descriptor);
          case DATA_PORT_1 -> DataPortMessageNames.describePort1(descriptor);
          case RENDER_CACHE -> describeRenderCacheMessage(descriptor);
          case PIXEL_INTERPOLATOR ->
              ofOperation(
                  "interpolate at " + INTERPOLATION_POSITIONS.get(getField(descriptor, 13, 12)));
          case RAY_TRACING -> ofOperation("trace ray");
          case GATEWAY, THREAD_SPAWNER ->
              code.has(inst, InstructionControl.END_OF_THREAD)
                  ? ofOperation("end of thread")
                  : unit == SharedFunction.GATEWAY && getField(descriptor, 3, 0) == 4
                      ? ofOperation("barrier")
                      : null;
          case NULL, DATA_PORT_2 -> null;
        };
    return description != null ? description : ofOperation(formatUnit(unit) + " message");
  }

  @Override
  public String toString() {
    return details.isEmpty() ? operation : operation + " (" + details + ")";
  }

  /** Joins the {@code details} that are not empty. */
  static MessageDescription ofOperation(String operation, String... details) {
    return new MessageDescription(
        operation,
        Arrays.stream(details).filter(text -> !text.isEmpty()).collect(Collectors.joining(", ")));
  }

  /** Returns the bits of {@code descriptor} from {@code high} down to {@code low}. */
  static int getField(int descriptor, int high, int low) {
    return descriptor << (Integer.SIZE - 1 - high) >>> (Integer.SIZE - 1 - high + low);
  }

  /** Formats the channels in {@code mask}, such as {@code xyw}. */
  static String formatChannels(int mask) {
    return IntStream.range(0, 4)
        .filter(channel -> (mask >> channel & 1) != 0)
        .mapToObj(channel -> "xyzw".substring(channel, channel + 1))
        .collect(Collectors.joining());
  }

  static String formatBytes(int count) {
    return count == 1 ? "1 byte" : count + " bytes";
  }

  private static String formatUnit(SharedFunction unit) {
    return switch (unit) {
      case UGM -> "buffer";
      case SLM -> "shared memory";
      case TGM -> "image";
      case URB -> "URB";
      default -> unit.name().toLowerCase(Locale.ROOT).replace('_', ' ');
    };
  }

  private static MessageDescription describeUrbMessage(int descriptor) {
    String slot = "slot " + getField(descriptor, 14, 4);
    return switch (getField(descriptor, 3, 0)) {
      case 7 -> ofOperation("URB store", slot);
      case 8 -> ofOperation("URB load", slot);
      case 9 -> ofOperation("URB fence");
      default -> ofOperation("URB message");
    };
  }

  private static MessageDescription describeRenderCacheMessage(int descriptor) {
    String surface = "surface " + getField(descriptor, 7, 0);
    return switch (getField(descriptor, 17, 14)) {
      case RENDER_TARGET_WRITE -> ofOperation("render target write", surface);
      case RENDER_TARGET_READ -> ofOperation("render target read", surface);
      default -> ofOperation("render cache message");
    };
  }
}
