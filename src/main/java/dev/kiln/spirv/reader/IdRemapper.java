package dev.kiln.spirv.reader;

import dev.kiln.ir.ShaderException;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;

/**
 * Maps a module's ids to dense indices. Tools that optimize modules for compression spread a few
 * hundred ids over a range of tens of thousands. Such ids are renumbered on first use, so that
 * clearing the columns that are indexed by id never costs more than reading the module.
 */
final class IdRemapper {
  // A sparse set: an entry of denseIds is valid only if originalIds maps back to it, so it needs no
  // clearing.
  private final IntColumn denseIds;
  private final IntColumn originalIds;
  private int bound;
  private int count;
  private boolean isSparse;

  IdRemapper(ColumnArena arena) {
    denseIds = arena.newIntColumn();
    originalIds = arena.newIntColumn();
  }

  void reset(int declaredBound, int wordCount) {
    bound = declaredBound;
    isSparse = bound > wordCount;
    count = isSparse ? wordCount : bound;
    denseIds.resize(isSparse ? bound : 0);
    originalIds.reset(1, 0);
  }

  /** Returns the exclusive upper bound of the dense ids. */
  int count() {
    return count;
  }

  boolean isInRange(int originalId) {
    return originalId > 0 && originalId < bound;
  }

  /** Returns the dense id of {@code originalId}, the id as it is encoded in the module. */
  int toDenseId(int originalId) {
    if (!isInRange(originalId)) {
      throw ShaderException.ofInvalid(
          "id " + Integer.toUnsignedString(originalId) + " is out of range [1, " + bound + ")");
    }
    return isSparse ? getOrAssignDenseId(originalId) : originalId;
  }

  /** Formats the dense {@code id} as its original id, for an error message. */
  String formatId(int id) {
    return "%" + (isSparse ? originalIds.get(id) : id);
  }

  private int getOrAssignDenseId(int originalId) {
    int denseId = denseIds.get(originalId);
    if (denseId <= 0 || denseId >= originalIds.size() || originalIds.get(denseId) != originalId) {
      denseId = originalIds.add(originalId);
      denseIds.set(originalId, denseId);
    }
    return denseId;
  }
}
