package dev.kiln.intel.emit;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.OpcodeSet;
import dev.kiln.intel.isa.Operand;

/**
 * Rewrites an arithmetic instruction in place to the equivalent encoding that is legal and most
 * likely to match the compaction tables.
 */
final class EncodingCanonicalizer {
  /** The operand for an unused source; all of its encoded bits are zero. */
  static final long UNUSED = Operand.toScalar(Operand.ofNull(DataType.UB));

  private static final int MAX_REGION_WIDTH = 8;
  private static final long BINARY = OpcodeSet.of(Opcode.Format.BINARY);

  private final CompactionTypeSelector typeSelector = new CompactionTypeSelector();
  private boolean prefersWideRegions;
  private boolean prefersScalarLast;

  void begin(DeviceInfo device) {
    typeSelector.begin(device);
    prefersWideRegions = device.has(DeviceFeature.COMPACT_WIDE_REGIONS);
    prefersScalarLast = device.has(DeviceFeature.COMPACT_SCALAR_SOURCE2);
  }

  void canonicalizeInstruction(MachineInstructionList code, int inst, long control) {
    boolean isTernary = InstructionControl.isAnyOf(control, OpcodeSet.TERNARY);
    boolean isMath = InstructionControl.is(control, Opcode.MATH);
    int execSize = InstructionControl.execSize(control);
    long destination = code.destination(inst);
    int stride = Operand.hasDefaultRegion(destination) ? 1 : Operand.stride(destination);
    if (stride == 0 || (execSize == 1 && stride > 2)) {
      code.setDestination(inst, Operand.withStride(destination, stride == 4 && !isTernary ? 4 : 1));
    }
    code.setControl(inst, isMath ? control : control | InstructionControl.COMPACTED);
    if (isTernary) {
      if (prefersScalarLast && InstructionControl.is(control, Opcode.MAD)) {
        moveScalarFactorLast(code, inst);
      }
      canonicalizeTernary(code, inst, execSize);
      return;
    }
    boolean isBinary =
        isMath
            ? InstructionControl.sourceCount(control) == 2
            : InstructionControl.isAnyOf(control, BINARY);
    code.setSource(inst, 0, canonicalizeSource(code.source(inst, 0), execSize));
    code.setSource(inst, 1, isBinary ? canonicalizeSource(code.source(inst, 1), execSize) : UNUSED);
    if (CompactionTypeSelector.isDword(destination)) {
      typeSelector.selectTypes(code, inst, control);
    }
  }

  private static void moveScalarFactorLast(MachineInstructionList code, int inst) {
    long first = code.source(inst, 1);
    long second = code.source(inst, 2);
    boolean floats = Operand.hasType(first, DataType.F) && Operand.hasType(second, DataType.F);
    if (floats
        && Operand.isScalar(first)
        && !Operand.isScalar(second)
        && Operand.isGrf(first)
        && Operand.isGrf(second)) {
      boolean negated = Operand.isNegated(first);
      code.setSource(inst, 1, negated ? Operand.negate(second) : second);
      code.setSource(inst, 2, negated ? Operand.negate(first) : first);
    }
  }

  private void canonicalizeTernary(MachineInstructionList code, int inst, int execSize) {
    code.setSource(inst, 0, canonicalizeTernarySource(code.source(inst, 0), execSize));
    code.setSource(inst, 1, canonicalizeTernarySource(code.source(inst, 1), execSize));
    long third = code.source(inst, 2);
    if (execSize == 1 && !Operand.isImmediate(third)) {
      code.setSource(inst, 2, Operand.toScalar(third));
    }
  }

  private long canonicalizeSource(long operand, int execSize) {
    if (Operand.isScalar(operand) || Operand.hasAddressPerRow(operand)) {
      return operand;
    }
    if (execSize == 1) {
      return Operand.toScalar(operand);
    }
    if (Operand.isPacked(operand)) {
      return encodePacked(operand, Math.min(execSize, MAX_REGION_WIDTH));
    }
    return Operand.isLinear(operand)
        ? Operand.withStride(operand, Operand.stride(operand))
        : operand;
  }

  /**
   * Returns the canonical region of a ternary source, which cannot have a vertical stride of 2 and
   * whose width is implied by its strides.
   */
  private long canonicalizeTernarySource(long operand, int execSize) {
    if (Operand.isPacked(operand)) {
      return execSize == 1 ? Operand.toScalar(operand) : encodePacked(operand, MAX_REGION_WIDTH);
    }
    if (Operand.isScalar(operand) || !Operand.isLinear(operand)) {
      return operand;
    }
    int stride = Operand.stride(operand);
    return execSize == 1
        ? Operand.toScalar(operand)
        : Operand.withRegion(operand, MAX_REGION_WIDTH, MAX_REGION_WIDTH / stride, stride);
  }

  /**
   * Returns the packed {@code operand} with region rows of {@code width} elements if the compaction
   * tables prefer that. A region row must not cross a register boundary.
   */
  private long encodePacked(long operand, int width) {
    boolean isWide =
        prefersWideRegions
            && !Operand.isIndirect(operand)
            && (Operand.offset(operand) & ((width << Operand.typeShift(operand)) - 1)) == 0;
    return isWide ? Operand.withRegion(operand, width, width, 1) : Operand.withStride(operand, 1);
  }
}
