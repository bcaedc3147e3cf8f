package dev.kiln.tools.batch;

import dev.kiln.CompileOptions;
import dev.kiln.elf.ClientApi;
import dev.kiln.tools.glsl.Language;
import dev.kiln.tools.glsl.SourceOptions;
import dev.kiln.tools.glsl.SourceStage;
import dev.kiln.tools.io.ByteSource;
import dev.kiln.tools.io.FileByteSource;
import dev.kiln.tools.io.MemoryByteSource;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A shader to compile.
 *
 * @param path the path in messages; for an archive entry, the archive path followed by the entry
 *     name
 * @param relativePath the path relative to the scanned directory, or else the file name
 * @param manifestEntry the options of this input alone, or null if it is not from a manifest
 * @param pipeline the name that it shares with the inputs that it is linked with, or null if it is
 *     compiled separately
 */
public record Input(
    Path path,
    Path relativePath,
    ByteSource byteSource,
    @Nullable ManifestEntry manifestEntry,
    @Nullable Path pipeline) {
  private static final Pattern EXTENSION_PATTERN =
      Pattern.compile("(?is)(.*[^.].*)\\.(spv|spvasm|glsl|hlsl|zip|foz|shader_test)");

  public Input(Path path, Path relativePath, ByteSource byteSource) {
    this(path, relativePath, byteSource, null, null);
  }

  /** A file on disk. */
  public Input(Path path, Path relativePath) {
    this(path, relativePath, ByteSource.of(path));
  }

  /** Returns a copy that is a stage of the pipeline {@code name}, or of none if that is null. */
  public Input withPipeline(@Nullable Path name) {
    return new Input(path, relativePath, byteSource, manifestEntry, name);
  }

  Input withSource(ByteSource source) {
    return new Input(path, relativePath, source, manifestEntry, pipeline);
  }

  /** Returns the source options for this input, given the command-line {@code options}. */
  SourceOptions adaptSourceOptions(SourceOptions options) {
    return manifestEntry == null ? options : manifestEntry.applyTo(options);
  }

  /**
   * Returns the compile options for this input, given those of the command line. HLSL is always for
   * Vulkan.
   */
  public CompileOptions adaptOptions(CompileOptions commandLineOptions) {
    boolean isHlsl = detectLanguage().equals(Optional.of(Language.HLSL));
    CompileOptions options =
        isHlsl ? commandLineOptions.withClientApi(ClientApi.VULKAN) : commandLineOptions;
    return manifestEntry != null
        ? manifestEntry.applyTo(options)
        : byteSource.adaptOptions(options);
  }

  /** Returns the name in reports. Manifest entries may share a path, but not an output. */
  public Path getUniqueName() {
    return manifestEntry != null
        ? manifestEntry.manifest().resolve(manifestEntry.outputStem())
        : path;
  }

  /** Returns the output path without an extension: {@code a.frag} for {@code a.frag.spv}. */
  public Path getOutputStem() {
    return manifestEntry != null ? manifestEntry.outputStem() : getFileStem();
  }

  private Path getFileStem() {
    Matcher name = EXTENSION_PATTERN.matcher(getFileName());
    return name.matches() ? relativePath.resolveSibling(name.group(1)) : relativePath;
  }

  /** Returns the language that the file extension indicates; empty for SPIR-V. */
  Optional<Language> detectLanguage() {
    return detectLanguage(getFileName());
  }

  private static Optional<Language> detectLanguage(String fileName) {
    String extension = getExtension(fileName);
    return switch (extension) {
      case "glsl" -> Optional.of(Language.GLSL);
      case "hlsl" -> Optional.of(Language.HLSL);
      case "spvasm" -> Optional.of(Language.ASSEMBLY);
      default -> SourceStage.ofExtension(extension).map(_ -> Language.GLSL);
    };
  }

  /**
   * Returns the stage that the file name indicates, as in {@code a.frag} and {@code a.frag.hlsl}.
   */
  Optional<SourceStage> detectStage() {
    return SourceStage.ofExtension(getExtension(getFileStem().getFileName().toString()));
  }

  /** Returns the stage that a name such as {@code BlitPS.hlsl} suggests. */
  Optional<SourceStage> detectStageSuffix() {
    return StageSuffix.findStage(getFileStem().getFileName().toString());
  }

  /** Returns the regular files that define this input: its file or archive, and its manifest. */
  List<Path> findFiles() {
    if (byteSource instanceof MemoryByteSource) {
      return List.of();
    }
    if (byteSource instanceof ProgramStage stage) {
      return stage.program().files().stream().flatMap(file -> file.findFiles().stream()).toList();
    }
    // The parent of a Fossilize pipeline stage is its archive.
    Path file =
        byteSource instanceof FileByteSource stored
            ? Objects.requireNonNullElse(stored.archive(), path)
            : path.resolveSibling("");
    return (manifestEntry == null ? Stream.of(file) : Stream.of(file, manifestEntry.manifest()))
        .filter(Files::isRegularFile)
        .toList();
  }

  boolean isUnreadableContainer() {
    return byteSource instanceof ByteSource.UnreadableContainer;
  }

  boolean isSource() {
    return byteSource instanceof ProgramStage || detectLanguage().isPresent();
  }

  public static boolean hasSourceExtension(String fileName) {
    return detectLanguage(fileName).isPresent();
  }

  boolean isBinary() {
    return getExtension(getFileName()).equals("spv");
  }

  boolean isZip() {
    return getExtension(getFileName()).equals("zip");
  }

  boolean isShaderTest() {
    return getExtension(getFileName()).equals("shader_test");
  }

  boolean isFossilize() {
    return getExtension(getFileName()).equals("foz");
  }

  private String getFileName() {
    return path.getFileName().toString();
  }

  private static String getExtension(String name) {
    int dot = name.lastIndexOf('.');
    return dot < 0 ? "" : name.substring(dot + 1).toLowerCase(Locale.ROOT);
  }
}
