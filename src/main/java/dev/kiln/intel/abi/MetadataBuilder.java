package dev.kiln.intel.abi;

import dev.kiln.elf.Binding;
import dev.kiln.elf.PushedValue;
import dev.kiln.elf.StoredEnum;
import dev.kiln.elf.Varying;
import dev.kiln.elf.format.Elf;
import dev.kiln.elf.format.Field;
import dev.kiln.elf.format.Table;
import dev.kiln.memory.ByteColumn;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import java.util.Arrays;
import java.util.function.ToIntFunction;

/**
 * Accumulates one shader's interface metadata in its serialized format. It is the allocation-free
 * counterpart of {@link Metadata}, whose records document each field and table row.
 */
public final class MetadataBuilder {
  private static final int FIELD_COUNT = Field.values().length;
  private static final Table[] TABLES = indexByCode(Table.values(), Table::code);
  private static final Binding.Kind[] BINDING_KINDS =
      indexByCode(Binding.Kind.values(), StoredEnum::code);
  private static final PushedValue.Source[] SOURCES =
      indexByCode(PushedValue.Source.values(), StoredEnum::code);

  private final int[] fields = new int[FIELD_COUNT];
  private final IntColumn[] tables = new IntColumn[TABLES.length];

  public MetadataBuilder(ColumnArena arena) {
    for (int i = 0; i < tables.length; i++) {
      tables[i] = arena.newIntColumn();
    }
  }

  /** Resets all fields and tables for the next shader. */
  public void clear() {
    Arrays.fill(fields, 0);
    for (IntColumn table : tables) {
      table.clear();
    }
  }

  /** Clears {@code table} before it is filled again. */
  public void clear(Table table) {
    getTable(table).clear();
  }

  /** Copies the current values of {@link Field#PER_KERNEL} to {@link Table#WIDE_KERNEL}. */
  public void saveWideKernel() {
    for (int column = 0; column < Field.PER_KERNEL.size(); column++) {
      addWord(Table.WIDE_KERNEL, get(Field.PER_KERNEL.get(column)));
    }
  }

  public int get(Field field) {
    return fields[field.code()];
  }

  public boolean hasValue(Field field, StoredEnum value) {
    return get(field) == value.code();
  }

  /** Returns whether the set-valued {@code field} contains {@code member}. */
  public boolean hasMember(Field field, StoredEnum member) {
    return (get(field) >> member.code() & 1) != 0;
  }

  public void set(Field field, int value) {
    fields[field.code()] = value;
  }

  public void set(Field field, boolean value) {
    set(field, value ? 1 : 0);
  }

  public void set(Field field, StoredEnum value) {
    set(field, value.code());
  }

  /** Adds {@code member} to the set-valued {@code field}. */
  public void addToSet(Field field, StoredEnum member) {
    fields[field.code()] |= 1 << member.code();
  }

  /** Adds a {@link Binding}. */
  public void addBinding(
      int set,
      int binding,
      Binding.Kind kind,
      int count,
      boolean written,
      boolean bindless,
      int index) {
    IntColumn row = getTable(Table.BINDINGS);
    row.add(set);
    row.add(binding);
    row.add(kind.code());
    row.add(count);
    row.add(written ? 1 : 0);
    row.add(bindless ? 1 : 0);
    row.add(index);
  }

  /** Adds a {@link PushedValue}. */
  public void addPushedValue(
      PushedValue.Source source,
      int offset,
      int size,
      int sourceOffset,
      int set,
      int binding,
      int element) {
    IntColumn row = getTable(Table.PUSHED_VALUES);
    row.add(source.code());
    row.add(offset);
    row.add(size);
    row.add(sourceOffset);
    row.add(set);
    row.add(binding);
    row.add(element);
  }

  /** Adds a {@link VertexElement}. */
  public void addVertexElement(int location, int componentMask) {
    IntColumn row = getTable(Table.VERTEX_ELEMENTS);
    row.add(location);
    row.add(componentMask);
  }

  /** Adds a {@link Varying} that the stage writes. */
  public void addOutput(Varying.Kind kind, int location, int slot, int componentMask) {
    addVarying(Table.OUTPUTS, kind, location, slot, componentMask);
  }

  /**
   * Adds a {@link Varying} that a mesh shader writes, or a fragment shader reads, per primitive.
   */
  public void addPrimitiveVarying(Varying.Kind kind, int location, int slot, int componentMask) {
    addVarying(Table.PRIMITIVE_VARYINGS, kind, location, slot, componentMask);
  }

  private void addVarying(
      Table table, Varying.Kind kind, int location, int slot, int componentMask) {
    IntColumn row = getTable(table);
    row.add(kind.code());
    row.add(location);
    row.add(slot);
    row.add(componentMask);
  }

  /** Adds an {@link Attribute}. */
  public void addAttribute(
      int index, Varying.Kind kind, int location, int componentMask, boolean flat) {
    IntColumn row = getTable(Table.ATTRIBUTES);
    row.add(index);
    row.add(kind.code());
    row.add(location);
    row.add(componentMask);
    row.add(flat ? 1 : 0);
  }

  /** Adds a {@link Capture}. */
  public void addCapture(
      int stream, int buffer, int stride, int offset, int slot, int componentMask) {
    IntColumn row = getTable(Table.CAPTURES);
    row.add(stream);
    row.add(buffer);
    row.add(stride);
    row.add(offset);
    row.add(slot);
    row.add(componentMask);
  }

  /** Appends one word to the rows of {@code table}. */
  void addWord(Table table, int word) {
    getTable(table).add(word);
  }

  int rowCount(Table table) {
    return getTable(table).size() / table.rowWords();
  }

  int bindingSet(int row) {
    return getWord(Table.BINDINGS, row, 0);
  }

  int bindingNumber(int row) {
    return getWord(Table.BINDINGS, row, 1);
  }

  int bindingArgument(int row) {
    return getWord(Table.ARGUMENTS, row, 0);
  }

  int pushedArgument(int row) {
    return getWord(Table.ARGUMENTS, rowCount(Table.BINDINGS) + row, 0);
  }

  /**
   * Returns the row of the binding-table buffer whose address the pushed value {@code pushedRow}
   * is, or -1.
   */
  int findAddressedBuffer(int pushedRow) {
    for (int row = 0; row < rowCount(Table.BINDINGS); row++) {
      if (isTableBuffer(row)
          && bindingSet(row) == getWord(Table.PUSHED_VALUES, pushedRow, 4)
          && bindingNumber(row) == getWord(Table.PUSHED_VALUES, pushedRow, 5)) {
        return row;
      }
    }
    return -1;
  }

  boolean isTableBuffer(int row) {
    return !isBindless(row)
        && (bindingKind(row) == Binding.Kind.UNIFORM_BUFFER
            || bindingKind(row) == Binding.Kind.ACCELERATION_STRUCTURE
            || bindingKind(row) == Binding.Kind.STORAGE_BUFFER);
  }

  Binding.Kind bindingKind(int row) {
    return BINDING_KINDS[getWord(Table.BINDINGS, row, 2)];
  }

  int bindingCount(int row) {
    return getWord(Table.BINDINGS, row, 3);
  }

  boolean isWritten(int row) {
    return getWord(Table.BINDINGS, row, 4) != 0;
  }

  boolean isBindless(int row) {
    return getWord(Table.BINDINGS, row, 5) != 0;
  }

  int bindingIndex(int row) {
    return getWord(Table.BINDINGS, row, 6);
  }

  PushedValue.Source pushedSource(int row) {
    return SOURCES[getWord(Table.PUSHED_VALUES, row, 0)];
  }

  int pushedOffset(int row) {
    return getWord(Table.PUSHED_VALUES, row, 1);
  }

  int pushedSize(int row) {
    return getWord(Table.PUSHED_VALUES, row, 2);
  }

  int pushedSourceOffset(int row) {
    return getWord(Table.PUSHED_VALUES, row, 3);
  }

  /** Appends the contents of the metadata section to {@code out}. */
  void writeSection(ByteColumn out) {
    out.addInt(Elf.METADATA_MAGIC);
    out.addInt(Elf.METADATA_VERSION);
    out.addInt(fields.length);
    out.addAll(fields);
    out.addInt(TABLES.length);
    for (Table table : TABLES) {
      out.addInt(rowCount(table));
      out.addInt(table.rowWords());
      out.addAll(getTable(table));
    }
  }

  /** Reorders {@code constants}, whose codes are consecutive from 0, so that a code is an index. */
  private static <E> E[] indexByCode(E[] constants, ToIntFunction<E> code) {
    E[] indexed = constants.clone();
    for (E constant : constants) {
      indexed[code.applyAsInt(constant)] = constant;
    }
    return indexed;
  }

  private int getWord(Table table, int row, int column) {
    return getTable(table).get(row * table.rowWords() + column);
  }

  private IntColumn getTable(Table table) {
    return tables[table.code()];
  }
}
