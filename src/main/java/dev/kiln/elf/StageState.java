package dev.kiln.elf;

/** The stage-specific state of a shader. */
public sealed interface StageState
    permits VertexState,
        TessControlState,
        TessEvaluationState,
        GeometryState,
        FragmentState,
        ComputeState,
        TaskState,
        MeshState {
  /** Returns the shader stage. */
  Kind kind();

  /**
   * The shader stages and their properties. Code that depends on a property tests that property, so
   * that a new stage needs only an entry in this table and its own lowering.
   */
  enum Kind implements StoredEnum {
    /** See {@link VertexState}. */
    VERTEX(0, Property.LOCATIONS | Property.NEXT_STAGE | Property.PRE_RASTERIZATION),
    /** See {@link TessControlState}. */
    TESS_CONTROL(
        1,
        Property.LOCATIONS
            | Property.NEXT_STAGE
            | Property.PRE_RASTERIZATION
            | Property.CONTROL_BARRIER
            | Property.SHARED_OUTPUTS),
    /** See {@link TessEvaluationState}. */
    TESS_EVALUATION(2, Property.LOCATIONS | Property.NEXT_STAGE | Property.PRE_RASTERIZATION),
    /** See {@link GeometryState}. */
    GEOMETRY(3, Property.LOCATIONS | Property.NEXT_STAGE | Property.PRE_RASTERIZATION),
    /** See {@link FragmentState}. */
    FRAGMENT(4, Property.LOCATIONS | Property.DERIVATIVES),
    /** See {@link ComputeState}. */
    COMPUTE(5, Property.WORKGROUP | Property.CONTROL_BARRIER | Property.DERIVATIVES),
    /** See {@link TaskState}. */
    TASK(
        6,
        Property.WORKGROUP
            | Property.CONTROL_BARRIER
            | Property.DERIVATIVES
            | Property.NEXT_STAGE
            | Property.PRE_RASTERIZATION),
    /** See {@link MeshState}. */
    MESH(
        7,
        Property.WORKGROUP
            | Property.CONTROL_BARRIER
            | Property.DERIVATIVES
            | Property.LOCATIONS
            | Property.NEXT_STAGE
            | Property.PRE_RASTERIZATION
            | Property.SHARED_OUTPUTS);

    /** The property bits. Each is documented at its predicate. */
    private static final class Property {
      static final int WORKGROUP = 1;
      static final int CONTROL_BARRIER = 1 << 1;
      static final int DERIVATIVES = 1 << 2;
      static final int LOCATIONS = 1 << 3;
      static final int NEXT_STAGE = 1 << 4;
      static final int PRE_RASTERIZATION = 1 << 5;
      static final int SHARED_OUTPUTS = 1 << 6;

      private Property() {}
    }

    private final int code;
    private final int properties;

    Kind(int code, int properties) {
      this.code = code;
      this.properties = properties;
    }

    @Override
    public int code() {
      return code;
    }

    /**
     * Returns whether invocations are dispatched in workgroups, which have a size, local invocation
     * IDs and shared memory.
     */
    public boolean hasWorkgroup() {
      return hasProperty(Property.WORKGROUP);
    }

    /** Returns whether an invocation can wait for the others of its workgroup or patch. */
    public boolean supportsControlBarrier() {
      return hasProperty(Property.CONTROL_BARRIER);
    }

    /**
     * Returns whether invocations can form quads, for derivatives and implicit levels of detail.
     */
    public boolean supportsDerivatives() {
      return hasProperty(Property.DERIVATIVES);
    }

    /** Returns whether the stage can have user-defined inputs or outputs, which have a Location. */
    public boolean hasLocations() {
      return hasProperty(Property.LOCATIONS);
    }

    /** Returns whether the stage passes its outputs to a later shader stage of the pipeline. */
    public boolean hasNextStage() {
      return hasProperty(Property.NEXT_STAGE);
    }

    /** Returns whether the stage's outputs can determine the position that is rasterized. */
    public boolean isPreRasterization() {
      return hasProperty(Property.PRE_RASTERIZATION);
    }

    /** Returns whether the invocations of a patch or workgroup share their output variables. */
    public boolean hasSharedOutputs() {
      return hasProperty(Property.SHARED_OUTPUTS);
    }

    /** Returns whether this is the task or the mesh stage, whose workgroups are part of a draw. */
    public boolean isMeshShading() {
      return hasWorkgroup() && hasNextStage();
    }

    private boolean hasProperty(int property) {
      return (properties & property) != 0;
    }
  }
}
