package dev.kiln.spirv.io;

import static dev.kiln.memory.PowersOfTwo.alignUp;

import dev.kiln.elf.StageState;
import dev.kiln.ir.InterfaceDeclarations;
import dev.kiln.ir.InterfaceReflection;
import dev.kiln.ir.InterpolationMode;
import dev.kiln.ir.ShaderException;
import dev.kiln.ir.Type;
import dev.kiln.ir.VaryingSlot;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import dev.kiln.spirv.core.InstructionTranslator;
import dev.kiln.spirv.core.TranslationContext;
import dev.kiln.spirv.core.TypeTable;
import dev.kiln.spirv.grammar.BuiltIn;
import dev.kiln.spirv.grammar.Decoration;
import dev.kiln.spirv.grammar.NumericType;
import dev.kiln.spirv.grammar.TranslationLimits;
import dev.kiln.spirv.reader.DebugNames;
import dev.kiln.spirv.reader.DecorationTable;
import dev.kiln.spirv.reader.UnsupportedFeatureErrors;
import org.jspecify.annotations.Nullable;

/**
 * The I/O components: one entry for each scalar of the stage's inputs and outputs. It also records
 * them in {@code ShaderInfo}. A per-vertex array has the entries of one element.
 */
public final class IoComponentTable extends InstructionTranslator implements InterfaceReflection {
  /**
   * The mode of an input that is not interpolated. It extends the values of {@link
   * InterpolationMode}.
   */
  static final int FLAT = 1 << 4;

  private static final int OUTPUT = 1 << 5;
  private static final int NO_BUILT_IN = -1;
  private static final int NO_ADDRESS = -1;
  private static final int MAX_RENDER_TARGETS = 8;

  private final StreamOutputMap streamOutputs;
  private final IntColumn addresses;
  private final IntColumn modes;
  private final IntColumn scalarTypes;
  private final IntColumn builtIns;
  private final IntColumn variableIds;
  private final IntColumn memberIndices;
  // Indexed by I/O component: the SPIR-V number of its unsupported built-in, or NO_BUILT_IN.
  private final IntColumn unsupportedBuiltIns;

  private final ClipCullLayout inputDistances = new ClipCullLayout();
  private final ClipCullLayout outputDistances = new ClipCullLayout();
  private final IoAccessPath path;
  private int feedbackOffset;

  /** A bit for each location that has a component without PerPrimitiveEXT. */
  private int perVertexLocations;

  public IoComponentTable(
      ColumnArena arena, TranslationContext context, StreamOutputMap streamOutputs) {
    super(context);
    this.streamOutputs = streamOutputs;
    path = new IoAccessPath(context);
    addresses = arena.newIntColumn();
    modes = arena.newIntColumn();
    scalarTypes = arena.newIntColumn();
    builtIns = arena.newIntColumn();
    variableIds = arena.newIntColumn();
    memberIndices = arena.newIntColumn();
    unsupportedBuiltIns = arena.newIntColumn();
  }

  public void reset() {
    addresses.clear();
    modes.clear();
    scalarTypes.clear();
    builtIns.clear();
    variableIds.clear();
    memberIndices.clear();
    unsupportedBuiltIns.clear();
    inputDistances.reset();
    outputDistances.reset();
    perVertexLocations = 0;
  }

  /**
   * Returns whether variable {@code id} of {@code type} is an array with one element per vertex, or
   * per primitive of a mesh shader.
   */
  public boolean isArrayed(int id, int type, boolean isOutput) {
    if (!isOutput && info.stage == StageState.Kind.FRAGMENT) {
      return isPerVertexInput(id, type);
    }
    if (isOutput && info.stage == StageState.Kind.MESH) {
      types.requireKind(
          type, TypeTable.ARRAY, "an array with an element for each vertex or primitive");
      return true;
    }
    if (!hasPerVertexArrays(isOutput) || decorations.has(id, Decoration.PATCH)) {
      return false;
    }
    BuiltIn builtIn =
        BuiltIn.find(decorations.getValue(id, Decoration.BUILT_IN, DecorationTable.ABSENT));
    if (builtIn != null && !builtIn.isPerVertex()) {
      return false;
    }
    int inner = types.stripArrays(type);
    if (types.kind(inner) == TypeTable.STRUCT
        && types.length(inner) > 0
        && decorations.has(types.getMemberTarget(inner, 0), Decoration.PATCH)) {
      return false;
    }
    types.requireKind(type, TypeTable.ARRAY, "an array with an element for each vertex");
    return true;
  }

  /** The decoration is on a fragment input, or on every member of its block. */
  private boolean isPerVertexInput(int id, int type) {
    int inner = types.stripArrays(type);
    boolean isPerVertex =
        decorations.has(id, Decoration.PER_VERTEX)
            || (types.kind(inner) == TypeTable.STRUCT
                && types.length(inner) > 0
                && decorations.has(types.getMemberTarget(inner, 0), Decoration.PER_VERTEX));
    if (isPerVertex) {
      types.requireKind(type, TypeTable.ARRAY, "an array with an element for each vertex");
    }
    return isPerVertex;
  }

  private boolean hasPerVertexArrays(boolean isOutput) {
    return info.stage == StageState.Kind.TESS_CONTROL
        || (!isOutput
            && (info.stage == StageState.Kind.TESS_EVALUATION
                || info.stage == StageState.Kind.GEOMETRY));
  }

  /**
   * Adds the I/O components of variable {@code id}, or of one element if {@code isArrayed}, and
   * returns the index of the first.
   */
  public int addVariable(int id, int type, boolean isOutput, boolean isArrayed) {
    int size = types.scalarCount(type);
    requireId(
        size <= TranslationLimits.MAX_SCALAR_COUNT,
        id,
        "input or output %s has no fixed size or too many scalars");
    context.stepLimit.addSteps(size);

    int first = addresses.size();
    for (int scalarIndex = 0; scalarIndex < size; scalarIndex++) {
      addComponent(path.resolveScalar(id, type, scalarIndex), isOutput);
      if (hasPerVertexArrays(isOutput)) {
        checkPerVertexArray(builtIn(first + scalarIndex), isArrayed);
      }
    }
    return first;
  }

  /**
   * Returns the {@link VaryingSlot} address of {@code ioComponent}, or its component index if it is
   * a built-in without a slot.
   */
  public int address(int ioComponent) {
    return addresses.get(ioComponent);
  }

  /** Returns the interpolation mode of a fragment shader input, or {@link #FLAT}. */
  int interpolationMode(int ioComponent) {
    return modes.get(ioComponent) & ~OUTPUT;
  }

  boolean isOutput(int ioComponent) {
    return (modes.get(ioComponent) & OUTPUT) != 0;
  }

  public int type(int ioComponent) {
    return scalarTypes.get(ioComponent);
  }

  public @Nullable BuiltIn builtIn(int ioComponent) {
    int code = builtIns.get(ioComponent);
    return code == NO_BUILT_IN ? null : BuiltIn.ofCode(code);
  }

  /**
   * Returns false if {@code ioComponent} reads as zero and discards writes. That applies to the
   * sample mask's dwords after the first, to fragment inputs beyond the locations that any stage
   * can write, and to unused built-in members of a block.
   */
  boolean exists(int ioComponent) {
    BuiltIn builtIn = builtIn(ioComponent);
    return addresses.get(ioComponent) != NO_ADDRESS
        && (builtIn == null
            || !ClipCullLayout.isDistance(builtIn)
            || getClipCullLayout(isOutput(ioComponent)).getCount(builtIn) > 0);
  }

  /**
   * Records that the code reads or writes {@code ioComponent}, and returns its {@link #address}.
   */
  int recordAccess(int ioComponent) {
    if (unsupportedBuiltIns.get(ioComponent) != NO_BUILT_IN) {
      throw UnsupportedFeatureErrors.rejectBuiltIn(module, unsupportedBuiltIns.get(ioComponent));
    }
    BuiltIn builtIn = builtIn(ioComponent);
    if (builtIn != null && ClipCullLayout.isDistance(builtIn)) {
      recordDistanceAccess(builtIn, isOutput(ioComponent));
    }
    return address(ioComponent);
  }

  /** Marks the input or output component at {@code address} as declared in {@code ShaderInfo}. */
  void markDeclared(int address, boolean isOutput) {
    byte[] slots = isOutput ? info.outputs : info.inputs;
    slots[VaryingSlot.slot(address)] |= (byte) (1 << VaryingSlot.component(address));
  }

  @Override
  public void describeInterface(InterfaceDeclarations inputs, InterfaceDeclarations outputs) {
    inputs.clear();
    outputs.clear();
    for (int ioComponent = 0; ioComponent < addresses.size(); ioComponent++) {
      int first = address(ioComponent);
      if (builtIn(ioComponent) != null || first == NO_ADDRESS) {
        continue;
      }
      int numericType = types.numericType(type(ioComponent));
      int end = first + NumericType.getDwordCount(numericType);
      for (int address = first;
          address < Math.min(end, InterfaceDeclarations.ADDRESS_COUNT);
          address++) {
        (isOutput(ioComponent) ? outputs : inputs)
            .declare(
                address,
                NumericType.scalarType(numericType),
                NumericType.category(numericType) == NumericType.FLOAT,
                variableIds.get(ioComponent),
                memberIndices.get(ioComponent));
      }
    }
  }

  @Override
  public String formatVariable(int variable, int member) {
    return DebugNames.formatVariable(module, variable, member);
  }

  private void checkPerVertexArray(@Nullable BuiltIn builtIn, boolean isArrayed) {
    boolean isPatch = path.hasDecoration(Decoration.PATCH);
    requireId(
        builtIn == null ? isArrayed != isPatch : isArrayed || !builtIn.isPerVertex(),
        path.variable,
        "variable %s mixes per-patch and per-vertex data");
  }

  private void addComponent(int scalarType, boolean isOutput) {
    int numericType = types.numericType(scalarType);
    int builtInNumber = decorations.getValue(path.owner, Decoration.BUILT_IN, NO_BUILT_IN);
    BuiltIn builtIn = builtInNumber == NO_BUILT_IN ? null : BuiltIn.find(builtInNumber);
    boolean isUnwritten = builtInNumber != NO_BUILT_IN && isOutput && isUnwrittenMember();
    unsupportedBuiltIns.add(builtIn == null && !isUnwritten ? builtInNumber : NO_BUILT_IN);
    if (builtIn != null && !isUnwritten) {
      addBuiltIn(builtIn, numericType, isOutput);
    } else {
      builtIns.add(NO_BUILT_IN);
      addresses.add(
          builtInNumber == NO_BUILT_IN ? assignAddress(numericType, isOutput) : NO_ADDRESS);
    }
    int ioComponent = scalarTypes.add(scalarType);
    variableIds.add(path.variable);
    memberIndices.add(path.memberIndex);
    modes.add(isOutput ? OUTPUT : resolveInterpolation(numericType));
    if (isOutput) {
      if (path.hasDecoration(Decoration.INVARIANT) && addresses.get(ioComponent) != NO_ADDRESS) {
        context.invariantOutputs.addDecoratedOutput(addresses.get(ioComponent));
      }
      recordStreamOutput(ioComponent, numericType);
    } else if (info.stage == StageState.Kind.FRAGMENT) {
      recordFragmentInput(ioComponent);
    }
  }

  /**
   * Returns whether the current scalar is in a block member that is never written. All members of a
   * block are loop-carried together, so their SSA values do not show this.
   */
  private boolean isUnwrittenMember() {
    return !info.stage.hasSharedOutputs()
        && path.memberIndex >= 0
        && !path.hasDecoration(Decoration.OFFSET)
        && !module.memberUsage.mayWrite(path.variable, path.memberIndex);
  }

  private void addBuiltIn(BuiltIn builtIn, int numericType, boolean isOutput) {
    int scalar = builtIn.category == NumericType.BOOLEAN ? Type.BOOL : Type.B32;
    // The masks of SPV_KHR_shader_ballot may be one 64-bit integer.
    boolean isWideMask =
        builtIn.maxScalarCount == 4
            && numericType == NumericType.of(NumericType.INTEGER, Type.B64, 1)
            && builtIn.category == NumericType.INTEGER;
    if ((numericType != NumericType.of(builtIn.category, scalar, 1) && !isWideMask)
        || (path.scalarIndexInOwner >= builtIn.maxScalarCount && builtIn != BuiltIn.SampleMask)) {
      throw ShaderException.ofInvalid(
          "built-in "
              + builtIn
              + " must have at most "
              + builtIn.maxScalarCount
              + " components, each "
              + NumericType.formatType(NumericType.of(builtIn.category, scalar, 1)));
    }
    require(
        builtIn.slot != VaryingSlot.PRIMITIVE_INDICES
            || builtIn.maxScalarCount == info.mesh.verticesPerPrimitive,
        "the primitive indices have %s components, but a primitive has %s vertices",
        builtIn.maxScalarCount,
        info.mesh.verticesPerPrimitive);
    if (ClipCullLayout.isDistance(builtIn)) {
      getClipCullLayout(isOutput).declareArray(builtIn, path.ownerScalarCount);
    }
    builtIns.add(builtIn.code());
    int first = builtIn.slot == BuiltIn.NO_SLOT ? 0 : VaryingSlot.toAddress(builtIn.slot, 0);
    int component =
        builtIn == BuiltIn.CullDistance
            ? VaryingSlot.mirrorDistance(path.scalarIndexInOwner)
            : path.scalarIndexInOwner;
    addresses.add(
        path.scalarIndexInOwner < builtIn.maxScalarCount ? first + component : NO_ADDRESS);
  }

  private ClipCullLayout getClipCullLayout(boolean isOutput) {
    return isOutput ? outputDistances : inputDistances;
  }

  private void recordDistanceAccess(BuiltIn kind, boolean isOutput) {
    getClipCullLayout(isOutput).recordAccess(kind, module);
    info.clipDistances = outputDistances.getCount(BuiltIn.ClipDistance);
    info.cullDistances = outputDistances.getCount(BuiltIn.CullDistance);
    info.inputClipDistances = inputDistances.getCount(BuiltIn.ClipDistance);
    info.inputCullDistances = inputDistances.getCount(BuiltIn.CullDistance);
  }

  /** Declares the current scalar, which has a Location, and returns its address. */
  private int assignAddress(int numericType, boolean isOutput) {
    requireId(
        path.hasDecoration(Decoration.LOCATION),
        path.variable,
        "input or output %s has no Location decoration");
    requireId(
        numericType != NumericType.BOOL, path.variable, "input or output %s must not be a boolean");
    requireStageProperty(
        info.stage.hasLocations(), "inputs and outputs with a Location are not available");
    int dwordCount = NumericType.getDwordCount(numericType);
    int firstComponent = path.getDecorationValue(Decoration.COMPONENT, 0);
    require(
        firstComponent < VaryingSlot.COMPONENT_COUNT,
        "Component %s is out of range [0, %s)",
        firstComponent,
        VaryingSlot.COMPONENT_COUNT);
    long start =
        path.location * VaryingSlot.COMPONENT_COUNT
            + firstComponent
            + (long) path.component * dwordCount;
    boolean isColor = isOutput && info.stage == StageState.Kind.FRAGMENT;
    int limit = isColor ? MAX_RENDER_TARGETS : VaryingSlot.LOCATION_COUNT;
    if (start + dwordCount > (long) limit * VaryingSlot.COMPONENT_COUNT) {
      if (info.stage == StageState.Kind.FRAGMENT && !isOutput) {
        return NO_ADDRESS;
      }
      throw ShaderException.ofLimit(
          "variable "
              + module.formatId(path.variable)
              + " uses location "
              + (start + dwordCount - 1) / VaryingSlot.COMPONENT_COUNT
              + ", but the maximum is "
              + (limit - 1));
    }
    int address = (int) start;
    if (isColor && path.getDecorationValue(Decoration.INDEX, 0) != 0) {
      require(
          start + dwordCount <= VaryingSlot.COMPONENT_COUNT,
          "a color output with Index 1 must have Location 0, not %s",
          path.location);
      address += VaryingSlot.toAddress(VaryingSlot.SECOND_COLOR, 0);
    } else if (path.hasDecoration(Decoration.PATCH)) {
      requireId(
          info.stage == (isOutput ? StageState.Kind.TESS_CONTROL : StageState.Kind.TESS_EVALUATION),
          path.variable,
          "Patch variable %s must be a tessellation control output or a tessellation evaluation"
              + " input");
      address += VaryingSlot.toAddress(VaryingSlot.PATCH, 0);
    }
    for (int dwordIndex = 0; dwordIndex < dwordCount; dwordIndex++) {
      markDeclared(address + dwordIndex, isOutput);
    }
    if (info.stage == (isOutput ? StageState.Kind.MESH : StageState.Kind.FRAGMENT)) {
      recordLocationRate(VaryingSlot.slot(address));
    }
    return address;
  }

  /** Records whether the current scalar at {@code location} is per-primitive or per-vertex. */
  private void recordLocationRate(int location) {
    if (path.hasDecoration(Decoration.PER_PRIMITIVE)) {
      info.perPrimitiveLocations |= 1 << location;
    } else {
      perVertexLocations |= 1 << location;
    }
    require(
        (info.perPrimitiveLocations & perVertexLocations) == 0,
        "location %s has both per-primitive and per-vertex components",
        location);
  }

  private int resolveInterpolation(int numericType) {
    boolean isInterpolated =
        info.stage == StageState.Kind.FRAGMENT
            && NumericType.category(numericType) == NumericType.FLOAT
            && NumericType.getDwordCount(numericType) == 1
            && !path.hasDecoration(Decoration.PER_VERTEX)
            && !path.hasDecoration(Decoration.FLAT)
            && !path.hasDecoration(Decoration.PER_PRIMITIVE);
    if (!isInterpolated) {
      return FLAT;
    }
    int location =
        path.hasDecoration(Decoration.SAMPLE)
            ? InterpolationMode.SAMPLE
            : path.hasDecoration(Decoration.CENTROID)
                ? InterpolationMode.CENTROID
                : InterpolationMode.CENTER;
    return location
        | (path.hasDecoration(Decoration.NO_PERSPECTIVE) ? InterpolationMode.LINEAR : 0);
  }

  private void recordFragmentInput(int ioComponent) {
    BuiltIn builtIn = builtIn(ioComponent);
    info.fragment.followsMeshShader |= path.hasDecoration(Decoration.PER_PRIMITIVE);
    info.fragment.sampleShading |=
        builtIn == BuiltIn.SampleId
            || builtIn == BuiltIn.SamplePosition
            || path.hasDecoration(Decoration.SAMPLE);
    if (interpolationMode(ioComponent) == FLAT
        && addresses.get(ioComponent) != NO_ADDRESS
        && (builtIn == null || builtIn.slot != BuiltIn.NO_SLOT)) {
      info.fragment.flatInputs[VaryingSlot.slot(address(ioComponent))] = true;
    }
  }

  /**
   * Records the stream of the output {@code ioComponent}, and its transform-feedback buffer and
   * offset.
   */
  private void recordStreamOutput(int ioComponent, int numericType) {
    int buffer = path.getDecorationValue(Decoration.XFB_BUFFER, DecorationTable.ABSENT);
    int start = path.getDecorationValue(Decoration.OFFSET, DecorationTable.ABSENT);
    int bytes = NumericType.getDwordCount(numericType) * Integer.BYTES;
    streamOutputs.add(ioComponent, path.getDecorationValue(Decoration.STREAM, 0));
    // Vulkan captures only 32- and 64-bit components.
    if (buffer == DecorationTable.ABSENT
        || start == DecorationTable.ABSENT
        || NumericType.scalarType(numericType) < Type.B32) {
      return;
    }
    feedbackOffset =
        alignUp(
            path.scalarIndexInOwner == 0 ? start : feedbackOffset, Math.max(path.alignment, bytes));
    streamOutputs.setCapture(
        buffer + path.blockIndex,
        feedbackOffset,
        path.getDecorationValue(Decoration.XFB_STRIDE, 0));
    feedbackOffset += bytes;
  }
}
