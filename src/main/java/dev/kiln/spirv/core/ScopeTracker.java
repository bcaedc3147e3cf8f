package dev.kiln.spirv.core;

import dev.kiln.ir.Ir;
import dev.kiln.ir.build.IrBuilder;
import dev.kiln.ir.build.SsaBuilder;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import dev.kiln.spirv.grammar.StorageClass;
import dev.kiln.spirv.reader.SpirvModule;

/**
 * Opens and closes the IR's regions and tracks the scope of each id. An id is unbound at the end of
 * the region that defines it, unless a later block may use it: then it is saved in SSA variables
 * and leaves the region through phis.
 *
 * <p>A block follows its dominators, so no untranslated block precedes {@code minPendingOffset},
 * the word offset of the earliest pending merge block or continue target. An id whose last use
 * precedes that offset needs no variables.
 */
public final class ScopeTracker {
  public static final int NO_PENDING_BLOCK = Integer.MAX_VALUE;

  private static final int LOCAL = -1;

  private final SpirvModule module;
  private final TypeTable types;
  private final ValueTable values;
  private final SsaBuilder variables;
  private final IrBuilder builder;
  // The ids of the open scopes, each with its first variable or LOCAL.
  private final IntColumn ids;
  private final IntColumn firstVariables;
  private final IntColumn scopeStarts;
  private int minPendingOffset;

  ScopeTracker(
      ColumnArena arena,
      SpirvModule module,
      TypeTable types,
      ValueTable values,
      SsaBuilder variables,
      IrBuilder builder) {
    this.module = module;
    this.types = types;
    this.values = values;
    this.variables = variables;
    this.builder = builder;
    ids = arena.newIntColumn();
    firstVariables = arena.newIntColumn();
    scopeStarts = arena.newIntColumn();
  }

  void reset() {
    truncate(0);
    scopeStarts.clear();
    minPendingOffset = NO_PENDING_BLOCK;
  }

  public void setMinPendingOffset(int offset) {
    minPendingOffset = offset;
  }

  /**
   * Binds the function-local {@code id} to {@code type} and the scalar list at {@code start} until
   * its scope ends.
   */
  public void defineId(int id, int type, int start) {
    values.bind(id, type, start);
    ids.add(id);
    firstVariables.add(
        module.lastUses.get(id) < minPendingOffset ? LOCAL : saveInVariables(type, start));
  }

  /**
   * Saves the live ids of the innermost {@code regionCount} regions in variables. Call it after
   * {@code minPendingOffset} has decreased.
   */
  public void saveLiveIds(int regionCount) {
    for (int i = scopeStarts.get(scopeStarts.size() - regionCount); i < ids.size(); i++) {
      int id = ids.get(i);
      if (firstVariables.get(i) == LOCAL && module.lastUses.get(id) >= minPendingOffset) {
        firstVariables.set(i, saveInVariables(values.getType(id), values.listStart(id)));
      }
    }
  }

  public void beginFunction() {
    scopeStarts.add(ids.size());
  }

  public void endFunction() {
    unbindDeadIds(NO_PENDING_BLOCK, scopeStarts.pop());
  }

  public void beginIf(int condition) {
    variables.beginIf(condition);
    scopeStarts.add(ids.size());
  }

  public void beginElse() {
    unbindDeadIds(minPendingOffset, scopeStarts.last());
    variables.beginElse();
    rebindFromVariables(scopeStarts.last());
  }

  public void endIf() {
    int scopeStart = scopeStarts.pop();
    unbindDeadIds(minPendingOffset, scopeStart);
    variables.endIf();
    rebindFromVariables(scopeStart);
  }

  public void beginLoop(int hint) {
    variables.beginLoop(hint);
    scopeStarts.add(ids.size());
  }

  public void endLoop() {
    int scopeStart = scopeStarts.pop();
    unbindDeadIds(minPendingOffset, scopeStart);
    variables.endLoop();
    rebindFromVariables(scopeStart);
  }

  private int saveInVariables(int type, int start) {
    int first = variables.variableCount();
    for (int i = 0, count = countIrValues(type); i < count; i++) {
      int value = values.get(start + i);
      if (value != Ir.NONE) {
        variables.writeVariable(variables.declareVariable(builder.ir().type(value)), value);
      }
    }
    return first;
  }

  /**
   * Unbinds the ids from index {@code scopeStart} on, except those that may be used at or after
   * word {@code offset}.
   */
  private void unbindDeadIds(int offset, int scopeStart) {
    int keptCount = scopeStart;
    for (int i = scopeStart; i < ids.size(); i++) {
      int id = ids.get(i);
      int first = firstVariables.get(i);
      if (first == LOCAL) {
        values.unbind(id);
      } else if (module.lastUses.get(id) < offset) {
        retireVariables(id, first);
      } else {
        ids.set(keptCount, id);
        firstVariables.set(keptCount++, first);
      }
    }
    truncate(keptCount);
  }

  private void retireVariables(int id, int firstVariable) {
    int start = values.listStart(id);
    for (int i = 0, next = firstVariable, count = countIrValues(values.getType(id));
        i < count;
        i++) {
      if (values.get(start + i) != Ir.NONE) {
        variables.killVariable(next++);
      }
    }
    values.unbind(id);
  }

  private void rebindFromVariables(int scopeStart) {
    for (int i = scopeStart; i < ids.size(); i++) {
      int id = ids.get(i);
      int type = values.getType(id);
      int size =
          types.kind(type) == TypeTable.POINTER
              ? PointerLayout.ENTRY_COUNT
              : types.scalarCount(type);
      int start = values.duplicateList(values.listStart(id), size);
      for (int j = 0, next = firstVariables.get(i), count = countIrValues(type); j < count; j++) {
        if (values.get(start + j) != Ir.NONE) {
          values.set(start + j, variables.readVariable(next++));
        }
      }
      values.bind(id, type, start);
    }
  }

  /** Returns how many leading entries of a scalar list of {@code type} are IR values. */
  private int countIrValues(int type) {
    if (types.kind(type) != TypeTable.POINTER) {
      return types.scalarCount(type);
    }
    return types.storageClass(type) == StorageClass.IMAGE
        ? PointerLayout.TEXEL_IR_VALUE_COUNT
        : PointerLayout.IR_VALUE_COUNT;
  }

  private void truncate(int size) {
    ids.resize(size);
    firstVariables.resize(size);
  }
}
