package dev.kiln.spirv.io;

import dev.kiln.elf.ComputeState.DerivativeGroup;
import dev.kiln.ir.ShaderInfo;
import dev.kiln.spirv.core.InstructionTranslator;
import dev.kiln.spirv.core.TranslationContext;
import dev.kiln.spirv.grammar.NumericType;
import dev.kiln.spirv.grammar.SpirvOpcode;
import dev.kiln.spirv.grammar.TranslationLimits;
import java.util.Arrays;

/**
 * Resolves the workgroup size and the derivative group from execution modes and the WorkgroupSize
 * constant.
 */
public final class WorkgroupSizeResolver extends InstructionTranslator {
  private static final int AXIS_COUNT = 3;
  private static final String LIMIT_DESCRIPTION = "invocations in a workgroup";

  private final ShaderInfo.Compute compute;
  private final IoComponentAccess ioAccess;
  private int sizeConstant;
  private boolean isSpecializable;

  public WorkgroupSizeResolver(TranslationContext context, IoComponentAccess ioAccess) {
    super(context);
    this.ioAccess = ioAccess;
    compute = info.compute;
  }

  public void reset() {
    sizeConstant = 0;
    isSpecializable = false;
  }

  /** Reads the sizes of the LocalSize or LocalSizeId at the cursor. */
  void setSize(int firstOperand) {
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
      int operand = firstOperand + axis;
      if (cursor.opcode() == SpirvOpcode.OpExecutionMode) {
        compute.workgroupSize[axis] = cursor.literal(operand);
      } else {
        compute.workgroupSize[axis] =
            Math.clamp(getConstantOperand(operand), -1, Integer.MAX_VALUE);
        isSpecializable |= isSpecializable(cursor.id(operand));
      }
    }
  }

  /**
   * Records the constant at the cursor as the workgroup size. Returns {@code scalarList}, or the
   * list that replaces it if the size is specified at dispatch time.
   */
  public int setSizeConstant(int scalarList) {
    requireResult(NumericType.withComponentCount(NumericType.INT32, AXIS_COUNT));
    sizeConstant = cursor.resultId();
    if (!ioAccess.hasDispatchTimeSize() || !info.stage.hasWorkgroup()) {
      return scalarList;
    }
    int dispatchTimeSize = values.allocateList(AXIS_COUNT);
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
      values.set(dispatchTimeSize + axis, ioAccess.loadWorkgroupSize(axis));
    }
    return dispatchTimeSize;
  }

  void setDerivativeGroup(DerivativeGroup group) {
    requireStageProperty(info.stage.hasWorkgroup(), "a derivative group is not available");
    compute.derivativeGroup = group;
  }

  /**
   * Resolves the size after all modes and constants are known. The WorkgroupSize constant overrides
   * an execution mode.
   */
  public void resolveSize() {
    int[] size = compute.workgroupSize;
    if (!info.stage.hasWorkgroup() || ioAccess.hasDispatchTimeSize()) {
      Arrays.fill(size, 0);
      return;
    }
    if (sizeConstant != 0) {
      readSizeConstant();
    }
    long invocationCount = 1;
    for (int length : size) {
      require(
          length != 0,
          "the workgroup size is missing or zero: %s x %s x %s",
          size[0],
          size[1],
          size[2]);
      invocationCount *=
          TranslationLimits.checkLimit(
              Integer.toUnsignedLong(length),
              TranslationLimits.MAX_WORKGROUP_INVOCATIONS,
              LIMIT_DESCRIPTION);
    }
    TranslationLimits.checkLimit(
        invocationCount, TranslationLimits.MAX_WORKGROUP_INVOCATIONS, LIMIT_DESCRIPTION);
  }

  /**
   * Resolves the derivative group after the code is translated. A shader that uses derivatives
   * without declaring a group gets the linear group. Specializable sizes default to one invocation,
   * which is invalid for every group; so if no constant is specialized and no derivative is used,
   * the group is removed.
   */
  public void resolveDerivativeGroup() {
    if (context.usesDerivatives) {
      if (info.stage.hasWorkgroup() && compute.derivativeGroup == DerivativeGroup.NONE) {
        compute.derivativeGroup = DerivativeGroup.LINEAR;
      }
    } else if (isSpecializable
        && context.options.constants().isEmpty()
        && compute.countInvocations() == 1) {
      compute.derivativeGroup = DerivativeGroup.NONE;
    }
  }

  private void readSizeConstant() {
    isSpecializable = isSpecializable(sizeConstant);
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
      int value = values.get(values.listStart(sizeConstant) + axis);
      require(isConstant(value), "component %s of the WorkgroupSize constant is undefined", axis);
      compute.workgroupSize[axis] = (int) builder.ir().constantBits(value);
    }
  }

  private boolean isSpecializable(int constant) {
    return switch (module.getDefiningOpcode(constant)) {
      case OpSpecConstant, OpSpecConstantOp, OpSpecConstantComposite -> true;
      default -> false;
    };
  }
}
