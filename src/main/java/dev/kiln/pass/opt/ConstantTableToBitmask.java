package dev.kiln.pass.opt;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.ir.Ir;
import dev.kiln.ir.MemoryAccessFlags;
import dev.kiln.ir.Op;
import dev.kiln.ir.ShaderInfo;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.Pass;
import dev.kiln.ir.build.Rewriter;
import dev.kiln.ir.build.Shader;
import dev.kiln.memory.BitColumn;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import dev.kiln.pass.analysis.LoadStoreOperands;

/**
 * Replaces a load from a short constant table with a bit-mask test if each component has at most
 * two distinct values, as for the corners of a quad. Removes the constant data if no load remains.
 * Costs one scan if there is constant data, and one rewrite if any load qualifies.
 */
public final class ConstantTableToBitmask extends Rewriter implements Pass {
  private static final int MAX_ENTRY_COUNT = Integer.SIZE;

  private final ShaderInfo info;
  private final BitColumn replacedLoads;
  // Indexed by load. The strides come from the range analysis, which is invalidated when the
  // rewrite begins.
  private final IntColumn strides;
  // The results of findComponentValues: a component's two values, and the mask of the indices that
  // select the second.
  private long firstValue;
  private long secondValue;
  private int secondValueMask;

  public ConstantTableToBitmask(ColumnArena arena, Shader shader) {
    super(arena, shader);
    info = shader.info();
    replacedLoads = arena.newBitColumn();
    strides = arena.newIntColumn();
  }

  @Override
  public String name() {
    return "inline-tables";
  }

  @Override
  public boolean apply() {
    if (info.constantData.isEmpty()) {
      return false;
    }
    source = shader.ir();
    shader.countUses();
    replacedLoads.reset(source.size());
    strides.resize(source.size());
    boolean hasRemainingLoad = false;
    for (int inst = Ir.FIRST; inst < source.size(); inst++) {
      if (source.op(inst) == Op.LOAD_INVARIANT
          && LoadStoreOperands.getAddressSpace(source, inst) == MemoryAccessFlags.CONSTANT
          && isLive(inst)) {
        if (canReplaceLoad(inst)) {
          replacedLoads.set(inst);
        } else {
          hasRemainingLoad = true;
        }
      }
    }
    boolean changed = replacedLoads.nextSetBit(0) >= 0;
    if (changed) {
      run();
    }
    if (!hasRemainingLoad) {
      info.constantData.clear();
    }
    return changed;
  }

  private boolean canReplaceLoad(int load) {
    int variable = LoadStoreOperands.getVariableOffset(source, source.src1(load));
    int stride = findStride(variable);
    if (stride <= 0 || info.constantData.size() / stride >= MAX_ENTRY_COUNT) {
      return false;
    }
    strides.set(load, stride);
    for (int component = 0;
        component < LoadStoreOperands.getComponentCount(source, load);
        component++) {
      if (!findComponentValues(load, component)) {
        return false;
      }
    }
    return true;
  }

  /**
   * The bytes per index, or at most 0 if unknown. A shift may wrap: it loses only high bits of the
   * index, which the bit test ignores too.
   */
  private int findStride(int variable) {
    return source.op(variable) == Op.SHL && source.isConstant(source.src1(variable))
        ? 1 << (int) source.constantBits(source.src1(variable))
        : LoadStoreOperands.findExactFactor(source, builder.ranges(), variable);
  }

  /**
   * Returns whether {@code component} of {@code load} has at most two values. Table boundaries are
   * unknown, so every index within the constant data is considered.
   */
  private boolean findComponentValues(int load, int component) {
    int type = LoadStoreOperands.getScalarType(source, load);
    int constantOffset = LoadStoreOperands.getConstantOffset(source, source.src1(load));
    int stride = strides.get(load);
    int firstOffset = Math.floorMod(constantOffset, stride);
    secondValueMask = 0;
    for (long offset = firstOffset;
        offset <= info.constantData.size() - LoadStoreOperands.getByteSize(source, load);
        offset += stride) {
      long value =
          info.constantData.getBytes(
              (int) offset + component * Type.byteSize(type), Type.byteSize(type));
      if (offset == firstOffset) {
        firstValue = value;
        secondValue = value;
      } else if (value != firstValue) {
        if (secondValueMask != 0 && value != secondValue) {
          return false;
        }
        secondValue = value;
        secondValueMask |= 1 << ((offset - constantOffset) / stride);
      }
    }
    return true;
  }

  @Override
  protected int rewriteInstruction(int inst) {
    if (source.op(inst) == Op.COMPONENT && replacedLoads.get(source.src0(inst))) {
      return emitBitTest(source.src0(inst), source.src1(inst));
    }
    return !replacedLoads.get(inst)
        ? copyInstruction(inst)
        : LoadStoreOperands.getComponentCount(source, inst) == 1 ? emitBitTest(inst, 0) : NONE;
  }

  private int emitBitTest(int load, int component) {
    findComponentValues(load, component);
    int type = LoadStoreOperands.getScalarType(source, load);
    int index =
        getMappedValue(source.src0(LoadStoreOperands.getVariableOffset(source, source.src1(load))));
    int bit =
        builder.emitWithConstant(
            Op.AND, builder.emit(Op.SHL, builder.getInt32(1), index), secondValueMask);
    int isSecondValue = builder.emitWithConstant(Op.INE, bit, 0);
    return builder.emit(
        Op.SELECT,
        isSecondValue,
        builder.getConstant(type, secondValue),
        builder.getConstant(type, firstValue));
  }
}
