package dev.kiln.opengl;

import static dev.kiln.opengl.CodeCursor.EXTENDED_NUMBER;
import static dev.kiln.opengl.CodeCursor.RESULT;
import static dev.kiln.opengl.CodeCursor.RESULT_TYPE;

import dev.kiln.opengl.GlslType.Numeric;
import dev.kiln.spirv.grammar.BuiltIn;
import dev.kiln.spirv.grammar.Decoration;
import dev.kiln.spirv.grammar.ExecutionMode;
import dev.kiln.spirv.grammar.GlslStd450;
import dev.kiln.spirv.grammar.SpirvOpcode;
import dev.kiln.spirv.grammar.StorageClass;
import java.util.function.Consumer;

/**
 * Converts a fragment shader from OpenGL's window coordinates to the GPU's rows. A driver draws to
 * a texture with row 0 at the bottom and to a window with row 0 at the top, so the mapping is in a
 * uniform: window y is {@code row * gl_KilnWindowY.x + gl_KilnWindowY.y}.
 */
final class WindowOriginLowering {
  private static final int SCALE = 0;
  private static final int OFFSET = 1;
  private static final int Y = 1;

  private final ModuleEditor module;
  private final GlobalTable globals;
  private final GlobalVariable windowY;
  private final PointerRedirector redirector;
  private final boolean isUpperLeft;
  private final boolean isCenterInteger;

  private WindowOriginLowering(ModuleEditor module) {
    this.module = module;
    globals = module.globals();
    redirector = new PointerRedirector(module);
    windowY =
        module.addVariable(
            "gl_KilnWindowY",
            StorageClass.UNIFORM_CONSTANT,
            globals.declareType(Numeric.VEC2),
            globals.declareFloats(1, 0));
    ModuleHeader header = module.header();
    isUpperLeft = header.removeMode(ExecutionMode.OriginUpperLeft);
    isCenterInteger = header.removeMode(ExecutionMode.PixelCenterInteger);
    header.removeMode(ExecutionMode.OriginLowerLeft);
    header.addMode(ExecutionMode.OriginUpperLeft);
  }

  static void lowerModule(ModuleEditor module) {
    WindowOriginLowering lowering = new WindowOriginLowering(module);
    VariableUses uses = new VariableUses(module);
    lowering.replaceBuiltIn(BuiltIn.FragCoord, uses, lowering::emitFragCoord);
    lowering.replaceBuiltIn(BuiltIn.SamplePosition, uses, lowering::emitSamplePosition);
    lowering.redirector.rewriteCode();
    module.rewriteCode(lowering::rewriteInstruction);
  }

  /** Emits the conversion of a built-in's {@code value}, and returns its result. */
  private interface Conversion {
    int emit(CodeBuilder builder, int value);
  }

  private void replaceBuiltIn(BuiltIn builtIn, VariableUses uses, Conversion conversion) {
    module
        .findBuiltIn(StorageClass.INPUT, builtIn.number)
        .filter(uses::isUsed)
        .ifPresent(variable -> {
          GlobalVariable input =
              module.addVariable(variable.name(), StorageClass.INPUT, variable.typeId(), 0);
          module.annotations().setDecoration(input.id(), Decoration.BUILT_IN, builtIn.number);
          GlobalVariable converted = redirector.makePrivate(variable);
          Consumer<CodeBuilder> prologue =
              builder ->
                  builder.emitStore(conversion.emit(builder, builder.emitLoad(input)), converted);
          module.wrapEntryPoint(prologue, _ -> {});
        });
  }

  private int emitFragCoord(CodeBuilder builder, int position) {
    int row = builder.emitValue(SpirvOpcode.OpCompositeExtract, Numeric.FLOAT, position, Y);
    int y = emitMultiplyAdd(builder, row, builder.emitLoad(windowY, OFFSET));
    if (isUpperLeft) {
      GlobalVariable height =
          module.addVariable(
              "gl_KilnFramebufferHeight", StorageClass.UNIFORM_CONSTANT, Numeric.FLOAT);
      y = builder.emitValue(SpirvOpcode.OpFSub, Numeric.FLOAT, builder.emitLoad(height), y);
    }
    int result = builder.emitValue(SpirvOpcode.OpCompositeInsert, Numeric.VEC4, y, position, Y);
    return isCenterInteger
        ? builder.emitValue(
            SpirvOpcode.OpFSub, Numeric.VEC4, result, globals.declareFloats(0.5f, 0.5f, 0, 0))
        : result;
  }

  private int emitSamplePosition(CodeBuilder builder, int position) {
    int half = globals.declareFloats(0.5f);
    int y = builder.emitValue(SpirvOpcode.OpCompositeExtract, Numeric.FLOAT, position, Y);
    int centered = builder.emitValue(SpirvOpcode.OpFSub, Numeric.FLOAT, y, half);
    int mirrored = emitMultiplyAdd(builder, centered, half);
    return builder.emitValue(SpirvOpcode.OpCompositeInsert, Numeric.VEC2, mirrored, position, Y);
  }

  /** Emits {@code value * scale + addend}. */
  private int emitMultiplyAdd(CodeBuilder builder, int value, int addend) {
    return builder.emitExtended(
        GlslStd450.Fma, Numeric.FLOAT, value, builder.emitLoad(windowY, SCALE), addend);
  }

  private void rewriteInstruction(CodeCursor cursor, CodeBuilder builder) {
    switch (cursor.opcode()) {
      case OpDPdy, OpDPdyFine, OpDPdyCoarse -> {
        int result = cursor.word(RESULT);
        int type = cursor.word(RESULT_TYPE);
        int derivative = builder.emitValue(cursor.opcode(), type, cursor.word(CodeCursor.OPERAND));
        Numeric numeric = (Numeric) module.types().readType(type);
        int scale = builder.emitLoad(windowY, SCALE);
        if (numeric.scalar() != GlslType.Scalar.FLOAT) {
          scale =
              builder.emitValue(SpirvOpcode.OpFConvert, new Numeric(numeric.scalar(), 1, 1), scale);
        }
        builder.emitInstruction(
            numeric.rows() == 1 ? SpirvOpcode.OpFMul : SpirvOpcode.OpVectorTimesScalar,
            type,
            result,
            derivative,
            scale);
      }
      default -> {
        if (isInterpolationAtOffset(cursor)) {
          int offsetWord = EXTENDED_NUMBER + 2;
          int scales =
              builder.emitValue(
                  SpirvOpcode.OpCompositeConstruct,
                  Numeric.VEC2,
                  globals.declareFloats(1),
                  builder.emitLoad(windowY, SCALE));
          cursor.setWord(
              offsetWord,
              builder.emitValue(SpirvOpcode.OpFMul, Numeric.VEC2, cursor.word(offsetWord), scales));
        }
        builder.copyInstruction(cursor);
      }
    }
  }

  private boolean isInterpolationAtOffset(CodeCursor cursor) {
    return cursor.opcode() == SpirvOpcode.OpExtInst
        && cursor.word(EXTENDED_NUMBER) == GlslStd450.InterpolateAtOffset.number
        && cursor.word(CodeCursor.OPERAND) == module.importGlslStd450();
  }
}
