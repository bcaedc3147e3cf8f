package dev.kiln.ir;

import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;

/**
 * The varyings that remain between two linked stages: for each, its declared {@link VaryingSlot}
 * address and the address that the code uses.
 */
public final class PackedVaryings {
  private final IntColumn declaredAddresses;
  private final IntColumn packedAddresses;
  private boolean linked;

  PackedVaryings(ColumnArena arena) {
    declaredAddresses = arena.newIntColumn();
    packedAddresses = arena.newIntColumn();
  }

  void clear() {
    declaredAddresses.clear();
    packedAddresses.clear();
    linked = false;
  }

  void copyFrom(PackedVaryings other) {
    declaredAddresses.copyFrom(other.declaredAddresses);
    packedAddresses.copyFrom(other.packedAddresses);
    linked = other.linked;
  }

  /** Returns false if the code uses the declared addresses, as a separately compiled stage does. */
  public boolean isLinked() {
    return linked;
  }

  public void markLinked() {
    linked = true;
  }

  public void add(int declaredAddress, int packedAddress) {
    declaredAddresses.add(declaredAddress);
    packedAddresses.add(packedAddress);
  }

  public int size() {
    return declaredAddresses.size();
  }

  public int declaredAddress(int entry) {
    return declaredAddresses.get(entry);
  }

  public int packedAddress(int entry) {
    return packedAddresses.get(entry);
  }
}
