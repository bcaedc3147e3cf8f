package dev.kiln.ir;

import dev.kiln.elf.ComputeState.DerivativeGroup;
import dev.kiln.elf.GeometryState;
import dev.kiln.elf.StageState;
import dev.kiln.elf.Tessellation.Domain;
import dev.kiln.elf.Tessellation.Spacing;
import dev.kiln.elf.Tessellation.Winding;
import dev.kiln.memory.ByteColumn;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import java.util.Arrays;

/** A shader's metadata, collected by the front end. One instance is reused for every shader. */
public final class ShaderInfo {
  public StageState.Kind stage = StageState.Kind.COMPUTE;

  /** The entry point's name in UTF-8. */
  public final ByteColumn entryName;

  public final ResourceTable resources;
  public final DeclaredDescriptors declaredDescriptors;

  /** The size in bytes of each array in the PRIVATE space. */
  public final IntColumn privateArrays;

  /** The number of ray queries in each variable that the shader uses. */
  public final IntColumn rayQueries;

  /** For each specialization constant, its ID and the low and high dwords of its value. */
  public final IntColumn specializationConstants;

  /** For the metadata of OpenGL: the word count of the resource rows, the rows, and their data. */
  public final transient IntColumn openGlResources;

  /** The contents of the CONSTANT address space. */
  public final ByteColumn constantData;

  /** For each {@link VaryingSlot}, a bit for each component that is declared. */
  public final byte[] inputs = new byte[VaryingSlot.COUNT];

  public final byte[] outputs = new byte[VaryingSlot.COUNT];

  /**
   * The number of output components of {@link VaryingSlot#DISTANCES} that are clip and cull
   * distances.
   */
  public int clipDistances;

  public int cullDistances;

  /** The number of input components that are clip and cull distances. */
  public int inputClipDistances;

  public int inputCullDistances;

  /** A bit for each location that is a per-primitive mesh output or fragment input. */
  public int perPrimitiveLocations;

  public int pushConstantBytes;

  /** See {@link FloatControls}. */
  public int floatControls;

  /** The subgroup size that the shader must run at, or 0. */
  public int requiredSubgroupSize;

  /** The packing of the inputs and of the outputs, if they are linked with another stage. */
  public final PackedVaryings packedInputs;

  public final PackedVaryings packedOutputs;

  public final TransformFeedback transformFeedback;
  public final Tessellation tessellation = new Tessellation();
  public final Geometry geometry = new Geometry();
  public final Fragment fragment = new Fragment();
  public final Compute compute = new Compute();
  public final Mesh mesh = new Mesh();

  /** The metadata of the two tessellation stages. Either stage may declare any field. */
  public static final class Tessellation {
    /** The number of vertices in the patch that the control stage outputs, or 0. */
    public int outputVertices;

    public Domain domain = Domain.UNSPECIFIED;
    public Spacing spacing = Spacing.UNSPECIFIED;
    public Winding winding = Winding.UNSPECIFIED;
    public boolean pointMode;

    void clear() {
      outputVertices = 0;
      domain = Domain.UNSPECIFIED;
      spacing = Spacing.UNSPECIFIED;
      winding = Winding.UNSPECIFIED;
      pointMode = false;
    }

    void copyFrom(Tessellation other) {
      outputVertices = other.outputVertices;
      domain = other.domain;
      spacing = other.spacing;
      winding = other.winding;
      pointMode = other.pointMode;
    }
  }

  /** The metadata of a geometry shader. */
  public static final class Geometry {
    /** A {@link #staticVertexCount} that is not known at compile time. */
    public static final int DYNAMIC = -1;

    public GeometryState.Input input = GeometryState.Input.POINTS;
    public GeometryState.Output output = GeometryState.Output.POINTS;
    public int verticesOut;
    public int invocations = 1;

    /** A bit for each stream that vertices are emitted to. */
    public int activeStreams;

    /** The number of vertices that every invocation emits. Geometry lowering sets it. */
    public int staticVertexCount = DYNAMIC;

    /** The stream of each output, by {@link VaryingSlot} address. */
    public final byte[] outputStreams = new byte[VaryingSlot.COUNT * VaryingSlot.COMPONENT_COUNT];

    void clear() {
      input = GeometryState.Input.POINTS;
      output = GeometryState.Output.POINTS;
      verticesOut = 0;
      invocations = 1;
      activeStreams = 0;
      staticVertexCount = DYNAMIC;
      Arrays.fill(outputStreams, (byte) 0);
    }

    void copyFrom(Geometry other) {
      input = other.input;
      output = other.output;
      verticesOut = other.verticesOut;
      invocations = other.invocations;
      activeStreams = other.activeStreams;
      staticVertexCount = other.staticVertexCount;
      System.arraycopy(other.outputStreams, 0, outputStreams, 0, outputStreams.length);
    }
  }

  /** The metadata of a fragment shader. */
  public static final class Fragment {
    /** The conservative depth mode: how the written depth relates to the interpolated depth. */
    public enum DepthLayout {
      ANY,
      GREATER,
      LESS,
      UNCHANGED
    }

    /**
     * The granularity of the fragment shader interlock, and whether it preserves primitive order.
     */
    public enum Interlock {
      NONE,
      PIXEL_ORDERED,
      PIXEL_UNORDERED,
      SAMPLE_ORDERED,
      SAMPLE_UNORDERED
    }

    /** For each input {@link VaryingSlot}, whether it is constant over the primitive. */
    public final boolean[] flatInputs = new boolean[VaryingSlot.COUNT];

    public boolean earlyTests;
    public boolean postDepthCoverage;

    /** The interface has SampleId, SamplePosition or an input decorated with Sample. */
    public boolean sampleShading;

    /** The code reads barycentric coordinates or an input of a particular vertex. */
    public boolean usesVertexOrder;

    /** An input is decorated with PerPrimitiveEXT, or the shader is linked to a mesh shader. */
    public boolean followsMeshShader;

    public DepthLayout depthLayout = DepthLayout.ANY;
    public Interlock interlock = Interlock.NONE;

    void clear() {
      Arrays.fill(flatInputs, false);
      earlyTests = false;
      postDepthCoverage = false;
      sampleShading = false;
      usesVertexOrder = false;
      followsMeshShader = false;
      depthLayout = DepthLayout.ANY;
      interlock = Interlock.NONE;
    }

    void copyFrom(Fragment other) {
      System.arraycopy(other.flatInputs, 0, flatInputs, 0, flatInputs.length);
      earlyTests = other.earlyTests;
      postDepthCoverage = other.postDepthCoverage;
      sampleShading = other.sampleShading;
      usesVertexOrder = other.usesVertexOrder;
      followsMeshShader = other.followsMeshShader;
      depthLayout = other.depthLayout;
      interlock = other.interlock;
    }
  }

  /** The metadata of a task or mesh shader. Its workgroup is described by {@link Compute}. */
  public static final class Mesh {
    /** The size of the TASK_PAYLOAD space, a multiple of 4. */
    public int payloadBytes;

    /** 1, 2 or 3 for a mesh shader that outputs points, lines or triangles. */
    public int verticesPerPrimitive;

    public int maxVertices;
    public int maxPrimitives;

    void clear() {
      payloadBytes = 0;
      verticesPerPrimitive = 0;
      maxVertices = 0;
      maxPrimitives = 0;
    }

    void copyFrom(Mesh other) {
      payloadBytes = other.payloadBytes;
      verticesPerPrimitive = other.verticesPerPrimitive;
      maxVertices = other.maxVertices;
      maxPrimitives = other.maxPrimitives;
    }
  }

  /** The workgroup of a compute, task or mesh shader. */
  public static final class Compute {
    /** The largest workgroup whose size may be specified at dispatch time. */
    public static final int MAX_DISPATCH_TIME_INVOCATIONS = 1024;

    /** All zero if the size is specified at dispatch time. */
    public final int[] workgroupSize = new int[3];

    public int sharedBytes;
    public DerivativeGroup derivativeGroup = DerivativeGroup.NONE;

    /**
     * Returns the number of invocations per workgroup, or 0 if the size is specified at dispatch
     * time.
     */
    public int countInvocations() {
      return workgroupSize[0] * workgroupSize[1] * workgroupSize[2];
    }

    public int getMaxInvocationCount() {
      return workgroupSize[0] == 0 ? MAX_DISPATCH_TIME_INVOCATIONS : countInvocations();
    }

    void clear() {
      Arrays.fill(workgroupSize, 0);
      sharedBytes = 0;
      derivativeGroup = DerivativeGroup.NONE;
    }

    void copyFrom(Compute other) {
      System.arraycopy(other.workgroupSize, 0, workgroupSize, 0, workgroupSize.length);
      sharedBytes = other.sharedBytes;
      derivativeGroup = other.derivativeGroup;
    }
  }

  public ShaderInfo(ColumnArena arena) {
    entryName = arena.newByteColumn();
    resources = new ResourceTable(arena);
    declaredDescriptors = new DeclaredDescriptors(arena);
    privateArrays = arena.newIntColumn();
    rayQueries = arena.newIntColumn();
    specializationConstants = arena.newIntColumn();
    openGlResources = arena.newIntColumn();
    constantData = arena.newByteColumn();
    packedInputs = new PackedVaryings(arena);
    packedOutputs = new PackedVaryings(arena);
    transformFeedback = new TransformFeedback(arena);
  }

  /** Returns whether {@code slot} belongs to a primitive instead of a vertex in a mesh pipeline. */
  public boolean isPerPrimitive(int slot) {
    return VaryingSlot.isPerPrimitive(slot, perPrimitiveLocations);
  }

  /** Resets the fields for the next shader. */
  public void clear() {
    stage = StageState.Kind.COMPUTE;
    entryName.clear();
    resources.clear();
    declaredDescriptors.clear();
    privateArrays.clear();
    rayQueries.clear();
    specializationConstants.clear();
    openGlResources.clear();
    constantData.clear();
    Arrays.fill(inputs, (byte) 0);
    Arrays.fill(outputs, (byte) 0);
    clipDistances = 0;
    cullDistances = 0;
    inputClipDistances = 0;
    inputCullDistances = 0;
    perPrimitiveLocations = 0;
    pushConstantBytes = 0;
    floatControls = 0;
    requiredSubgroupSize = 0;
    packedInputs.clear();
    packedOutputs.clear();
    transformFeedback.clear();
    tessellation.clear();
    geometry.clear();
    fragment.clear();
    compute.clear();
    mesh.clear();
  }

  public void copyFrom(ShaderInfo other) {
    stage = other.stage;
    entryName.clear();
    entryName.addAll(other.entryName);
    resources.copyFrom(other.resources);
    declaredDescriptors.copyFrom(other.declaredDescriptors);
    privateArrays.copyFrom(other.privateArrays);
    rayQueries.copyFrom(other.rayQueries);
    specializationConstants.copyFrom(other.specializationConstants);
    openGlResources.copyFrom(other.openGlResources);
    constantData.clear();
    constantData.addAll(other.constantData);
    System.arraycopy(other.inputs, 0, inputs, 0, inputs.length);
    System.arraycopy(other.outputs, 0, outputs, 0, outputs.length);
    clipDistances = other.clipDistances;
    cullDistances = other.cullDistances;
    inputClipDistances = other.inputClipDistances;
    inputCullDistances = other.inputCullDistances;
    perPrimitiveLocations = other.perPrimitiveLocations;
    pushConstantBytes = other.pushConstantBytes;
    floatControls = other.floatControls;
    requiredSubgroupSize = other.requiredSubgroupSize;
    packedInputs.copyFrom(other.packedInputs);
    packedOutputs.copyFrom(other.packedOutputs);
    transformFeedback.copyFrom(other.transformFeedback);
    tessellation.copyFrom(other.tessellation);
    geometry.copyFrom(other.geometry);
    fragment.copyFrom(other.fragment);
    compute.copyFrom(other.compute);
    mesh.copyFrom(other.mesh);
  }
}
