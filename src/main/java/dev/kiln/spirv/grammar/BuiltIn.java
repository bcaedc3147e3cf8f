package dev.kiln.spirv.grammar;

import static dev.kiln.spirv.grammar.BuiltIn.StageMask.ALL;
import static dev.kiln.spirv.grammar.BuiltIn.StageMask.COMPUTE;
import static dev.kiln.spirv.grammar.BuiltIn.StageMask.CONTROL;
import static dev.kiln.spirv.grammar.BuiltIn.StageMask.EVALUATION;
import static dev.kiln.spirv.grammar.BuiltIn.StageMask.FRAGMENT;
import static dev.kiln.spirv.grammar.BuiltIn.StageMask.GEOMETRY;
import static dev.kiln.spirv.grammar.BuiltIn.StageMask.MESH;
import static dev.kiln.spirv.grammar.BuiltIn.StageMask.TASK;
import static dev.kiln.spirv.grammar.BuiltIn.StageMask.TESSELLATION_OR_GEOMETRY;
import static dev.kiln.spirv.grammar.BuiltIn.StageMask.VERTEX;
import static dev.kiln.spirv.grammar.BuiltIn.StageMask.WORKGROUP;
import static dev.kiln.spirv.grammar.NumericType.BOOLEAN;
import static dev.kiln.spirv.grammar.NumericType.FLOAT;
import static dev.kiln.spirv.grammar.NumericType.INTEGER;

import dev.kiln.elf.StageState;
import dev.kiln.ir.ShaderException;
import dev.kiln.ir.SystemValue;
import dev.kiln.ir.VaryingSlot;
import org.jspecify.annotations.Nullable;

/**
 * The built-in variables. Each has its SPIR-V number, numeric category, maximum scalar count and
 * the stages that can read it, followed by its system value, or by its slot and the stages that can
 * write it.
 */
public enum BuiltIn {
  Position(
      0,
      FLOAT,
      4,
      TESSELLATION_OR_GEOMETRY,
      VaryingSlot.POSITION,
      VERTEX | TESSELLATION_OR_GEOMETRY | MESH),
  PointSize(
      1,
      FLOAT,
      1,
      TESSELLATION_OR_GEOMETRY,
      VaryingSlot.POINT_SIZE,
      VERTEX | TESSELLATION_OR_GEOMETRY | MESH),
  ClipDistance(
      3,
      FLOAT,
      8,
      TESSELLATION_OR_GEOMETRY | FRAGMENT,
      VaryingSlot.DISTANCES,
      VERTEX | TESSELLATION_OR_GEOMETRY | MESH),
  CullDistance(
      4,
      FLOAT,
      8,
      TESSELLATION_OR_GEOMETRY | FRAGMENT,
      VaryingSlot.DISTANCES,
      VERTEX | TESSELLATION_OR_GEOMETRY | MESH),
  // OpenGL's VertexId includes the base vertex, and its InstanceId excludes the base instance.
  VertexId(5, INTEGER, 1, VERTEX, SystemValue.VERTEX_INDEX),
  InstanceId(6, INTEGER, 1, VERTEX, null),
  PrimitiveId(
      7,
      INTEGER,
      1,
      TESSELLATION_OR_GEOMETRY | FRAGMENT,
      VaryingSlot.PRIMITIVE_ID,
      GEOMETRY | MESH),
  InvocationId(8, INTEGER, 1, CONTROL | GEOMETRY, SystemValue.INVOCATION_ID),
  Layer(9, INTEGER, 1, FRAGMENT, VaryingSlot.LAYER, VERTEX | EVALUATION | GEOMETRY | MESH),
  ViewportIndex(
      10, INTEGER, 1, FRAGMENT, VaryingSlot.VIEWPORT, VERTEX | EVALUATION | GEOMETRY | MESH),
  TessLevelOuter(11, FLOAT, 4, EVALUATION, VaryingSlot.TESS_LEVEL_OUTER, CONTROL),
  TessLevelInner(12, FLOAT, 2, EVALUATION, VaryingSlot.TESS_LEVEL_INNER, CONTROL),
  TessCoord(13, FLOAT, 3, EVALUATION, SystemValue.TESS_COORD),
  PatchVertices(14, INTEGER, 1, CONTROL | EVALUATION, SystemValue.PATCH_VERTICES),
  FragCoord(15, FLOAT, 4, FRAGMENT, SystemValue.FRAG_COORD),
  PointCoord(16, FLOAT, 2, FRAGMENT, SystemValue.POINT_COORD),
  FrontFacing(17, BOOLEAN, 1, FRAGMENT, SystemValue.FRONT_FACING),
  SampleId(18, INTEGER, 1, FRAGMENT, SystemValue.SAMPLE_ID),
  SamplePosition(19, FLOAT, 2, FRAGMENT, SystemValue.SAMPLE_POSITION),
  SampleMask(20, INTEGER, 1, FRAGMENT, VaryingSlot.SAMPLE_MASK, FRAGMENT),
  FragDepth(22, FLOAT, 1, 0, VaryingSlot.DEPTH, FRAGMENT),
  HelperInvocation(23, BOOLEAN, 1, FRAGMENT, null),
  NumWorkgroups(24, INTEGER, 3, WORKGROUP, SystemValue.WORKGROUP_COUNT),
  WorkgroupSize(25, INTEGER, 3, WORKGROUP, null),
  WorkgroupId(26, INTEGER, 3, WORKGROUP, SystemValue.WORKGROUP_ID),
  LocalInvocationId(27, INTEGER, 3, WORKGROUP, SystemValue.LOCAL_ID),
  GlobalInvocationId(28, INTEGER, 3, WORKGROUP, SystemValue.GLOBAL_ID),
  LocalInvocationIndex(29, INTEGER, 1, WORKGROUP, SystemValue.LOCAL_INDEX),
  SubgroupSize(36, INTEGER, 1, ALL, SystemValue.SUBGROUP_SIZE),
  NumSubgroups(38, INTEGER, 1, WORKGROUP, SystemValue.SUBGROUP_COUNT),
  SubgroupId(40, INTEGER, 1, WORKGROUP, SystemValue.SUBGROUP_ID),
  SubgroupLocalInvocationId(41, INTEGER, 1, ALL, SystemValue.LANE),
  VertexIndex(42, INTEGER, 1, VERTEX, SystemValue.VERTEX_INDEX),
  InstanceIndex(43, INTEGER, 1, VERTEX, SystemValue.INSTANCE_INDEX),
  SubgroupEqMask(4416, INTEGER, 4, ALL, null),
  SubgroupGeMask(4417, INTEGER, 4, ALL, null),
  SubgroupGtMask(4418, INTEGER, 4, ALL, null),
  SubgroupLeMask(4419, INTEGER, 4, ALL, null),
  SubgroupLtMask(4420, INTEGER, 4, ALL, null),
  BaseVertex(4424, INTEGER, 1, VERTEX, SystemValue.BASE_VERTEX),
  BaseInstance(4425, INTEGER, 1, VERTEX, SystemValue.BASE_INSTANCE),
  DrawIndex(4426, INTEGER, 1, VERTEX | TASK | MESH, SystemValue.DRAW_INDEX),
  PrimitiveShadingRateKHR(4432, INTEGER, 1, 0, VaryingSlot.SHADING_RATE, VERTEX | GEOMETRY | MESH),
  DeviceIndex(4438, INTEGER, 1, ALL, null),
  ViewIndex(4440, INTEGER, 1, ALL & ~COMPUTE, SystemValue.VIEW_INDEX),
  ShadingRateKHR(4444, INTEGER, 1, FRAGMENT, SystemValue.SHADING_RATE),
  FragStencilRefEXT(5014, INTEGER, 1, 0, VaryingSlot.STENCIL, FRAGMENT),
  SamplerHeapEXT(5122, INTEGER, 0, 0, null),
  ResourceHeapEXT(5123, INTEGER, 0, 0, null),
  FullyCoveredEXT(5264, BOOLEAN, 1, FRAGMENT, null),
  BaryCoordKHR(5286, FLOAT, 3, FRAGMENT, null),
  BaryCoordNoPerspKHR(5287, FLOAT, 3, FRAGMENT, null),
  FragSizeEXT(5292, INTEGER, 2, FRAGMENT, null),
  FragInvocationCountEXT(5293, INTEGER, 1, FRAGMENT, null),
  PrimitivePointIndicesEXT(5294, INTEGER, 1, 0, VaryingSlot.PRIMITIVE_INDICES, MESH),
  PrimitiveLineIndicesEXT(5295, INTEGER, 2, 0, VaryingSlot.PRIMITIVE_INDICES, MESH),
  PrimitiveTriangleIndicesEXT(5296, INTEGER, 3, 0, VaryingSlot.PRIMITIVE_INDICES, MESH),
  CullPrimitiveEXT(5299, BOOLEAN, 1, 0, VaryingSlot.CULL_PRIMITIVE, MESH);

  /** Bit masks of stages. */
  static final class StageMask {
    static final int VERTEX = 1;
    static final int CONTROL = 1 << 1;
    static final int EVALUATION = 1 << 2;
    static final int GEOMETRY = 1 << 3;
    static final int FRAGMENT = 1 << 4;
    static final int COMPUTE = 1 << 5;
    static final int TASK = 1 << 6;
    static final int MESH = 1 << 7;
    static final int TESSELLATION_OR_GEOMETRY = CONTROL | EVALUATION | GEOMETRY;
    static final int WORKGROUP = COMPUTE | TASK | MESH;
    static final int ALL = VERTEX | TESSELLATION_OR_GEOMETRY | FRAGMENT | WORKGROUP;

    private StageMask() {}

    static int of(StageState.Kind stage) {
      return switch (stage) {
        case VERTEX -> VERTEX;
        case TESS_CONTROL -> CONTROL;
        case TESS_EVALUATION -> EVALUATION;
        case GEOMETRY -> GEOMETRY;
        case FRAGMENT -> FRAGMENT;
        case COMPUTE -> COMPUTE;
        case TASK -> TASK;
        case MESH -> MESH;
      };
    }
  }

  public static final int NO_SLOT = -1;

  private static final BuiltIn[] BY_CODE = values();

  public final int number;
  public final int category;
  public final int maxScalarCount;
  public final int slot;
  private final int inputStages;
  private final int outputStages;
  private final @Nullable SystemValue systemValue;

  BuiltIn(
      int number, int category, int maxScalarCount, int inputStages, int slot, int outputStages) {
    this(number, category, maxScalarCount, inputStages, slot, outputStages, null);
  }

  BuiltIn(
      int number,
      int category,
      int maxScalarCount,
      int inputStages,
      @Nullable SystemValue systemValue) {
    this(number, category, maxScalarCount, inputStages, NO_SLOT, 0, systemValue);
  }

  BuiltIn(
      int number,
      int category,
      int maxScalarCount,
      int inputStages,
      int slot,
      int outputStages,
      @Nullable SystemValue systemValue) {
    this.number = number;
    this.category = category;
    this.maxScalarCount = maxScalarCount;
    this.inputStages = inputStages;
    this.slot = slot;
    this.outputStages = outputStages;
    this.systemValue = systemValue;
  }

  public static @Nullable BuiltIn find(int number) {
    for (BuiltIn builtIn : BY_CODE) {
      if (builtIn.number == number) {
        return builtIn;
      }
    }
    return null;
  }

  public static BuiltIn ofCode(int code) {
    return BY_CODE[code];
  }

  @SuppressWarnings("EnumOrdinal")
  public int code() {
    return ordinal();
  }

  /**
   * Returns the system value that provides this input in {@code stage}, or null if it is read from
   * a slot or computed.
   */
  public @Nullable SystemValue getSystemValue(StageState.Kind stage) {
    return switch (this) {
      case PrimitiveId -> stage == StageState.Kind.FRAGMENT ? null : SystemValue.PRIMITIVE_ID;
      case Layer -> SystemValue.LAYER;
      case SampleMask -> SystemValue.SAMPLE_MASK;
      default -> systemValue;
    };
  }

  public boolean isPerVertex() {
    return number <= CullDistance.number;
  }

  public void requireAvailableIn(StageState.Kind stage, boolean isOutput) {
    if (((isOutput ? outputStages : inputStages) & StageMask.of(stage)) == 0) {
      throw ShaderException.ofInvalid(
          this + " is not an " + (isOutput ? "output" : "input") + " of the " + stage + " stage");
    }
  }
}
