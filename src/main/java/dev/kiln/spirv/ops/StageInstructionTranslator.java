package dev.kiln.spirv.ops;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.elf.GeometryState;
import dev.kiln.elf.StageState;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.spirv.core.InstructionTranslator;
import dev.kiln.spirv.core.TranslationContext;
import dev.kiln.spirv.grammar.NumericType;
import dev.kiln.spirv.grammar.SpirvOpcode;
import dev.kiln.spirv.io.ExecutionModeTranslator;
import dev.kiln.spirv.io.OutputVariables;
import dev.kiln.spirv.io.StreamOutputMap;

/**
 * Translates the instructions that are specific to geometry, mesh or fragment shaders, and
 * OpReadClockKHR.
 */
public final class StageInstructionTranslator extends InstructionTranslator {
  private final ExecutionModeTranslator modes;
  private final OutputVariables outputs;
  private final ConversionTranslator conversions;

  public StageInstructionTranslator(
      TranslationContext context,
      ExecutionModeTranslator modes,
      OutputVariables outputs,
      ConversionTranslator conversions) {
    super(context);
    this.modes = modes;
    this.outputs = outputs;
    this.conversions = conversions;
  }

  public void translateEffect() {
    Op op = cursor.opcode().op;
    if (op == Op.EMIT_VERTEX || op == Op.END_PRIMITIVE) {
      translateGeometryInstruction(op);
    } else if (op == Op.SET_MESH_OUTPUTS) {
      requireStage(StageState.Kind.MESH, "this instruction");
      builder.emit(
          op, getScalarOperand(0, NumericType.INT32), getScalarOperand(1, NumericType.INT32));
    } else {
      requireStage(StageState.Kind.FRAGMENT, "this instruction");
      builder.emit(op, op == Op.DEMOTE ? builder.getBool(true) : NONE);
    }
  }

  public int translateQuery() {
    if (cursor.opcode() == SpirvOpcode.OpIsHelperInvocationEXT) {
      requireStage(StageState.Kind.FRAGMENT, "this instruction");
      requireResult(NumericType.BOOL);
      return values.append(builder.emit(Op.IS_HELPER, NONE));
    }
    int numericType = getResultNumericType(NumericType.INTEGER);
    int clock = builder.emitTyped(Op.CLOCK, Type.ofVector(Type.B32, 2), 0, 0, 0);
    int dwords = values.append(builder.extractComponent(clock, 0));
    values.append(builder.extractComponent(clock, 1));
    return conversions.emitBitcast(
        dwords, 2, NumericType.scalarType(numericType), NumericType.componentCount(numericType));
  }

  private void translateGeometryInstruction(Op op) {
    requireStage(StageState.Kind.GEOMETRY, "this instruction");
    long stream = cursor.hasOperand(0) ? getConstantOperand(0) : 0;
    require(
        stream >= 0 && stream < StreamOutputMap.STREAM_COUNT,
        "stream %s is out of range [0, %s)",
        stream,
        StreamOutputMap.STREAM_COUNT);
    // Only stream 0 is rasterized, so without transform feedback the strips of other streams are
    // discarded.
    if (stream != 0
        && info.geometry.output != GeometryState.Output.POINTS
        && !modes.hasTransformFeedback()) {
      return;
    }
    if (op == Op.EMIT_VERTEX) {
      outputs.storeOutputs((int) stream);
      info.geometry.activeStreams |= 1 << stream;
    }
    builder.emit(op, NONE, (int) stream);
  }
}
