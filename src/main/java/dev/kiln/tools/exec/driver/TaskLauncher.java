package dev.kiln.tools.exec.driver;

import dev.kiln.elf.TaskState;
import dev.kiln.tools.exec.BuiltInVariable;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.exec.ShaderExecutionException;
import dev.kiln.tools.exec.Varyings;
import java.util.Arrays;
import java.util.List;

/** Runs a task shader, and reads the mesh workgroup counts and the payload from its entries. */
final class TaskLauncher implements ExecutableShader.Task {
  private final TaskState state;
  private final MeshWalker walker;

  TaskLauncher(LoadedShader shader, TaskState state) {
    this.state = state;
    walker = new MeshWalker(shader, state.workgroup(), state.entryBytes());
  }

  @Override
  public List<Varyings> shade(ResourceBindings bindings, Varyings launch) {
    return walker.run(bindings, launch, this::decodeEntry);
  }

  /** The hardware launches as many workgroups as the first dword specifies. */
  private Varyings decodeEntry(int[] entry) {
    boolean launchesNothing = entry[0] == 0;
    if (!launchesNothing
        && entry[0] != (long) (char) entry[1] * (char) entry[2] * (char) entry[3]) {
      throw new ShaderExecutionException(
          "the task shader emits %s workgroups, but the counts are %s x %s x %s"
              .formatted(Arrays.stream(entry, 0, 4).mapToObj(Integer::toUnsignedString).toArray()));
    }
    int firstDword = TaskState.PAYLOAD_OFFSET / Integer.BYTES;
    return new Varyings()
        .set(
            BuiltInVariable.WORKGROUP_COUNT,
            launchesNothing ? new int[3] : Arrays.copyOfRange(entry, 1, 4))
        .set(
            BuiltInVariable.TASK_PAYLOAD,
            Arrays.copyOfRange(
                entry, firstDword, firstDword + state.workgroup().payloadBytes() / Integer.BYTES));
  }
}
