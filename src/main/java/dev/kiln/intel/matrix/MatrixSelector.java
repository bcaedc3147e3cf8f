package dev.kiln.intel.matrix;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.mir.MachineBuilder;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.intel.mir.ValueLocations;
import dev.kiln.intel.mir.VirtualRegisters;
import dev.kiln.ir.Ir;
import dev.kiln.ir.MatrixTile;
import dev.kiln.ir.Op;
import dev.kiln.ir.ShaderException;
import dev.kiln.ir.Type;
import dev.kiln.memory.IntColumn;

/** Selects {@code dpas} for {@link Op#MATRIX_MULTIPLY_ADD}. */
public final class MatrixSelector {
  private final SelectionContext selection;
  private final MachineBuilder machine;
  private final ValueLocations values;
  private final AccumulatorRegisters accumulators;

  // Indexed by the first operand of a factor: the last product that read it, and its block.
  private final IntColumn lastReaders;
  private final IntColumn factorBlocks;

  public MatrixSelector(SelectionContext selection, AccumulatorRegisters accumulators) {
    this.selection = selection;
    this.accumulators = accumulators;
    machine = selection.machine;
    values = selection.values;
    lastReaders = selection.arena.newIntColumn();
    factorBlocks = selection.arena.newIntColumn();
  }

  public void beginSelection() {
    int size = selection.ir().contains(Op.MATRIX_MULTIPLY_ADD) ? selection.ir().size() : 0;
    lastReaders.reset(2 * size, Ir.NONE);
    factorBlocks.resize(2 * size);
  }

  /**
   * The instruction is masked, so that it leaves the accumulator unchanged in a block that a fused
   * EU executes with all channels disabled.
   */
  public void select(int inst) {
    Ir ir = selection.ir();
    int tile = ir.immediate(inst, 0);
    requireSupported(ir, inst, tile);
    DataType leftType = toDataType(MatrixTile.leftFormat(tile));
    DataType sumType =
        Type.scalarType(ir.type(inst)) == Type.B16
            ? leftType
            : leftType.isFloat() ? DataType.F : DataType.D;
    int sumCount = MatrixTile.countSumOperands(ir, inst);
    int leftCount = MatrixTile.countLeftOperands(ir, inst);
    long left = getFactor(inst, 0, sumCount, leftCount);
    long right = getFactor(inst, 1, sumCount + leftCount, sumCount);
    long destination = accumulators.getBlock(inst);
    long addend =
        accumulators.containsAddend(inst)
            ? destination
            : hasZeroAddend(ir, inst) ? Operand.NULL : assembleBlock(inst, 0, sumCount);
    long control = machine.withLaneGroup(MatrixTile.columnCount(tile), 0).takeControl(Opcode.DPAS);
    machine.appendInstruction(
        InstructionControl.withFunction(control, MatrixTile.ROW_COUNT),
        Operand.withType(destination, sumType),
        Operand.withType(addend, sumType),
        Operand.withType(right, toDataType(MatrixTile.rightFormat(tile))),
        Operand.withType(left, leftType));
    accumulators.defineProduct(inst);
  }

  /** Translation emits only supported products, but IR text can have any. */
  private void requireSupported(Ir ir, int inst, int tile) {
    if (!machine.device().has(DeviceFeature.SYSTOLIC)
        || MatrixTile.columnCount(tile) != machine.device().minSimdWidth()
        || MatrixTile.computeLaneCount(ir, inst) != machine.width()
        || (Type.scalarType(ir.type(inst)) == Type.B16
            && !machine.device().has(DeviceFeature.NARROW_ACCUMULATORS))) {
      throw ShaderException.ofUnsupported(
          "this matrix product at SIMD" + machine.width() + " on " + machine.device());
    }
  }

  /** Returns the block of A, if {@code side} is 0, or of B. Products in one region share it. */
  private long getFactor(int inst, int side, int firstOperand, int count) {
    Ir ir = selection.ir();
    int key = 2 * ir.operand(inst, firstOperand) + side;
    int reader = lastReaders.get(key);
    boolean isCached = reader != Ir.NONE && ir.region(reader) == ir.region(inst);
    for (int i = firstOperand; isCached && i < firstOperand + count; i++) {
      isCached = ir.operand(reader, i) == ir.operand(inst, i);
    }
    lastReaders.set(key, inst);
    if (!isCached) {
      factorBlocks.set(key, Operand.number(assembleBlock(inst, firstOperand, count)));
    }
    return Operand.ofVirtual(factorBlocks.get(key), DataType.UD);
  }

  /** Returns a block that has {@code count} operands of {@code inst} in consecutive vectors. */
  private long assembleBlock(int inst, int firstOperand, int count) {
    Ir ir = selection.ir();
    DataType type = values.getStorageType(ir.operand(inst, firstOperand));
    int vectorBytes = machine.width() * type.bytes();
    long first = values.getSource(ir.operand(inst, firstOperand));
    // A message response often is such a block.
    boolean isBlock =
        Operand.isVirtual(first)
            && first == Operand.ofVirtual(Operand.number(first), type)
            && !machine.registers().hasFlag(Operand.number(first), VirtualRegisters.INCOMING);
    for (int i = 1; isBlock && i < count; i++) {
      long next = values.getSource(ir.operand(inst, firstOperand + i));
      isBlock =
          next == machine.normalizeOperand(Operand.addByteOffset(first, i * vectorBytes))
              && machine.registers().blockStart(Operand.number(next))
                  == machine.registers().blockStart(Operand.number(first));
    }
    if (isBlock) {
      return first;
    }
    long block =
        Operand.withType(
            machine.allocateBlock(machine.device().countRegisters(count * vectorBytes)), type);
    for (int i = 0; i < count; i++) {
      machine.emitMov(
          Operand.addByteOffset(block, i * vectorBytes),
          values.getSource(ir.operand(inst, firstOperand + i)));
    }
    return block;
  }

  private static boolean hasZeroAddend(Ir ir, int inst) {
    for (int i = 0; i < MatrixTile.countSumOperands(ir, inst); i++) {
      if (!ir.isZero(ir.operand(inst, i))) {
        return false;
      }
    }
    return true;
  }

  private static DataType toDataType(int format) {
    return switch (format) {
      case MatrixTile.HALF -> DataType.HF;
      case MatrixTile.BFLOAT -> DataType.BF;
      case MatrixTile.SIGNED_BYTE -> DataType.B;
      default -> DataType.UB;
    };
  }
}
