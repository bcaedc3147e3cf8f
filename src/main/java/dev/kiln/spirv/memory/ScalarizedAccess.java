package dev.kiln.spirv.memory;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.elf.StageState;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.VaryingSlot;
import dev.kiln.ir.build.SsaBuilder;
import dev.kiln.spirv.core.InstructionTranslator;
import dev.kiln.spirv.core.TranslationContext;
import dev.kiln.spirv.grammar.NumericType;
import dev.kiln.spirv.grammar.StorageClass;
import dev.kiln.spirv.io.IoComponentAccess;
import dev.kiln.spirv.io.IoComponentTable;

/**
 * Loads and stores in the spaces that are indexed by scalar: SSA variables and I/O components. A
 * dynamic index selects among the candidate scalars, unless the hardware can add it to a slot
 * number.
 */
public final class ScalarizedAccess extends InstructionTranslator {
  private final SsaBuilder variables;
  private final IoComponentTable ioComponents;
  private final IoComponentAccess ioAccess;
  private final PointerCursor vertexPointer;

  public ScalarizedAccess(
      TranslationContext context, IoComponentTable ioComponents, IoComponentAccess ioAccess) {
    super(context);
    this.ioComponents = ioComponents;
    this.ioAccess = ioAccess;
    variables = context.variables;
    vertexPointer = new PointerCursor(context);
  }

  public int load(PointerCursor source) {
    if (source.space == PointerCursor.SSA_VARIABLES && source.offset == NONE) {
      int scalarList = readVariables(source.constantOffset, source.type);
      if (builder.defersInexactRules() && source.hasQualifier(PointerCursor.PROMOTED)) {
        hideSums(scalarList, types.scalarCount(source.type));
      }
      return scalarList;
    }
    int size = types.scalarCount(source.type);
    int result = values.allocateList(size);
    context.stepLimit.addSteps((long) size * source.candidateCount);
    for (int i = 0; i < size; i++) {
      values.set(result + i, loadScalar(source, i));
    }
    return result;
  }

  /**
   * Wraps each float sum in {@code scalarList} in a copy, which the first rewrite removes. Another
   * shader with the same position expression may keep this variable in memory, and {@code
   * MatrixChainReassociation} must see the same expression in both.
   */
  private void hideSums(int scalarList, int count) {
    for (int i = scalarList; i < scalarList + count; i++) {
      int value = values.get(i);
      Op op = builder.ir().op(value);
      if (op == Op.FFMA || op == Op.FADD || op == Op.FMUL) {
        int header = Ir.packHeader(Op.SELECT, getIrType(value), 0);
        values.set(
            i, builder.appendVerbatim(Op.SELECT, header, builder.getBool(true), value, value));
      }
    }
  }

  void store(PointerCursor targetPointer, int data) {
    int size = types.scalarCount(targetPointer.type);
    context.stepLimit.addSteps((long) size * targetPointer.candidateCount);
    if (targetPointer.space == PointerCursor.SSA_VARIABLES && targetPointer.offset == NONE) {
      for (int i = 0; i < size; i++) {
        variables.writeVariable(targetPointer.constantOffset + i, values.get(data + i));
      }
      return;
    }
    requireId(
        targetPointer.storageClass != StorageClass.INPUT,
        targetPointer.variable,
        "input variable %s is read-only");
    for (int i = 0; i < size; i++) {
      storeScalar(targetPointer, i, values.get(data + i));
    }
  }

  private int loadScalar(PointerCursor pointer, int scalarIndex) {
    int first = selectVertex(pointer, scalarIndex);
    if (vertexPointer.space == PointerCursor.IO_COMPONENTS) {
      int slotOffset = emitSlotOffset(first);
      if (vertexPointer.offset == NONE || slotOffset != NONE) {
        return ioAccess.load(first, vertexPointer.base, slotOffset);
      }
    }
    int value = readScalar(first);
    for (int candidate = 1; candidate < vertexPointer.candidateCount; candidate++) {
      int other = first + candidate * vertexPointer.step;
      if (getScalarType(other) == getIrType(value)) {
        value = builder.emit(Op.SELECT, emitIndexComparison(candidate), readScalar(other), value);
      }
    }
    return value;
  }

  private void storeScalar(PointerCursor pointer, int scalarIndex, int value) {
    int first = selectVertex(pointer, scalarIndex);
    if (vertexPointer.space == PointerCursor.IO_COMPONENTS) {
      int slotOffset = emitSlotOffset(first);
      if (vertexPointer.offset == NONE || slotOffset != NONE) {
        ioAccess.store(first, vertexPointer.base, slotOffset, value);
        return;
      }
    }
    for (int candidate = 0; candidate < vertexPointer.candidateCount; candidate++) {
      int target = first + candidate * vertexPointer.step;
      if (getScalarType(target) == getIrType(value)) {
        writeScalarIf(emitIndexComparison(candidate), target, value);
      }
    }
  }

  /**
   * Moves {@link #vertexPointer} to the vertex that contains {@code scalarIndex}, and returns the
   * scalar's index in its space.
   */
  private int selectVertex(PointerCursor pointer, int scalarIndex) {
    vertexPointer.copyFrom(pointer);
    if (!vertexPointer.hasQualifier(PointerCursor.VERTEX_ARRAY)) {
      return vertexPointer.constantOffset + scalarIndex;
    }
    int scalarsPerVertex = vertexPointer.computeStride();
    vertexPointer.moveToChild(scalarIndex / scalarsPerVertex);
    return vertexPointer.constantOffset + scalarIndex % scalarsPerVertex;
  }

  /**
   * Emits the number of slots between the I/O component {@code first} and the dynamically indexed
   * one. Returns NONE if the index is not a slot offset.
   */
  private int emitSlotOffset(int first) {
    if (vertexPointer.candidateCount < 2
        || info.stage == StageState.Kind.VERTEX
        || info.stage == StageState.Kind.FRAGMENT) {
      return NONE;
    }
    int distance = ioComponents.address(first + vertexPointer.step) - ioComponents.address(first);
    for (int candidate = 0; candidate < vertexPointer.candidateCount; candidate++) {
      int ioComponent = first + candidate * vertexPointer.step;
      if (ioComponents.builtIn(ioComponent) != null
          || ioComponents.address(ioComponent)
              != ioComponents.address(first) + candidate * distance) {
        return NONE;
      }
    }
    if (distance <= 0 || distance % VaryingSlot.COMPONENT_COUNT != 0) {
      return NONE;
    }
    // An index outside the array gives an undefined value, but must not address outside the URB.
    int index =
        builder.emitWithConstant(Op.UMIN, vertexPointer.offset, vertexPointer.candidateCount - 1);
    return builder.emitWithConstant(Op.IMUL, index, distance / VaryingSlot.COMPONENT_COUNT);
  }

  private int emitIndexComparison(int candidate) {
    return builder.emitWithConstant(Op.IEQ, vertexPointer.offset, candidate);
  }

  private int getScalarType(int scalarId) {
    return vertexPointer.space == PointerCursor.IO_COMPONENTS
        ? NumericType.scalarType(types.numericType(ioComponents.type(scalarId)))
        : variables.type(scalarId);
  }

  private int readScalar(int scalarId) {
    return vertexPointer.space == PointerCursor.IO_COMPONENTS
        ? ioAccess.load(scalarId, vertexPointer.base, NONE)
        : variables.readVariable(scalarId);
  }

  private void writeScalarIf(int condition, int scalarId, int value) {
    if (vertexPointer.space == PointerCursor.IO_COMPONENTS) {
      builder.beginIf(condition);
      ioAccess.store(scalarId, vertexPointer.base, NONE, value);
      builder.endIf();
    } else {
      variables.writeVariable(
          scalarId, builder.emit(Op.SELECT, condition, value, variables.readVariable(scalarId)));
    }
  }
}
