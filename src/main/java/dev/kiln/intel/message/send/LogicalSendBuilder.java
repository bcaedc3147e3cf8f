package dev.kiln.intel.message.send;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.isa.DataPort;
import dev.kiln.intel.isa.LscDescriptor;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.intel.mir.TargetOp;
import dev.kiln.ir.InstructionFlags;
import dev.kiln.ir.Ir;
import dev.kiln.ir.LoopHint;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.IrBuilder;
import java.util.Arrays;

/**
 * Emits {@link LogicalSend} instructions. A message has one surface and one sampler for all lanes,
 * so a send with divergent handles is wrapped in a waterfall loop with one iteration per distinct
 * value.
 */
public final class LogicalSendBuilder {
  private static final int MAX_PARAMETERS = 12;
  private static final int MAX_RESULTS = Type.MAX_COMPONENTS;
  private static final int SAMPLER_INDEX_SHIFT = 8;

  private final SelectionContext selection;
  private final IrBuilder builder;
  private final int[] uniformOperands = new int[LogicalSend.FIRST_PARAMETER];
  private final int[] parameters = new int[MAX_PARAMETERS];
  private final int[] results = new int[MAX_RESULTS];
  private int lastSendInst;
  private int parameterCount;
  private int flags;
  private boolean isDivergent;

  public LogicalSendBuilder(SelectionContext selection) {
    this.selection = selection;
    builder = selection.shader.builder();
  }

  /** Resets the operands and flags for a new message. */
  public void beginMessage() {
    Arrays.fill(uniformOperands, NONE);
    parameterCount = 0;
    flags = 0;
    isDivergent = false;
  }

  /** Sets the surface of a sampler or data-port message. */
  public void setSurface(ResourceHandle surface) {
    if (surface.bindless) {
      setBindless(surface);
      uniformOperands[LogicalSend.DESCRIPTOR_OPERAND] = builder.getInt32(DataPort.BINDLESS);
    } else {
      uniformOperands[LogicalSend.DESCRIPTOR_OPERAND] = surface.value;
    }
    isDivergent |= surface.isDivergent;
  }

  /** Sets the surface of a load/store cache message. */
  public void setLscSurface(ResourceHandle surface) {
    if (surface.bindless) {
      setBindless(surface);
    } else {
      uniformOperands[LogicalSend.EXTENDED_OPERAND] =
          builder.emitWithConstant(Op.SHL, surface.value, LscDescriptor.BINDING_TABLE_SHIFT);
    }
    isDivergent |= surface.isDivergent;
  }

  private void setBindless(ResourceHandle surface) {
    flags |= LogicalSend.BINDLESS;
    // Xe-LP takes the index of the 64-byte surface state at bit 12. Later devices take its byte
    // offset.
    uniformOperands[LogicalSend.EXTENDED_OPERAND] =
        selection.device.has(DeviceFeature.EXTENDED_SURFACE_OFFSET)
            ? surface.value
            : builder.emitWithConstant(Op.SHL, surface.value, 6);
  }

  /** Sets the sampler. The surface must already be set. */
  public void setSampler(ResourceHandle sampler) {
    if (sampler.bindless) {
      uniformOperands[LogicalSend.SAMPLER_OPERAND] = sampler.value;
    } else {
      int index = builder.emitWithConstant(Op.SHL, sampler.value, SAMPLER_INDEX_SHIFT);
      uniformOperands[LogicalSend.DESCRIPTOR_OPERAND] =
          builder.emit(Op.OR, uniformOperands[LogicalSend.DESCRIPTOR_OPERAND], index);
    }
    isDivergent |= sampler.isDivergent;
  }

  /** Sets {@link LogicalSend#CONTROL_OPERAND} to {@code value}, which may be divergent. */
  public void setControl(int value) {
    uniformOperands[LogicalSend.CONTROL_OPERAND] = value;
    isDivergent |= !builder.ir().isConstant(value);
  }

  /** Adds {@code flag} to the send info of the current message. */
  public void addFlag(int flag) {
    flags |= flag;
  }

  /** Appends {@code value} as a parameter, or zero if it is {@code NONE}. */
  public void addParameter(int value) {
    parameters[parameterCount++] = value == NONE ? builder.getInt32(0) : value;
  }

  /** Removes trailing zero parameters, keeping at least {@code minCount} parameters. */
  public void dropTrailingZeros(int minCount) {
    Ir ir = builder.ir();
    while (parameterCount > minCount && ir.isZero(parameters[parameterCount - 1])) {
      parameterCount--;
    }
  }

  /**
   * Emits the message as a target operation with the {@link InstructionFlags} bits {@code
   * instFlags}.
   */
  public void emitSend(Op op, TargetOp targetOp, int sendInfo, int type, int instFlags) {
    if (isDivergent) {
      builder.beginLoop(LoopHint.NONE);
      int matches = emitFirstLaneMatch();
      builder.beginIf(matches);
      emitInstruction(op, targetOp, sendInfo, type, instFlags);
      endWaterfallLoop(matches, type);
    } else {
      emitInstruction(op, targetOp, sendInfo, type, instFlags);
    }
  }

  /**
   * Returns a component of the last message's result. Components are emitted on demand, because
   * most of a block load's are unused.
   */
  public int getResult(int component) {
    return isDivergent ? results[component] : emitComponent(component);
  }

  private int emitComponent(int component) {
    int savedFlags = builder.flags();
    builder.setFlags(0);
    int value = builder.extractComponent(lastSendInst, component);
    builder.setFlags(savedFlags);
    return value;
  }

  private boolean isNonConstant(int value) {
    return value != NONE && !builder.ir().isConstant(value);
  }

  /**
   * Replaces the uniform operands with the first active lane's values, and returns the condition
   * that a lane's values match them.
   */
  private int emitFirstLaneMatch() {
    int matches = builder.getBool(true);
    for (int i = 0; i < uniformOperands.length; i++) {
      if (isNonConstant(uniformOperands[i])) {
        int first = builder.emit(Op.READ_FIRST, uniformOperands[i]);
        matches = builder.emit(Op.AND, matches, builder.emit(Op.IEQ, uniformOperands[i], first));
        uniformOperands[i] = first;
      }
    }
    return matches;
  }

  private void endWaterfallLoop(int matches, int type) {
    int scalar = Type.scalarType(type);
    int componentCount = type == Type.VOID ? 0 : Type.componentCount(type);
    for (int i = 0; i < componentCount; i++) {
      results[i] = emitComponent(i);
    }
    builder.endIf();
    for (int i = 0; i < componentCount; i++) {
      results[i] = builder.emitIfPhi(results[i], builder.getUndef(scalar));
    }
    builder.emitBreakIf(matches);
    builder.endLoop();
    for (int i = 0; i < componentCount; i++) {
      results[i] = builder.emitSingleExitPhi(results[i]);
    }
  }

  private void emitInstruction(Op op, TargetOp targetOp, int sendInfo, int type, int instFlags) {
    int mark = builder.markOperands();
    for (int uniform : uniformOperands) {
      builder.pushOperand(uniform);
    }
    for (int i = 0; i < parameterCount; i++) {
      builder.pushOperand(parameters[i]);
    }
    boolean isVolatileRead =
        op == Op.TARGET_READ && LogicalSend.hasFlag(sendInfo | flags, LogicalSend.VOLATILE);
    int allFlags = instFlags | (isVolatileRead ? InstructionFlags.VOLATILE : 0);
    lastSendInst = targetOp.emitWithOperands(builder, op, allFlags, type, mark, sendInfo | flags);
  }
}
