package dev.kiln.spirv.memory;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.ir.Op;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import dev.kiln.spirv.core.InstructionTranslator;
import dev.kiln.spirv.core.TranslationContext;
import dev.kiln.spirv.core.TypeTable;
import dev.kiln.spirv.grammar.StorageClass;

/**
 * Resolves pointers to ray queries. The query type is an array of dwords, so its variables are
 * converted to SSA form or placed in private memory like any other. Each variable also has an entry
 * in {@code ShaderInfo.rayQueries}, and a function's variable has a new one in each call.
 */
public final class RayQueryVariables extends InstructionTranslator {
  private static final int QUERY_BYTES = TypeTable.RAY_QUERY_SCALAR_COUNT * Integer.BYTES;

  private final LoadStoreTranslator memory;
  private final PointerCursor pointer;
  private final PointerCursor other;

  // Indexed by variable id: the scalar list of its latest declaration, and that one's entry.
  private final IntColumn declarations;
  private final IntColumn entries;

  private int entry;
  private int element;

  public RayQueryVariables(
      ColumnArena arena, TranslationContext context, LoadStoreTranslator memory) {
    super(context);
    this.memory = memory;
    pointer = new PointerCursor(context);
    other = new PointerCursor(context);
    declarations = arena.newIntColumn();
    entries = arena.newIntColumn();
  }

  /** Makes the query that {@code pointerId} points to the current one. */
  public void selectQuery(int pointerId) {
    pointer.readFromId(pointerId);
    int variable = pointer.variable;
    requireId(
        types.isRayQuery(pointer.type)
            && variable != 0
            && (pointer.storageClass == StorageClass.FUNCTION
                || pointer.storageClass == StorageClass.PRIVATE),
        pointerId,
        "%s must point to a ray query in a Function or Private variable");
    other.readFromId(variable);
    if (info.rayQueries.isEmpty()) {
      declarations.reset(module.idBound(), -1);
      entries.resize(module.idBound());
    }
    if (declarations.get(variable) != values.listStart(variable)) {
      declarations.set(variable, values.listStart(variable));
      entries.set(
          variable,
          info.rayQueries.add(types.scalarCount(other.type) / TypeTable.RAY_QUERY_SCALAR_COUNT));
    }
    entry = entries.get(variable);
    element = emitElementIndex();
  }

  /** The current query's index in {@code ShaderInfo.rayQueries}. */
  public int entry() {
    return entry;
  }

  /** The IR value of the current query's index in its variable. */
  public int element() {
    return element;
  }

  /** Returns dword {@code index} of the current query. */
  public int loadDword(int index) {
    moveToDword(index);
    return values.get(memory.loadData(other));
  }

  public void storeDword(int index, int value) {
    moveToDword(index);
    memory.storeData(other, values.append(value));
  }

  private void moveToDword(int index) {
    other.copyFrom(pointer);
    other.moveToChild(index);
  }

  /** A dynamically indexed variable is too large for SSA form, so its offset is in bytes. */
  private int emitElementIndex() {
    if (pointer.offset != NONE) {
      return builder.emitWithConstant(Op.UDIV, pointer.emitByteOffset(0), QUERY_BYTES);
    }
    int size = pointer.isScalarized() ? TypeTable.RAY_QUERY_SCALAR_COUNT : QUERY_BYTES;
    return builder.getInt32((pointer.constantOffset - other.constantOffset) / size);
  }
}
