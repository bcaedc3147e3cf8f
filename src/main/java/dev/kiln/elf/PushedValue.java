package dev.kiln.elf;

/**
 * A push-constant range: the driver copies {@code size} bytes from {@code sourceOffset} in the
 * source to {@code offset} in the push data.
 *
 * @param source the data to copy
 * @param offset the byte offset in the push data
 * @param size the number of bytes
 * @param sourceOffset the byte offset in the source
 * @param set the descriptor set, for a source that is a descriptor
 * @param binding the binding in that set
 * @param element the array element in that binding
 */
public record PushedValue(
    Source source, int offset, int size, int sourceOffset, int set, int binding, int element) {
  /** The sources of push data. Values are 32-bit integers unless specified otherwise. */
  public enum Source implements StoredEnum {
    /** The application's push constants. */
    PUSH_CONSTANTS(0),
    /**
     * The content of a uniform buffer. There are at most three such ranges, in graphics stages
     * only, after all other values. Their offsets and sizes are multiples of 32. Bytes past the end
     * of the buffer are undefined.
     */
    UNIFORM_BUFFER(1),
    /** The byte offset of a bindless binding's first surface state; they are 64 bytes apart. */
    SURFACE_BASE(2),
    /** The byte offset of a bindless binding's first sampler state; they are 32 bytes apart. */
    SAMPLER_BASE(3),
    /** The 64-bit address of {@link Binary#constantData}. */
    CONSTANT_DATA_ADDRESS(4),
    /** The number of workgroups in x, y and z. */
    WORKGROUP_COUNT(5),
    /** The size of a workgroup in x, y and z, when each dispatch chooses it. */
    WORKGROUP_SIZE(6),
    /** The draw's first vertex, or an indexed draw's vertex offset. */
    BASE_VERTEX(7),
    /** The draw's first instance. */
    BASE_INSTANCE(8),
    /** The draw's index in a multi-draw command. */
    DRAW_INDEX(9),
    /** The view being drawn; 0 without multiview. */
    VIEW_INDEX(10),
    /** The number of vertices in the patch that this tessellation stage reads. */
    PATCH_VERTICES(11),
    /** 1 if the pipeline tessellates isolines, otherwise 0. */
    TESSELLATES_ISOLINES(12),
    /** Sixteen bytes, one for each sample: x in the high four bits and y in the low, in 1/16ths. */
    SAMPLE_POSITIONS(13),
    /** The 64-bit address of a buffer or an acceleration structure that is not an array. */
    BUFFER_ADDRESS(14),
    /** The byte offset that the {@link Binding#index} of a bindless surface counts from. */
    PACKED_SURFACES(15),
    /** The same for a bindless sampler. */
    PACKED_SAMPLERS(16),
    /** The 64-bit address of a {@link SurfaceRecord} for each entry of the binding table. */
    TABLE_RECORDS(17),
    /**
     * The 64-bit address of a {@link SurfaceRecord} for each surface state, starting at the
     * bindless surface base address.
     */
    BINDLESS_RECORDS(18),
    /** The rasterization sample count of the draw. */
    SAMPLE_COUNT(19),
    /** 1 if the draw enables alpha to coverage, otherwise 0. */
    ALPHA_TO_COVERAGE(20),
    /** 1 if the draw rasterizes conservatively, otherwise 0. */
    CONSERVATIVE_RASTERIZATION(21),
    /**
     * For each entry of the binding table, the bound size of its buffer in bytes, without padding.
     * It is 0 for a null descriptor, and is not read for other surfaces. Only compute shaders use
     * it.
     */
    TABLE_BUFFER_SIZES(22),
    /**
     * The 64-bit address, a multiple of 256, of the ray tracing unit's dispatch globals for each of
     * the {@link Execution#rayStackSets}. They are {@link Execution#RAY_GLOBALS_BYTES} apart.
     */
    RAY_GLOBALS(23),
    /** 1 if the last vertex of a primitive is the provoking vertex, otherwise 0. */
    PROVOKING_VERTEX_LAST(24),

    /**
     * 1 if the pipeline's mesh shader {@link MeshState#copiesPrimitivesToVertices}, otherwise 0.
     */
    PRIMITIVES_IN_VERTICES(25);

    private final int code;

    Source(int code) {
      this.code = code;
    }

    @Override
    public int code() {
      return code;
    }
  }
}
