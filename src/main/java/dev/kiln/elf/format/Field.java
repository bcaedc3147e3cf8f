package dev.kiln.elf.format;

import java.util.List;

/**
 * A metadata field: one of the 32-bit values at the start of the metadata section. A {@code
 * StoredEnum} is stored as its code, a set of them as one bit per code, and a field of another
 * stage as zero.
 *
 * <p>A new field takes the next code, and zero must be its correct value for files that do not have
 * it.
 */
public enum Field {
  STAGE(0),
  SIMD_WIDTH(1),
  REGISTERS(2),
  SCRATCH_BYTES(3),
  BINDING_TABLE_ENTRIES(4),
  SAMPLER_TABLE_ENTRIES(5),
  USES_BARRIER(6),
  WRITES_MEMORY(7),
  ROUNDS_TOWARD_ZERO(8),
  KEEPS_DENORMALS_16(9),
  KEEPS_DENORMALS_32(10),
  KEEPS_DENORMALS_64(11),
  PUSH_START_REGISTER(12),
  PUSH_BYTES(13),

  INSTRUCTIONS(14),
  SENDS(15),
  LOOPS(16),
  CYCLES(17),
  SPILLS(18),
  FILLS(19),
  CODE_BYTES(20),

  WORKGROUP_SIZE_X(21),
  WORKGROUP_SIZE_Y(22),
  WORKGROUP_SIZE_Z(23),
  SHARED_BYTES(24),
  LOCAL_ID_DIMENSIONS(25),
  DERIVATIVE_GROUP(26),

  URB_READ_OFFSET(27),
  URB_READ_LENGTH(28),
  URB_ENTRY_BYTES(29),
  CLIP_DISTANCE_MASK(30),
  CULL_DISTANCE_MASK(31),
  INCLUDES_PRIMITIVE_ID(32),
  INPUT_VERTICES(33),
  OUTPUT_VERTICES(34),

  TESSELLATION_DOMAIN(35),
  TESSELLATION_SPACING(36),
  TESSELLATION_WINDING(37),
  TESSELLATION_POINT_MODE(38),

  INVOCATIONS(39),
  INPUT_PRIMITIVE(40),
  OUTPUT_PRIMITIVE(41),
  INCLUDES_VERTEX_HANDLES(42),
  STATIC_VERTEX_COUNT(43),
  CONTROL_DATA(44),
  CONTROL_DATA_BYTES(45),
  VERTEX_BYTES(46),

  BARYCENTRICS(47),
  FRAGMENT_PAYLOAD(48),
  FRAGMENT_FEATURES(49),
  COMPUTED_DEPTH(50),
  RENDER_TARGET_MASK(51),

  SAMPLES(52),
  SAMPLE_SHADING(53),
  ALPHA_TO_COVERAGE(54),
  COLOR_TARGETS(55),
  PATCH_CONTROL_POINTS(56),
  DYNAMIC_ALPHA_TO_COVERAGE(57),
  CONSERVATIVE_RASTERIZATION(58),
  VARIABLE_SHADING_RATE(59),
  ROBUST_ACCESS(60),
  REQUIRED_SUBGROUP_SIZE(61),
  ALLOW_VARYING_SUBGROUP_SIZE(62),
  REQUIRE_FULL_SUBGROUPS(63),
  RAY_STACK_SETS(64),
  LINKED_INPUTS(65),
  LINKED_OUTPUTS(66),
  USES_SYSTOLIC_ARRAY(67),
  READS_DRAW_INDEX(68),
  TASK_PAYLOAD_BYTES(69),
  VERTICES_PER_PRIMITIVE(70),
  OUTPUT_PRIMITIVES(71),
  PACKS_INDICES(72),
  HAS_PRIMITIVE_HEADER(73),
  PRIMITIVE_BYTES(74),
  COPIES_PRIMITIVES_TO_VERTICES(75),
  MESH_PIPELINE(76);

  /** The fields that can differ between the kernels of a shader, in their stored order. */
  public static final List<Field> PER_KERNEL =
      List.of(
          SIMD_WIDTH,
          REGISTERS,
          SCRATCH_BYTES,
          PUSH_START_REGISTER,
          INSTRUCTIONS,
          SENDS,
          LOOPS,
          CYCLES,
          SPILLS,
          FILLS,
          CODE_BYTES);

  private final int code;

  Field(int code) {
    this.code = code;
  }

  /** The index in the stored format, which never changes. */
  public int code() {
    return code;
  }
}
