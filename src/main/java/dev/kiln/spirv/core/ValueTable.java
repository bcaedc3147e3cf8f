package dev.kiln.spirv.core;

import dev.kiln.ir.ShaderException;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import dev.kiln.spirv.grammar.NumericType;
import dev.kiln.spirv.grammar.TranslationLimits;
import dev.kiln.spirv.reader.SpirvModule;

/**
 * Maps each id to its current type and scalar list. A scalar list is a range of the pool that
 * contains one IR value for each scalar, or the fields of a {@code PointerCursor}. A list is
 * immutable once it is filled, so several ids can share it.
 */
public final class ValueTable {
  private final SpirvModule module;
  private final TypeTable types;
  private final TranslationStepLimit stepLimit;
  private final IntColumn typesById;
  private final IntColumn startsById;
  private final IntColumn pool;

  ValueTable(
      ColumnArena arena, SpirvModule module, TypeTable types, TranslationStepLimit stepLimit) {
    this.module = module;
    this.types = types;
    this.stepLimit = stepLimit;
    typesById = arena.newIntColumn();
    startsById = arena.newIntColumn();
    pool = arena.newIntColumn();
  }

  void reset(int idBound) {
    typesById.reset(idBound, TypeTable.NONE);
    startsById.resize(idBound);
    pool.clear();
  }

  /** Allocates an uninitialized scalar list of {@code size} entries and returns its start. */
  public int allocateList(int size) {
    if (size > TranslationLimits.MAX_SCALAR_COUNT) {
      throw ShaderException.ofLimit(
          "a value has no fixed size or more than "
              + TranslationLimits.MAX_SCALAR_COUNT
              + " scalars");
    }
    stepLimit.addSteps(size);
    int start = pool.size();
    pool.resize(start + size);
    return start;
  }

  /**
   * Appends {@code value} to the pool and returns its index, which is also the start of a
   * one-element scalar list.
   */
  public int append(int value) {
    return pool.add(value);
  }

  public int get(int index) {
    return pool.get(index);
  }

  public void set(int index, int value) {
    pool.set(index, value);
  }

  public void copy(int sourceIndex, int targetIndex, int count) {
    for (int i = 0; i < count; i++) {
      pool.set(targetIndex + i, pool.get(sourceIndex + i));
    }
  }

  /** Allocates a copy of the {@code count} entries at {@code sourceIndex} and returns its start. */
  public int duplicateList(int sourceIndex, int count) {
    int start = allocateList(count);
    copy(sourceIndex, start, count);
    return start;
  }

  public void bind(int id, int type, int start) {
    typesById.set(id, type);
    startsById.set(id, start);
  }

  void unbind(int id) {
    typesById.set(id, TypeTable.NONE);
  }

  public boolean isBound(int id) {
    return typesById.get(id) != TypeTable.NONE;
  }

  public int getType(int id) {
    int type = typesById.get(id);
    if (type == TypeTable.NONE) {
      module.unsupportedIds.requireSupported(id);
      throw ShaderException.ofInvalid(
          module.formatId(id) + " is not a value whose definition dominates this use");
    }
    return type;
  }

  /**
   * Returns the start of the scalar list of {@code id}. The caller must first check that it is
   * bound, with {@link #getType}.
   */
  public int listStart(int id) {
    return startsById.get(id);
  }

  /**
   * Returns the scalar list of {@code id}, which must be a scalar or vector of {@code numericType}.
   */
  int requireValueOfNumericType(int id, int numericType) {
    int actual = types.numericType(getType(id));
    if (actual != numericType) {
      throw ShaderException.ofInvalid(
          module.formatId(id)
              + " is "
              + NumericType.formatType(actual)
              + ", not "
              + NumericType.formatType(numericType));
    }
    return startsById.get(id);
  }

  /** Returns the scalar list of {@code id}, whose type must be compatible with {@code type}. */
  public int requireValueOfType(int id, int type) {
    types.requireMatch(getType(id), type);
    return startsById.get(id);
  }
}
