package dev.kiln.spirv.memory;

import static dev.kiln.ir.Ir.NONE;
import static dev.kiln.spirv.grammar.TranslationLimits.checkObjectSize;

import dev.kiln.elf.Binding;
import dev.kiln.ir.InstructionFlags;
import dev.kiln.ir.Ir;
import dev.kiln.ir.MemoryAccessFlags;
import dev.kiln.ir.Op;
import dev.kiln.ir.ResourceTable;
import dev.kiln.ir.ShaderException;
import dev.kiln.ir.TextureOperands;
import dev.kiln.ir.Type;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import dev.kiln.spirv.core.InstructionTranslator;
import dev.kiln.spirv.core.TranslationContext;
import dev.kiln.spirv.core.TypeTable;
import dev.kiln.spirv.grammar.BuiltIn;
import dev.kiln.spirv.grammar.Capability;
import dev.kiln.spirv.grammar.Decoration;
import dev.kiln.spirv.grammar.ImageType;
import dev.kiln.spirv.reader.DecorationTable;
import dev.kiln.spirv.reader.InstructionCursor;

/** Adds a resource entry for each descriptor variable at its first access, and emits handles. */
public final class DescriptorAllocator extends InstructionTranslator {
  static final int NO_HEAP = 0;

  private static final int UNALLOCATED = -1;
  private static final int SAMPLED = 1;
  private static final int MAX_SEARCHED_ENTRIES = 64;

  // Indexed by variable id: its resource entry. Indexed by the id of a descriptor type: the entry
  // of its heap view.
  private final IntColumn allocations;
  // Indexed by resource entry: the MemoryAccessFlags qualifiers of its variable.
  private final IntColumn entryQualifiers;

  // The entries of the resource heap's views as uniform and storage buffers, or UNALLOCATED.
  private int uniformBufferView;
  private int storageBufferView;
  private int heapViewCount;

  DescriptorAllocator(ColumnArena arena, TranslationContext context) {
    super(context);
    allocations = arena.newIntColumn();
    entryQualifiers = arena.newIntColumn();
  }

  void reset() {
    allocations.reset(module.idBound(), UNALLOCATED);
    entryQualifiers.clear();
    uniformBufferView = UNALLOCATED;
    storageBufferView = UNALLOCATED;
    heapViewCount = 0;
  }

  /** Emits the handle of the buffer in {@code variable} that {@code pointer} points into. */
  int emitBufferHandle(PointerCursor pointer, int variable) {
    requireId(
        !pointer.hasQualifier(PointerCursor.DESCRIPTOR_ARRAY),
        variable,
        "the array of buffers %s must be indexed before it is accessed");
    return emitResource(getOrAddBufferEntry(variable, pointer.space), pointer.base);
  }

  /**
   * Emits the handle of the image or sampler at {@code pointer}. {@code handleIndex} 1 selects the
   * sampler of a combined image sampler.
   */
  public int emitHandle(PointerCursor pointer, int handleIndex) {
    int variable = pointer.variable;
    if (pointer.hasQualifier(PointerCursor.HEAP)) {
      return emitHeapHandle(pointer);
    }
    if (types.kind(pointer.type) == TypeTable.SCALAR) {
      return emitSceneAddress(pointer);
    }
    boolean isCombined = types.kind(pointer.type) == TypeTable.SAMPLED_IMAGE;
    int type = isCombined ? types.element(pointer.type) : pointer.type;
    // GLSL's samplerBuffer has a sampled-image type, but its descriptor contains no sampler.
    boolean hasSampler =
        isCombined
            && TextureOperands.dimension(types.textureBits(type)) != TextureOperands.DIM_BUFFER;
    if (handleIndex > 0 && !hasSampler) {
      return builder.getUndef(Type.B32);
    }
    if (allocations.get(variable) == UNALLOCATED) {
      allocations.set(
          variable,
          types.kind(type) == TypeTable.SAMPLER
              ? addEntry(variable, Binding.Kind.SAMPLER, 0)
              : addEntry(variable, getImageKind(type), getImageFormat(type)));
      if (hasSampler) {
        addEntry(variable, Binding.Kind.SAMPLER, 0);
      }
    }
    return emitResource(allocations.get(variable) + handleIndex, pointer.base);
  }

  /** Returns the {@link Binding#set} of the heap that {@code variable} is, or {@link #NO_HEAP}. */
  int findHeap(int variable) {
    int builtIn = decorations.getValue(variable, Decoration.BUILT_IN, DecorationTable.ABSENT);
    return builtIn == BuiltIn.ResourceHeapEXT.number
        ? Binding.RESOURCE_HEAP
        : builtIn == BuiltIn.SamplerHeapEXT.number ? Binding.SAMPLER_HEAP : NO_HEAP;
  }

  /** Emits the handle of the buffer whose descriptor is at {@code pointer} in a heap. */
  int emitHeapBufferHandle(PointerCursor pointer, boolean isUniform) {
    if (isUniform && uniformBufferView == UNALLOCATED) {
      uniformBufferView = addHeapView(Binding.Kind.UNIFORM_BUFFER, 0);
    } else if (!isUniform && storageBufferView == UNALLOCATED) {
      storageBufferView = addHeapView(Binding.Kind.STORAGE_BUFFER, 0);
    }
    return emitHeapResource(
        pointer,
        isUniform ? uniformBufferView : storageBufferView,
        Binding.RESOURCE_DESCRIPTOR_BYTES);
  }

  /**
   * Returns the qualifiers of the image {@code handle}, or the most conservative ones if the image
   * is unknown.
   */
  public int getImageQualifiers(int handle) {
    Ir ir = builder.ir();
    return ir.op(handle) == Op.RESOURCE
        ? entryQualifiers.get(ir.immediate(handle, 0))
        : MemoryAccessFlags.VOLATILE | MemoryAccessFlags.COHERENT;
  }

  private int emitHeapHandle(PointerCursor pointer) {
    int type = pointer.type;
    int id = types.id(type);
    if (allocations.get(id) == UNALLOCATED) {
      allocations.set(
          id,
          switch (types.kind(type)) {
            case TypeTable.SAMPLER -> addHeapView(Binding.Kind.SAMPLER, 0);
            case TypeTable.IMAGE -> addHeapView(getImageKind(type), getImageFormat(type));
            case TypeTable.SCALAR -> addHeapView(Binding.Kind.ACCELERATION_STRUCTURE, 0);
            default ->
                throw ShaderException.ofInvalid(
                    "a descriptor of type "
                        + module.formatId(id)
                        + " cannot be loaded from a heap");
          });
    }
    int entry = allocations.get(id);
    entryQualifiers.set(
        entry,
        entryQualifiers.get(entry) | (pointer.qualifiers & PointerCursor.SYNCHRONIZING_QUALIFIERS));
    int handle = emitHeapResource(pointer, entry, types.getDescriptorBytes(type));
    return types.kind(type) == TypeTable.SCALAR
        ? builder.emitConversion(Op.SCENE_ADDRESS, Type.B64, handle)
        : handle;
  }

  private int addHeapView(Binding.Kind kind, int format) {
    int heap = kind == Binding.Kind.SAMPLER ? Binding.SAMPLER_HEAP : Binding.RESOURCE_HEAP;
    entryQualifiers.add(0);
    return info.resources.add(
        kind, heap, Binding.HEAP_DATA + ++heapViewCount, ResourceTable.UNSIZED, format);
  }

  private int emitHeapResource(PointerCursor pointer, int entry, int descriptorBytes) {
    requireId(
        findHeap(pointer.variable) == info.resources.descriptorSet(entry),
        pointer.variable,
        "heap %s cannot contain a descriptor of this type");
    require(
        pointer.offset != NONE || pointer.constantOffset % descriptorBytes == 0,
        "descriptor offset %s is not a multiple of %s",
        pointer.constantOffset,
        descriptorBytes);
    return emitResource(entry, pointer.emitElementIndex(descriptorBytes));
  }

  /** The value of an acceleration structure is its address instead of a handle. */
  private int emitSceneAddress(PointerCursor pointer) {
    if (allocations.get(pointer.variable) == UNALLOCATED) {
      allocations.set(
          pointer.variable, addEntry(pointer.variable, Binding.Kind.ACCELERATION_STRUCTURE, 0));
    }
    int handle = emitResource(allocations.get(pointer.variable), pointer.base);
    return builder.emitConversion(Op.SCENE_ADDRESS, Type.B64, handle);
  }

  private int getOrAddBufferEntry(int variable, int space) {
    if (allocations.get(variable) == UNALLOCATED) {
      Binding.Kind kind =
          space == MemoryAccessFlags.UNIFORM
              ? Binding.Kind.UNIFORM_BUFFER
              : Binding.Kind.STORAGE_BUFFER;
      allocations.set(variable, addEntry(variable, kind, 0));
    }
    return allocations.get(variable);
  }

  /**
   * Returns the entry of another variable that views the same buffers, or UNALLOCATED. Sharing it
   * lets accesses through different views be merged.
   */
  private int findBufferEntry(Binding.Kind kind, int set, int binding, int count) {
    ResourceTable resources = info.resources;
    if (kind == Binding.Kind.UNIFORM_BUFFER || kind == Binding.Kind.STORAGE_BUFFER) {
      for (int entry = Math.min(resources.size(), MAX_SEARCHED_ENTRIES) - 1; entry >= 0; entry--) {
        if (resources.binding(entry) == binding
            && resources.descriptorSet(entry) == set
            && resources.kind(entry) == kind
            && resources.descriptorCount(entry) == count) {
          return entry;
        }
      }
    }
    return UNALLOCATED;
  }

  private Binding.Kind getImageKind(int type) {
    InstructionCursor image = module.getDefinition(types.id(type));
    boolean isSampled = image.literal(ImageType.SAMPLED_OPERAND) == SAMPLED;
    return switch (image.literal(ImageType.DIMENSION_OPERAND)) {
      case ImageType.DIMENSION_SUBPASS -> Binding.Kind.INPUT_ATTACHMENT;
      case ImageType.DIMENSION_BUFFER ->
          isSampled ? Binding.Kind.UNIFORM_TEXEL_BUFFER : Binding.Kind.STORAGE_TEXEL_BUFFER;
      default -> isSampled ? Binding.Kind.SAMPLED_IMAGE : Binding.Kind.STORAGE_IMAGE;
    };
  }

  private int getImageFormat(int type) {
    return module.getDefinition(types.id(type)).literal(ImageType.FORMAT_OPERAND);
  }

  private int addEntry(int variable, Binding.Kind kind, int format) {
    if (findHeap(variable) != NO_HEAP) {
      entryQualifiers.add(0);
      return info.resources.add(kind, findHeap(variable), Binding.HEAP_DATA, 1, format);
    }
    int set = decorations.getValue(variable, Decoration.DESCRIPTOR_SET, DecorationTable.ABSENT);
    int binding = decorations.getValue(variable, Decoration.BINDING, DecorationTable.ABSENT);
    if (set == DecorationTable.ABSENT || binding == DecorationTable.ABSENT) {
      throw ShaderException.ofInvalid(
          "variable "
              + module.formatId(variable)
              + " has no "
              + (set == DecorationTable.ABSENT ? "DescriptorSet" : "Binding")
              + " decoration");
    }
    int count = 1;
    for (int type = getPointeeType(variable);
        types.kind(type) == TypeTable.ARRAY;
        type = types.element(type)) {
      count = checkObjectSize((long) count * types.length(type));
    }
    int sharedEntry = findBufferEntry(kind, set, binding, count);
    if (sharedEntry != UNALLOCATED) {
      return sharedEntry;
    }
    entryQualifiers.add(
        PointerCursor.convertDecorationsToQualifiers(decorations.getMask(variable))
            & PointerCursor.ACCESS_QUALIFIERS);
    return info.resources.add(kind, set, binding, count, format);
  }

  /**
   * Emits the handle of element {@code index} of resource {@code entry}. Producers differ in which
   * id of an access chain they decorate NonUniform, so if the module has that decoration anywhere,
   * every dynamic index is treated as non-uniform. Divergence analysis still identifies the uniform
   * ones. With descriptor heaps, every index may be non-uniform.
   */
  private int emitResource(int entry, int index) {
    int savedFlags = builder.flags();
    builder.setFlags(
        index != NONE
                && !isConstant(index)
                && (decorations.hasNonUniform() || module.declares(Capability.DescriptorHeapEXT))
            ? InstructionFlags.NON_UNIFORM
            : 0);
    int handle = builder.emit(Op.RESOURCE, index == NONE ? builder.getInt32(0) : index, entry);
    builder.setFlags(savedFlags);
    return handle;
  }
}
