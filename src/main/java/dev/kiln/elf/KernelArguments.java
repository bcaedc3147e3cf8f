package dev.kiln.elf;

import dev.kiln.elf.format.Elf;
import dev.kiln.elf.format.Table;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * The Level Zero argument indices of a compute shader, read without parsing {@code .ze_info}.
 *
 * @param bindings for each of {@link Metadata#bindings}, the argument of its first array element
 * @param pushedValues for each of {@link PushLayout#values}, its argument
 */
public record KernelArguments(List<Integer> bindings, List<Integer> pushedValues) {
  /** The index of a bindless binding, and of a value that Intel's loader supplies. */
  public static final int NONE = -1;

  /** Copies the lists. */
  public KernelArguments {
    bindings = List.copyOf(bindings);
    pushedValues = List.copyOf(pushedValues);
  }

  /**
   * Reads the indices from one of Kiln's ELF files.
   *
   * @throws ElfException if {@code file} is corrupt or has no Kiln metadata
   */
  public static KernelArguments read(byte[] file) {
    ByteBuffer content =
        Section.readAll(ByteBuffer.wrap(file).order(ByteOrder.LITTLE_ENDIAN)).stream()
            .filter(section -> section.name().equals(Elf.METADATA))
            .findFirst()
            .orElseThrow(() -> new ElfException("the file has no Kiln metadata"))
            .content();
    Metadata metadata = MetadataReader.readKernels(content).getFirst();
    List<Integer> indices = new MetadataSection(content).parseRows(Table.ARGUMENTS, IntBuffer::get);
    if (indices.isEmpty()) {
      return numberInTableOrder(metadata);
    }
    int bindingCount = metadata.bindings().size();
    int expectedCount = bindingCount + metadata.push().values().size();
    if (indices.size() != expectedCount) {
      throw new ElfException(
          "the metadata has %d argument indices, expected %d"
              .formatted(indices.size(), expectedCount));
    }
    return new KernelArguments(
        indices.subList(0, bindingCount), indices.subList(bindingCount, expectedCount));
  }

  /** Returns the indices of a file that has no {@link Table#ARGUMENTS}. */
  private static KernelArguments numberInTableOrder(Metadata metadata) {
    List<Integer> bindings = new ArrayList<>();
    List<Integer> pushedValues = new ArrayList<>();
    int nextIndex = 0;
    for (Binding binding : metadata.bindings()) {
      bindings.add(binding.bindless() ? NONE : nextIndex);
      nextIndex += binding.bindless() ? 0 : binding.count();
    }
    for (PushedValue value : metadata.push().values()) {
      switch (value.source()) {
        case WORKGROUP_COUNT, WORKGROUP_SIZE, CONSTANT_DATA_ADDRESS -> pushedValues.add(NONE);
        default -> pushedValues.add(nextIndex++);
      }
    }
    return new KernelArguments(bindings, pushedValues);
  }
}
