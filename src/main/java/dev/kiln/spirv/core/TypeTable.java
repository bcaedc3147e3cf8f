package dev.kiln.spirv.core;

import dev.kiln.elf.Binding;
import dev.kiln.ir.ShaderException;
import dev.kiln.ir.Type;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import dev.kiln.spirv.grammar.MatrixShape;
import dev.kiln.spirv.grammar.NumericType;
import dev.kiln.spirv.grammar.SpirvOpcode;
import dev.kiln.spirv.grammar.StorageClass;
import dev.kiln.spirv.reader.SpirvModule;

/**
 * The types of the module being translated. A type is an index into the table. A value is a flat
 * list of scalars, in which each child of a composite has a fixed scalar index.
 */
public final class TypeTable {
  public static final int NONE = 0;

  // The kinds of type.
  public static final int VOID = 0;
  public static final int SCALAR = 1;
  public static final int IMAGE = 2;
  public static final int SAMPLER = 3;
  public static final int SAMPLED_IMAGE = 4;
  public static final int POINTER = 5;
  static final int FUNCTION = 6;
  public static final int BUFFER_DESCRIPTOR = 7;
  public static final int VECTOR = 8;
  public static final int MATRIX = 9;
  public static final int ARRAY = 10;
  public static final int STRUCT = 11;

  /** A ray query is an array of this many dwords, whose element type has the same id. */
  public static final int RAY_QUERY_SCALAR_COUNT = 10;

  /** The length of a runtime array. */
  public static final int UNSIZED = 0;

  /** The {@link #arrayStride} of an element type whose arrays have different strides. */
  public static final int AMBIGUOUS = -1;

  // The fields of a type.
  static final int KIND = 0;
  static final int ID = 1;
  static final int NUMERIC_TYPE = 2;
  static final int SCALAR_COUNT = 3;
  static final int ELEMENT = 4;
  static final int LENGTH = 5;

  /**
   * Depends on the kind: signedness, a storage class, an image's {@code TextureOperands} bits, a
   * vector's {@link MatrixShape}, or the entry of the first member.
   */
  static final int PAYLOAD = 6;

  static final int BYTES = 7;
  static final int ALIGNMENT = 8;
  static final int EXPLICIT_BYTES = 9;
  static final int LOCATION_COUNT = 10;
  static final int DEPTH = 11;
  static final int ARRAY_STRIDE = 12;
  private static final int TYPE_FIELD_COUNT = 13;

  // The fields of a member.
  private static final int MEMBER_TYPE = 0;
  private static final int MEMBER_SCALAR_INDEX = 1;
  private static final int MEMBER_OFFSET = 2;
  private static final int MEMBER_LOCATION = 3;
  private static final int MEMBER_HAS_LOCATION = 4;
  private static final int MEMBER_FIELD_COUNT = 5;

  private final SpirvModule module;
  private final IntColumn typesById;
  private final IntColumn entries;
  private final IntColumn members;

  TypeTable(ColumnArena arena, SpirvModule module) {
    this.module = module;
    typesById = arena.newIntColumn();
    entries = arena.newIntColumn();
    members = arena.newIntColumn();
  }

  void reset() {
    typesById.reset(module.idBound(), NONE);
    entries.reset(TYPE_FIELD_COUNT, 0);
    members.clear();
  }

  /** Adds a type whose other fields are zero. */
  int add(int id, int kind) {
    int type = entries.size();
    entries.extend(type + TYPE_FIELD_COUNT, 0);
    set(type, KIND, kind);
    set(type, ID, id);
    typesById.set(id, type);
    return type;
  }

  void set(int type, int field, int value) {
    entries.set(type + field, value);
  }

  int nextMemberEntry() {
    return members.size();
  }

  /**
   * Adds a structure member. If {@code hasLocation} is false, {@code location} is relative to the
   * structure's location.
   */
  void addMember(int type, int scalarIndex, int offset, int location, boolean hasLocation) {
    members.add(type);
    members.add(scalarIndex);
    members.add(offset);
    members.add(location);
    members.add(hasLocation ? 1 : 0);
  }

  boolean isDeclared(int id) {
    return typesById.get(id) != NONE;
  }

  public int getType(int id) {
    int type = typesById.get(id);
    if (type == NONE) {
      throw ShaderException.ofInvalid(module.formatId(id) + " is not a type");
    }
    return type;
  }

  public int kind(int type) {
    return entries.get(type + KIND);
  }

  public int id(int type) {
    return entries.get(type + ID);
  }

  public int numericType(int type) {
    return entries.get(type + NUMERIC_TYPE);
  }

  /**
   * Returns the number of scalars in a value of {@code type}. It exceeds {@code
   * TranslationLimits.MAX_SCALAR_COUNT} if no value can have this type.
   */
  public int scalarCount(int type) {
    return entries.get(type + SCALAR_COUNT);
  }

  /**
   * Returns the element type of an array, matrix, vector or image, or the pointee type of a
   * pointer, which is NONE if the pointer is untyped.
   */
  public int element(int type) {
    return entries.get(type + ELEMENT);
  }

  /** Returns the number of children of the composite {@code type}. */
  public int length(int type) {
    return entries.get(type + LENGTH);
  }

  public boolean isComposite(int type) {
    return kind(type) >= VECTOR;
  }

  /** Whether a scalar type is a signed integer. */
  public boolean isSigned(int type) {
    return entries.get(type + PAYLOAD) != 0;
  }

  /**
   * Returns the {@link MatrixShape} of {@code type}. A cooperative matrix is a vector of the
   * elements that one invocation owns.
   */
  public int matrixShape(int type) {
    return kind(type) == VECTOR ? entries.get(type + PAYLOAD) : MatrixShape.NONE;
  }

  public int storageClass(int pointer) {
    return entries.get(pointer + PAYLOAD);
  }

  public boolean isRayQuery(int type) {
    return kind(type) == ARRAY && id(element(type)) == id(type);
  }

  /** Returns whether {@code type} is an acceleration structure, which is a 64-bit scalar. */
  public boolean isAccelerationStructure(int type) {
    return kind(type) == SCALAR
        && module.isDefinedBy(id(type), SpirvOpcode.OpTypeAccelerationStructureKHR);
  }

  /** Returns the size of a descriptor of {@code type} in a heap in bytes, or 0 for other types. */
  public int getDescriptorBytes(int type) {
    return switch (kind(type)) {
      case SAMPLER -> Binding.SAMPLER_DESCRIPTOR_BYTES;
      case IMAGE, SAMPLED_IMAGE, BUFFER_DESCRIPTOR -> Binding.RESOURCE_DESCRIPTOR_BYTES;
      default -> isAccelerationStructure(type) ? Binding.RESOURCE_DESCRIPTOR_BYTES : 0;
    };
  }

  public boolean isAddress(int type) {
    return kind(type) == POINTER && storageClass(type) == StorageClass.PHYSICAL_STORAGE_BUFFER;
  }

  /**
   * Returns the dimension and flags of {@code image}, as a {@code TextureOperands} immediate
   * without a kind.
   */
  public int textureBits(int image) {
    return entries.get(image + PAYLOAD);
  }

  /** Returns the size of {@code type} in bytes, in Kiln's implicit layout. */
  public int byteSize(int type) {
    return entries.get(type + BYTES);
  }

  public int alignment(int type) {
    return entries.get(type + ALIGNMENT);
  }

  /**
   * Returns the size of {@code type} in bytes, in the explicit layout of its decorations; 0 for a
   * runtime array.
   */
  public int explicitByteSize(int type) {
    return entries.get(type + EXPLICIT_BYTES);
  }

  /** Returns the number of locations that {@code type} occupies as an input or output. */
  public int locationCount(int type) {
    return entries.get(type + LOCATION_COUNT);
  }

  /**
   * Returns the stride that all decorated arrays of {@code element} have, 0 if there are none, or
   * AMBIGUOUS.
   */
  public int arrayStride(int element) {
    return entries.get(element + ARRAY_STRIDE);
  }

  int depth(int type) {
    return entries.get(type + DEPTH);
  }

  public int getChildType(int type, int index) {
    return kind(type) == STRUCT ? getMemberField(type, index, MEMBER_TYPE) : element(type);
  }

  /**
   * Returns the index of the first scalar of child {@code index} among the scalars of {@code type}.
   */
  public int getChildScalarIndex(int type, int index) {
    return kind(type) == STRUCT
        ? getMemberField(type, index, MEMBER_SCALAR_INDEX)
        : index * scalarCount(element(type));
  }

  /**
   * Returns the index of the child of {@code type} that contains the scalar at {@code scalarIndex}.
   */
  public int findChildAtScalar(int type, int scalarIndex) {
    return kind(type) == STRUCT
        ? findLastMember(type, MEMBER_SCALAR_INDEX, scalarIndex)
        : scalarIndex / scalarCount(element(type));
  }

  /**
   * Returns the index of the child that contains the byte at {@code offset}, in the implicit
   * layout.
   */
  public int findChildAtOffset(int type, int offset) {
    return kind(type) == STRUCT
        ? findLastMember(type, MEMBER_OFFSET, offset)
        : offset / byteSize(element(type));
  }

  /** Returns the byte offset of the child at {@code index}, in the implicit layout. */
  public int getChildOffset(int type, int index) {
    return kind(type) == STRUCT ? memberOffset(type, index) : index * byteSize(element(type));
  }

  /** The index of the last member whose {@code field} is at most {@code limit}. */
  private int findLastMember(int type, int field, int limit) {
    int low = 0;
    for (int high = length(type) - 1; low < high; ) {
      int middle = (low + high + 1) >>> 1;
      if (getMemberField(type, middle, field) <= limit) {
        low = middle;
      } else {
        high = middle - 1;
      }
    }
    return low;
  }

  /**
   * Returns the non-composite type that contains the scalar at {@code scalarIndex} of {@code type}.
   */
  public int findLeafType(int type, int scalarIndex) {
    int leaf = type;
    for (int remainder = scalarIndex; isComposite(leaf); ) {
      int index = findChildAtScalar(leaf, remainder);
      remainder -= getChildScalarIndex(leaf, index);
      leaf = getChildType(leaf, index);
    }
    return leaf;
  }

  /** Returns the IR type of the scalar at {@code scalarIndex} of {@code type}. */
  public int findScalarIrType(int type, int scalarIndex) {
    int numericType = numericType(type);
    if (numericType != NumericType.NONE) {
      return NumericType.scalarType(numericType);
    }
    int leaf = findLeafType(type, scalarIndex);
    return kind(leaf) == SCALAR
        ? NumericType.scalarType(numericType(leaf))
        : isAddress(leaf) ? Type.B64 : Type.B32;
  }

  /**
   * Returns the byte offset of member {@code index} of {@code structure}, in the implicit layout.
   */
  public int memberOffset(int structure, int index) {
    return getMemberField(structure, index, MEMBER_OFFSET);
  }

  public long getMemberLocation(int structure, int index, long structureLocation) {
    boolean hasLocation = getMemberField(structure, index, MEMBER_HAS_LOCATION) != 0;
    return getMemberField(structure, index, MEMBER_LOCATION)
        + (hasLocation ? 0 : structureLocation);
  }

  /** Returns the {@code DecorationTable} target of member {@code index} of {@code structure}. */
  public int getMemberTarget(int structure, int index) {
    return module.payloads.get(id(structure)) + index;
  }

  /**
   * Returns the innermost element type of {@code type}, or {@code type} itself if it is not an
   * array.
   */
  public int stripArrays(int type) {
    int inner = type;
    while (kind(inner) == ARRAY) {
      inner = element(inner);
    }
    return inner;
  }

  /**
   * Returns whether values of the types {@code first} and {@code second} are interchangeable. A
   * module may declare the same pointer type twice.
   */
  boolean isCompatible(int first, int second) {
    return first == second
        || (numericType(first) != NumericType.NONE
            && numericType(first) == numericType(second)
            && matrixShape(first) == matrixShape(second))
        || (kind(first) == POINTER
            && kind(second) == POINTER
            && storageClass(first) == storageClass(second)
            && element(first) == element(second));
  }

  public void requireMatch(int actual, int expected) {
    if (!isCompatible(actual, expected)) {
      throw ShaderException.ofInvalid(
          "expected type "
              + module.formatId(id(expected))
              + ", but found type "
              + module.formatId(id(actual)));
    }
  }

  public void requireKind(int type, int kind, String name) {
    if (kind(type) != kind) {
      throw ShaderException.ofInvalid("type " + module.formatId(id(type)) + " is not " + name);
    }
  }

  private int getMemberField(int structure, int index, int field) {
    return members.get(entries.get(structure + PAYLOAD) + index * MEMBER_FIELD_COUNT + field);
  }
}
