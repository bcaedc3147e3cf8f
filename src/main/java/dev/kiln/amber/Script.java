package dev.kiln.amber;

import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.scene.Scene;
import dev.kiln.tools.glsl.SourceFileReader;
import dev.kiln.tools.glsl.SourceOptions;
import dev.kiln.tools.glsl.TargetEnvironment;
import dev.kiln.tools.glsl.TextCompiler;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.commons.io.function.IOFunction;

/** A parsed script: its steps and their shared state. */
final class Script {
  /** Matches the names of features and extensions that Kiln does not support. */
  private static final Pattern UNSUPPORTED_FEATURES =
      Pattern.compile(
          "(?i)ray_?tracing(?!_?position_?fetch)|cooperative_?matrix_?2|nv_cooperative_matrix|blend_operation_advanced");

  private static final int MAX_BUFFER_BYTES = 1 << 28;

  /** An executable command and its source line. */
  record Step(int line, Runnable action) {}

  private record ShaderKey(
      ShaderSource shader,
      CompileOptionsFactory.StageConfig entry,
      CompileOptionsFactory.PipelineConfig pipeline) {}

  final List<Step> steps = new ArrayList<>();
  final SymbolTable<String> virtualFiles = new SymbolTable<>("virtual file");
  final SymbolTable<Long> sceneAddresses = new SymbolTable<>("top-level acceleration structure");
  final Map<Long, Scene> scenes = new HashMap<>();
  final CompileOptionsFactory optionsFactory;

  private final Path directory;
  private final TextCompiler sources;
  private final Set<String> requiredFeatures = new HashSet<>();
  private final Map<ShaderKey, ExecutableShader> loadedShaders = new HashMap<>();
  private int line;
  private long bufferBytes;

  /** File names in the script are resolved against {@code directory}. */
  Script(Path directory, CompileOptionsFactory optionsFactory, TextCompiler sources) {
    this.directory = directory;
    this.optionsFactory = optionsFactory;
    this.sources = sources;
  }

  /** Records that the script requires the device feature, property or extension {@code name}. */
  void requireFeature(String name) {
    if (UNSUPPORTED_FEATURES.matcher(name).find()) {
      throw ScriptException.ofUnsupported(name);
    }
    requiredFeatures.add(name);
  }

  /**
   * Adds new {@code elements} of {@code buffer} to the total size, and throws if that exceeds the
   * limit.
   */
  void reserveMemory(String buffer, long elements, int stride) {
    if (elements > (MAX_BUFFER_BYTES - bufferBytes) / stride) {
      throw new ScriptException(
          "with "
              + buffer
              + ", the total buffer size exceeds "
              + (MAX_BUFFER_BYTES >> 20)
              + " MiB");
    }
    bufferBytes += elements * stride;
  }

  boolean allowsAnyDepth() {
    return requiredFeatures.contains("VK_EXT_depth_range_unrestricted");
  }

  boolean isRobust() {
    return requiredFeatures.contains("robustBufferAccess");
  }

  /**
   * Returns the default target environment. It is permissive, because test suites set the SPIR-V
   * version outside their scripts.
   */
  TargetEnvironment getDefaultEnvironment() {
    return TargetEnvironment.parse(
        requiredFeatures.contains("VK_KHR_spirv_1_4") ? "spv1.4" : "spv1.3");
  }

  void runSteps(List<Step> sequence) {
    for (Step step : sequence) {
      line = step.line();
      step.action().run();
    }
  }

  /** Returns the line of the current step, or 0 before the first step. */
  int line() {
    return line;
  }

  ExecutableShader loadShader(
      ShaderSource shader,
      CompileOptionsFactory.StageConfig entry,
      CompileOptionsFactory.PipelineConfig pipeline) {
    return loadedShaders.computeIfAbsent(
        new ShaderKey(shader, entry, pipeline),
        _ ->
            optionsFactory.loadShader(
                shader.spirv().compileModule(this, entry.name()), entry, pipeline));
  }

  byte[] compileSource(String text, String name, SourceOptions options) {
    return sources.compile(
        new IncludeExpander(virtualFiles).expandIncludes(text),
        name,
        options.withIncludeDirectories(List.of(directory)));
  }

  byte[] readFile(String name) {
    return readFile(name, Files::readAllBytes);
  }

  /** Decodes the file like a shader source. */
  String readText(String name) {
    return readFile(name, SourceFileReader::read);
  }

  private <T> T readFile(String name, IOFunction<Path, T> reader) {
    try {
      return reader.apply(directory.resolve(name));
    } catch (NoSuchFileException e) {
      throw new ScriptException("file not found: " + e.getFile());
    } catch (IOException e) {
      throw new ScriptException("cannot read " + name + ": " + e.getMessage());
    }
  }
}
