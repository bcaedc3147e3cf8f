package dev.kiln.intel.abi;

import dev.kiln.elf.Binding;
import dev.kiln.elf.KernelArguments;
import dev.kiln.elf.format.Table;
import dev.kiln.ir.DeclaredDescriptors;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import dev.kiln.memory.LongColumn;

/**
 * Numbers the Level Zero arguments of a compute shader, as docs/abi.md describes, and stores the
 * indices in {@link Table#ARGUMENTS}. It takes O(n log n) time for n declared descriptors.
 */
final class ArgumentAllocator {
  // The arguments after the declared descriptors, as offsets from the first of them.
  private static final int PUSH_CONSTANTS = 0;
  private static final int BUFFER_SIZES = 1;
  private static final int RECORDS = 2;
  private static final int FIXED_COUNT = 3;

  /**
   * The sorted set and binding of each declaration. Aliases are adjacent, and the first represents
   * them all.
   */
  private final LongColumn keys;

  // Indexed by 2 * key index for surfaces, and by 2 * key index + 1 for samplers.
  private final IntColumn counts;
  private final IntColumn firstArguments;

  private int descriptorArgumentCount;
  private int nextExtraArgument;

  ArgumentAllocator(ColumnArena arena) {
    keys = arena.newLongColumn();
    counts = arena.newIntColumn();
    firstArguments = arena.newIntColumn();
  }

  /**
   * Assigns the indices and returns that of the surface records, which is the last that every
   * kernel has.
   */
  int assignArguments(DeclaredDescriptors declared, MetadataBuilder metadata) {
    numberDeclarations(declared);
    nextExtraArgument = descriptorArgumentCount + FIXED_COUNT;
    metadata.clear(Table.ARGUMENTS);
    for (int row = 0; row < metadata.rowCount(Table.BINDINGS); row++) {
      metadata.addWord(
          Table.ARGUMENTS,
          metadata.isBindless(row) ? KernelArguments.NONE : assignBinding(metadata, row));
    }
    for (int row = 0; row < metadata.rowCount(Table.PUSHED_VALUES); row++) {
      metadata.addWord(Table.ARGUMENTS, assignPushedValue(metadata, row));
    }
    return descriptorArgumentCount + RECORDS;
  }

  private void numberDeclarations(DeclaredDescriptors declared) {
    keys.clear();
    for (int entry = 0; entry < declared.size(); entry++) {
      keys.add(packKey(declared.descriptorSet(entry), declared.binding(entry)));
    }
    keys.sort();
    counts.reset(2 * keys.size(), 0);
    for (int entry = 0; entry < declared.size(); entry++) {
      int slot =
          2 * findLowerBound(packKey(declared.descriptorSet(entry), declared.binding(entry)));
      counts.set(slot, Math.max(counts.get(slot), declared.surfaceCount(entry)));
      counts.set(slot + 1, Math.max(counts.get(slot + 1), declared.samplerCount(entry)));
    }
    firstArguments.clear();
    descriptorArgumentCount = 0;
    for (int slot = 0; slot < counts.size(); slot++) {
      firstArguments.add(descriptorArgumentCount);
      descriptorArgumentCount += counts.get(slot);
    }
  }

  private int assignBinding(MetadataBuilder metadata, int row) {
    long key = packKey(metadata.bindingSet(row), metadata.bindingNumber(row));
    int keyIndex = findLowerBound(key);
    int slot = 2 * keyIndex + (metadata.bindingKind(row) == Binding.Kind.SAMPLER ? 1 : 0);
    if (keyIndex < keys.size()
        && keys.get(keyIndex) == key
        && metadata.bindingCount(row) <= counts.get(slot)) {
      // An argument has one table entry, so an alias of another kind or length cannot share it.
      counts.set(slot, 0);
      return firstArguments.get(slot);
    }
    nextExtraArgument += metadata.bindingCount(row);
    return nextExtraArgument - metadata.bindingCount(row);
  }

  private int assignPushedValue(MetadataBuilder metadata, int row) {
    return switch (metadata.pushedSource(row)) {
      case WORKGROUP_COUNT, WORKGROUP_SIZE, CONSTANT_DATA_ADDRESS -> KernelArguments.NONE;
      case PUSH_CONSTANTS -> descriptorArgumentCount + PUSH_CONSTANTS;
      case TABLE_BUFFER_SIZES -> descriptorArgumentCount + BUFFER_SIZES;
      case TABLE_RECORDS -> descriptorArgumentCount + RECORDS;
      case BUFFER_ADDRESS ->
          metadata.findAddressedBuffer(row) >= 0 ? KernelArguments.NONE : nextExtraArgument++;
      default -> nextExtraArgument++;
    };
  }

  private static long packKey(int set, int binding) {
    return (long) set << Integer.SIZE | Integer.toUnsignedLong(binding);
  }

  private int findLowerBound(long key) {
    int low = 0;
    int high = keys.size();
    while (low < high) {
      int middle = (low + high) >>> 1;
      if (keys.get(middle) < key) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }
}
