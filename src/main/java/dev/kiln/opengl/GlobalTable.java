package dev.kiln.opengl;

import dev.kiln.opengl.GlslType.Numeric;
import dev.kiln.opengl.GlslType.Scalar;
import dev.kiln.spirv.grammar.Decoration;
import dev.kiln.spirv.grammar.OpcodeClass;
import dev.kiln.spirv.grammar.SpirvOpcode;
import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntSupplier;

/** The types, constants and other global declarations of a module, except for its variables. */
final class GlobalTable {
  private final Annotations annotations;
  private final IntSupplier idAllocator;
  private final List<int[]> instructions = new ArrayList<>();
  private final Int2ObjectMap<int[]> definitions = new Int2ObjectOpenHashMap<>();

  /** The IDs of the declarations that can be shared, by their words with a result ID of 0. */
  private final Map<IntList, Integer> sharedIds = new HashMap<>();

  private final Map<GlslType, Integer> aggregateIds = new HashMap<>();

  GlobalTable(Annotations annotations, IntSupplier idAllocator) {
    this.annotations = annotations;
    this.idAllocator = idAllocator;
  }

  List<int[]> instructions() {
    return instructions;
  }

  void addInstruction(int[] instruction) {
    instructions.add(instruction);
    SpirvOpcode opcode = Words.decodeOpcode(instruction[0]);
    if (opcode.opcodeClass.leadingWordCount > OpcodeClass.Format.NO_RESULT) {
      int resultIndex = opcode.opcodeClass.leadingWordCount - 1;
      int id = instruction[resultIndex];
      definitions.put(id, instruction);
      if (opcode != SpirvOpcode.OpTypeStruct && opcode != SpirvOpcode.OpTypeArray) {
        IntList key = new IntArrayList(instruction);
        key.set(resultIndex, 0);
        sharedIds.putIfAbsent(key, id);
      }
    }
  }

  int[] getDefinition(int id) {
    int[] definition = definitions.get(id);
    if (definition == null) {
      throw ProgramException.ofMalformedModule("ID " + id + " is not a type or a constant");
    }
    return definition;
  }

  boolean isDefinedBy(int id, SpirvOpcode opcode) {
    return definitions.containsKey(id) && Words.decodeOpcode(definitions.get(id)[0]) == opcode;
  }

  /** Returns the low word of the scalar constant {@code id}. */
  int getConstant(int id) {
    if (!isDefinedBy(id, SpirvOpcode.OpConstant) && !isDefinedBy(id, SpirvOpcode.OpSpecConstant)) {
      throw ProgramException.ofUnsupported(
          "an array length or member index that is not a literal constant (ID "
              + id
              + ") is not supported in an OpenGL interface");
    }
    return getDefinition(id)[CodeCursor.OPERAND];
  }

  int getPointee(int pointerTypeId) {
    return getDefinition(pointerTypeId)[3];
  }

  /** Returns the type of the part of {@code typeId} that {@code indices} select. */
  int findPartType(int typeId, int... indices) {
    int part = typeId;
    for (int index : indices) {
      part = getDefinition(part)[isDefinedBy(part, SpirvOpcode.OpTypeStruct) ? 2 + index : 2];
    }
    return part;
  }

  int stripArrays(int typeId) {
    int element = typeId;
    while (isDefinedBy(element, SpirvOpcode.OpTypeArray)) {
      element = findPartType(element, 0);
    }
    return element;
  }

  /** Moves the existing pointer type {@code definition} to {@code storageClass}. */
  void setStorageClass(int[] definition, int storageClass) {
    sharedIds.remove(IntList.of(definition[0], 0, definition[2], definition[3]));
    definition[2] = storageClass;
    sharedIds.putIfAbsent(IntList.of(definition[0], 0, storageClass, definition[3]), definition[1]);
  }

  /** Returns the ID of a type or constant, whose {@code operands} exclude the result ID. */
  int declare(SpirvOpcode opcode, int... operands) {
    int resultIndex = opcode.opcodeClass.leadingWordCount - 1;
    IntArrayList words = new IntArrayList(operands);
    words.add(resultIndex - 1, 0);
    int[] instruction = Words.encodeInstruction(opcode, words.toIntArray());
    Integer existing = sharedIds.get(IntList.of(instruction));
    if (existing != null) {
      return existing;
    }
    instruction[resultIndex] = idAllocator.getAsInt();
    addInstruction(instruction);
    return instruction[resultIndex];
  }

  int declarePointer(int storageClass, int typeId) {
    return declare(SpirvOpcode.OpTypePointer, storageClass, typeId);
  }

  int declareInt(int value) {
    return declare(SpirvOpcode.OpConstant, declareType(Numeric.INT), value);
  }

  /** Declares a float, or a vector if there are several {@code values}. */
  int declareFloats(float... values) {
    int[] components = new int[values.length];
    Arrays.setAll(
        components,
        i ->
            declare(
                SpirvOpcode.OpConstant,
                declareType(Numeric.FLOAT),
                Float.floatToRawIntBits(values[i])));
    int type = declareType(new Numeric(Scalar.FLOAT, 1, values.length));
    return values.length == 1
        ? components[0]
        : declare(SpirvOpcode.OpConstantComposite, Words.concatenate(components, type));
  }

  /** Declares {@code type}, which contains no sampler or image, with its layout and names. */
  int declareType(GlslType type) {
    if (type instanceof Numeric numeric) {
      return declareNumeric(numeric);
    }
    Integer id = aggregateIds.get(type);
    if (id == null) {
      id =
          type instanceof GlslType.Array array
              ? declareArray(declareType(array.element()), array.length(), array.stride())
              : declareStruct((GlslType.Struct) type);
      aggregateIds.put(type, id);
    }
    return id;
  }

  int declareArray(int elementId, int length, int stride) {
    int id = declare(SpirvOpcode.OpTypeArray, elementId, declareInt(length));
    if (stride != 0) {
      annotations.setDecoration(id, Decoration.ARRAY_STRIDE, stride);
    }
    return id;
  }

  private int declareStruct(GlslType.Struct struct) {
    List<GlslType.Member> members = struct.members();
    int id =
        declare(
            SpirvOpcode.OpTypeStruct,
            members.stream().mapToInt(member -> declareType(member.type())).toArray());
    annotations.setName(id, struct.name());
    for (int i = 0; i < members.size(); i++) {
      GlslType.Member member = members.get(i);
      long target = Annotations.getMemberTarget(id, i);
      annotations.setName(target, member.name());
      annotations.setDecoration(target, Decoration.OFFSET, member.offset());
      if (member.matrixStride() != 0) {
        annotations.setDecoration(target, Decoration.COL_MAJOR);
        annotations.setDecoration(target, Decoration.MATRIX_STRIDE, member.matrixStride());
      }
    }
    return id;
  }

  private int declareNumeric(Numeric type) {
    int bitCount = type.scalar().byteSize() * Byte.SIZE;
    int id =
        switch (type.scalar()) {
          case BOOL -> declare(SpirvOpcode.OpTypeBool);
          case FLOAT16, FLOAT, DOUBLE -> declare(SpirvOpcode.OpTypeFloat, bitCount);
          case INT8, INT16, INT, INT64 -> declare(SpirvOpcode.OpTypeInt, bitCount, 1);
          case UINT8, UINT16, UINT, UINT64 -> declare(SpirvOpcode.OpTypeInt, bitCount, 0);
        };
    id = type.rows() > 1 ? declare(SpirvOpcode.OpTypeVector, id, type.rows()) : id;
    return type.columns() > 1 ? declare(SpirvOpcode.OpTypeMatrix, id, type.columns()) : id;
  }
}
