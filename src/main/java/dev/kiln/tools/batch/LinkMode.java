package dev.kiln.tools.batch;

import dev.kiln.tools.glsl.SourceStage;
import dev.kiln.tools.io.FileByteSource;
import dev.kiln.tools.io.MemoryByteSource;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Set;

/** Which inputs are linked into pipelines. */
public enum LinkMode {
  /** The pipelines that an archive, a program or a manifest declares. */
  DECLARED,

  /** Those, and plain shader files. */
  ALL,

  /** None: every stage is compiled separately. */
  NONE;

  /**
   * Returns {@code inputs} with their pipelines assigned. With {@link #ALL}, the files in {@code
   * arguments} form one pipeline, and so do other files whose names differ only in their stage.
   */
  List<Input> assignPipelines(Collection<Input> inputs, Set<Path> arguments) {
    return switch (this) {
      case DECLARED -> List.copyOf(inputs);
      case NONE -> inputs.stream().map(input -> input.withPipeline(null)).toList();
      case ALL -> inputs.stream().map(input -> assignPipeline(input, arguments)).toList();
    };
  }

  private static Input assignPipeline(Input input, Set<Path> arguments) {
    boolean isPlainFile =
        input.byteSource() instanceof FileByteSource
            || input.byteSource() instanceof MemoryByteSource;
    if (!isPlainFile || input.manifestEntry() != null) {
      return input;
    }
    if (arguments.contains(input.path())) {
      return input.withPipeline(input.path().getFileSystem().getPath(""));
    }
    if (input.detectStage().filter(stage -> stage != SourceStage.COMPUTE).isEmpty()) {
      return input;
    }
    // The final dot stays, so that the name is never that of the arguments' pipeline.
    String stem = input.getOutputStem().getFileName().toString();
    return input.withPipeline(
        input.path().resolveSibling(stem.substring(0, stem.lastIndexOf('.') + 1)));
  }
}
