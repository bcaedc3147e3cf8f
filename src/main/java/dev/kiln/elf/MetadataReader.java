package dev.kiln.elf;

import dev.kiln.elf.format.Field;
import dev.kiln.elf.format.Table;
import dev.kiln.state.PipelineState;
import dev.kiln.state.SubgroupControl;
import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Parses Kiln's metadata section into records. */
final class MetadataReader {
  private final MetadataSection section;

  private MetadataReader(ByteBuffer bytes) {
    section = new MetadataSection(bytes);
  }

  /** Returns the metadata of the primary kernel, followed by that of the wide kernel, if any. */
  static List<Metadata> readKernels(ByteBuffer bytes) {
    MetadataReader reader = new MetadataReader(bytes);
    Metadata primary = reader.readMetadata();
    return reader.section.selectWideKernel()
        ? List.of(primary, reader.readMetadata())
        : List.of(primary);
  }

  private Metadata readMetadata() {
    List<OpenGlResource> resources = OpenGlResourceReader.readResources(section);
    return new Metadata(
        readExecution(),
        readPushLayout(),
        section.parseRows(Table.BINDINGS, MetadataReader::parseBinding),
        readStageState(),
        new Statistics(
            readNonNegative(Field.INSTRUCTIONS),
            readNonNegative(Field.SENDS),
            readNonNegative(Field.LOOPS),
            readNonNegative(Field.CYCLES),
            readNonNegative(Field.SPILLS),
            readNonNegative(Field.FILLS),
            readNonNegative(Field.CODE_BYTES)),
        section.hasField(Field.SAMPLES) ? readSpecialization() : null,
        readVaryingLayout(),
        resources.isEmpty() ? null : resources);
  }

  private @Nullable VaryingLayout readVaryingLayout() {
    List<PackedVarying> inputs = readPackedVaryings(Field.LINKED_INPUTS, Table.PACKED_INPUTS);
    List<PackedVarying> outputs = readPackedVaryings(Field.LINKED_OUTPUTS, Table.PACKED_OUTPUTS);
    return inputs == null && outputs == null ? null : new VaryingLayout(inputs, outputs);
  }

  private @Nullable List<PackedVarying> readPackedVaryings(Field isLinked, Table table) {
    return readBoolean(isLinked)
        ? section.parseRows(
            table,
            row -> new PackedVarying(row.get() != 0, row.get(), row.get(), row.get(), row.get()))
        : null;
  }

  private Specialization readSpecialization() {
    try {
      return new Specialization(
          readPipelineState(),
          readBoolean(Field.ROBUST_ACCESS),
          new SubgroupControl(
              readNonNegative(Field.REQUIRED_SUBGROUP_SIZE),
              readBoolean(Field.ALLOW_VARYING_SUBGROUP_SIZE),
              readBoolean(Field.REQUIRE_FULL_SUBGROUPS)),
          section.parseRows(
              Table.SPECIALIZATION_CONSTANTS, MetadataReader::parseSpecializationConstant));
    } catch (IllegalArgumentException e) {
      throw new ElfException("the metadata has invalid pipeline state: " + e.getMessage());
    }
  }

  private PipelineState readPipelineState() {
    return new PipelineState(
        readNonNegative(Field.SAMPLES),
        readBoolean(Field.SAMPLE_SHADING),
        readBoolean(Field.ALPHA_TO_COVERAGE),
        readNonNegative(Field.COLOR_TARGETS),
        readNonNegative(Field.PATCH_CONTROL_POINTS),
        readBoolean(Field.DYNAMIC_ALPHA_TO_COVERAGE),
        section.parseRows(Table.COLOR_LOCATIONS, IntBuffer::get),
        readBoolean(Field.CONSERVATIVE_RASTERIZATION),
        readBoolean(Field.VARIABLE_SHADING_RATE),
        readBoolean(Field.MESH_PIPELINE));
  }

  private static Specialization.Constant parseSpecializationConstant(IntBuffer row) {
    return new Specialization.Constant(
        row.get(), Integer.toUnsignedLong(row.get()) | (long) row.get() << Integer.SIZE);
  }

  private Execution readExecution() {
    int simdWidth = readNonNegative(Field.SIMD_WIDTH);
    if (!List.of(8, 16, 32).contains(simdWidth)) {
      throw new ElfException("the metadata has SIMD width " + simdWidth + "; expected 8, 16 or 32");
    }
    return new Execution(
        simdWidth,
        readNonNegative(Field.REGISTERS),
        readNonNegative(Field.SCRATCH_BYTES),
        readNonNegative(Field.BINDING_TABLE_ENTRIES),
        readNonNegative(Field.SAMPLER_TABLE_ENTRIES),
        readBoolean(Field.USES_BARRIER),
        readBoolean(Field.WRITES_MEMORY),
        new Execution.FloatMode(
            readBoolean(Field.ROUNDS_TOWARD_ZERO),
            readBoolean(Field.KEEPS_DENORMALS_16),
            readBoolean(Field.KEEPS_DENORMALS_32),
            readBoolean(Field.KEEPS_DENORMALS_64)),
        readNonNegative(Field.RAY_STACK_SETS),
        readBoolean(Field.USES_SYSTOLIC_ARRAY));
  }

  private PushLayout readPushLayout() {
    int bytes = readNonNegative(Field.PUSH_BYTES);
    List<PushedValue> values =
        section.parseRows(Table.PUSHED_VALUES, MetadataReader::parsePushedValue);
    for (PushedValue value : values) {
      if (value.offset() < 0 || value.size() < 0 || value.size() > bytes - value.offset()) {
        throw new ElfException(
            "a pushed value of %d bytes at offset %d is outside the %d bytes of push data"
                .formatted(value.size(), value.offset(), bytes));
      }
    }
    return new PushLayout(readNonNegative(Field.PUSH_START_REGISTER), bytes, values);
  }

  private StageState readStageState() {
    return switch (readEnum(Field.STAGE, StageState.Kind.class)) {
      case VERTEX ->
          new VertexState(
              section.parseRows(
                  Table.VERTEX_ELEMENTS, row -> new VertexElement(row.get(), row.get())),
              readUrbRange(),
              readOutputs());
      case TESS_CONTROL ->
          new TessControlState(
              readTessellation(),
              readNonNegative(Field.INPUT_VERTICES),
              readBoolean(Field.INCLUDES_PRIMITIVE_ID),
              readOutputs());
      case TESS_EVALUATION ->
          new TessEvaluationState(readTessellation(), readUrbRange(), readOutputs());
      case GEOMETRY -> readGeometryState();
      case FRAGMENT -> readFragmentState();
      case COMPUTE -> readComputeState();
      case TASK -> new TaskState(readMeshWorkgroup(), readNonNegative(Field.URB_ENTRY_BYTES));
      case MESH -> readMeshState();
    };
  }

  private ComputeState readComputeState() {
    return new ComputeState(
        readWorkgroupSize(),
        readNonNegative(Field.SHARED_BYTES),
        readNonNegative(Field.LOCAL_ID_DIMENSIONS),
        readEnum(Field.DERIVATIVE_GROUP, ComputeState.DerivativeGroup.class));
  }

  private WorkgroupSize readWorkgroupSize() {
    return new WorkgroupSize(
        readNonNegative(Field.WORKGROUP_SIZE_X),
        readNonNegative(Field.WORKGROUP_SIZE_Y),
        readNonNegative(Field.WORKGROUP_SIZE_Z));
  }

  private MeshWorkgroup readMeshWorkgroup() {
    return new MeshWorkgroup(
        readWorkgroupSize(),
        readNonNegative(Field.SHARED_BYTES),
        readEnum(Field.DERIVATIVE_GROUP, ComputeState.DerivativeGroup.class),
        readBoolean(Field.READS_DRAW_INDEX),
        readNonNegative(Field.TASK_PAYLOAD_BYTES));
  }

  private MeshState readMeshState() {
    return new MeshState(
        readMeshWorkgroup(),
        readNonNegative(Field.VERTICES_PER_PRIMITIVE),
        readNonNegative(Field.OUTPUT_VERTICES),
        readNonNegative(Field.OUTPUT_PRIMITIVES),
        readBoolean(Field.PACKS_INDICES),
        readBoolean(Field.HAS_PRIMITIVE_HEADER),
        readNonNegative(Field.PRIMITIVE_BYTES),
        readNonNegative(Field.VERTEX_BYTES),
        readBoolean(Field.COPIES_PRIMITIVES_TO_VERTICES),
        section.parseRows(Table.PRIMITIVE_VARYINGS, MetadataReader::parseVarying),
        readOutputs());
  }

  private Tessellation readTessellation() {
    return new Tessellation(
        readEnum(Field.TESSELLATION_DOMAIN, Tessellation.Domain.class),
        readEnum(Field.TESSELLATION_SPACING, Tessellation.Spacing.class),
        readEnum(Field.TESSELLATION_WINDING, Tessellation.Winding.class),
        readBoolean(Field.TESSELLATION_POINT_MODE),
        readNonNegative(Field.OUTPUT_VERTICES));
  }

  private GeometryState readGeometryState() {
    return new GeometryState(
        readEnum(Field.INPUT_PRIMITIVE, GeometryState.Input.class),
        readEnum(Field.OUTPUT_PRIMITIVE, GeometryState.Output.class),
        readNonNegative(Field.INVOCATIONS),
        readNonNegative(Field.OUTPUT_VERTICES),
        section.getField(Field.STATIC_VERTEX_COUNT),
        readEnum(Field.CONTROL_DATA, GeometryState.ControlData.class),
        readNonNegative(Field.CONTROL_DATA_BYTES),
        readNonNegative(Field.VERTEX_BYTES),
        readBoolean(Field.INCLUDES_PRIMITIVE_ID),
        readBoolean(Field.INCLUDES_VERTEX_HANDLES),
        readUrbRange(),
        readOutputs());
  }

  private FragmentState readFragmentState() {
    return new FragmentState(
        readEnumSet(Field.BARYCENTRICS, FragmentState.Barycentric.class),
        readEnumSet(Field.FRAGMENT_PAYLOAD, FragmentState.Payload.class),
        readEnumSet(Field.FRAGMENT_FEATURES, FragmentState.Feature.class),
        readEnum(Field.COMPUTED_DEPTH, FragmentState.ComputedDepth.class),
        readNonNegative(Field.RENDER_TARGET_MASK),
        section.parseRows(Table.ATTRIBUTES, MetadataReader::parseAttribute),
        section.parseRows(Table.PRIMITIVE_VARYINGS, MetadataReader::parseVarying));
  }

  private UrbRead readUrbRange() {
    return new UrbRead(
        readNonNegative(Field.URB_READ_OFFSET), readNonNegative(Field.URB_READ_LENGTH));
  }

  private Outputs readOutputs() {
    return new Outputs(
        readNonNegative(Field.URB_ENTRY_BYTES),
        section.parseRows(Table.OUTPUTS, MetadataReader::parseVarying),
        readNonNegative(Field.CLIP_DISTANCE_MASK),
        readNonNegative(Field.CULL_DISTANCE_MASK),
        section.parseRows(Table.CAPTURES, MetadataReader::parseCapture));
  }

  private static Binding parseBinding(IntBuffer row) {
    return new Binding(
        row.get(),
        row.get(),
        decodeEnum(Binding.Kind.class, row.get()),
        row.get(),
        row.get() != 0,
        row.get() != 0,
        row.get());
  }

  private static PushedValue parsePushedValue(IntBuffer row) {
    PushedValue.Source source = decodeEnum(PushedValue.Source.class, row.get());
    return new PushedValue(
        source, row.get(), row.get(), row.get(), row.get(), row.get(), row.get());
  }

  private static Varying parseVarying(IntBuffer row) {
    return new Varying(decodeEnum(Varying.Kind.class, row.get()), row.get(), row.get(), row.get());
  }

  private static Attribute parseAttribute(IntBuffer row) {
    return new Attribute(
        row.get(), decodeEnum(Varying.Kind.class, row.get()), row.get(), row.get(), row.get() != 0);
  }

  private static Capture parseCapture(IntBuffer row) {
    return new Capture(row.get(), row.get(), row.get(), row.get(), row.get(), row.get());
  }

  private int readNonNegative(Field field) {
    int value = section.getField(field);
    if (value < 0) {
      throw new ElfException(
          "the metadata's " + field.name().toLowerCase(Locale.ROOT) + " is negative: " + value);
    }
    return value;
  }

  private boolean readBoolean(Field field) {
    return readNonNegative(field) != 0;
  }

  private <E extends Enum<E> & StoredEnum> E readEnum(Field field, Class<E> type) {
    return decodeEnum(type, readNonNegative(field));
  }

  private <E extends Enum<E> & StoredEnum> Set<E> readEnumSet(Field field, Class<E> type) {
    Set<E> set = EnumSet.noneOf(type);
    for (int bits = readNonNegative(field); bits != 0; bits &= bits - 1) {
      set.add(decodeEnum(type, Integer.numberOfTrailingZeros(bits)));
    }
    return set;
  }

  static <E extends Enum<E> & StoredEnum> E decodeEnum(Class<E> type, int code) {
    for (E constant : type.getEnumConstants()) {
      if (constant.code() == code) {
        return constant;
      }
    }
    throw new ElfException("the metadata has an unknown " + type.getSimpleName() + ": " + code);
  }
}
