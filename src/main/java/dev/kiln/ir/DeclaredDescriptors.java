package dev.kiln.ir;

import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;

/**
 * The descriptor variables that a compute shader's module declares, including unused ones. They
 * determine the indices of kernel arguments, and do not affect the code.
 */
public final class DeclaredDescriptors {
  private static final int ENTRY_DWORDS = 4;

  private final IntColumn entries;

  DeclaredDescriptors(ColumnArena arena) {
    entries = arena.newIntColumn();
  }

  void clear() {
    entries.clear();
  }

  void copyFrom(DeclaredDescriptors other) {
    entries.copyFrom(other.entries);
  }

  /**
   * Adds a variable of {@code surfaceCount} buffers or images and {@code samplerCount} samplers.
   */
  public void add(int set, int binding, int surfaceCount, int samplerCount) {
    entries.add(set);
    entries.add(binding);
    entries.add(surfaceCount);
    entries.add(samplerCount);
  }

  public int size() {
    return entries.size() / ENTRY_DWORDS;
  }

  public int descriptorSet(int entry) {
    return entries.get(entry * ENTRY_DWORDS);
  }

  public int binding(int entry) {
    return entries.get(entry * ENTRY_DWORDS + 1);
  }

  public int surfaceCount(int entry) {
    return entries.get(entry * ENTRY_DWORDS + 2);
  }

  public int samplerCount(int entry) {
    return entries.get(entry * ENTRY_DWORDS + 3);
  }
}
