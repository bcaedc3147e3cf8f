package dev.kiln.tools.batch;

import dev.kiln.tools.glsl.SourceException;
import dev.kiln.tools.glsl.SourceFileReader;
import dev.kiln.tools.glsl.SourceOptions;
import dev.kiln.tools.io.Digest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A digest of a source and every file that it might include, regardless of conditionals and search
 * order. It covers a superset of the files that shaderc reads, and needs no preprocessor.
 */
final class SourceDigest {
  /**
   * A larger file is read only by the shaderc process, so that it cannot exhaust this process's
   * heap.
   */
  static final int MAX_FILE_BYTES = 16 << 20;

  static final Pattern STAGE_PRAGMA =
      Pattern.compile("(?m)^[ \\t]*#[ \\t]*pragma[ \\t]+shader_stage\\b");

  private static final Pattern CONTINUATION = Pattern.compile("\\\\\\R");

  /**
   * Matches a directive that may name a file. A comment can appear between the # and the directive
   * name.
   */
  private static final Pattern DIRECTIVE =
      Pattern.compile(
          "(?:#|\\*/)[ \\t]*(?:include[ \\t]*(?:\"([^\"\\n"
              + "]*)\"|<([^>\\n"
              + "]*)>)?|line\\b[^#\\n"
              + "]*?[\"/])");

  /** Matches an include directive with comments before its file name. */
  private static final Pattern COMMENTED_INCLUDE =
      Pattern.compile("(?s)include(?:[ \\t]|/\\*.*?\\*/)++[\"<]([^\">\\n]*)");

  private final List<Path> includeDirectories;
  private final List<Path> files = new ArrayList<>();
  private final Map<Path, Integer> fileIndices = new HashMap<>();
  private final StringBuilder description = new StringBuilder();
  private boolean hasStagePragma;

  private SourceDigest(List<Path> includeDirectories) {
    this.includeDirectories = includeDirectories;
  }

  /** Scans {@code source}. Its content is {@code text}, or its file's if that is null. */
  static SourceScan scanSource(Path source, @Nullable String text, SourceOptions options) {
    SourceDigest digest = new SourceDigest(options.includeDirectories());
    boolean isComplete = digest.scanFiles(source, text, options.forcedIncludes());
    return new SourceScan(
        isComplete ? Optional.of(Digest.of(digest.description.toString())) : Optional.empty(),
        List.copyOf(digest.files.subList(1, digest.files.size())),
        digest.hasStagePragma);
  }

  /** Returns whether the description is complete. */
  private boolean scanFiles(Path source, @Nullable String text, List<Path> forcedIncludes) {
    files.add(source);
    try {
      if (text == null) {
        fileIndices.put(resolveDirectory(source), 0);
      }
      for (Path file : forcedIncludes) {
        recordFile(file);
      }
    } catch (IOException e) {
      return false;
    }
    boolean isComplete = true;
    for (int next = 0; next < files.size(); next++) {
      try {
        isComplete &=
            (next == 0 && text != null) ? scanText(source, text) : scanFile(files.get(next));
      } catch (IOException | SourceException | InvalidPathException e) {
        isComplete = false;
      }
    }
    return isComplete;
  }

  /** A pipe can be read only once, so it is left to shaderc. */
  private boolean scanFile(Path file) throws IOException {
    return Files.isRegularFile(file)
        && Files.size(file) <= MAX_FILE_BYTES
        && scanText(file, SourceFileReader.read(file));
  }

  private boolean scanText(Path file, String text) throws IOException {
    description.append(Digest.of(text));
    String joinedText = CONTINUATION.matcher(text).replaceAll("");
    hasStagePragma |=
        joinedText.contains("shader_stage") && STAGE_PRAGMA.matcher(joinedText).find();
    boolean isComplete = true;
    Set<String> names = new LinkedHashSet<>();
    Matcher directive = DIRECTIVE.matcher(joinedText);
    // The matched name may contain the end of a comment followed by a real directive.
    for (int from = 0; directive.find(from); from = directive.start() + 1) {
      String name = directive.group(1) != null ? directive.group(1) : directive.group(2);
      if (name == null) {
        isComplete = false;
      } else {
        names.add(name);
      }
    }
    if (!isComplete) {
      // Depfiles and the overwrite guard need the files even without a digest.
      COMMENTED_INCLUDE.matcher(joinedText).results().forEach(match -> names.add(match.group(1)));
    }
    for (String name : names) {
      String path = SourceFileReader.normalizeIncludePath(name);
      recordFile(file.resolveSibling(path));
      for (Path directory : includeDirectories) {
        recordFile(directory.resolve(path));
      }
    }
    return isComplete;
  }

  private void recordFile(Path file) throws IOException {
    if (!Files.isRegularFile(file)) {
      description.append("none;");
      return;
    }
    Path realPath = resolveDirectory(file);
    if (fileIndices.putIfAbsent(realPath, files.size()) == null) {
      // After a link to a directory, removing ".." would select another file.
      Path normalized = file.normalize();
      boolean isSameFile =
          normalized.equals(file)
              || (Files.exists(normalized) && resolveDirectory(normalized).equals(realPath));
      files.add(isSameFile ? normalized : realPath);
    }
    description.append(fileIndices.get(realPath)).append(';');
  }

  /**
   * Resolves the links in the directory of {@code file}. A link to a file stays a distinct file,
   * because relative includes resolve against its own directory.
   */
  private static Path resolveDirectory(Path file) throws IOException {
    return file.toAbsolutePath().resolveSibling("").toRealPath().resolve(file.getFileName());
  }
}
