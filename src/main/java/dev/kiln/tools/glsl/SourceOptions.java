package dev.kiln.tools.glsl;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The options for compiling one source.
 *
 * @param stage null to take it from the source's {@code #pragma shader_stage}
 * @param entry the HLSL function to compile; a GLSL entry point is always {@code main}
 * @param hasLineInfo whether the module records source lines
 * @param registerShifts overrides of the default HLSL bindings; one for a single space has
 *     precedence over one for all spaces, and then a later one over an earlier one
 * @param forcedIncludes files to include before the first statement, after any {@code #version}
 */
public record SourceOptions(
    Language language,
    @Nullable SourceStage stage,
    TargetEnvironment environment,
    String entry,
    List<Path> includeDirectories,
    Map<String, String> macros,
    boolean hasLineInfo,
    List<RegisterShift> registerShifts,
    List<Path> forcedIncludes) {
  public SourceOptions {
    forcedIncludes = List.copyOf(forcedIncludes);
    includeDirectories = List.copyOf(includeDirectories);
    macros = Map.copyOf(macros);
    registerShifts = List.copyOf(registerShifts);
  }

  public static SourceOptions of(Language language) {
    return new SourceOptions(
        language,
        null,
        TargetEnvironment.VULKAN_1_3,
        "main",
        List.of(),
        Map.of(),
        false,
        List.of(),
        List.of());
  }

  public SourceOptions withLanguage(Language language) {
    return modifyCopy(copy -> copy.language = language);
  }

  public SourceOptions withStage(@Nullable SourceStage stage) {
    return modifyCopy(copy -> copy.stage = stage);
  }

  public SourceOptions withEnvironment(TargetEnvironment environment) {
    return modifyCopy(copy -> copy.environment = environment);
  }

  public SourceOptions withEntry(String entry) {
    return modifyCopy(copy -> copy.entry = entry);
  }

  public SourceOptions withIncludeDirectories(List<Path> includeDirectories) {
    return modifyCopy(copy -> copy.includeDirectories = includeDirectories);
  }

  public SourceOptions withMacros(Map<String, String> macros) {
    return modifyCopy(copy -> copy.macros = macros);
  }

  public SourceOptions withLineInfo() {
    return modifyCopy(copy -> copy.hasLineInfo = true);
  }

  public SourceOptions withRegisterShifts(List<RegisterShift> registerShifts) {
    return modifyCopy(copy -> copy.registerShifts = registerShifts);
  }

  public SourceOptions withForcedIncludes(List<Path> forcedIncludes) {
    return modifyCopy(copy -> copy.forcedIncludes = forcedIncludes);
  }

  private SourceOptions modifyCopy(Consumer<MutableCopy> change) {
    MutableCopy copy = new MutableCopy(this);
    change.accept(copy);
    return new SourceOptions(
        copy.language,
        copy.stage,
        copy.environment,
        copy.entry,
        copy.includeDirectories,
        copy.macros,
        copy.hasLineInfo,
        copy.registerShifts,
        copy.forcedIncludes);
  }

  private static final class MutableCopy {
    Language language;
    @Nullable SourceStage stage;
    TargetEnvironment environment;
    String entry;
    List<Path> includeDirectories;
    Map<String, String> macros;
    boolean hasLineInfo;
    List<RegisterShift> registerShifts;
    List<Path> forcedIncludes;

    MutableCopy(SourceOptions options) {
      language = options.language;
      stage = options.stage;
      environment = options.environment;
      entry = options.entry;
      includeDirectories = options.includeDirectories;
      macros = options.macros;
      hasLineInfo = options.hasLineInfo;
      registerShifts = options.registerShifts;
      forcedIncludes = options.forcedIncludes;
    }
  }
}
