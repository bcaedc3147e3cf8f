package dev.kiln.tools.fossilize;

import static dev.kiln.tools.fossilize.FossilizeJson.findExtension;

import dev.kiln.CompileOptions;
import dev.kiln.EntryPoint;
import dev.kiln.Gpu;
import dev.kiln.elf.StageState;
import dev.kiln.state.SubgroupControl;
import dev.kiln.tools.fossilize.FossilizeDatabase.Entry;
import dev.kiln.tools.fossilize.FossilizeDatabase.Tag;
import dev.kiln.tools.fossilize.FossilizeJson.Document;
import dev.kiln.tools.fossilize.FossilizeJson.Extension;
import dev.kiln.tools.fossilize.FossilizeJson.Pipeline;
import dev.kiln.tools.fossilize.FossilizeJson.ShaderStage;
import dev.kiln.tools.io.ByteSource;
import dev.kiln.tools.io.ErrorMessages;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.Base64;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Lists the stages of an archive's pipelines. A corrupt pipeline does not affect the others. */
public final class Fossilize {
  private static final int REQUIRED_SUBGROUP_SIZE_INFO = 1000225001;
  private static final int ALLOW_VARYING_SUBGROUP_SIZE = 1;
  private static final int REQUIRE_FULL_SUBGROUPS = 2;
  private static final int FRAGMENT_STAGE_BIT = 0x10;
  private static final int LINKED_LIBRARIES_INFO = 1000290000;

  /** Indexed by bit position in VkShaderStageFlagBits. */
  private static final List<StageName> STAGES =
      List.of(
          new StageName(StageState.Kind.VERTEX, "vert"),
          new StageName(StageState.Kind.TESS_CONTROL, "tesc"),
          new StageName(StageState.Kind.TESS_EVALUATION, "tese"),
          new StageName(StageState.Kind.GEOMETRY, "geom"),
          new StageName(StageState.Kind.FRAGMENT, "frag"),
          new StageName(StageState.Kind.COMPUTE, "comp"),
          new StageName(StageState.Kind.TASK, "task"),
          new StageName(StageState.Kind.MESH, "mesh"));

  private record StageName(StageState.Kind kind, String extension) {}

  private final FossilizeDatabase database;
  private final StaticPipelineStateResolver states;
  private final Map<String, ByteSource> stagesByName = new LinkedHashMap<>();
  private final Set<String> linkedPipelines = new HashSet<>();
  private final RobustnessResolver robustness;

  private Fossilize(Path file) throws IOException {
    database = new FossilizeDatabase(file);
    states = new StaticPipelineStateResolver(database);
    robustness = new RobustnessResolver(database);
  }

  public static Fossilize readArchive(Path file) throws IOException {
    Fossilize archive = new Fossilize(file);
    archive.database.getEntries(Tag.GRAPHICS_PIPELINE).forEach(archive::addPipeline);
    archive.database.getEntries(Tag.COMPUTE_PIPELINE).forEach(archive::addPipeline);
    for (String hash : archive.database.getEntries(Tag.RAY_TRACING_PIPELINE).keySet()) {
      archive.stagesByName.put(hash, new ByteSource.InvalidSource("ray tracing is not supported"));
    }
    return archive;
  }

  /**
   * Returns each stage under a name derived from its pipeline hash, such as {@code
   * 0123456789abcdef.frag.spv}.
   */
  public Map<String, ByteSource> stagesByName() {
    return Collections.unmodifiableMap(stagesByName);
  }

  /** Returns the hash of the pipeline of the stage {@code name}, if its stages are to be linked. */
  public Optional<String> findLinkedPipeline(String name) {
    return Optional.of(name.split("\\.", 2)[0]).filter(linkedPipelines::contains);
  }

  private void addPipeline(String hash, Entry entry) {
    try {
      Document document = Document.parse(entry, entry.readPayload());
      if (document.computePipelines() != null) {
        Pipeline pipeline =
            FossilizeJson.requireSingleEntry(document.computePipelines(), "pipeline");
        addStage(hash, pipeline, FossilizeJson.requireMember(pipeline.stage(), "pipeline's stage"));
      } else {
        Pipeline pipeline =
            FossilizeJson.requireSingleEntry(document.graphicsPipelines(), "pipeline");
        List<ShaderStage> stages = FossilizeJson.getElements(pipeline.stages());
        stages.forEach(stage -> addStage(hash, pipeline, stage));
        if (stages.size() > 1 || lacksFragmentShader(pipeline)) {
          linkedPipelines.add(hash);
        }
      }
    } catch (IOException | IllegalArgumentException e) {
      stagesByName.put(hash, new ByteSource.InvalidSource(ErrorMessages.describeException(e)));
    }
  }

  private void addStage(String hash, Pipeline pipeline, ShaderStage stage) {
    int position = Integer.numberOfTrailingZeros(stage.stage());
    if (position >= STAGES.size()) {
      stagesByName.put(
          hash,
          new ByteSource.InvalidSource("stage 0x%x is not supported".formatted(stage.stage())));
      return;
    }
    String name = hash + "." + STAGES.get(position).extension + ".spv";
    try {
      stagesByName.put(name, createStage(pipeline, stage, STAGES.get(position).kind));
    } catch (IOException | IllegalArgumentException e) {
      stagesByName.put(name, new ByteSource.InvalidSource(ErrorMessages.describeException(e)));
    }
  }

  private PipelineStage createStage(Pipeline pipeline, ShaderStage stage, StageState.Kind kind)
      throws IOException {
    String module = FossilizeJson.requireMember(stage.module(), "stage's module");
    PipelineStage pipelineStage =
        new PipelineStage(
            FossilizeJson.requireMember(
                database.getEntries(Tag.SHADER_MODULE).get(module), "shader module " + module),
            new EntryPoint(FossilizeJson.requireMember(stage.name(), "entry point's name"), kind),
            parseConstants(stage.specializationInfo()),
            states.resolveState(pipeline, kind),
            getSubgroupControl(stage),
            robustness.needsRobustAccess(pipeline, stage),
            lacksFragmentShader(pipeline));
    // Rejects values that are invalid on every GPU.
    pipelineStage.adaptOptions(CompileOptions.of(Gpu.TGL));
    return pipelineStage;
  }

  /** A library may get a fragment shader later, and so may a pipeline that links libraries. */
  private static boolean lacksFragmentShader(Pipeline pipeline) {
    return pipeline.stages() != null
        && pipeline.stages().stream().noneMatch(stage -> stage.stage() == FRAGMENT_STAGE_BIT)
        && findExtension(pipeline.pNext(), StaticPipelineStateResolver.LIBRARY_INFO).isEmpty()
        && findExtension(pipeline.pNext(), LINKED_LIBRARIES_INFO).isEmpty();
  }

  private static SubgroupControl getSubgroupControl(ShaderStage stage) {
    return new SubgroupControl(
        findExtension(stage.pNext(), REQUIRED_SUBGROUP_SIZE_INFO)
            .map(Extension::requiredSubgroupSize)
            .orElse(0),
        (stage.flags() & ALLOW_VARYING_SUBGROUP_SIZE) != 0,
        (stage.flags() & REQUIRE_FULL_SUBGROUPS) != 0);
  }

  private static Map<Integer, Long> parseConstants(FossilizeJson.@Nullable Specialization info) {
    if (info == null) {
      return Map.of();
    }
    byte[] data = Base64.getDecoder().decode(Objects.requireNonNullElse(info.data(), ""));
    Map<Integer, Long> constants = new TreeMap<>();
    for (FossilizeJson.MapEntry entry : FossilizeJson.getElements(info.mapEntries())) {
      if (entry.size() < 0 || entry.offset() < 0 || entry.offset() > data.length - entry.size()) {
        throw new IllegalArgumentException(
            "specialization constant "
                + entry.constantID()
                + " has offset "
                + entry.offset()
                + " and size "
                + entry.size()
                + ", but the data has "
                + data.length
                + " bytes");
      }
      ByteBuffer bits = ByteBuffer.allocate(Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
      constants.put(
          (int) entry.constantID(),
          bits.put(data, entry.offset(), Math.min(entry.size(), Long.BYTES)).getLong(0));
    }
    return Collections.unmodifiableMap(constants);
  }
}
