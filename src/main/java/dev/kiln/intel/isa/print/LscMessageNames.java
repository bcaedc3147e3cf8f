package dev.kiln.intel.isa.print;

import static dev.kiln.intel.isa.print.MessageDescription.formatBytes;
import static dev.kiln.intel.isa.print.MessageDescription.formatChannels;
import static dev.kiln.intel.isa.print.MessageDescription.getField;
import static dev.kiln.intel.isa.print.MessageDescription.ofOperation;

import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.LscDescriptor;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.SharedFunction;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Names the messages of the load/store cache. */
final class LscMessageNames {
  private static final int FIRST_ATOMIC = 8;
  private static final List<String> ATOMICS =
      List.of(
          ("increment,decrement,load,exchange,add,subtract,signed min,signed max,unsigned min,"
                  + "unsigned max,compare-exchange,float add,float subtract,float min,float max,"
                  + "float compare-exchange,and,or,xor")
              .split(","));
  private static final int[] VECTOR_LENGTHS = {1, 2, 3, 4, 8, 16, 32, 64};
  private static final int[] ELEMENT_BYTES = {1, 2, 4, 8, 1, 2, 2, 0};

  private LscMessageNames() {}

  /** Returns null for an unknown opcode. */
  static @Nullable MessageDescription describe(
      SharedFunction unit, MachineInstructionList code, int inst) {
    int descriptor = code.descriptor(inst);
    int opcode = getField(descriptor, 5, 0);
    int addressType = descriptor & LscDescriptor.BINDING_TABLE;
    int elementBytes = ELEMENT_BYTES[getField(descriptor, 11, 9)];
    String space = formatSpace(unit, addressType);
    String surface = formatSurface(addressType, code, inst);
    String channels = formatChannels(getField(descriptor, 15, 12));
    return switch (opcode) {
      case LscDescriptor.LOAD, LscDescriptor.STORE ->
          ofOperation(
              space
                  + ((descriptor & LscDescriptor.TRANSPOSED) == 0 ? "" : " block")
                  + (opcode == LscDescriptor.LOAD ? " load" : " store"),
              formatBytes(elementBytes * VECTOR_LENGTHS[getField(descriptor, 14, 12)]),
              surface);
      case LscDescriptor.LOAD_CHANNELS, LscDescriptor.LOAD_SAMPLE ->
          ofOperation(space + " load", channels, surface);
      case LscDescriptor.STORE_CHANNELS, LscDescriptor.STORE_SAMPLE ->
          ofOperation(space + " store", channels, surface);
      case LscDescriptor.FENCE -> ofOperation(space + " fence");
      default ->
          opcode < FIRST_ATOMIC || opcode >= FIRST_ATOMIC + ATOMICS.size()
              ? null
              : ofOperation(
                  space + " atomic " + ATOMICS.get(opcode - FIRST_ATOMIC),
                  formatBytes(elementBytes),
                  surface);
    };
  }

  private static String formatSpace(SharedFunction unit, int addressType) {
    return switch (unit) {
      case SLM -> "shared memory";
      case TGM -> "image";
      case URB -> "URB";
      default -> addressType == LscDescriptor.FLAT ? "global memory" : "buffer";
    };
  }

  private static String formatSurface(int addressType, MachineInstructionList code, int inst) {
    return switch (addressType) {
      case LscDescriptor.FLAT -> "";
      case LscDescriptor.BINDLESS -> "bindless";
      case LscDescriptor.SURFACE_STATE -> "scratch or other surface state";
      default ->
          code.has(inst, InstructionControl.EXTENDED_IN_ADDRESS)
              ? "computed surface"
              : "surface " + (code.extendedDescriptor(inst) >>> LscDescriptor.BINDING_TABLE_SHIFT);
    };
  }
}
