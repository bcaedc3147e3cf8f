package dev.kiln.internal;

import dev.kiln.EntryPoint;
import dev.kiln.elf.ClientApi;
import dev.kiln.elf.StageState;
import dev.kiln.ir.InterfaceReflection;
import dev.kiln.ir.LoweringOption;
import dev.kiln.ir.build.Shader;
import dev.kiln.ir.build.ShaderSnapshot;
import dev.kiln.memory.ColumnArena;
import dev.kiln.opengl.StageModule;
import dev.kiln.spirv.SpirvTranslator;
import dev.kiln.spirv.core.SourceLocationTable;
import dev.kiln.spirv.core.TranslationOptions;
import dev.kiln.state.SubgroupControl;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Translates entry points independently of the GPU, so that one result can be reused for several
 * targets. The exception is a shader with cooperative matrices, whose translation selects its
 * subgroup size.
 */
final class FrontEnd {
  /**
   * The lowering options that differ between GPUs. Only late rules read them, and they are cleared
   * during translation.
   */
  private static final int GPU_SPECIFIC_LOWERING =
      LoweringOption.toMask(LoweringOption.DIVISION, LoweringOption.INT64, LoweringOption.FLOAT64);

  private static final int NO_ENTRY = -1;

  private final Shader shader;
  private final SpirvTranslator translator;
  private final ShaderSnapshot snapshot;
  private boolean cachesTranslation;

  /** The caller's OpenGL module, while the translator holds its lowered form. */
  private @Nullable MemorySegment replacedModule;

  // The cache key of the snapshot.
  private int cachedEntry = NO_ENTRY;
  private int cachedLowering;
  private boolean cachedSimplifies;
  private String cachedOptimizerFingerprint = "";
  private TranslationOptions cachedOptions = TranslationOptions.DEFAULT;

  FrontEnd(ColumnArena arena, Shader shader) {
    this.shader = shader;
    translator = new SpirvTranslator(arena, shader);
    snapshot = new ShaderSnapshot(arena, shader);
  }

  void setCachesTranslation(boolean cachesTranslation) {
    this.cachesTranslation = cachesTranslation;
  }

  void loadModule(MemorySegment spirv) {
    cachedEntry = NO_ENTRY;
    replacedModule = null;
    translator.loadModule(spirv);
  }

  /** Returns whether the loaded module is in OpenGL's dialect, according to {@code options}. */
  boolean needsLowering(PipelineOptions options) {
    return options.translation().clientApi() == ClientApi.OPENGL
        && !translator.hasOpenGlResources();
  }

  StageModule captureModule(PipelineOptions options) {
    return OpenGlLowering.captureModule(translator, options);
  }

  /** Makes the translator hold the caller's module, lowered if {@code options} require it. */
  private void selectDialect(PipelineOptions options) {
    if (replacedModule != null) {
      loadModule(replacedModule);
    }
    if (needsLowering(options)) {
      StageModule original = captureModule(options);
      MemorySegment lowered = OpenGlLowering.lowerProgram(List.of(original)).getFirst();
      cachedEntry = NO_ENTRY;
      replacedModule = MemorySegment.ofArray(original.spirv());
      translator.loadModule(lowered);
    }
  }

  /**
   * Translates the entry point that {@code options} selects into the shader, as input for the
   * optimizer.
   */
  void translateEntryPoint(PipelineOptions options) {
    selectDialect(options);
    int entry = EntryPointSelector.selectEntryPoint(translator, options);
    int lowering = options.lowering() & ~GPU_SPECIFIC_LOWERING;
    shader.setLowering(lowering);
    if (entry == cachedEntry
        && lowering == cachedLowering
        && options.simplifies() == cachedSimplifies
        && options.optimizer().fingerprint().equals(cachedOptimizerFingerprint)
        && options.translation().equals(cachedOptions)) {
      snapshot.restore();
    } else {
      cachedEntry = NO_ENTRY;
      translator.translate(entry, options.translation(), options.backEnd());
      if (cachesTranslation && shader.info().requiredSubgroupSize == 0) {
        snapshot.save();
        cachedEntry = entry;
        cachedLowering = lowering;
        cachedSimplifies = options.simplifies();
        cachedOptimizerFingerprint = options.optimizer().fingerprint();
        cachedOptions = options.translation();
      }
    }
    shader.setLowering(options.lowering());
    if (shader.info().requiredSubgroupSize == 0) {
      shader.info().requiredSubgroupSize = getRequiredSimdWidth(options);
    }
  }

  /** The SIMD width that the subgroup size control requires, or 0. */
  private int getRequiredSimdWidth(PipelineOptions options) {
    SubgroupControl subgroups = options.backEnd().subgroups();
    boolean needsDeviceSize =
        subgroups.requireFull()
            && shader.info().stage.hasWorkgroup()
            && translator.usesDeviceSubgroupSize(options.translation());
    return needsDeviceSize ? SubgroupControl.DEVICE_SIZE : subgroups.requiredSize();
  }

  List<EntryPoint> listEntryPoints() {
    return EntryPointSelector.listEntryPoints(translator);
  }

  InterfaceReflection reflection() {
    return translator.reflection();
  }

  /** Returns the stage of the loaded module's entry point that {@code options} select. */
  StageState.Kind findStage(PipelineOptions options) {
    return translator.getEntryPointStage(EntryPointSelector.selectEntryPoint(translator, options));
  }

  Map<String, String> readSourceTexts() {
    return translator.readSourceTexts();
  }

  /** The cached translation is dropped, because its lines have another meaning. */
  void setLocationTable(@Nullable SourceLocationTable locations) {
    cachedEntry = NO_ENTRY;
    translator.setLocationTable(locations);
  }
}
