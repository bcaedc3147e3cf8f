package dev.kiln.tools.check;

import dev.kiln.ir.InterpolationMode;
import dev.kiln.ir.MatrixTile;
import dev.kiln.ir.MemoryAccessFlags;
import dev.kiln.ir.Op;
import dev.kiln.ir.RayQueryOperands;
import dev.kiln.ir.TextureOperands;
import dev.kiln.ir.Type;
import dev.kiln.ir.VaryingSlot;
import dev.kiln.tools.interpreter.InstructionSnapshot;
import dev.kiln.tools.interpreter.IrSnapshot;
import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import it.unimi.dsi.fastutil.longs.LongList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Infers each value's {@link ValueUsageKind} backward from its uses, because IR types specify only
 * sizes.
 */
final class ValueUsageAnalysis {
  /** Each backward pass propagates a usage kind across one loop back edge or memory dependency. */
  private static final int PASS_COUNT = 3;

  /** An index with at most this many bits is in bounds for any value. */
  private static final int MAX_SAFE_INDEX_BITS = 8;

  /**
   * {@code buffer} is a resource entry, or the bitwise complement of the base's instruction index.
   */
  private record BufferLocation(int buffer, long offset) {}

  private final IrSnapshot snapshot;
  private final ValueUsageKind[][] usageKinds;
  private final Int2ObjectMap<LongList> comparedConstants = new Int2ObjectOpenHashMap<>();

  /** The usage kind of values loaded from shared memory and from each private array, by base. */
  private final Int2ObjectMap<ValueUsageKind> temporaries = new Int2ObjectOpenHashMap<>();

  private final Int2ObjectMap<InstructionSnapshot> inputLoads = new Int2ObjectOpenHashMap<>();

  private final Map<BufferLocation, List<InstructionSnapshot>> uniformLoads = new HashMap<>();

  ValueUsageAnalysis(IrSnapshot snapshot) {
    this.snapshot = snapshot;
    usageKinds = new ValueUsageKind[snapshot.size()][];
    for (InstructionSnapshot inst : snapshot.instructions()) {
      usageKinds[inst.index()] = new ValueUsageKind[Type.componentCount(inst.type())];
      Arrays.fill(usageKinds[inst.index()], ValueUsageKind.COPIED);
    }
    for (int pass = 0; pass < PASS_COUNT; pass++) {
      snapshot.instructions().reversed().forEach(this::propagateToOperands);
    }
    snapshot.instructions().forEach(this::indexInstruction);
    uniformLoads.values().forEach(this::mergeUsageKinds);
  }

  ValueUsageKind getUsageKind(InstructionSnapshot inst, int component) {
    return usageKinds[inst.index()][component];
  }

  /** Returns the constants that {@code inst} is compared with for equality. */
  LongList getComparedConstants(InstructionSnapshot inst) {
    return comparedConstants.getOrDefault(inst.index(), LongList.of());
  }

  /**
   * Returns the load that determines the usage kind of the input at a {@link VaryingSlot} address.
   */
  @Nullable InstructionSnapshot findInputLoad(int address) {
    return inputLoads.get(address);
  }

  /**
   * Loads of one location get the same kind, because the first one executed generates the value for
   * all.
   */
  private void mergeUsageKinds(List<InstructionSnapshot> loads) {
    ValueUsageKind usageKind =
        loads.stream()
            .map(load -> getUsageKind(load, 0))
            .reduce(ValueUsageKind.COPIED, ValueUsageKind::mergeWith);
    loads.forEach(load -> usageKinds[load.index()][0] = usageKind);
  }

  private void indexInstruction(InstructionSnapshot inst) {
    if (inst.op() == Op.LOAD_INVARIANT && snapshot.instruction(inst.operand(1)).op() == Op.CONST) {
      InstructionSnapshot base = snapshot.instruction(inst.operand(0));
      var location =
          new BufferLocation(
              base.op() == Op.RESOURCE ? base.immediate(0) : -1 - base.index(),
              snapshot.instruction(inst.operand(1)).constant());
      uniformLoads.computeIfAbsent(location, _ -> new ArrayList<>()).add(inst);
    }
    if (inst.op() == Op.LOAD_INPUT) {
      inputLoads.merge(
          inst.immediate(0),
          inst,
          (a, b) -> getUsageKind(a, 0).compareTo(getUsageKind(b, 0)) >= 0 ? a : b);
    }
    for (int i = 0; i < 2 && (inst.op() == Op.IEQ || inst.op() == Op.INE); i++) {
      InstructionSnapshot other = snapshot.instruction(inst.operand(1 - i));
      if (other.op() == Op.CONST) {
        comparedConstants
            .computeIfAbsent(inst.operand(i), _ -> new LongArrayList())
            .add(other.constant());
      }
    }
  }

  private void propagateToOperands(InstructionSnapshot inst) {
    if (inst.op() == Op.LOAD && isTemporary(inst)) {
      for (ValueUsageKind usageKind : usageKinds[inst.index()]) {
        temporaries.merge(inst.operand(0), usageKind, ValueUsageKind::mergeWith);
      }
    }
    for (int i = 0; i < inst.operandCount(); i++) {
      ValueUsageKind[] operand = usageKinds[inst.operand(i)];
      int component = inst.op() == Op.COMPONENT ? inst.immediate(0) : 0;
      operand[component] =
          operand[component].mergeWith(classifyOperand(inst, i, getUsageKind(inst, 0)));
    }
  }

  private ValueUsageKind classifyOperand(InstructionSnapshot inst, int i, ValueUsageKind result) {
    return switch (inst.op()) {
      case LOAD, LOAD_INVARIANT, STORE, ATOMIC -> classifyMemoryOperand(inst, i);
      case TEXTURE, TEXTURE_IMPLICIT ->
          isIntegerOperand(inst, i) ? ValueUsageKind.INDEX : ValueUsageKind.FLOAT;
      case IMAGE_STORE -> i < 5 ? ValueUsageKind.INDEX : ValueUsageKind.COPIED;
      case STORE_OUTPUT ->
          i < 2 || VaryingSlot.slot(inst.immediate(0)) == VaryingSlot.PRIMITIVE_INDICES
              ? ValueUsageKind.INDEX
              : ValueUsageKind.COPIED;
      case SET_MESH_OUTPUTS, EMIT_MESH_TASKS -> ValueUsageKind.INDEX;
      case RESOURCE, LOAD_INPUT, LOAD_OUTPUT, IMAGE_LOAD, IMAGE_ATOMIC -> ValueUsageKind.INDEX;
      case RAY_QUERY_INITIALIZE -> classifyRayOperand(i);
      case RAY_QUERY_COMMIT ->
          i == RayQueryOperands.DISTANCE ? ValueUsageKind.FLOAT : ValueUsageKind.COPIED;
      case RAY_QUERY_PROCEED, RAY_QUERY_TERMINATE, RAY_QUERY_GET, SCENE_ADDRESS ->
          ValueUsageKind.COPIED;
      case BARYCENTRIC ->
          InterpolationMode.location(inst.immediate(0)) == InterpolationMode.AT_SAMPLE
              ? ValueUsageKind.INDEX
              : ValueUsageKind.FLOAT;
      case F2I, F2U ->
          result.controlsExecution() ? ValueUsageKind.FLOAT_TO_INDEX : ValueUsageKind.FLOAT;
      case BF2F -> ValueUsageKind.BFLOATS;
      case MATRIX_MULTIPLY_ADD -> classifyMatrixOperand(inst, i);
      case READ_LANE, SHUFFLE, QUAD_BROADCAST, FLDEXP -> i == 0 ? result : ValueUsageKind.INDEX;
      case REDUCE, INCLUSIVE_SCAN, EXCLUSIVE_SCAN ->
          Op.ofCode(inst.immediate(0)).hasFloatOperands()
              ? ValueUsageKind.FLOAT
              : result.mergeWith(ValueUsageKind.BITS);
      default ->
          inst.op().hasFloatOperands()
              ? ValueUsageKind.FLOAT
              : inst.op().isArithmetic() ? classifyIntegerOperand(inst, i, result) : result;
    };
  }

  private static ValueUsageKind classifyMatrixOperand(InstructionSnapshot inst, int i) {
    int format = MatrixTile.leftFormat(inst.immediate(0));
    if (!MatrixTile.isFloat(format)) {
      return ValueUsageKind.BITS;
    }
    if (i < Type.componentCount(inst.type()) && Type.scalarType(inst.type()) == Type.B32) {
      return ValueUsageKind.FLOAT;
    }
    return format == MatrixTile.BFLOAT ? ValueUsageKind.BFLOATS : ValueUsageKind.HALF_FLOATS;
  }

  private static ValueUsageKind classifyRayOperand(int i) {
    return switch (i) {
      case RayQueryOperands.ELEMENT, RayQueryOperands.FLAGS -> ValueUsageKind.SELECTOR;
      case RayQueryOperands.SCENE -> ValueUsageKind.SCENE_ADDRESS;
      case RayQueryOperands.CULL_MASK -> ValueUsageKind.BITS;
      default -> ValueUsageKind.FLOAT;
    };
  }

  private ValueUsageKind classifyMemoryOperand(InstructionSnapshot inst, int i) {
    if (i < 2) {
      return i == 0 && MemoryAccessFlags.space(inst.immediate(0)) == MemoryAccessFlags.GLOBAL
          ? ValueUsageKind.POINTER
          : ValueUsageKind.INDEX;
    }
    return isTemporary(inst)
        ? temporaries.getOrDefault(inst.operand(0), ValueUsageKind.COPIED)
        : ValueUsageKind.COPIED;
  }

  private ValueUsageKind classifyIntegerOperand(
      InstructionSnapshot inst, int i, ValueUsageKind result) {
    ValueUsageKind offset =
        result == ValueUsageKind.POINTER
            ? ValueUsageKind.INDEX
            : result.mergeWith(ValueUsageKind.BITS);
    return switch (inst.op()) {
      case SELECT -> result;
      case IADD, ISUB -> result.mergeWith(ValueUsageKind.BITS);
      case IEQ, INE -> ValueUsageKind.SELECTOR;
      case ILT, IGE, ULT, UGE -> ValueUsageKind.LIMIT;
      case I2F, U2F -> ValueUsageKind.INT_TO_FLOAT;
      case UNPACK_HALF_LOW, UNPACK_HALF_HIGH -> ValueUsageKind.HALF_FLOATS;
      case IMUL -> offset.controlsExecution() ? ValueUsageKind.STRIDE : offset;
      case IDIV, UDIV, IREM, IMOD, UMOD -> i == 1 ? ValueUsageKind.DIVISOR : offset;
      case PACK ->
          i == 1 && result == ValueUsageKind.POINTER ? ValueUsageKind.POINTER_HIGH : result;
      case SHL -> i == 0 ? offset : ValueUsageKind.INDEX;
      case USHR, ISHR ->
          i == 0
              ? classifyFromBitField(inst, offset, countBitsAfterShift(inst))
              : ValueUsageKind.INDEX;
      case UBITFIELD_EXTRACT, IBITFIELD_EXTRACT ->
          i == 0 ? ValueUsageKind.BITS : ValueUsageKind.INDEX;
      case BITFIELD_INSERT -> i < 2 ? ValueUsageKind.BITS : ValueUsageKind.INDEX;
      case EXTRACT_U8, EXTRACT_I8, BIT_COUNT, FIND_LSB, UFIND_MSB, IFIND_MSB -> ValueUsageKind.BITS;
      case AND ->
          result == ValueUsageKind.SELECTOR && inst.type() != Type.BOOL
              ? ValueUsageKind.BITS
              : classifyFromBitField(inst, result, countBitsAfterMask(inst, 1 - i));
      case UNPACK_LOW, UNPACK_HIGH ->
          result == ValueUsageKind.POINTER || result == ValueUsageKind.POINTER_HIGH
              ? ValueUsageKind.POINTER
              : classifyFromBitField(inst, result, Type.bitSize(inst.type()));
      case U2U, I2I -> classifyFromBitField(inst, offset, Type.bitSize(inst.type()));
      default -> offset;
    };
  }

  /**
   * Returns the usage kind of a value, given the kind of a field of {@code bitCount} bits extracted
   * from it.
   */
  private static ValueUsageKind classifyFromBitField(
      InstructionSnapshot inst, ValueUsageKind fieldKind, int bitCount) {
    if (fieldKind == ValueUsageKind.FLOAT && inst.type() == Type.B16) {
      return ValueUsageKind.HALF_FLOATS;
    }
    return bitCount <= MAX_SAFE_INDEX_BITS || fieldKind == ValueUsageKind.INT_TO_FLOAT
        ? ValueUsageKind.BITS
        : fieldKind.mergeWith(ValueUsageKind.BITS);
  }

  private int countBitsAfterShift(InstructionSnapshot inst) {
    InstructionSnapshot count = snapshot.instruction(inst.operand(1));
    return Type.bitSize(inst.type()) - (count.op() == Op.CONST ? (int) count.constant() : 0);
  }

  private int countBitsAfterMask(InstructionSnapshot inst, int operand) {
    InstructionSnapshot mask = snapshot.instruction(inst.operand(operand));
    return mask.op() == Op.CONST ? Long.bitCount(mask.constant()) : Long.SIZE;
  }

  private static boolean isTemporary(InstructionSnapshot inst) {
    int space = MemoryAccessFlags.space(inst.immediate(0));
    return space == MemoryAccessFlags.SHARED || space == MemoryAccessFlags.PRIVATE;
  }

  private static boolean isIntegerOperand(InstructionSnapshot inst, int i) {
    int kind = TextureOperands.kind(inst.immediate(0));
    return kind == TextureOperands.FETCH
        || kind == TextureOperands.QUERY_SIZE
        || (i >= TextureOperands.OFFSETS && i < TextureOperands.DDX);
  }
}
