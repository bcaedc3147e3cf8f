package dev.kiln.spirv.io;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.elf.StageState;
import dev.kiln.elf.WorkgroupSize;
import dev.kiln.ir.InterpolationMode;
import dev.kiln.ir.Op;
import dev.kiln.ir.SystemValue;
import dev.kiln.ir.Type;
import dev.kiln.spirv.core.InstructionTranslator;
import dev.kiln.spirv.core.TranslationContext;
import dev.kiln.spirv.grammar.BuiltIn;
import dev.kiln.spirv.grammar.NumericType;

/**
 * Loads and stores single I/O components, converting between their declared types and the IR's
 * 32-bit components.
 */
public final class IoComponentAccess extends InstructionTranslator {
  private static final int AS_DECLARED = -1;

  private final IoComponentTable ioComponents;
  private int interpolationLocation = AS_DECLARED;
  private int interpolationX;
  private int interpolationY;

  public IoComponentAccess(TranslationContext context, IoComponentTable ioComponents) {
    super(context);
    this.ioComponents = ioComponents;
  }

  /**
   * Makes loads interpolate at {@code location}, an {@link InterpolationMode} with the operands
   * {@code x} and {@code y}, until {@link #reset}.
   */
  public void overrideInterpolation(int location, int x, int y) {
    interpolationLocation = location;
    interpolationX = x;
    interpolationY = y;
  }

  public void reset() {
    overrideInterpolation(AS_DECLARED, NONE, NONE);
  }

  public int load(int ioComponent, int vertex, int slotOffset) {
    int numericType = types.numericType(ioComponents.type(ioComponent));
    int scalar = NumericType.scalarType(numericType);
    int address = ioComponents.recordAccess(ioComponent);
    BuiltIn builtIn = ioComponents.builtIn(ioComponent);
    if (!ioComponents.exists(ioComponent)) {
      return builder.getConstant(scalar, 0);
    }
    if (builtIn != null) {
      builtIn.requireAvailableIn(info.stage, ioComponents.isOutput(ioComponent));
      SystemValue source =
          ioComponents.isOutput(ioComponent) ? null : builtIn.getSystemValue(info.stage);
      if (source == SystemValue.SUBGROUP_SIZE) {
        return loadSubgroupSize();
      }
      if (source != null) {
        return emitSystemValue(source, builtIn.slot == BuiltIn.NO_SLOT ? address : 0);
      }
      if (builtIn == BuiltIn.BaryCoordKHR || builtIn == BuiltIn.BaryCoordNoPerspKHR) {
        return emitBarycentricCoordinate(ioComponent, builtIn, address);
      }
      if (builtIn.slot == BuiltIn.NO_SLOT) {
        return convertIfNeeded(Op.U2U, scalar, computeBuiltIn(builtIn, address));
      }
      ioComponents.markDeclared(address, ioComponents.isOutput(ioComponent));
    }
    int dword = loadDword(ioComponent, vertex, slotOffset, address);
    if (scalar == Type.BOOL) {
      return builder.emitWithConstant(Op.INE, dword, 0);
    }
    if (scalar == Type.B64) {
      return builder.emit(Op.PACK, dword, loadDword(ioComponent, vertex, slotOffset, address + 1));
    }
    return convertIfNeeded(
        NumericType.category(numericType) == NumericType.FLOAT ? Op.F2F : Op.U2U, scalar, dword);
  }

  public void store(int ioComponent, int vertex, int slotOffset, int value) {
    int address = ioComponents.recordAccess(ioComponent);
    BuiltIn builtIn = ioComponents.builtIn(ioComponent);
    if (!ioComponents.exists(ioComponent)) {
      return;
    }
    if (builtIn != null) {
      builtIn.requireAvailableIn(info.stage, true);
      ioComponents.markDeclared(address, true);
    }
    if (getIrType(value) == Type.B64) {
      storeDword(vertex, slotOffset, builder.emit(Op.UNPACK_LOW, value), address);
      storeDword(vertex, slotOffset, builder.emit(Op.UNPACK_HIGH, value), address + 1);
    } else if (getIrType(value) == Type.BOOL) {
      storeDword(vertex, slotOffset, builder.emitConversion(Op.B2I, Type.B32, value), address);
    } else {
      storeDword(
          vertex,
          slotOffset,
          convertIfNeeded(selectWideningOp(ioComponents.type(ioComponent)), Type.B32, value),
          address);
    }
  }

  /** Returns the IR value of the workgroup size along {@code axis}. */
  public int loadWorkgroupSize(int axis) {
    return hasDispatchTimeSize()
        ? emitSystemValue(SystemValue.WORKGROUP_SIZE, axis)
        : builder.getInt32(info.compute.workgroupSize[axis]);
  }

  /** Returns whether each dispatch chooses the workgroup size, which a draw cannot do. */
  boolean hasDispatchTimeSize() {
    return context.options.dispatchTimeWorkgroupSize() && !info.stage.isMeshShading();
  }

  private int loadDword(int ioComponent, int vertex, int slotOffset, int address) {
    if (ioComponents.isOutput(ioComponent)) {
      return builder.emit(Op.LOAD_OUTPUT, vertex, slotOffset, address);
    }
    int mode = ioComponents.interpolationMode(ioComponent);
    if (mode == IoComponentTable.FLAT) {
      info.fragment.usesVertexOrder |= vertex != NONE && info.stage == StageState.Kind.FRAGMENT;
      return builder.emit(Op.LOAD_INPUT, vertex, slotOffset, address);
    }
    int barycentrics = emitBarycentrics(mode);
    return builder.emit(
        Op.INTERPOLATE,
        builder.extractComponent(barycentrics, 0),
        builder.extractComponent(barycentrics, 1),
        address);
  }

  private int emitBarycentrics(int declaredMode) {
    int mode =
        interpolationLocation == AS_DECLARED
            ? declaredMode
            : interpolationLocation | (declaredMode & InterpolationMode.LINEAR);
    return builder.emitTyped(
        Op.BARYCENTRIC, Type.ofVector(Type.B32, 2), interpolationX, interpolationY, mode);
  }

  /** Emits the weight of {@code vertex}. BARYCENTRIC has those of vertices 1 and 2. */
  private int emitBarycentricCoordinate(int ioComponent, BuiltIn builtIn, int vertex) {
    info.fragment.usesVertexOrder = true;
    int location =
        InterpolationMode.location(
            ioComponents.interpolationMode(ioComponent) & ~IoComponentTable.FLAT);
    int weights =
        emitBarycentrics(
            location | (builtIn == BuiltIn.BaryCoordKHR ? 0 : InterpolationMode.LINEAR));
    if (vertex > 0) {
      return builder.extractComponent(weights, vertex - 1);
    }
    int sum =
        builder.emit(
            Op.FADD, builder.extractComponent(weights, 0), builder.extractComponent(weights, 1));
    return builder.emit(Op.FADD, builder.emit(Op.FNEG, sum), builder.getFloat(Type.B32, 1));
  }

  private void storeDword(int vertex, int slotOffset, int dword, int address) {
    int mark = builder.markOperands();
    builder.pushOperand(vertex);
    builder.pushOperand(slotOffset);
    builder.pushOperand(dword);
    builder.pushOperand(address);
    builder.emitWithOperands(Op.STORE_OUTPUT, Type.VOID, mark);
  }

  private int computeBuiltIn(BuiltIn builtIn, int component) {
    return switch (builtIn) {
      case HelperInvocation -> builder.emit(Op.IS_HELPER, NONE);
      case WorkgroupSize -> loadWorkgroupSize(component);
      case InstanceId ->
          builder.emit(
              Op.ISUB,
              emitSystemValue(SystemValue.INSTANCE_INDEX, 0),
              emitSystemValue(SystemValue.BASE_INSTANCE, 0));
      case DeviceIndex -> builder.getInt32(0);
      case FullyCoveredEXT -> emitSystemValue(SystemValue.FULLY_COVERED, 0);
      // No target has fragment density maps, so a fragment is one pixel.
      case FragSizeEXT, FragInvocationCountEXT -> builder.getInt32(1);
      default -> component == 0 ? emitSubgroupMask(builtIn) : builder.getInt32(0);
    };
  }

  /** Emits the first dword of {@code builtIn}, which is one of the five subgroup masks. */
  public int emitSubgroupMask(BuiltIn builtIn) {
    int lane = emitSystemValue(SystemValue.LANE, 0);
    return switch (builtIn) {
      case SubgroupEqMask -> builder.emit(Op.SHL, builder.getInt32(1), lane);
      case SubgroupGeMask ->
          builder.emit(
              Op.AND, builder.emit(Op.SHL, builder.getInt32(-1), lane), emitAllLanesMask());
      case SubgroupGtMask ->
          builder.emit(
              Op.AND, builder.emit(Op.SHL, builder.getInt32(~1), lane), emitAllLanesMask());
      case SubgroupLeMask -> builder.emit(Op.NOT, builder.emit(Op.SHL, builder.getInt32(~1), lane));
      default -> builder.emit(Op.NOT, builder.emit(Op.SHL, builder.getInt32(-1), lane));
    };
  }

  /** Emits a mask with one bit set for each lane of the subgroup. */
  public int emitAllLanesMask() {
    int unusedBitCount = builder.emit(Op.ISUB, builder.getInt32(Integer.SIZE), loadSubgroupSize());
    return builder.emit(Op.USHR, builder.getInt32(-1), unusedBitCount);
  }

  /** The SubgroupSize built-in. The IR's system value of that name is always the SIMD width. */
  private int loadSubgroupSize() {
    if (context.hasCooperativeMatrices()) {
      return builder.getInt32(context.matrixLayout.laneCount());
    }
    return SubgroupSizes.usesDeviceSize(context.module, context.options)
        ? builder.getInt32(SubgroupSizes.DEVICE_SIZE)
        : emitSystemValue(SystemValue.SUBGROUP_SIZE, 0);
  }
}
