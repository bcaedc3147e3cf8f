package dev.kiln.ir;

import java.util.Arrays;

/**
 * The variables with a location that a stage declares as its inputs, or as its outputs, indexed by
 * {@link VaryingSlot} address.
 */
public final class InterfaceDeclarations {
  /** The number of addresses that have a location, per vertex and then per patch. */
  public static final int ADDRESS_COUNT = VaryingSlot.POSITION * VaryingSlot.COMPONENT_COUNT;

  /** The member index of a variable that is not a structure. */
  public static final int NO_MEMBER = -1;

  // The Type of the scalar that each dword belongs to, or VOID if nothing is declared there.
  private final int[] scalarTypes = new int[ADDRESS_COUNT];
  private final boolean[] areFloats = new boolean[ADDRESS_COUNT];
  private final int[] variables = new int[ADDRESS_COUNT];
  private final int[] members = new int[ADDRESS_COUNT];

  public void clear() {
    Arrays.fill(scalarTypes, Type.VOID);
  }

  /**
   * Declares the dword at {@code address}.
   *
   * @param variable the front end's identifier of the variable
   * @param member the index of the variable's member that contains the dword, or {@link #NO_MEMBER}
   */
  public void declare(int address, int scalarType, boolean isFloat, int variable, int member) {
    scalarTypes[address] = scalarType;
    areFloats[address] = isFloat;
    variables[address] = variable;
    members[address] = member;
  }

  public boolean isDeclared(int address) {
    return scalarTypes[address] != Type.VOID;
  }

  /** Returns whether {@code other} has the same type at {@code address}, ignoring signedness. */
  public boolean hasSameType(InterfaceDeclarations other, int address) {
    return scalarTypes[address] == other.scalarTypes[address]
        && areFloats[address] == other.areFloats[address];
  }

  public String formatType(int address) {
    return Type.bitSize(scalarTypes[address])
        + "-bit "
        + (areFloats[address] ? "float" : "integer");
  }

  public int variable(int address) {
    return variables[address];
  }

  public int member(int address) {
    return members[address];
  }

  /** Returns a bit for each slot that the variable at {@code address} occupies. */
  public long computeVariableSlots(int address) {
    long slotMask = 0;
    for (int other = 0; other < ADDRESS_COUNT; other++) {
      if (isDeclared(other) && variables[other] == variables[address]) {
        slotMask |= 1L << VaryingSlot.slot(other);
      }
    }
    return slotMask;
  }
}
