package dev.kiln.tools.batch;

import java.util.List;
import java.util.stream.IntStream;

/**
 * What one thread compiles at a time: a shader or a pipeline, and every duplicate of it.
 *
 * @param stages for each input of the pipeline, that input followed by its equivalent in each
 *     duplicate; one element for a separately compiled input
 */
record WorkItem(List<List<InputResult>> stages) {
  /** Creates the item of {@code duplicates}, each of which lists the inputs of one pipeline. */
  static WorkItem ofDuplicates(List<List<InputResult>> duplicates) {
    return new WorkItem(
        IntStream.range(0, duplicates.getFirst().size())
            .mapToObj(index -> duplicates.stream().map(inputs -> inputs.get(index)).toList())
            .toList());
  }

  boolean isPipeline() {
    return stages.getFirst().getFirst().input.pipeline() != null;
  }

  /** Returns the items of the duplicates, each on its own. */
  List<WorkItem> splitDuplicates() {
    return IntStream.range(0, stages.getFirst().size())
        .mapToObj(
            index -> new WorkItem(stages.stream().map(stage -> List.of(stage.get(index))).toList()))
        .toList();
  }

  boolean hasFailure() {
    return stages.stream().anyMatch(stage -> !stage.getFirst().failures.isEmpty());
  }
}
