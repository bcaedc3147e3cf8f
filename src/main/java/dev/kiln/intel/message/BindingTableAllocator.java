package dev.kiln.intel.message;

import dev.kiln.elf.Binding;
import dev.kiln.elf.PushedValue.Source;
import dev.kiln.elf.StageState;
import dev.kiln.elf.format.Field;
import dev.kiln.intel.abi.MetadataBuilder;
import dev.kiln.intel.stage.common.PushDataReader;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.ResourceTable;
import dev.kiln.ir.ShaderInfo;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.IrBuilder;
import dev.kiln.ir.build.Shader;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import dev.kiln.state.PipelineState;

/**
 * Assigns each descriptor a binding-table, sampler-table or bindless index, as docs/abi.md
 * describes, and lowers RESOURCE to that handle. The descriptors of one class are either all in a
 * table or all bindless, so handles can pass through selects and phis as integers.
 */
final class BindingTableAllocator {
  /** The binding-table size. Higher indices are reserved by the hardware. */
  private static final int MAX_SURFACES = 240;

  /** The number of samplers that a message descriptor can index. */
  private static final int MAX_SAMPLERS = 16;

  static final int SURFACE_STATE_SHIFT = 6;
  private static final int SAMPLER_STATE_SHIFT = 5;
  private static final int UNASSIGNED = -1;

  /** Each base uses push data, so small bindings beyond this count share one base. */
  private static final int MAX_DEDICATED_BASES = 64;

  // Usage flags of a resource table entry.
  private static final int USED = 1;
  private static final int WRITTEN = 1 << 1;

  /** A class of descriptors that are either all bindless or all in a table. */
  enum DescriptorClass {
    BUFFERS,
    IMAGES,
    SAMPLERS;

    static DescriptorClass of(Binding.Kind kind) {
      return switch (kind) {
        case UNIFORM_BUFFER, STORAGE_BUFFER, ACCELERATION_STRUCTURE -> BUFFERS;
        case SAMPLER -> SAMPLERS;
        default -> IMAGES;
      };
    }
  }

  private final IrBuilder builder;
  private final ShaderInfo info;
  private final ResourceTable resources;
  private final MetadataBuilder metadata;
  private final IntColumn indices;
  private final IntColumn usageFlags;

  /** Indexed by resource table entry: the entry whose index and usage it shares. */
  private final IntColumn canonicalEntries;

  private boolean bindlessBuffers;
  private boolean bindlessImages;
  private boolean bindlessSamplers;
  private int dedicatedBaseCount;
  private int nextPackedSurface;
  private int nextPackedSampler;

  /** The usage flags of handles whose resource table entry is unknown. */
  private int unknownEntryUsage;

  BindingTableAllocator(ColumnArena arena, Shader shader, MetadataBuilder metadata) {
    builder = shader.builder();
    info = shader.info();
    resources = info.resources;
    this.metadata = metadata;
    indices = arena.newIntColumn();
    usageFlags = arena.newIntColumn();
    canonicalEntries = arena.newIntColumn();
  }

  void beginLowering() {
    indices.reset(resources.size(), UNASSIGNED);
    usageFlags.reset(resources.size(), 0);
    unknownEntryUsage = 0;
    dedicatedBaseCount = 0;
    // Index 0 is reserved for bindings with a dedicated base.
    nextPackedSurface = 1;
    nextPackedSampler = 1;
    int capacity =
        MAX_SURFACES
            - (info.stage == StageState.Kind.FRAGMENT ? PipelineState.MAX_COLOR_TARGETS : 0);
    long bufferCount = countDescriptors(DescriptorClass.BUFFERS);
    // The task and mesh stages have neither a binding table nor a sampler table.
    boolean hasNoTables = info.stage.isMeshShading();
    bindlessBuffers = hasNoTables || bufferCount > capacity;
    bindlessImages =
        hasNoTables
            || countDescriptors(DescriptorClass.IMAGES)
                > capacity - (bindlessBuffers ? 0 : bufferCount);
    bindlessSamplers = hasNoTables || countDescriptors(DescriptorClass.SAMPLERS) > MAX_SAMPLERS;
    canonicalEntries.clear();
    for (int entry = 0; entry < resources.size(); entry++) {
      canonicalEntries.add(findCanonicalEntry(entry));
    }
  }

  /**
   * Returns the first alias of {@code entry} in a compute shader, where a descriptor is one kernel
   * argument and so has one table entry. The table sizes bound the number of searches.
   */
  private int findCanonicalEntry(int entry) {
    if (info.stage.hasWorkgroup() && !isBindless(DescriptorClass.of(resources.kind(entry)))) {
      for (int other = 0; other < entry; other++) {
        if (resources.binding(other) == resources.binding(entry)
            && resources.descriptorSet(other) == resources.descriptorSet(entry)
            && resources.kind(other) == resources.kind(entry)
            && resources.descriptorCount(other) == resources.descriptorCount(entry)) {
          return other;
        }
      }
    }
    return entry;
  }

  private long countDescriptors(DescriptorClass descriptorClass) {
    long total = 0;
    for (int entry = 0; entry < resources.size(); entry++) {
      if (DescriptorClass.of(resources.kind(entry)) == descriptorClass) {
        int count = resources.descriptorCount(entry);
        total += count == ResourceTable.UNSIZED ? Integer.MAX_VALUE : Integer.toUnsignedLong(count);
      }
    }
    return total;
  }

  boolean isBindless(DescriptorClass descriptorClass) {
    return switch (descriptorClass) {
      case BUFFERS -> bindlessBuffers;
      case IMAGES -> bindlessImages;
      case SAMPLERS -> bindlessSamplers;
    };
  }

  /**
   * Emits the handle of element {@code arrayIndex}, or 0 if absent, of the entry {@code resource}.
   */
  int emitHandle(int resource, int arrayIndex) {
    int element = arrayIndex == Ir.NONE ? builder.getInt32(0) : arrayIndex;
    int entry = canonicalEntries.get(resource);
    DescriptorClass descriptorClass = DescriptorClass.of(resources.kind(entry));
    boolean sampler = descriptorClass == DescriptorClass.SAMPLERS;
    if (isBindless(descriptorClass)) {
      return emitBindlessHandle(entry, element, sampler);
    }
    if (indices.get(entry) == UNASSIGNED) {
      Field length = sampler ? Field.SAMPLER_TABLE_ENTRIES : Field.BINDING_TABLE_ENTRIES;
      indices.set(entry, metadata.get(length));
      metadata.set(length, metadata.get(length) + resources.descriptorCount(entry));
    }
    // A constant index becomes part of a message descriptor, and fused EUs may send that message
    // from a branch that is not taken. An index out of bounds must stay within the table.
    Ir ir = builder.ir();
    boolean isOutOfBounds =
        ir.isConstant(element) && ir.constantBits(element) >= resources.descriptorCount(entry);
    int first = builder.getInt32(indices.get(entry));
    return isOutOfBounds ? first : builder.emit(Op.IADD, element, first);
  }

  private int emitBindlessHandle(int entry, int element, boolean sampler) {
    if (indices.get(entry) == UNASSIGNED) {
      indices.set(entry, allocateBindlessIndex(resources.descriptorCount(entry), sampler));
    }
    int index = indices.get(entry);
    Source source =
        index == 0
            ? (sampler ? Source.SAMPLER_BASE : Source.SURFACE_BASE)
            : (sampler ? Source.PACKED_SAMPLERS : Source.PACKED_SURFACES);
    int offset =
        builder.emitWithConstant(
            Op.SHL,
            builder.emitWithConstant(Op.IADD, element, index),
            sampler ? SAMPLER_STATE_SHIFT : SURFACE_STATE_SHIFT);
    return builder.emit(
        Op.IADD, PushDataReader.emitLoad(builder, Type.B32, source, entry, 0), offset);
  }

  private int allocateBindlessIndex(int count, boolean sampler) {
    boolean large =
        count == ResourceTable.UNSIZED || Integer.compareUnsigned(count, MAX_SURFACES) > 0;
    if (large || dedicatedBaseCount < MAX_DEDICATED_BASES) {
      dedicatedBaseCount++;
      return 0;
    }
    int index = sampler ? nextPackedSampler : nextPackedSurface;
    if (sampler) {
      nextPackedSampler += count;
    } else {
      nextPackedSurface += count;
    }
    return index;
  }

  /** Records that a message accesses {@code entry}, which is negative if the entry is unknown. */
  void recordUse(int entry, boolean writes) {
    int usage = USED | (writes ? WRITTEN : 0);
    if (entry < 0) {
      unknownEntryUsage |= usage;
    } else {
      int canonical = canonicalEntries.get(entry);
      usageFlags.set(canonical, usageFlags.get(canonical) | usage);
    }
  }

  /** Adds the used bindings to the metadata. */
  void endLowering() {
    for (int entry = 0; entry < resources.size(); entry++) {
      int usage = usageFlags.get(entry) | unknownEntryUsage;
      if (usage != 0 && indices.get(entry) != UNASSIGNED) {
        Binding.Kind kind = resources.kind(entry);
        metadata.addBinding(
            resources.descriptorSet(entry),
            resources.binding(entry),
            kind,
            resources.descriptorCount(entry),
            (usage & WRITTEN) != 0 && isWritable(kind),
            isBindless(DescriptorClass.of(kind)),
            indices.get(entry));
      }
    }
  }

  private static boolean isWritable(Binding.Kind kind) {
    return kind == Binding.Kind.STORAGE_BUFFER
        || kind == Binding.Kind.STORAGE_IMAGE
        || kind == Binding.Kind.STORAGE_TEXEL_BUFFER;
  }
}
