package dev.kiln.intel.abi;

import dev.kiln.elf.Binding;
import dev.kiln.elf.KernelArguments;
import dev.kiln.elf.PushedValue;
import dev.kiln.elf.format.Field;
import dev.kiln.elf.format.Table;
import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.memory.ByteColumn;

/** Writes the {@code .ze_info} YAML that Level Zero and OpenCL use to launch a compute kernel. */
final class ZeInfoWriter {
  /**
   * The first version that Intel's driver loads on Xe3, where it assumes that older files are not
   * correct with a write-back L1 cache. A driver that predates the version still loads the file.
   */
  static final String VERSION = "1.61";

  private static final byte[] START =
      AsciiWriter.encodeAscii("---\nversion: '" + VERSION + "'\nkernels:\n  - name: '");
  private static final byte[] WALK_ORDER =
      AsciiWriter.encodeAscii(
          "'\n    user_attributes:\n      intel_reqd_workgroup_walk_order: [ 0, 1, 2 ]");
  private static final byte[] SIMD_SIZE =
      AsciiWriter.encodeAscii("\n    execution_env:\n      simd_size: ");
  private static final byte[] GRF_COUNT = AsciiWriter.encodeAscii("\n      grf_count: ");
  private static final byte[] BARRIER_COUNT = AsciiWriter.encodeAscii("\n      barrier_count: ");
  private static final byte[] SLM_SIZE = AsciiWriter.encodeAscii("\n      slm_size: ");
  private static final byte[] SPILL_SIZE = AsciiWriter.encodeAscii("\n      spill_size: ");
  private static final byte[] HAS_DPAS = AsciiWriter.encodeAscii("\n      has_dpas: true");
  private static final byte[] RAY_QUERIES =
      AsciiWriter.encodeAscii(
          "\n      has_rtcalls: true\n      disable_mid_thread_preemption: true");
  private static final byte[] INLINE_SIZE =
      AsciiWriter.encodeAscii("\n      inline_data_payload_size: ");
  private static final byte[] REQUIRED_SIZE =
      AsciiWriter.encodeAscii("\n      required_work_group_size: [ ");
  private static final byte[] COMMA = AsciiWriter.encodeAscii(", ");
  private static final byte[] END_OF_LIST = AsciiWriter.encodeAscii(" ]");

  private static final byte[] ARGUMENTS = AsciiWriter.encodeAscii("\n    payload_arguments:");
  private static final byte[] BY_VALUE = encodeArgumentPrefix("arg_byvalue");
  private static final byte[] GROUP_COUNT = encodeArgumentPrefix("group_count");
  private static final byte[] LOCAL_SIZE = encodeArgumentPrefix("local_size");
  private static final byte[] CONST_BASE = encodeArgumentPrefix("const_base");
  private static final byte[] BUFFER_ADDRESS = encodeArgumentPrefix("buffer_address");
  private static final byte[] BUFFER = encodeStatefulArgumentPrefix("global");
  private static final byte[] IMAGE = encodeStatefulArgumentPrefix("image");
  private static final byte[] SAMPLER = encodeStatefulArgumentPrefix("sampler");
  private static final byte[] SIZE = AsciiWriter.encodeAscii("\n        size: ");
  private static final byte[] ARG_INDEX = AsciiWriter.encodeAscii("\n        arg_index: ");
  private static final byte[] SOURCE_OFFSET = AsciiWriter.encodeAscii("\n        source_offset: ");
  private static final byte[] SAMPLER_INDEX = AsciiWriter.encodeAscii("\n        sampler_index: ");
  private static final byte[] READ_ONLY =
      AsciiWriter.encodeAscii("\n        access_type: readonly");
  private static final byte[] READ_WRITE =
      AsciiWriter.encodeAscii("\n        access_type: readwrite");

  private static final byte[] TABLE = AsciiWriter.encodeAscii("\n    binding_table_indices:");
  private static final byte[] BTI_VALUE = AsciiWriter.encodeAscii("\n      - bti_value: ");
  private static final byte[] LOCAL_IDS =
      AsciiWriter.encodeLines(
          "    per_thread_payload_arguments:",
          "      - arg_type: local_id",
          "        offset: 0",
          "        size: ");
  private static final byte[] SCRATCH =
      AsciiWriter.encodeLines(
          "    per_thread_memory_buffers:",
          "      - type: scratch",
          "        usage: single_space",
          "        size: ");
  private static final byte[] END = AsciiWriter.encodeAscii("\n...\n");

  private ZeInfoWriter() {}

  private static byte[] encodeArgumentPrefix(String type) {
    return AsciiWriter.encodeAscii("\n      - arg_type: " + type + "\n        offset: ");
  }

  private static byte[] encodeStatefulArgumentPrefix(String addressSpace) {
    return AsciiWriter.encodeLines(
        "      - arg_type: arg_bypointer",
        "        offset: 0",
        "        size: 0",
        "        addrmode: stateful",
        "        addrspace: " + addressSpace,
        "        arg_index: ");
  }

  static void write(
      DeviceInfo device,
      ByteColumn entryName,
      MetadataBuilder metadata,
      int recordsArgument,
      ByteColumn out) {
    out.addAll(START);
    AsciiWriter.addKernelName(out, entryName);
    out.addAll(WALK_ORDER);
    writeExecutionEnvironment(device, metadata, out);
    writePayloadArguments(metadata, recordsArgument, out);
    writeBindingTable(metadata, out);
    int idBytes =
        ComputePayload.computeLocalIdBytes(device.registerBytes(), metadata.get(Field.SIMD_WIDTH));
    writeNonzeroEntry(out, LOCAL_IDS, metadata.get(Field.LOCAL_ID_DIMENSIONS) * idBytes);
    writeNonzeroEntry(out, SCRATCH, metadata.get(Field.SCRATCH_BYTES));
    out.addAll(END);
  }

  private static void writeExecutionEnvironment(
      DeviceInfo device, MetadataBuilder metadata, ByteColumn out) {
    writeEntry(out, SIMD_SIZE, metadata.get(Field.SIMD_WIDTH));
    writeEntry(out, GRF_COUNT, metadata.get(Field.REGISTERS));
    writeNonzeroEntry(out, BARRIER_COUNT, metadata.get(Field.USES_BARRIER));
    writeNonzeroEntry(out, SLM_SIZE, metadata.get(Field.SHARED_BYTES));
    writeNonzeroEntry(out, SPILL_SIZE, metadata.get(Field.SCRATCH_BYTES));
    if (metadata.get(Field.USES_SYSTOLIC_ARRAY) != 0) {
      out.addAll(HAS_DPAS);
    }
    if (metadata.get(Field.RAY_STACK_SETS) > 0) {
      out.addAll(RAY_QUERIES);
    }
    if (device.has(DeviceFeature.COMPUTE_INLINE_DATA) && metadata.get(Field.PUSH_BYTES) > 0) {
      writeEntry(out, INLINE_SIZE, ComputePayload.INLINE_BYTES);
    }
    if (metadata.get(Field.WORKGROUP_SIZE_X) != 0) {
      writeEntry(out, REQUIRED_SIZE, metadata.get(Field.WORKGROUP_SIZE_X));
      writeEntry(out, COMMA, metadata.get(Field.WORKGROUP_SIZE_Y));
      writeEntry(out, COMMA, metadata.get(Field.WORKGROUP_SIZE_Z));
      out.addAll(END_OF_LIST);
    }
  }

  /**
   * Writes the arguments that the code uses. Intel's loader ignores a value for an index that is
   * skipped.
   */
  private static void writePayloadArguments(
      MetadataBuilder metadata, int recordsArgument, ByteColumn out) {
    out.addAll(ARGUMENTS);
    for (int row = 0; row < metadata.rowCount(Table.BINDINGS); row++) {
      for (int element = 0; element < countBindingTableEntries(metadata, row); element++) {
        writeDescriptorArgument(
            metadata, row, element, metadata.bindingArgument(row) + element, out);
      }
    }
    boolean usesRecords = false;
    for (int row = 0; row < metadata.rowCount(Table.PUSHED_VALUES); row++) {
      writePushedArgument(metadata, row, out);
      usesRecords |= metadata.pushedArgument(row) == recordsArgument;
    }
    if (!usesRecords) {
      // The loader rejects an index above the highest one listed, so an empty value reserves it.
      writeValueArgument(0, 0, recordsArgument, 0, out);
    }
  }

  private static void writeDescriptorArgument(
      MetadataBuilder metadata, int row, int element, int argument, ByteColumn out) {
    switch (metadata.bindingKind(row)) {
      case UNIFORM_BUFFER, STORAGE_BUFFER, ACCELERATION_STRUCTURE ->
          writeEntry(out, BUFFER, argument);
      case SAMPLER -> {
        writeEntry(out, SAMPLER, argument);
        writeEntry(out, SAMPLER_INDEX, metadata.bindingIndex(row) + element);
      }
      default -> writeEntry(out, IMAGE, argument);
    }
    out.addAll(metadata.isWritten(row) ? READ_WRITE : READ_ONLY);
  }

  private static void writePushedArgument(MetadataBuilder metadata, int row, ByteColumn out) {
    PushedValue.Source source = metadata.pushedSource(row);
    int argument = metadata.pushedArgument(row);
    if (source == PushedValue.Source.TABLE_BUFFER_SIZES) {
      writeBufferSizes(metadata, row, out);
    } else if (argument != KernelArguments.NONE) {
      writeValueArgument(
          metadata.pushedOffset(row),
          metadata.pushedSize(row),
          argument,
          metadata.pushedSourceOffset(row),
          out);
    } else {
      byte[] prefix =
          switch (source) {
            case WORKGROUP_COUNT -> GROUP_COUNT;
            case WORKGROUP_SIZE -> LOCAL_SIZE;
            case CONSTANT_DATA_ADDRESS -> CONST_BASE;
            case BUFFER_ADDRESS -> BUFFER_ADDRESS;
            default -> throw new IllegalStateException("the loader does not supply " + source);
          };
      writeEntry(out, prefix, metadata.pushedOffset(row));
      writeEntry(out, SIZE, metadata.pushedSize(row));
      if (source == PushedValue.Source.BUFFER_ADDRESS) {
        writeEntry(out, ARG_INDEX, metadata.bindingArgument(metadata.findAddressedBuffer(row)));
      }
    }
  }

  /**
   * Maps an array of sizes that is indexed by argument to the pushed one, which is indexed by
   * binding-table entry.
   */
  private static void writeBufferSizes(MetadataBuilder metadata, int pushedRow, ByteColumn out) {
    for (int row = 0; row < metadata.rowCount(Table.BINDINGS); row++) {
      int start = metadata.bindingIndex(row) * Integer.BYTES;
      int size =
          Math.min(
              metadata.bindingCount(row) * Integer.BYTES, metadata.pushedSize(pushedRow) - start);
      if (metadata.isTableBuffer(row) && size > 0) {
        writeValueArgument(
            metadata.pushedOffset(pushedRow) + start,
            size,
            metadata.pushedArgument(pushedRow),
            metadata.bindingArgument(row) * Integer.BYTES,
            out);
      }
    }
  }

  private static void writeValueArgument(
      int offset, int size, int argument, int sourceOffset, ByteColumn out) {
    writeEntry(out, BY_VALUE, offset);
    writeEntry(out, SIZE, size);
    writeEntry(out, ARG_INDEX, argument);
    writeEntry(out, SOURCE_OFFSET, sourceOffset);
  }

  private static void writeBindingTable(MetadataBuilder metadata, ByteColumn out) {
    int emptySize = out.size();
    out.addAll(TABLE);
    for (int row = 0; row < metadata.rowCount(Table.BINDINGS); row++) {
      if (metadata.bindingKind(row) != Binding.Kind.SAMPLER) {
        for (int element = 0; element < countBindingTableEntries(metadata, row); element++) {
          writeEntry(out, BTI_VALUE, metadata.bindingIndex(row) + element);
          writeEntry(out, ARG_INDEX, metadata.bindingArgument(row) + element);
        }
      }
    }
    removeEmptyList(out, emptySize, TABLE);
  }

  private static int countBindingTableEntries(MetadataBuilder metadata, int row) {
    return metadata.isBindless(row) ? 0 : metadata.bindingCount(row);
  }

  private static void removeEmptyList(ByteColumn out, int start, byte[] heading) {
    if (out.size() == start + heading.length) {
      out.resize(start);
    }
  }

  private static void writeNonzeroEntry(ByteColumn out, byte[] key, int value) {
    if (value != 0) {
      writeEntry(out, key, value);
    }
  }

  private static void writeEntry(ByteColumn out, byte[] key, int value) {
    out.addAll(key);
    AsciiWriter.addNumber(out, value);
  }
}
