package dev.kiln.intel.stage.mesh;

import static dev.kiln.intel.stage.common.UrbOffsets.DWORDS_PER_MESSAGE;
import static dev.kiln.intel.stage.common.UrbOffsets.DWORDS_PER_SLOT;
import static dev.kiln.memory.PowersOfTwo.alignUp;

import dev.kiln.elf.MeshState;
import dev.kiln.elf.Varying;
import dev.kiln.elf.format.Field;
import dev.kiln.intel.abi.MetadataBuilder;
import dev.kiln.intel.device.Erratum;
import dev.kiln.intel.stage.common.StageContext;
import dev.kiln.intel.stage.common.UrbOffsets;
import dev.kiln.ir.ShaderException;
import dev.kiln.ir.ShaderInfo;
import dev.kiln.ir.VaryingSlot;

/** Lays out the URB entry of a mesh shader, as {@link MeshState} describes it. */
final class MeshEntryLayout {
  /** A dword of the primitive header. The other fields are where a vertex has them. */
  static final int CULL_DWORD = 3;

  /** A padding dword of the header, which keeps the shading rate for a shader that reads it. */
  private static final int SAVED_RATE_DWORD = 4;

  private static final int MAX_PACKED_VERTICES = 255;

  private final StageContext context;
  private final ShaderInfo info;
  private final MetadataBuilder metadata;

  private boolean hasHeader;
  private boolean hasShadingRate;
  private boolean copiesToVertices;
  private boolean packsIndices;

  /** The number to add to {@link UrbOffsets#getPrimitiveSlot} for the slot in a primitive. */
  private int dataSlotShift;

  private int primitiveBytes;
  private int vertexBytes;
  private int primitiveOffset;
  private int vertexOffset;

  MeshEntryLayout(StageContext context) {
    this.context = context;
    info = context.info;
    metadata = context.metadata;
  }

  /** Assigns the slots within a vertex and a primitive, and adds them to the metadata. */
  void assignSlots() {
    hasShadingRate =
        context.state.variableShadingRate()
            && context.usage.getOutputMask(VaryingSlot.SHADING_RATE) != 0;
    hasHeader =
        hasShadingRate
            || (getMask(VaryingSlot.LAYER)
                    | getMask(VaryingSlot.VIEWPORT)
                    | getMask(VaryingSlot.CULL_PRIMITIVE)
                    | context.usage.getOutputReadMask(VaryingSlot.SHADING_RATE))
                != 0;
    long dataSlotMask = 0;
    for (int slot = 0; slot < VaryingSlot.COUNT; slot++) {
      dataSlotMask |= isPrimitiveData(slot) ? 1L << UrbOffsets.getPrimitiveSlot(slot) : 0;
    }
    int headerSlotCount = hasHeader ? MeshState.PRIMITIVE_HEADER_BYTES / UrbOffsets.SLOT_BYTES : 0;
    dataSlotShift =
        headerSlotCount - (dataSlotMask == 0 ? 0 : Long.numberOfTrailingZeros(dataSlotMask) & -2);
    primitiveBytes =
        alignSize(
            (dataSlotShift + Long.SIZE - Long.numberOfLeadingZeros(dataSlotMask))
                * UrbOffsets.SLOT_BYTES);
    copiesToVertices =
        context.selection.device.hasErratum(Erratum.PRIMITIVE_DATA_WITH_DISTANCES)
            && dataSlotMask != 0
            && (getMask(VaryingSlot.DISTANCES) | getMask(VaryingSlot.DISTANCES + 1)) != 0;
    vertexBytes = MeshState.ALIGNMENT;
    for (int slot = 0; slot < VaryingSlot.COUNT; slot++) {
      if (getMask(slot) != 0
          && slot != VaryingSlot.PRIMITIVE_INDICES
          && slot != VaryingSlot.SHADING_RATE) {
        addOutput(slot);
      }
    }
    if (hasShadingRate) {
      metadata.addPrimitiveVarying(Varying.Kind.SHADING_RATE, 0, 0, 1 << UrbOffsets.SHADING_RATE);
    }
    context.usage.addDistanceMasks(info, metadata);
  }

  private void addOutput(int slot) {
    Varying.Kind kind =
        switch (slot) {
          case VaryingSlot.POSITION -> Varying.Kind.POSITION;
          case VaryingSlot.POINT_SIZE -> Varying.Kind.POINT_SIZE;
          case VaryingSlot.DISTANCES, VaryingSlot.DISTANCES + 1 -> Varying.Kind.DISTANCES;
          case VaryingSlot.LAYER -> Varying.Kind.LAYER;
          case VaryingSlot.VIEWPORT -> Varying.Kind.VIEWPORT;
          case VaryingSlot.PRIMITIVE_ID -> Varying.Kind.PRIMITIVE_ID;
          case VaryingSlot.CULL_PRIMITIVE -> Varying.Kind.CULL_PRIMITIVE;
          default -> Varying.Kind.GENERIC;
        };
    int location =
        kind == Varying.Kind.GENERIC
            ? slot
            : kind == Varying.Kind.DISTANCES ? slot - VaryingSlot.DISTANCES : 0;
    int dword = getDwordOffset(VaryingSlot.toAddress(slot, 0));
    int dwordMask = getMask(slot) << dword % DWORDS_PER_SLOT;
    if (info.isPerPrimitive(slot)) {
      metadata.addPrimitiveVarying(kind, location, dword / DWORDS_PER_SLOT, dwordMask);
    } else {
      metadata.addOutput(kind, location, dword / DWORDS_PER_SLOT, dwordMask);
    }
    if (!info.isPerPrimitive(slot) || (copiesToVertices && isPrimitiveData(slot))) {
      vertexBytes =
          Math.max(vertexBytes, alignSize((getVertexDwordOffset(slot) + 1) * Integer.BYTES));
    }
  }

  /** Positions the arrays, adds them to the metadata, and returns the size of the entry. */
  int assignOffsets(boolean storesEntireIndices) {
    ShaderInfo.Mesh mesh = info.mesh;
    int primitiveCount = Math.max(mesh.maxPrimitives, 1);
    int vertexCount = mesh.maxVertices + (copiesToVertices ? primitiveCount : 0);
    packsIndices =
        storesEntireIndices && mesh.verticesPerPrimitive > 1 && vertexCount <= MAX_PACKED_VERTICES;
    primitiveOffset =
        alignSize(MeshState.INDEX_OFFSET + primitiveCount * getStride(MeshStoreGroups.INDICES));
    vertexOffset = primitiveOffset + primitiveCount * primitiveBytes;
    int entryBytes = vertexOffset + vertexCount * vertexBytes;
    if (entryBytes > UrbEntryAccess.MAX_ENTRY_BYTES) {
      throw ShaderException.ofLimit(
          "%d vertices of %d bytes and %d primitives of %d bytes need a URB entry of %d bytes, but the limit is %d"
              .formatted(
                  vertexCount,
                  vertexBytes,
                  primitiveCount,
                  primitiveBytes,
                  entryBytes,
                  UrbEntryAccess.MAX_ENTRY_BYTES));
    }
    metadata.set(Field.VERTICES_PER_PRIMITIVE, mesh.verticesPerPrimitive);
    metadata.set(Field.OUTPUT_VERTICES, mesh.maxVertices);
    metadata.set(Field.OUTPUT_PRIMITIVES, primitiveCount);
    metadata.set(Field.PACKS_INDICES, packsIndices);
    metadata.set(Field.HAS_PRIMITIVE_HEADER, hasHeader);
    metadata.set(Field.PRIMITIVE_BYTES, primitiveBytes);
    metadata.set(Field.VERTEX_BYTES, vertexBytes);
    metadata.set(Field.COPIES_PRIMITIVES_TO_VERTICES, copiesToVertices);
    return entryBytes;
  }

  private static int alignSize(int bytes) {
    return alignUp(bytes, MeshState.ALIGNMENT);
  }

  /** Returns the components of {@code slot} that the entry has. */
  int getMask(int slot) {
    // A dynamic index may access any declared location, and the next stage may read any of them.
    boolean isUserData = slot < VaryingSlot.LOCATION_COUNT || slot == VaryingSlot.PRIMITIVE_ID;
    return context.usage.getOutputMask(slot)
        | context.usage.getOutputReadMask(slot)
        | (isUserData ? info.outputs[slot] : 0);
  }

  /** Returns whether {@code slot} is an output that a primitive has after its header. */
  boolean isPrimitiveData(int slot) {
    return getMask(slot) != 0
        && (slot == VaryingSlot.PRIMITIVE_ID
            || (slot < VaryingSlot.LOCATION_COUNT && info.isPerPrimitive(slot)));
  }

  /**
   * Returns the dword offset of the output {@code address} within its vertex, primitive or set of
   * indices, or {@link UrbOffsets#UNMAPPED} if it is not stored.
   */
  int getDwordOffset(int address) {
    int slot = VaryingSlot.slot(address);
    if (slot == VaryingSlot.PRIMITIVE_INDICES) {
      return VaryingSlot.component(address);
    }
    if (slot == VaryingSlot.SHADING_RATE) {
      return context.usage.getOutputReadMask(slot) != 0
          ? SAVED_RATE_DWORD
          : hasShadingRate ? UrbOffsets.SHADING_RATE : UrbOffsets.UNMAPPED;
    }
    if (getMask(slot) == 0) {
      return UrbOffsets.UNMAPPED;
    }
    if (isPrimitiveData(slot)) {
      return (dataSlotShift + UrbOffsets.getPrimitiveSlot(slot)) * DWORDS_PER_SLOT
          + VaryingSlot.component(address);
    }
    return slot == VaryingSlot.CULL_PRIMITIVE ? CULL_DWORD : UrbOffsets.computeDwordOffset(address);
  }

  /**
   * Returns the dword offset in a vertex of {@code slot}, or of its copy if it is primitive data.
   */
  static int getVertexDwordOffset(int slot) {
    return slot == VaryingSlot.PRIMITIVE_ID
        ? MeshState.COPIED_PRIMITIVE_ID_DWORD
        : UrbOffsets.computeDwordOffset(VaryingSlot.toAddress(slot, 0));
  }

  /** Returns whether {@code dword} of a primitive is in its header. */
  boolean isInHeader(int dword) {
    return hasHeader && dword < DWORDS_PER_MESSAGE;
  }

  /** Returns the byte offset in the entry of one of the arrays of {@link MeshStoreGroups}. */
  int getOffset(int array) {
    return switch (array) {
      case MeshStoreGroups.INDICES -> MeshState.INDEX_OFFSET;
      case MeshStoreGroups.PRIMITIVES -> primitiveOffset;
      default -> vertexOffset;
    };
  }

  /** Returns the size in bytes of an element of {@code array}. */
  int getStride(int array) {
    return switch (array) {
      case MeshStoreGroups.INDICES ->
          (packsIndices ? 1 : info.mesh.verticesPerPrimitive) * Integer.BYTES;
      case MeshStoreGroups.PRIMITIVES -> primitiveBytes;
      default -> vertexBytes;
    };
  }

  boolean hasHeader() {
    return hasHeader;
  }

  /** Returns whether the header has the shading rate that the shader stores. */
  boolean hasShadingRate() {
    return hasShadingRate;
  }

  boolean packsIndices() {
    return packsIndices;
  }

  boolean copiesToVertices() {
    return copiesToVertices;
  }
}
