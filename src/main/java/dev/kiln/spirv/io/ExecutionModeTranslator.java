package dev.kiln.spirv.io;

import dev.kiln.elf.ComputeState.DerivativeGroup;
import dev.kiln.elf.GeometryState;
import dev.kiln.elf.StageState;
import dev.kiln.elf.Tessellation.Domain;
import dev.kiln.elf.Tessellation.Spacing;
import dev.kiln.elf.Tessellation.Winding;
import dev.kiln.ir.FloatControls;
import dev.kiln.ir.ShaderException;
import dev.kiln.ir.ShaderInfo;
import dev.kiln.ir.ShaderInfo.Fragment.DepthLayout;
import dev.kiln.ir.ShaderInfo.Fragment.Interlock;
import dev.kiln.ir.Type;
import dev.kiln.spirv.core.InstructionTranslator;
import dev.kiln.spirv.core.TranslationContext;
import dev.kiln.spirv.grammar.ExecutionMode;
import dev.kiln.spirv.grammar.NumericType;
import dev.kiln.spirv.grammar.SpirvOpcode;
import dev.kiln.spirv.grammar.TranslationLimits;
import dev.kiln.spirv.reader.UnsupportedFeatureErrors;

/** Records an entry point's execution modes in {@link ShaderInfo}. */
public final class ExecutionModeTranslator extends InstructionTranslator {
  private static final int MODE = 1;
  private static final int ARGUMENT = 2;

  private static final int MAX_PATCH_VERTICES = 32;
  private static final int MAX_GEOMETRY_VERTICES = 1024;
  private static final int MAX_GEOMETRY_INVOCATIONS = 32;
  private static final int MAX_MESH_OUTPUTS = 1024;

  private final WorkgroupSizeResolver workgroup;
  private boolean hasTransformFeedback;

  public ExecutionModeTranslator(TranslationContext context, WorkgroupSizeResolver workgroup) {
    super(context);
    this.workgroup = workgroup;
  }

  /** Applies the modes whose operands are literals, which constants may depend on. */
  public void applyLiteralModes(int function) {
    hasTransformFeedback = false;

    applyModes(function, SpirvOpcode.OpExecutionMode);
    require(
        info.stage != StageState.Kind.MESH || info.mesh.verticesPerPrimitive != 0,
        "a mesh shader must declare OutputPoints, OutputLinesEXT or OutputTrianglesEXT");
  }

  /** Applies the modes whose operands are constants. */
  public void applyIdModes(int function) {
    applyModes(function, SpirvOpcode.OpExecutionModeId);
  }

  public boolean hasTransformFeedback() {
    return hasTransformFeedback;
  }

  private void applyModes(int function, SpirvOpcode opcode) {
    for (int i = 0; i < module.executionModes.size(); i++) {
      cursor.moveTo(module.executionModes.get(i));
      if (cursor.opcode() == opcode && cursor.id(0) == function) {
        ExecutionMode mode = ExecutionMode.find(cursor.literal(MODE));
        if (mode == null) {
          throw UnsupportedFeatureErrors.rejectExecutionMode(module, cursor.literal(MODE));
        }
        applyMode(mode);
      }
    }
  }

  private void applyMode(ExecutionMode mode) {
    switch (mode) {
      case LocalSize, LocalSizeId -> workgroup.setSize(ARGUMENT);
      case DerivativeGroupQuadsKHR -> workgroup.setDerivativeGroup(DerivativeGroup.QUADS);
      case DerivativeGroupLinearKHR -> workgroup.setDerivativeGroup(DerivativeGroup.LINEAR);
      case Xfb -> hasTransformFeedback = true;
      case DenormPreserve ->
          setFloatControl(FloatControls.PRESERVE_DENORMALS, FloatControls.FLUSH_DENORMALS);
      case DenormFlushToZero ->
          setFloatControl(FloatControls.FLUSH_DENORMALS, FloatControls.PRESERVE_DENORMALS);
      case RoundingModeRTE ->
          setFloatControl(FloatControls.ROUND_TO_EVEN, FloatControls.ROUND_TO_ZERO);
      case RoundingModeRTZ ->
          setFloatControl(FloatControls.ROUND_TO_ZERO, FloatControls.ROUND_TO_EVEN);
      case SignedZeroInfNanPreserve ->
          context.fastMath.preserveSpecialValues(
              setFloatControl(FloatControls.PRESERVE_SPECIALS, 0));
      case FPFastMathDefault -> {
        if (module.unsupportedIds.contains(cursor.id(ARGUMENT))) {
          return;
        }
        int numericType = types.numericType(types.getType(cursor.id(ARGUMENT)));
        requireNumericType(
            NumericType.category(numericType) == NumericType.FLOAT,
            numericType,
            "FPFastMathDefault requires a float type, not %s");
        context.fastMath.setFastMathDefault(
            NumericType.scalarType(numericType), (int) getConstantOperand(ARGUMENT + 1));
      }
      default -> {
        applyFragmentMode(mode);
        if (info.stage == StageState.Kind.MESH) {
          applyMeshMode(mode);
        } else {
          applyPrimitiveMode(mode);
        }
      }
    }
  }

  /**
   * Applies a fragment {@code mode}. Modes without a case request behavior that the generated code
   * always has.
   */
  private void applyFragmentMode(ExecutionMode mode) {
    ShaderInfo.Fragment fragment = info.fragment;
    switch (mode) {
      case EarlyFragmentTests -> fragment.earlyTests = true;
      case PostDepthCoverage -> fragment.postDepthCoverage = true;
      case DepthGreater -> fragment.depthLayout = DepthLayout.GREATER;
      case DepthLess -> fragment.depthLayout = DepthLayout.LESS;
      case DepthUnchanged -> fragment.depthLayout = DepthLayout.UNCHANGED;
      case PixelInterlockOrderedEXT -> fragment.interlock = Interlock.PIXEL_ORDERED;
      case PixelInterlockUnorderedEXT -> fragment.interlock = Interlock.PIXEL_UNORDERED;
      case SampleInterlockOrderedEXT -> fragment.interlock = Interlock.SAMPLE_ORDERED;
      case SampleInterlockUnorderedEXT -> fragment.interlock = Interlock.SAMPLE_UNORDERED;
      default -> {}
    }
  }

  private void applyMeshMode(ExecutionMode mode) {
    ShaderInfo.Mesh mesh = info.mesh;
    switch (mode) {
      case OutputPoints -> mesh.verticesPerPrimitive = 1;
      case OutputLinesEXT -> mesh.verticesPerPrimitive = 2;
      case OutputTrianglesEXT -> mesh.verticesPerPrimitive = 3;
      case OutputVertices ->
          mesh.maxVertices = readBoundedArgument(MAX_MESH_OUTPUTS, "vertices from a mesh shader");
      case OutputPrimitivesEXT ->
          mesh.maxPrimitives =
              readBoundedArgument(MAX_MESH_OUTPUTS, "primitives from a mesh shader");
      default -> {}
    }
  }

  private void applyPrimitiveMode(ExecutionMode mode) {
    ShaderInfo.Tessellation tessellation = info.tessellation;
    ShaderInfo.Geometry geometry = info.geometry;
    switch (mode) {
      case SpacingEqual -> tessellation.spacing = Spacing.EQUAL;
      case SpacingFractionalEven -> tessellation.spacing = Spacing.FRACTIONAL_EVEN;
      case SpacingFractionalOdd -> tessellation.spacing = Spacing.FRACTIONAL_ODD;
      case VertexOrderCw -> tessellation.winding = Winding.CLOCKWISE;
      case VertexOrderCcw -> tessellation.winding = Winding.COUNTER_CLOCKWISE;
      case PointMode -> tessellation.pointMode = true;
      case Quads -> tessellation.domain = Domain.QUADS;
      case Isolines -> tessellation.domain = Domain.ISOLINES;
      case Triangles -> {
        if (info.stage == StageState.Kind.GEOMETRY) {
          geometry.input = GeometryState.Input.TRIANGLES;
        } else {
          tessellation.domain = Domain.TRIANGLES;
        }
      }
      case OutputVertices -> {
        if (info.stage == StageState.Kind.GEOMETRY) {
          geometry.verticesOut =
              readBoundedArgument(MAX_GEOMETRY_VERTICES, "vertices from a geometry shader");
        } else {
          tessellation.outputVertices =
              readBoundedArgument(MAX_PATCH_VERTICES, "vertices in a patch");
        }
      }
      case Invocations ->
          geometry.invocations =
              Math.max(
                  1,
                  readBoundedArgument(
                      MAX_GEOMETRY_INVOCATIONS, "invocations of a geometry shader"));
      case InputPoints -> geometry.input = GeometryState.Input.POINTS;
      case InputLines -> geometry.input = GeometryState.Input.LINES;
      case InputLinesAdjacency -> geometry.input = GeometryState.Input.LINES_ADJACENCY;
      case InputTrianglesAdjacency -> geometry.input = GeometryState.Input.TRIANGLES_ADJACENCY;
      case OutputPoints -> geometry.output = GeometryState.Output.POINTS;
      case OutputLineStrip -> geometry.output = GeometryState.Output.LINE_STRIP;
      case OutputTriangleStrip -> geometry.output = GeometryState.Output.TRIANGLE_STRIP;
      default -> {}
    }
  }

  /**
   * Sets {@code control}, which conflicts with {@code opposite}, for the bit width in the mode's
   * operand. Returns the IR type of that width.
   */
  private int setFloatControl(int control, int opposite) {
    int bits = cursor.literal(ARGUMENT);
    if (bits != Short.SIZE && bits != Integer.SIZE && bits != Long.SIZE) {
      throw ShaderException.ofInvalid(
          "float controls are for 16, 32 or 64 bits, not " + Integer.toUnsignedString(bits));
    }
    int scalar = Type.ofBits(bits);
    if (FloatControls.hasMode(info.floatControls, scalar, opposite)) {
      throw ShaderException.ofInvalid(
          "two float controls for " + bits + " bits contradict each other");
    }
    info.floatControls = FloatControls.withMode(info.floatControls, scalar, control);
    return scalar;
  }

  private int readBoundedArgument(int maxValue, String description) {
    return TranslationLimits.checkLimit(
        Integer.toUnsignedLong(cursor.literal(ARGUMENT)), maxValue, description);
  }
}
