package dev.kiln.tools.batch;

import dev.kiln.CompileOptions;
import dev.kiln.CompiledShader;
import dev.kiln.EntryPoint;
import dev.kiln.elf.ElfException;
import dev.kiln.tools.io.AtomicFileWriter;
import dev.kiln.tools.io.ByteSource;
import dev.kiln.tools.io.StandardStreams;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The output files of one run. Outputs never overwrite each other, and those of a failed shader are
 * deleted.
 */
final class OutputDirectory {
  private final BatchOptions options;
  private final OverwriteGuard guard;
  private final StandardStreams streams;
  private final AtomicFileWriter files = new AtomicFileWriter();
  private final Map<Path, OutputOwner> owners = new ConcurrentHashMap<>();

  /** Entry points are compared by name, because two names can have the same label. */
  private record OutputOwner(Input input, @Nullable String entry) {}

  OutputDirectory(BatchOptions options, OverwriteGuard guard, StandardStreams streams) {
    this.streams = streams;
    this.guard = guard;
    this.options = options;
  }

  /**
   * Reserves the output name of {@code input}. Calls are in input order, so collisions resolve
   * deterministically.
   */
  void reserveInputName(Input input) throws IOException {
    reserveStem(input.getOutputStem(), new OutputOwner(input, null));
  }

  /**
   * Returns {@code jobs}, without labels if the user named the output of their only entry point.
   */
  List<Job> nameJobs(Input input, List<Job> jobs) throws IOException {
    if (options.outputFile() != null && jobs.size() > 1) {
      throw new IOException(
          "the module has "
              + jobs.size()
              + " entry points, but there is one output file; pass --entry or -o DIR");
    }
    return input.manifestEntry() != null && jobs.size() == options.targets().size()
        ? jobs.stream().map(job -> new Job(job.spirv(), job.options(), "")).toList()
        : jobs;
  }

  /** Reserves the output name of {@code job}, and returns its path without an extension. */
  Path reserveJobName(Input input, Job job) throws IOException {
    Path stem = withSuffix(input.getOutputStem(), job.getFileSuffix());
    reserveStem(
        stem, new OutputOwner(input, job.label().isEmpty() ? null : job.options().entryName()));
    return options.getOutputDirectory(job.options().gpu()).resolve(stem);
  }

  private void reserveStem(Path stem, OutputOwner owner) throws IOException {
    OutputOwner first = owners.putIfAbsent(stem, owner);
    if (first != null && !first.equals(owner)) {
      throw new IOException(
          "its output "
              + options.directory().resolve(stem)
              + ".* would overwrite that of "
              + first.input.getUniqueName());
    }
  }

  /**
   * Writes as many files as possible, and returns their paths. An existing file that cannot be
   * replaced is deleted unless its content is current.
   */
  List<Path> writeOutputs(Path stem, Map<String, byte[]> contentByExtension) throws IOException {
    if (Invocation.isStandardStream(options.outputFile())) {
      for (byte[] content : contentByExtension.values()) {
        streams.writeOutput(content);
      }
      return List.of();
    }
    List<Path> paths = new ArrayList<>(contentByExtension.size());
    IOException error = null;
    for (Map.Entry<String, byte[]> content : contentByExtension.entrySet()) {
      Path file = getOutputFile(stem, content.getKey());
      paths.add(file);
      try {
        guard.checkOutputFile(file);
      } catch (IOException e) {
        error = e;
        continue;
      }
      try {
        files.writeFile(file, content.getValue());
      } catch (IOException e) {
        if (!AtomicFileWriter.hasContent(file, content.getValue())) {
          error = deleteStaleOutput(file) ? e : createDeleteException(file, e.getMessage() + "; ");
        }
      }
    }
    if (error != null) {
      throw error;
    }
    return List.copyOf(paths);
  }

  /** Deletes the outputs that an earlier run wrote for a shader that now fails. */
  void deleteOutputs(InputResult result, Path stem) {
    for (String extension : options.listExtensions()) {
      Path file = getOutputFile(stem, extension);
      if (!Invocation.isStandardStream(file) && !deleteStaleOutput(file)) {
        result.addFailure("", createDeleteException(file, ""));
      }
    }
  }

  /** Deletes the outputs of modules whose entry points are unknown, listing each directory once. */
  void deleteEntryPointOutputs(List<InputResult> unreadable) {
    Map<Path, Map<Path, InputResult>> byDirectory = new HashMap<>();
    for (CompileOptions target : options.targets()) {
      for (InputResult result : unreadable) {
        Path stem = options.getOutputDirectory(target.gpu()).resolve(result.input.getOutputStem());
        deleteOutputs(result, stem);
        byDirectory
            .computeIfAbsent(stem.resolveSibling(""), _ -> new HashMap<>())
            .put(stem, result);
      }
    }
    if (options.outputFile() == null) {
      byDirectory.forEach(this::deleteEntryPointOutputsIn);
    }
  }

  /**
   * Only the entry point name inside a.x.elf distinguishes an output of a.spv from that of a.x.spv.
   */
  private void deleteEntryPointOutputsIn(Path directory, Map<Path, InputResult> failed) {
    String elf = OutputFormat.ELF.extension();
    for (String name :
        Objects.requireNonNullElse(directory.toAbsolutePath().toFile().list(), new String[0])) {
      for (int dot = name.indexOf('.');
          name.endsWith(elf) && dot < name.length() - elf.length();
          dot = name.indexOf('.', dot + 1)) {
        InputResult result = failed.get(directory.resolve(name.substring(0, dot)));
        String label = name.substring(dot + 1, name.length() - elf.length());
        if (result != null
            && !owners.containsKey(withSuffix(result.input.getOutputStem(), "." + label))
            && isEntryPoint(directory.resolve(name), label)) {
          deleteOutputs(result, directory.resolve(name.substring(0, name.length() - elf.length())));
        }
      }
    }
  }

  private static boolean isEntryPoint(Path elf, String label) {
    try {
      EntryPoint entry = CompiledShader.read(ByteSource.of(elf).read()).entryPoint();
      return label.equals(Job.createLabel(entry, false))
          || label.equals(Job.createLabel(entry, true));
    } catch (IOException | ElfException notKilnOutput) {
      return false;
    }
  }

  /** Returns whether no stale output remains. An input or shader file is never deleted. */
  private boolean deleteStaleOutput(Path file) {
    try {
      guard.checkOutputFile(file);
    } catch (IOException _) {
      return true;
    }
    return !Files.isRegularFile(file) || file.toFile().delete();
  }

  private static IOException createDeleteException(Path file, String messagePrefix) {
    return new IOException(messagePrefix + "cannot delete the stale output " + file);
  }

  private Path getOutputFile(Path stem, String extension) {
    Path file = options.outputFile();
    return file != null ? file : withSuffix(stem, extension);
  }

  private static Path withSuffix(Path stem, String suffix) {
    return stem.resolveSibling(stem.getFileName() + suffix);
  }
}
