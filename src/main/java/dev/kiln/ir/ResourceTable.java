package dev.kiln.ir;

import dev.kiln.elf.Binding;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;

/**
 * The descriptors that a shader uses. RESOURCE instructions refer to them by entry index. A
 * combined image and sampler is two entries with the same binding.
 */
public final class ResourceTable {
  /** The count of an array whose size is known only at run time. */
  public static final int UNSIZED = 0;

  private static final Binding.Kind[] KINDS = Binding.Kind.values();

  private final IntColumn kinds;
  private final IntColumn sets;
  private final IntColumn bindings;
  private final IntColumn counts;
  private final IntColumn formats;

  ResourceTable(ColumnArena arena) {
    kinds = arena.newIntColumn();
    sets = arena.newIntColumn();
    bindings = arena.newIntColumn();
    counts = arena.newIntColumn();
    formats = arena.newIntColumn();
  }

  void clear() {
    kinds.clear();
    sets.clear();
    bindings.clear();
    counts.clear();
    formats.clear();
  }

  void copyFrom(ResourceTable other) {
    kinds.copyFrom(other.kinds);
    sets.copyFrom(other.sets);
    bindings.copyFrom(other.bindings);
    counts.copyFrom(other.counts);
    formats.copyFrom(other.formats);
  }

  /** Adds an entry. The format is SPIR-V's ImageFormat, or 0. */
  @SuppressWarnings("EnumOrdinal")
  public int add(Binding.Kind kind, int set, int binding, int count, int format) {
    sets.add(set);
    bindings.add(binding);
    counts.add(count);
    formats.add(format);
    return kinds.add(kind.ordinal());
  }

  public int size() {
    return kinds.size();
  }

  public Binding.Kind kind(int entry) {
    return KINDS[kinds.get(entry)];
  }

  public int descriptorSet(int entry) {
    return sets.get(entry);
  }

  public int binding(int entry) {
    return bindings.get(entry);
  }

  public int descriptorCount(int entry) {
    return counts.get(entry);
  }

  /**
   * Returns whether the RESOURCE instruction {@code handle} refers to a descriptor that is known to
   * be within its binding, so that it may be read speculatively.
   */
  public boolean isKnownDescriptor(Ir ir, int handle) {
    if (ir.op(handle) != Op.RESOURCE) {
      return false;
    }
    int element = ir.src0(handle);
    return element == Ir.NONE
        || (ir.isConstant(element)
            && ir.constantBits(element)
                < Integer.toUnsignedLong(descriptorCount(ir.immediate(handle, 0))));
  }

  public int format(int entry) {
    return formats.get(entry);
  }
}
