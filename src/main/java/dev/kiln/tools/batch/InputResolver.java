package dev.kiln.tools.batch;

import dev.kiln.tools.fossilize.Fossilize;
import dev.kiln.tools.glsl.SourceOptions;
import dev.kiln.tools.io.ByteSource;
import dev.kiln.tools.io.FileByteSource;
import dev.kiln.tools.io.MemoryByteSource;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.ProviderNotFoundException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.zip.ZipException;
import org.jspecify.annotations.Nullable;

/** Expands command-line paths to shader inputs. Archives stay open until {@link #close}. */
public final class InputResolver implements AutoCloseable {
  private final Map<Path, Input> inputsByPath = new LinkedHashMap<>();
  private final List<FileSystem> archives = new ArrayList<>();
  private final List<Path> namedFiles = new ArrayList<>();
  private final List<Path> pathLists = new ArrayList<>();
  private final List<String> warnings = new ArrayList<>();
  private final Set<Path> arguments = new HashSet<>();
  private final SourceOptions sourceOptions;
  private LinkMode linkMode = LinkMode.DECLARED;
  private boolean isOpenGl;

  /** {@code sourceOptions} determine which sources in a directory are shaders. */
  public InputResolver(SourceOptions sourceOptions) {
    this.sourceOptions = sourceOptions;
  }

  /**
   * Accepts a file, a directory, a zip or Fossilize archive, or {@code @FILE} for a list of paths.
   */
  public void addArgument(Path path) throws IOException {
    if (path.toString().startsWith("@") && !Files.exists(path)) {
      addPathList(path.getFileSystem().getPath(path.toString().substring(1)));
    } else {
      arguments.add(path);
      addPath(path, path.getFileSystem().getPath(""));
    }
  }

  /** Makes GLSL sources OpenGL's, instead of Vulkan's. */
  public void selectOpenGl() {
    isOpenGl = true;
  }

  public void setLinkMode(LinkMode linkMode) {
    this.linkMode = linkMode;
  }

  /** Adds each entry of {@code manifest}, even if its file is already an input. */
  public void addManifest(Path manifest) throws IOException {
    namedFiles.add(manifest);
    for (Input input : ManifestParser.parseManifest(manifest)) {
      namedFiles.add(input.path());
      inputsByPath.putIfAbsent(input.getUniqueName().toAbsolutePath().normalize(), input);
    }
  }

  /** Adds standard input as the file {@code name}, or if that is null as SPIR-V or GLSL. */
  public void addStandardInput(Invocation invocation, @Nullable Path name) throws IOException {
    byte[] content = invocation.streams().readInput();
    ByteSource.checkSize(content.length);
    Path path =
        name != null
            ? name
            : invocation.getPath(SpirvLoader.hasSpirvMagic(content) ? "stdin.spv" : "stdin.glsl");
    namedFiles.add(path);
    arguments.add(path);
    Input input = new Input(path, path.getFileName(), new MemoryByteSource(content));
    if (input.isShaderTest()) {
      addShaderTest(input);
    } else {
      inputsByPath.put(invocation.getPath("-"), input);
    }
  }

  /** Returns the distinct inputs in a deterministic order. */
  public List<Input> listInputs() {
    if (!isOpenGl) {
      return linkMode.assignPipelines(inputsByPath.values(), arguments);
    }
    // OpenGL matches varyings by name, so a.vert and a.frag are one program even without linking.
    List<Input> programs =
        ProgramSource.groupSources(
            LinkMode.ALL.assignPipelines(
                inputsByPath.values(), linkMode == LinkMode.ALL ? arguments : Set.of()),
            sourceOptions);
    return linkMode == LinkMode.NONE ? linkMode.assignPipelines(programs, arguments) : programs;
  }

  /** Returns the {@code @FILE} lists that are regular files. */
  public List<Path> listPathLists() {
    return pathLists.stream().filter(Files::isRegularFile).toList();
  }

  /** Returns why files were skipped, for each directory or zip archive that has no shaders. */
  public List<String> listWarnings() {
    return List.copyOf(warnings);
  }

  /** Every file that compiling these inputs reads: lists, archives, shaders and include files. */
  public List<Path> findReadFiles(SpirvLoader loader) {
    Set<Path> files = new HashSet<>(namedFiles);
    inputsByPath.values().forEach(input -> files.addAll(loader.findIncludedFiles(input)));
    return List.copyOf(files);
  }

  private List<Input> scanDirectory(Path directory, Path name) throws IOException {
    List<String> notes = new ArrayList<>();
    List<Input> inputs = DirectoryScanner.findInputs(directory, sourceOptions, notes);
    notes.forEach(note -> warnings.add(name + ": " + note));
    return inputs;
  }

  private void addPathList(Path list) throws IOException {
    namedFiles.add(list);
    pathLists.add(list);
    PathList listed = PathList.read(list);
    for (Path path : listed.paths()) {
      Path relative = listed.relativizePath(path);
      addPath(path, Files.isDirectory(path) ? relative : relative.resolveSibling(""));
    }
  }

  private void addPath(Path path, Path outputDirectory) throws IOException {
    if (Files.notExists(path, LinkOption.NOFOLLOW_LINKS)) {
      throw new NoSuchFileException(path.toString());
    }
    if (Files.isDirectory(path)) {
      for (Input found : scanDirectory(path, path)) {
        if (found.isUnreadableContainer()) {
          addInput(found);
        } else {
          addFile(found.path(), outputDirectory.resolve(found.relativePath()));
        }
      }
    } else {
      addFile(path, outputDirectory.resolve(path.getFileName()));
    }
  }

  private void addFile(Path file, Path relative) {
    Input input = new Input(file, relative);
    namedFiles.add(file);
    try {
      if (input.isZip()) {
        addZip(file, input.getOutputStem());
      } else if (input.isFossilize()) {
        addFossilizeArchive(file, input.getOutputStem());
      } else if (input.isShaderTest()) {
        addShaderTest(input);
      } else {
        addInput(input);
      }
    } catch (IOException e) {
      addInput(new Input(file, relative, new ByteSource.UnreadableContainer(e)));
    }
  }

  private void addShaderTest(Input file) {
    ProgramSource.expandShaderTest(file).forEach(this::addInput);
  }

  private void addFossilizeArchive(Path file, Path outputDirectory) throws IOException {
    Fossilize archive = Fossilize.readArchive(file);
    archive
        .stagesByName()
        .forEach((name, stage) ->
            addInput(
                new Input(file.resolve(name), outputDirectory.resolve(name), stage)
                    .withPipeline(
                        archive.findLinkedPipeline(name).map(file::resolve).orElse(null))));
  }

  /**
   * The zip file system rejects entry names that contain "..", and resolves absolute names inside
   * the archive.
   */
  private void addZip(Path file, Path outputDirectory) throws IOException {
    FileSystem zip;
    try {
      zip = FileSystems.newFileSystem(file);
    } catch (ZipException | ProviderNotFoundException | IllegalArgumentException e) {
      throw new IOException("invalid zip archive: " + e.getMessage(), e);
    }
    archives.add(zip);
    for (Input entry : scanDirectory(zip.getPath("/"), file)) {
      String name = entry.relativePath().toString();
      ByteSource byteSource =
          entry.isFossilize()
              ? new ByteSource.InvalidSource(
                  "a Fossilize archive must be unpacked from the zip archive first")
              : new FileByteSource(entry.path(), file);
      Input input = new Input(file.resolve(name), outputDirectory.resolve(name), byteSource);
      if (input.isShaderTest()) {
        addShaderTest(input);
      } else {
        addInput(input);
      }
    }
  }

  private void addInput(Input input) {
    inputsByPath.putIfAbsent(input.path().toAbsolutePath().normalize(), input);
  }

  @Override
  public void close() throws IOException {
    for (FileSystem archive : archives) {
      archive.close();
    }
  }
}
