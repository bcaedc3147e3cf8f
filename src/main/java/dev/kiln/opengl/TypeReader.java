package dev.kiln.opengl;

import dev.kiln.opengl.GlslType.Numeric;
import dev.kiln.opengl.GlslType.Scalar;
import dev.kiln.spirv.grammar.Decoration;
import dev.kiln.spirv.grammar.SpirvOpcode;
import dev.kiln.spirv.grammar.TranslationLimits;
import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import it.unimi.dsi.fastutil.longs.LongList;
import java.util.ArrayList;
import java.util.List;

/** Converts the types of a module to {@link GlslType}, and its constants to scalars. */
final class TypeReader {
  private static final int MAX_DEPTH = 255;

  private final GlobalTable globals;
  private final Annotations annotations;
  private final Int2ObjectMap<GlslType> types = new Int2ObjectOpenHashMap<>();
  private int depth;

  TypeReader(GlobalTable globals, Annotations annotations) {
    this.globals = globals;
    this.annotations = annotations;
  }

  GlslType readType(int id) {
    GlslType type = types.get(id);
    if (type == null) {
      if (++depth > MAX_DEPTH) {
        throw ProgramException.ofMalformedModule("types are nested over " + MAX_DEPTH + " deep");
      }
      type = convertType(id, globals.getDefinition(id));
      depth--;
      types.put(id, type);
    }
    return type;
  }

  /** Returns the bits of each scalar in constant {@code id}. True is 1. */
  LongList readScalars(int id) {
    LongList scalars = new LongArrayList();
    appendScalars(id, scalars, 0);
    return scalars;
  }

  private void appendScalars(int id, LongList scalars, int nesting) {
    int[] words = globals.getDefinition(id);
    if (nesting > MAX_DEPTH || scalars.size() > TranslationLimits.MAX_SCALAR_COUNT) {
      throw ProgramException.ofLink("the initializer with ID " + id + " is too large");
    }
    switch (Words.decodeOpcode(words[0])) {
      case OpConstantTrue, OpSpecConstantTrue -> scalars.add(1);
      case OpConstantFalse, OpSpecConstantFalse -> scalars.add(0);
      case OpConstant, OpSpecConstant ->
          scalars.add(
              Integer.toUnsignedLong(words[3])
                  | (words.length > 4 ? (long) words[4] << Integer.SIZE : 0));
      case OpConstantComposite, OpSpecConstantComposite -> {
        for (int i = CodeCursor.OPERAND; i < words.length; i++) {
          appendScalars(words[i], scalars, nesting + 1);
        }
      }
      case OpConstantNull -> {
        for (TypeLeaf leaf : TypeLeaf.flatten("", readType(words[CodeCursor.RESULT_TYPE]))) {
          scalars.size(scalars.size() + leaf.countScalars());
        }
      }
      default ->
          throw ProgramException.ofUnsupported(
              Words.decodeOpcode(words[0]) + " is not supported as a uniform's initializer");
    }
  }

  private GlslType convertType(int id, int[] words) {
    SpirvOpcode opcode = Words.decodeOpcode(words[0]);
    return switch (opcode) {
      case OpTypeBool -> Numeric.BOOL;
      case OpTypeInt -> new Numeric(convertInteger(words[2], words[3] != 0), 1, 1);
      case OpTypeFloat ->
          new Numeric(
              words[2] == Double.SIZE
                  ? Scalar.DOUBLE
                  : words[2] == Float.SIZE ? Scalar.FLOAT : Scalar.FLOAT16,
              1,
              1);
      case OpTypeVector -> new Numeric(readNumeric(words[2]).scalar(), 1, checkSize(words[3]));
      case OpTypeMatrix ->
          new Numeric(
              readNumeric(words[2]).scalar(), checkSize(words[3]), readNumeric(words[2]).rows());
      case OpTypeImage -> convertImage(words, words[7] != 2);
      case OpTypeSampledImage -> convertImage(globals.getDefinition(words[2]), true);
      case OpTypeArray, OpTypeRuntimeArray ->
          new GlslType.Array(
              readType(words[2]),
              opcode == SpirvOpcode.OpTypeArray ? Math.max(globals.getConstant(words[3]), 1) : 0,
              annotations.getValueOrZero(id, Decoration.ARRAY_STRIDE));
      case OpTypeStruct -> convertStruct(id, words);
      default ->
          throw ProgramException.ofUnsupported(opcode + " is not supported in an OpenGL interface");
    };
  }

  private static int checkSize(int count) {
    if (count < 2 || count > 4) {
      throw ProgramException.ofMalformedModule(
          "a vector or matrix has " + count + " components or columns, not 2, 3 or 4");
    }
    return count;
  }

  private Numeric readNumeric(int id) {
    if (readType(id) instanceof Numeric numeric) {
      return numeric;
    }
    throw ProgramException.ofMalformedModule("type " + id + " is not a scalar or a vector");
  }

  private static Scalar convertInteger(int bitCount, boolean isSigned) {
    return switch (bitCount) {
      case Byte.SIZE -> isSigned ? Scalar.INT8 : Scalar.UINT8;
      case Short.SIZE -> isSigned ? Scalar.INT16 : Scalar.UINT16;
      case Long.SIZE -> isSigned ? Scalar.INT64 : Scalar.UINT64;
      default -> isSigned ? Scalar.INT : Scalar.UINT;
    };
  }

  private GlslType convertImage(int[] words, boolean isSampler) {
    GlslType.Dimension[] dimensions = GlslType.Dimension.values();
    if (Integer.compareUnsigned(words[3], dimensions.length) >= 0) {
      throw ProgramException.ofMalformedModule("OpenGL has no image dimension " + words[3]);
    }
    return new GlslType.Opaque(
        isSampler,
        readNumeric(words[2]).scalar(),
        dimensions[words[3]],
        words[5] != 0,
        words[6] != 0,
        words[4] == 1,
        words[8]);
  }

  private GlslType convertStruct(int id, int[] words) {
    List<GlslType.Member> members = new ArrayList<>();
    for (int i = 2; i < words.length; i++) {
      long target = Annotations.getMemberTarget(id, i - 2);
      members.add(
          new GlslType.Member(
              annotations.getName(target),
              readType(words[i]),
              annotations.getValue(target, Decoration.OFFSET),
              annotations.getValueOrZero(target, Decoration.MATRIX_STRIDE),
              annotations.hasDecoration(target, Decoration.ROW_MAJOR)));
    }
    return new GlslType.Struct(annotations.getName(id), List.copyOf(members));
  }
}
