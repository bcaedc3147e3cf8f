package dev.kiln.tools.glsl;

import static org.lwjgl.system.MemoryUtil.NULL;
import static org.lwjgl.system.MemoryUtil.memUTF8;
import static org.lwjgl.util.shaderc.Shaderc.shaderc_compile_options_set_include_callbacks;
import static org.lwjgl.util.shaderc.Shaderc.shaderc_include_type_relative;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.file.FileSystem;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.lwjgl.util.shaderc.ShadercIncludeResolve;
import org.lwjgl.util.shaderc.ShadercIncludeResult;
import org.lwjgl.util.shaderc.ShadercIncludeResultRelease;

/** Resolves shaderc's {@code #include} requests during one compilation. */
final class IncludeResolver implements AutoCloseable {
  /** Without a limit, glslang expands a self-including file until memory is exhausted. */
  private static final int MAX_DEPTH = 100;

  private final List<Path> directories;
  private final Map<String, Path> forcedIncludes = new HashMap<>();
  private final FileSystem fileSystem;
  private final Map<String, Path> resolvedFiles = new HashMap<>();
  private final Map<String, String> textsByName = new LinkedHashMap<>();
  private final UnaryOperator<String> textFilter;
  private final Arena arena;
  private final ShadercIncludeResolve resolve;
  private final ShadercIncludeResultRelease release;

  /**
   * Each file passes through {@code textFilter}. Results are allocated in {@code arena}, so the
   * release callback does nothing.
   */
  IncludeResolver(
      SourceOptions options, FileSystem fileSystem, UnaryOperator<String> textFilter, Arena arena) {
    this.textFilter = textFilter;
    this.fileSystem = fileSystem;
    directories = options.includeDirectories();
    for (Path file : options.forcedIncludes()) {
      forcedIncludes.put(ForcedIncludes.formatName(forcedIncludes.size()), file);
    }
    this.arena = arena;
    resolve =
        ShadercIncludeResolve.create((_, name, type, includer, depth) ->
            resolveInclude(
                memUTF8(name), type == shaderc_include_type_relative, memUTF8(includer), depth));
    release = ShadercIncludeResultRelease.create((_, _) -> {});
  }

  void registerCallbacks(long compileOptions) {
    shaderc_compile_options_set_include_callbacks(compileOptions, resolve, release, NULL);
  }

  /** Returns the unfiltered text of each file that has been included. */
  Map<String, String> textsByName() {
    return textsByName;
  }

  private long resolveInclude(String name, boolean quoted, String includer, long depth) {
    if (depth > MAX_DEPTH) {
      return createErrorResult("includes are nested more than " + MAX_DEPTH + " deep");
    }
    try {
      Optional<Path> file =
          findInclude(SourceFileReader.normalizeIncludePath(name), quoted, includer);
      if (file.isEmpty()) {
        return createErrorResult("no such file");
      }
      String fileName = file.get().toString();
      String text = SourceFileReader.read(file.get());
      resolvedFiles.put(fileName, file.get());
      textsByName.put(fileName, text);
      return createResult(fileName, textFilter.apply(text));
    } catch (SourceException | InvalidPathException e) {
      return createErrorResult(String.valueOf(e.getMessage()));
    } catch (IOException e) {
      return createErrorResult(e.toString());
    }
  }

  private Optional<Path> findInclude(String name, boolean quoted, String includer) {
    if (forcedIncludes.containsKey(name)) {
      return Optional.of(forcedIncludes.get(name)).filter(Files::isRegularFile);
    }
    // The source may be in an archive while the include directories are on disk.
    Path includerPath = resolvedFiles.getOrDefault(includer, fileSystem.getPath(includer));
    Stream<Path> siblings = quoted ? Stream.of(includerPath.resolveSibling(name)) : Stream.empty();
    return Stream.concat(siblings, directories.stream().map(directory -> directory.resolve(name)))
        .filter(Files::isRegularFile)
        .findFirst();
  }

  /** shaderc treats a result with an empty name as an error message. */
  private long createErrorResult(String message) {
    return createResult("", message);
  }

  private long createResult(String name, String content) {
    long address =
        arena.allocate(ShadercIncludeResult.SIZEOF, ShadercIncludeResult.ALIGNOF).address();
    ShadercIncludeResult.create(address)
        .set(
            NativeUtf8.encodeUnterminated(name, arena),
            NativeUtf8.encodeUnterminated(content, arena),
            NULL);
    return address;
  }

  @Override
  public void close() {
    resolve.free();
    release.free();
  }
}
