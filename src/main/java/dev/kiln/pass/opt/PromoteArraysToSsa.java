package dev.kiln.pass.opt;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.Pass;
import dev.kiln.ir.build.Shader;
import dev.kiln.ir.build.SsaRewriter;
import dev.kiln.memory.BitColumn;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import dev.kiln.memory.LongColumn;
import dev.kiln.pass.analysis.LoadStoreOperands;

/**
 * Scalar replacement of private arrays: promotes those that have only constant indices, as after
 * unrolling, and those for which a select chain per dynamic index is cheaper than memory. An array
 * becomes one variable per element, where an element has the size of the smallest scalar accessed.
 * A promoted or unused array gets size 0 in the metadata. Costs one rewrite if any array qualifies.
 */
public final class PromoteArraysToSsa extends SsaRewriter implements Pass {
  static final int MAX_ELEMENT_COUNT = 1024;

  /** An index with at most this many possible values is always lowered to selects. */
  private static final int SELECT_CHAIN_THRESHOLD = 16;

  /** The approximate cost of loading or storing one scalar, in selects. */
  private static final int SELECTS_PER_ACCESS = 8;

  private static final int NOT_PROMOTED = -1;

  private final IntColumn sizes;
  // Indexed by array: the element type, the first variable or NOT_PROMOTED, the maximum number of
  // values of an index, and the cost of the selects minus that of the removed accesses.
  private final IntColumn elementTypes;
  private final IntColumn firstVariables;
  private final IntColumn maxIndexCounts;
  private final LongColumn costs;
  private final BitColumn isRead;
  // For a promoted LOAD, the index of its first component in loadedValues.
  private final IntColumn loadStarts;
  private final IntColumn loadedValues;

  public PromoteArraysToSsa(ColumnArena arena, Shader shader) {
    super(arena, shader);
    sizes = shader.info().privateArrays;
    elementTypes = arena.newIntColumn();
    firstVariables = arena.newIntColumn();
    maxIndexCounts = arena.newIntColumn();
    costs = arena.newLongColumn();
    isRead = arena.newBitColumn();
    loadStarts = arena.newIntColumn();
    loadedValues = arena.newIntColumn();
  }

  @Override
  public String name() {
    return "promote-arrays";
  }

  @Override
  public boolean apply() {
    source = shader.ir();
    if (sizes.isEmpty() || !selectArrays()) {
      return false;
    }
    loadStarts.resize(source.size());
    loadedValues.clear();
    run();
    for (int array = 0; array < sizes.size(); array++) {
      if (firstVariables.get(array) != NOT_PROMOTED) {
        sizes.set(array, 0);
      }
    }
    return true;
  }

  private boolean selectArrays() {
    shader.countUses();
    elementTypes.reset(sizes.size(), Type.B64);
    maxIndexCounts.reset(sizes.size(), 0);
    costs.reset(sizes.size(), 0);
    isRead.reset(sizes.size());
    for (int inst = Ir.FIRST; inst < source.size(); inst++) {
      if (LoadStoreOperands.isPrivate(source, inst) && isLive(inst)) {
        measureAccess(inst, LoadStoreOperands.getArrayIndex(source, inst));
      }
    }
    firstVariables.clear();
    boolean found = false;
    for (int array = 0; array < sizes.size(); array++) {
      boolean isProfitable =
          countElements(array) <= MAX_ELEMENT_COUNT
              && (maxIndexCounts.get(array) <= SELECT_CHAIN_THRESHOLD || costs.get(array) <= 0);
      boolean promoted = sizes.get(array) > 0 && (isProfitable || !isRead.get(array));
      firstVariables.add(promoted ? 0 : NOT_PROMOTED);
      found |= promoted;
    }
    return found;
  }

  private void measureAccess(int access, int array) {
    int type = LoadStoreOperands.getScalarType(source, access);
    elementTypes.set(array, Math.min(elementTypes.get(array), type));
    if (source.op(access) == Op.LOAD) {
      isRead.set(array);
    }
    int variable = LoadStoreOperands.getVariableOffset(source, source.operand(access, 1));
    int indexCount =
        variable == NONE
            ? 0
            : Math.ceilDiv(sizes.get(array), computeStride(source, variable, type));
    maxIndexCounts.set(array, Math.max(maxIndexCounts.get(array), indexCount));
    costs.set(
        array,
        costs.get(array)
            + (long) LoadStoreOperands.getComponentCount(source, access)
                * (indexCount - SELECTS_PER_ACCESS));
  }

  /**
   * Returns a stride that divides {@code variable}, the variable offset of an access within its
   * array.
   */
  private int computeStride(Ir ir, int variable, int type) {
    int factor = LoadStoreOperands.findExactFactor(ir, builder.ranges(), variable);
    int step =
        factor > 0
            ? factor
            : (int) Long.lowestOneBit(builder.ranges().getPossibleOnes(variable) | 1 << Short.SIZE);
    return step % Type.byteSize(type) == 0 ? step : Type.byteSize(type);
  }

  @Override
  protected void emitPrologue() {
    for (int array = 0; array < sizes.size(); array++) {
      if (firstVariables.get(array) != NOT_PROMOTED && isRead.get(array)) {
        firstVariables.set(array, variables.variableCount());
        for (int element = countElements(array); element > 0; element--) {
          variables.declareVariable(elementTypes.get(array));
        }
      }
    }
  }

  @Override
  protected void addLoopPhis(int loop) {
    for (int inst = loop; inst < source.endOfLoop(loop); inst++) {
      if (source.op(inst) == Op.STORE
          && isPromoted(inst)
          && isRead.get(LoadStoreOperands.getArrayIndex(source, inst))) {
        addLoopPhisForStore(inst, LoadStoreOperands.getArrayIndex(source, inst));
      }
    }
  }

  private void addLoopPhisForStore(int store, int array) {
    int offset = source.operand(store, 1);
    int elementBytes = Type.byteSize(elementTypes.get(array));
    long first = 0;
    long end = countElements(array);
    if (source.isConstant(offset)) {
      first = source.constantBits(offset) / elementBytes;
      end = Math.min(end, first + LoadStoreOperands.getByteSize(source, store) / elementBytes);
    }
    for (long element = first; element < end; element++) {
      variables.addLoopPhi(firstVariables.get(array) + (int) element);
    }
  }

  @Override
  protected int rewriteInstruction(int inst) {
    if (source.op(inst) == Op.COMPONENT && isPromoted(source.src0(inst))) {
      return loadedValues.get(loadStarts.get(source.src0(inst)) + source.src1(inst));
    }
    if (!isPromoted(inst)) {
      return copyInstruction(inst);
    }
    int array = LoadStoreOperands.getArrayIndex(source, inst);
    if (!isRead.get(array)) {
      return NONE;
    }
    int start = loadedValues.size();
    if (source.op(inst) == Op.LOAD) {
      loadStarts.set(inst, start);
      loadedValues.extend(
          start + LoadStoreOperands.getComponentCount(source, inst),
          builder.getUndef(LoadStoreOperands.getScalarType(source, inst)));
    }
    emitAccessAtEachIndex(inst, array);
    return start < loadedValues.size() ? loadedValues.get(start) : NONE;
  }

  /**
   * Emits {@code access} for each possible index. An out-of-bounds load returns an undefined value,
   * and an out-of-bounds store is discarded.
   */
  private void emitAccessAtEachIndex(int access, int array) {
    Ir ir = builder.ir();
    int offset = getMappedOperand(access, 1);
    int variable = LoadStoreOperands.getVariableOffset(ir, offset);
    int constantOffset = LoadStoreOperands.getConstantOffset(ir, offset);
    int maxOffset = sizes.get(array) - LoadStoreOperands.getByteSize(source, access);
    if (variable == NONE) {
      if (constantOffset >= 0 && constantOffset <= maxOffset) {
        emitConditionalAccess(access, array, constantOffset, builder.getBool(true));
      }
      return;
    }
    int type = LoadStoreOperands.getScalarType(source, access);
    int stride = computeStride(ir, variable, type);
    // The sum is aligned to the scalar size even if neither of its terms is.
    int firstOffset = Math.floorMod(constantOffset, stride) & -Type.byteSize(type);
    // Comparing the index itself avoids the multiplication, and lets i and i + 1 share their
    // comparisons.
    boolean testsIndex =
        stride == LoadStoreOperands.findExactFactor(ir, builder.ranges(), variable);
    int comparedValue = testsIndex ? ir.src0(variable) : variable;
    for (long byteOffset = firstOffset; byteOffset <= maxOffset; byteOffset += stride) {
      int expected = (int) ((byteOffset - constantOffset) / (testsIndex ? stride : 1));
      emitConditionalAccess(
          access,
          array,
          (int) byteOffset,
          builder.emitWithConstant(Op.IEQ, comparedValue, expected));
    }
  }

  private void emitConditionalAccess(int access, int array, int byteOffset, int condition) {
    int type = LoadStoreOperands.getScalarType(source, access);
    int elementBytes = Type.byteSize(elementTypes.get(array));
    for (int i = 0, count = LoadStoreOperands.getComponentCount(source, access); i < count; i++) {
      int variable =
          firstVariables.get(array) + (byteOffset + i * Type.byteSize(type)) / elementBytes;
      if (source.op(access) == Op.STORE) {
        writeElements(variable, getMappedOperand(access, Op.FIRST_DATA_OPERAND + i), condition);
      } else {
        int component = loadStarts.get(access) + i;
        loadedValues.set(
            component,
            builder.emit(
                Op.SELECT, condition, readElements(variable, type), loadedValues.get(component)));
      }
    }
  }

  private int readElements(int variable, int type) {
    if (type == variables.type(variable)) {
      return variables.readVariable(variable);
    }
    int halfType = Type.ofHalfSize(type);
    int low = readElements(variable, halfType);
    return builder.emit(
        Op.PACK, low, readElements(variable + countElementsInType(halfType, variable), halfType));
  }

  private void writeElements(int variable, int value, int condition) {
    int type = builder.ir().type(value);
    if (type == variables.type(variable)) {
      variables.writeVariable(
          variable, builder.emit(Op.SELECT, condition, value, variables.readVariable(variable)));
    } else {
      writeElements(variable, builder.emit(Op.UNPACK_LOW, value), condition);
      writeElements(
          variable + countElementsInType(Type.ofHalfSize(type), variable),
          builder.emit(Op.UNPACK_HIGH, value),
          condition);
    }
  }

  private int countElementsInType(int type, int variable) {
    return Type.byteSize(type) / Type.byteSize(variables.type(variable));
  }

  private int countElements(int array) {
    return Math.ceilDiv(sizes.get(array), Type.byteSize(elementTypes.get(array)));
  }

  private boolean isPromoted(int inst) {
    return LoadStoreOperands.isPrivate(source, inst)
        && firstVariables.get(LoadStoreOperands.getArrayIndex(source, inst)) != NOT_PROMOTED;
  }
}
