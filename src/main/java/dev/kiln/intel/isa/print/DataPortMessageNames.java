package dev.kiln.intel.isa.print;

import static dev.kiln.intel.isa.print.MessageDescription.formatBytes;
import static dev.kiln.intel.isa.print.MessageDescription.formatChannels;
import static dev.kiln.intel.isa.print.MessageDescription.getField;
import static dev.kiln.intel.isa.print.MessageDescription.ofOperation;

import dev.kiln.intel.isa.DataPort;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Names the messages of the data ports. */
final class DataPortMessageNames {

  private static final int HWORD_BYTES = 32;

  // Indexed by the operation's code.
  private static final List<String> INTEGER_ATOMICS =
      List.of(
          ("operation 0,and,or,xor,exchange,increment,decrement,add,subtract,reverse subtract,"
                  + "signed max,signed min,unsigned max,unsigned min,compare-exchange,operation 15")
              .split(","));
  private static final List<String> FLOAT_ATOMICS =
      List.of(
          "operation 0,max,min,compare-exchange,add,subtract,operation 6,operation 7".split(","));

  private DataPortMessageNames() {}

  /** Describes a message of port 0 or the constant cache; null if its type is unknown. */
  static @Nullable MessageDescription describePort0(int descriptor) {
    int index = getField(descriptor, 7, 0);
    if (getField(descriptor, 18, 18) != 0) {
      return ofOperation(
          getField(descriptor, 17, 17) == 0 ? "scratch block load" : "scratch block store",
          formatBytes(HWORD_BYTES << getField(descriptor, 13, 12)));
    }
    return switch (getField(descriptor, 17, 14)) {
      case 0x0, 0x1 -> describeAccess(descriptor, "block load", formatBlockSize(descriptor));
      case 0x8 -> describeAccess(descriptor, "block store", formatBlockSize(descriptor));
      case 0x3 -> describeAccess(descriptor, "load", formatBytes(Integer.BYTES));
      case 0xb -> describeAccess(descriptor, "store", formatBytes(Integer.BYTES));
      case 0x4 -> describeAccess(descriptor, "load", formatScatteredSize(descriptor, 1));
      case 0xc -> describeAccess(descriptor, "store", formatScatteredSize(descriptor, 1));
      case 0x7 ->
          ofOperation(index == DataPort.SHARED ? "shared memory fence" : "global memory fence");
      default -> null;
    };
  }

  /** Describes a message of port 1; null if its type is unknown. */
  static @Nullable MessageDescription describePort1(int descriptor) {
    String channels = formatChannels(~getField(descriptor, 11, 8));
    String atomic = "atomic " + INTEGER_ATOMICS.get(getField(descriptor, 11, 8));
    int a64ElementBytes = Math.max(1, Integer.BYTES * getField(descriptor, 9, 8));
    return switch (getField(descriptor, 18, 14)) {
      case 0x01 -> describeAccess(descriptor, "load", channels);
      case 0x09 -> describeAccess(descriptor, "store", channels);
      case 0x02, 0x03 -> describeAccess(descriptor, atomic, "");
      case 0x1b, 0x1c -> describeAccess(descriptor, formatFloatAtomic(descriptor), "");
      case 0x05 -> ofOperation("image load", channels, formatSurface(descriptor));
      case 0x0d -> ofOperation("image store", channels, formatSurface(descriptor));
      case 0x06, 0x07 -> ofOperation("image " + atomic, formatSurface(descriptor));
      case 0x10 ->
          ofOperation("global memory load", formatScatteredSize(descriptor, a64ElementBytes));
      case 0x1a ->
          ofOperation("global memory store", formatScatteredSize(descriptor, a64ElementBytes));
      case 0x11 -> ofOperation("global memory load", channels);
      case 0x19 -> ofOperation("global memory store", channels);
      case 0x14 -> ofOperation("global memory block load", formatBlockSize(descriptor));
      case 0x15 -> ofOperation("global memory block store", formatBlockSize(descriptor));
      case 0x12, 0x13 -> ofOperation("global memory " + atomic);
      case 0x1d, 0x1e -> ofOperation("global memory " + formatFloatAtomic(descriptor));
      default -> null;
    };
  }

  /** Formats the binding table index in the low byte of {@code descriptor}. */
  static String formatSurface(int descriptor) {
    int index = getField(descriptor, 7, 0);
    return index == DataPort.BINDLESS ? "bindless" : "surface " + index;
  }

  /** Describes an access with a 32-bit address. Without a surface, its base is that of scratch. */
  private static MessageDescription describeAccess(int descriptor, String operation, String size) {
    int index = getField(descriptor, 7, 0);
    return index <= DataPort.BINDLESS
        ? ofOperation("buffer " + operation, size, formatSurface(descriptor))
        : ofOperation((index == DataPort.SHARED ? "shared memory " : "scratch ") + operation, size);
  }

  private static String formatFloatAtomic(int descriptor) {
    return "atomic float " + FLOAT_ATOMICS.get(getField(descriptor, 10, 8));
  }

  private static String formatScatteredSize(int descriptor, int elementBytes) {
    return formatBytes(elementBytes << getField(descriptor, 11, 10));
  }

  private static String formatBlockSize(int descriptor) {
    return formatBytes(DataPort.OWORD_BYTES << Math.max(0, getField(descriptor, 10, 8) - 1));
  }
}
