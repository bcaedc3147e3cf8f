package dev.kiln.tools.batch;

import dev.kiln.tools.glsl.SourceException;
import dev.kiln.tools.glsl.SourceFileReader;
import dev.kiln.tools.glsl.SourceOptions;
import dev.kiln.tools.glsl.SourceStage;
import dev.kiln.tools.io.FileByteSource;
import dev.kiln.tools.shaderc.ShadercClient;
import dev.kiln.tools.shaderc.SourceCompileRequest;
import dev.kiln.tools.shaderc.SourceDiagnosticsException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Loads the SPIR-V of inputs, starting shaderc only for source text. It is thread-safe. */
public final class SpirvLoader implements AutoCloseable {
  /** The magic number of SPIR-V in both byte orders. */
  private static final Set<String> SPIRV_MAGIC = Set.of("03022307", "07230203");

  private final SourceOptions sourceOptions;
  private final ShadercClient shaderc;
  private final Map<List<Object>, SourceScan> scans = new ConcurrentHashMap<>();

  /**
   * Each file name determines the language, and the stage unless {@code sourceOptions} specifies
   * one.
   *
   * @param timeout the maximum duration of one shaderc compilation, or null
   * @param memoryLimit the maximum bytes that shaderc may use for one source
   */
  public SpirvLoader(SourceOptions sourceOptions, @Nullable Duration timeout, long memoryLimit) {
    this(sourceOptions, new ShadercClient(timeout, memoryLimit));
  }

  /** Takes ownership of {@code shaderc}. */
  public SpirvLoader(SourceOptions sourceOptions, ShadercClient shaderc) {
    this.sourceOptions = sourceOptions;
    this.shaderc = shaderc;
  }

  static boolean hasSpirvMagic(byte[] content) {
    return content.length >= Integer.BYTES
        && SPIRV_MAGIC.contains(HexFormat.of().formatHex(content, 0, Integer.BYTES));
  }

  public byte[] loadSpirv(Input input) throws IOException {
    if (input.byteSource() instanceof ProgramStage(ProgramSource program, SourceStage stage)) {
      return program.takeModule(stage, shaderc, sourceOptions);
    }
    return input.isSource() ? shaderc.compile(createRequest(input)) : input.byteSource().read();
  }

  /**
   * Returns a key that is equal only for inputs that have the same module; empty if it cannot be
   * computed. It reflects the files of a source as this loader first read them.
   */
  Optional<String> computeIdentity(Input input) throws IOException {
    if (input.byteSource() instanceof ProgramStage(ProgramSource program, SourceStage stage)) {
      return Optional.of(program.computeIdentity(sourceOptions) + stage);
    }
    return input.isSource()
        ? combineIdentity(input, getScan(input))
        : Optional.of(input.byteSource().computeIdentity());
  }

  /** Like {@link #computeIdentity}, but reads the files of {@code source} again. */
  Optional<String> recomputeIdentity(Input source) throws IOException {
    return source.byteSource() instanceof ProgramStage
        ? computeIdentity(source)
        : combineIdentity(source, scanSource(source));
  }

  /** Returns every file that {@code input} might include. */
  List<Path> findIncludedFiles(Input input) {
    return input.isSource() && !(input.byteSource() instanceof ProgramStage)
        ? getScan(input).includeFiles()
        : List.of();
  }

  private Optional<String> combineIdentity(Input source, SourceScan scan) throws IOException {
    String settings = String.join("\0", createRequest(source).encodeOptions());
    return scan.digest().map(digest -> settings + digest);
  }

  /** The permutations of a source share one scan. */
  private SourceScan getScan(Input source) {
    SourceOptions options = getSourceOptions(source);
    return scans.computeIfAbsent(
        List.of(source.byteSource(), options.includeDirectories(), options.forcedIncludes()),
        _ -> scanSource(source));
  }

  private SourceScan scanSource(Input source) {
    try {
      return SourceDigest.scanSource(getFile(source), decodeText(source), getSourceOptions(source));
    } catch (IOException reportedWhenCompiled) {
      return new SourceScan(Optional.empty(), List.of(), false);
    }
  }

  private SourceOptions getSourceOptions(Input source) {
    return source.adaptSourceOptions(sourceOptions);
  }

  private SourceCompileRequest createRequest(Input source) throws IOException {
    String archive = "";
    if (source.byteSource() instanceof FileByteSource stored) {
      stored.verifyArchiveEntry();
      archive = Objects.toString(stored.archive(), "");
    }
    SourceOptions options = getSourceOptions(source);
    SourceStage stage =
        Optional.ofNullable(options.stage())
            .or(source::detectStage)
            .or(() -> source.detectStageSuffix().filter(_ -> !getScan(source).hasStagePragma()))
            .orElse(null);
    return new SourceCompileRequest(
        archive,
        getFile(source).toString(),
        decodeText(source),
        options.withLanguage(source.detectLanguage().orElseThrow()).withStage(stage));
  }

  private static Path getFile(Input source) {
    return source.byteSource() instanceof FileByteSource stored ? stored.file() : source.path();
  }

  /** Returns null for a file, which shaderc's process reads. */
  private static @Nullable String decodeText(Input source) throws IOException {
    if (source.byteSource() instanceof FileByteSource) {
      return null;
    }
    try {
      return SourceFileReader.read(
          new ByteArrayInputStream(source.byteSource().read()), source.path());
    } catch (SourceException e) {
      throw new SourceDiagnosticsException(String.valueOf(e.getMessage()));
    }
  }

  @Override
  public void close() {
    shaderc.close();
  }
}
