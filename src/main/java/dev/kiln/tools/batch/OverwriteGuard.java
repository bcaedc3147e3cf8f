package dev.kiln.tools.batch;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Prevents outputs from overwriting inputs and shaders, including through links. It is thread-safe.
 */
public final class OverwriteGuard {

  private static final Pattern INCLUDE_FILE_NAME =
      Pattern.compile("(?is).*\\.(h|hlsli|glsli|glslh|fxh)");

  private final Map<Path, String> optionsByReservedFile = new HashMap<>();
  private final Supplier<? extends Collection<Path>> inputFiles;
  private @Nullable Set<Path> realInputPaths;

  /** {@code inputFiles} is called at most once, and only if an output file already exists. */
  public OverwriteGuard(Supplier<? extends Collection<Path>> inputFiles) {
    this.inputFiles = inputFiles;
  }

  /**
   * Checks a report file that the user named. An existing file must be empty, have the report's
   * {@code extension} or start with its {@code header}: any other might be an include file.
   */
  public void checkReportFile(Path file, String extension, String header) throws IOException {
    checkOutputFile(file);
    if (Files.isRegularFile(file)
        && Files.size(file) > 0
        && !file.toRealPath().toString().toLowerCase(Locale.ROOT).endsWith(extension)
        && !new String(readPrefix(file, header.length()), UTF_8).equals(header)) {
      throw createException(file, "it is not a " + extension + " file");
    }
  }

  /**
   * Checks a {@code file} that the user named, which must not be an existing include file either.
   */
  public void checkNamedFile(Path file) throws IOException {
    checkOutputFile(file);
    if (Files.isDirectory(file)) {
      throw createException(file, "it is a directory");
    }
    if (Files.isRegularFile(file)
        && INCLUDE_FILE_NAME.matcher(file.toRealPath().toString()).matches()) {
      throw createException(file, "it is an include file");
    }
  }

  /**
   * Keeps other outputs from replacing the {@code file} of {@code option}. Call it before a batch
   * runs.
   */
  public void reserveFile(Path file, String option) throws IOException {
    if (isRegularOrMissing(file)) {
      optionsByReservedFile.put(resolveLinks(file.toAbsolutePath()), option);
    }
  }

  /** Throws if {@code file} is an input, a shader, a reserved file, or a link to one. */
  void checkOutputFile(Path file) throws IOException {
    String option =
        optionsByReservedFile.isEmpty() || !isRegularOrMissing(file)
            ? null
            : optionsByReservedFile.get(resolveLinks(file.toAbsolutePath()));
    if (option != null) {
      throw createException(file, "it is the file of " + option);
    }
    if (!Files.isRegularFile(file)) {
      return;
    }
    Path realPath = file.toRealPath();
    if (getRealInputPaths().contains(realPath)) {
      throw createException(file, "it is an input");
    }
    if (hasShaderName(file) || hasShaderName(realPath) || hasSpirvMagic(file)) {
      throw createException(file, "it is a shader file");
    }
  }

  private synchronized Set<Path> getRealInputPaths() {
    if (realInputPaths == null) {
      realInputPaths = new HashSet<>();
      for (Path input : inputFiles.get()) {
        try {
          realInputPaths.add(input.toRealPath());
        } catch (IOException _) {
          // No output path can resolve to a file that does not resolve itself.
        }
      }
    }
    return realInputPaths;
  }

  private static boolean isRegularOrMissing(Path file) {
    return !Files.exists(file) || Files.isRegularFile(file);
  }

  /** Returns the real path that the absolute path {@code file} has once it is created. */
  private static Path resolveLinks(Path file) throws IOException {
    Path parent = file.getParent();
    return parent == null || Files.exists(file)
        ? file.toRealPath()
        : resolveLinks(parent).resolve(file.getFileName()).normalize();
  }

  private static boolean hasShaderName(Path file) {
    Input input = new Input(file, file);
    return input.isSource()
        || input.isBinary()
        || input.isZip()
        || input.isFossilize()
        || input.isShaderTest();
  }

  private static boolean hasSpirvMagic(Path file) throws IOException {
    return Files.isReadable(file) && SpirvLoader.hasSpirvMagic(readPrefix(file, Integer.BYTES));
  }

  private static byte[] readPrefix(Path file, int byteCount) throws IOException {
    try (InputStream input = Files.newInputStream(file)) {
      return input.readNBytes(byteCount);
    }
  }

  private static IOException createException(Path file, String reason) {
    return new IOException("refusing to overwrite " + file + ": " + reason);
  }
}
