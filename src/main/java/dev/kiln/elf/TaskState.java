package dev.kiln.elf;

/**
 * The state of a task shader. Its URB entry starts with four dwords: the total number of mesh
 * workgroups, and their count in x, y and z. The payload is at {@link #PAYLOAD_OFFSET}.
 *
 * @param workgroup the workgroup
 * @param entryBytes the size of one URB entry, a multiple of 64
 */
public record TaskState(MeshWorkgroup workgroup, int entryBytes) implements StageState {
  /** The byte offset of the payload in the URB entry. */
  public static final int PAYLOAD_OFFSET = 32;

  @Override
  public Kind kind() {
    return Kind.TASK;
  }
}
