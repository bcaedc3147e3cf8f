package dev.kiln.runtime.backend;

import dev.kiln.elf.Binding;
import dev.kiln.elf.Metadata;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** The inputs of one dispatch. It is mutable so that a dispatch allocates nothing. */
public final class DispatchState {
  /** Indexed by binding-table entry: the address of a buffer or the handle of an image. */
  public final long[] surfaces;

  /** Indexed by binding-table entry: the unsigned size of a buffer, or 0 for an image. */
  public final int[] bufferSizes;

  /** Indexed by sampler-table entry: the handle of a sampler. */
  public final long[] samplers;

  /**
   * The push data, without the workgroup count, the workgroup size and the constant data's address.
   */
  public final ByteBuffer pushData;

  public final int[] workgroupSize = new int[3];
  public final int[] workgroupCount = new int[3];

  public DispatchState(Metadata metadata) {
    surfaces = new long[metadata.execution().bindingTableEntries()];
    bufferSizes = new int[surfaces.length];
    samplers = new long[metadata.execution().samplerTableEntries()];
    pushData = ByteBuffer.allocate(metadata.push().bytes()).order(ByteOrder.LITTLE_ENDIAN);
  }

  /** Returns whether the entries of {@code binding} in {@link #surfaces} are addresses. */
  public static boolean isBuffer(Binding binding) {
    return binding.kind() == Binding.Kind.UNIFORM_BUFFER
        || binding.kind() == Binding.Kind.STORAGE_BUFFER;
  }

  public void setWorkgroupSize(int x, int y, int z) {
    setComponents(workgroupSize, x, y, z);
  }

  public void setWorkgroupCount(int x, int y, int z) {
    setComponents(workgroupCount, x, y, z);
  }

  /** Copies {@code source}, which must be a state of the same kernel. */
  public void copyFrom(DispatchState source) {
    System.arraycopy(source.surfaces, 0, surfaces, 0, surfaces.length);
    System.arraycopy(source.bufferSizes, 0, bufferSizes, 0, bufferSizes.length);
    System.arraycopy(source.samplers, 0, samplers, 0, samplers.length);
    System.arraycopy(source.workgroupSize, 0, workgroupSize, 0, workgroupSize.length);
    System.arraycopy(source.workgroupCount, 0, workgroupCount, 0, workgroupCount.length);
    pushData.put(0, source.pushData, 0, pushData.capacity());
  }

  private static void setComponents(int[] vector, int x, int y, int z) {
    vector[0] = x;
    vector[1] = y;
    vector[2] = z;
  }
}
