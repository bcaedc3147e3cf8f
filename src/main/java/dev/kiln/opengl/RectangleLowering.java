package dev.kiln.opengl;

import static dev.kiln.opengl.CodeCursor.OPERAND;
import static dev.kiln.opengl.CodeCursor.RESULT;
import static dev.kiln.opengl.CodeCursor.RESULT_TYPE;

import dev.kiln.opengl.GlslType.Numeric;
import dev.kiln.spirv.grammar.Capability;
import dev.kiln.spirv.grammar.ImageOperandMask;
import dev.kiln.spirv.grammar.ImageType;
import dev.kiln.spirv.grammar.OpcodeClass;
import dev.kiln.spirv.grammar.SpirvOpcode;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntOpenHashSet;
import it.unimi.dsi.fastutil.ints.IntSet;

/**
 * Turns rectangle images into 2D images, which the driver samples with unnormalized coordinates.
 * Such a sampler takes no texel offset, so offsets are added to the coordinates.
 */
final class RectangleLowering {
  private static final int DIMENSION_WORD = 3;
  private static final int DEPTH_WORD = 4;
  private static final int SAMPLED_WORD = 7;
  private static final int DIMENSION_2D = 1;
  private static final int UNKNOWN_DEPTH = 2;
  private static final int COORDINATE = OPERAND + 1;
  private static final int ONE_OFFSET = ImageOperandMask.CONST_OFFSET | ImageOperandMask.OFFSET;

  private final GlobalTable globals;

  /** The sampled rectangle image types, with and without a sampler. */
  private final IntSet textureTypes;

  private final ValueTypes valueTypes;

  private RectangleLowering(ModuleEditor module, IntSet textureTypes) {
    this.textureTypes = textureTypes;
    valueTypes = new ValueTypes(module);
    globals = module.globals();
  }

  static void lowerModule(ModuleEditor module) {
    IntSet textureTypes = new IntOpenHashSet();
    module.globals().instructions().forEach(words -> lowerDeclaration(words, textureTypes));
    module.header().removeCapability(Capability.SampledRect.number);
    module.header().removeCapability(Capability.ImageRect.number);
    if (!textureTypes.isEmpty()) {
      module.rewriteCode(new RectangleLowering(module, textureTypes)::rewriteInstruction);
    }
  }

  private static void lowerDeclaration(int[] words, IntSet textureTypes) {
    SpirvOpcode opcode = Words.decodeOpcode(words[0]);
    if (opcode == SpirvOpcode.OpTypeImage
        && words[DIMENSION_WORD] == ImageType.DIMENSION_RECTANGLE) {
      words[DIMENSION_WORD] = DIMENSION_2D;
      // This keeps the type distinct from the module's own 2D type.
      words[DEPTH_WORD] = UNKNOWN_DEPTH;
      if (words[SAMPLED_WORD] == 1) {
        textureTypes.add(words[1]);
      }
    } else if (opcode == SpirvOpcode.OpTypeSampledImage && textureTypes.contains(words[2])) {
      textureTypes.add(words[1]);
    }
  }

  private void rewriteInstruction(CodeCursor cursor, CodeBuilder builder) {
    SpirvOpcode opcode = cursor.opcode();
    if (opcode == SpirvOpcode.OpImageQuerySize && readsRectangle(cursor)) {
      builder.emitInstruction(
          SpirvOpcode.OpImageQuerySizeLod,
          cursor.word(RESULT_TYPE),
          cursor.word(RESULT),
          cursor.word(OPERAND),
          globals.declareInt(0));
    } else if (opcode.opcodeClass == OpcodeClass.SAMPLE
        && !opcode.name().endsWith("Fetch")
        && readsRectangle(cursor)) {
      rewriteSample(cursor, builder);
    } else {
      builder.copyInstruction(cursor);
    }
  }

  private boolean readsRectangle(CodeCursor cursor) {
    return textureTypes.contains(valueTypes.getTypeId(cursor.word(OPERAND)));
  }

  private void rewriteSample(CodeCursor cursor, CodeBuilder builder) {
    String name = cursor.opcode().name();
    int maskWord = COORDINATE + (name.contains("Dref") || name.endsWith("Gather") ? 2 : 1);
    int mask = maskWord < cursor.wordCount() ? cursor.word(maskWord) : 0;
    if ((mask & (ImageOperandMask.CONST_OFFSETS | ImageOperandMask.OFFSETS)) != 0) {
      throw ProgramException.ofUnsupported(
          "textureGatherOffsets on a rectangle texture is not supported");
    }
    if ((mask & ONE_OFFSET) == 0) {
      builder.copyInstruction(cursor);
      return;
    }
    int offsetWord =
        maskWord
            + 1
            + Integer.bitCount(mask & (ImageOperandMask.BIAS | ImageOperandMask.LOD))
            + 2 * Integer.bitCount(mask & ImageOperandMask.GRAD);
    IntArrayList words = new IntArrayList(cursor.copyWords(0));
    int offset = words.removeInt(offsetWord);
    words.set(maskWord, mask & ~ONE_OFFSET);
    words.set(
        COORDINATE, emitOffset(builder, cursor.word(COORDINATE), offset, name.contains("Proj")));
    words.removeInt(0);
    builder.emitInstruction(cursor.opcode(), words.toIntArray());
  }

  /** Returns {@code coordinate}, which may have a third and a fourth component, plus an offset. */
  private int emitOffset(CodeBuilder builder, int coordinate, int offset, boolean isProjective) {
    int addend = builder.emitValue(SpirvOpcode.OpConvertSToF, Numeric.VEC2, offset);
    if (isProjective) {
      int divisor = builder.emitValue(SpirvOpcode.OpCompositeExtract, Numeric.FLOAT, coordinate, 2);
      addend = builder.emitValue(SpirvOpcode.OpVectorTimesScalar, Numeric.VEC2, addend, divisor);
    }
    int type = valueTypes.getTypeId(coordinate);
    int[] parts = new int[valueTypes.getNumericType(coordinate).rows() - 1];
    parts[0] = addend;
    for (int i = 1; i < parts.length; i++) {
      parts[i] = globals.declareFloats(0);
    }
    int padded =
        parts.length == 1
            ? addend
            : builder.emitValue(SpirvOpcode.OpCompositeConstruct, type, parts);
    return builder.emitValue(SpirvOpcode.OpFAdd, type, coordinate, padded);
  }
}
