package dev.kiln.intel.mir;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.Operand;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.Shader;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import dev.kiln.memory.LongColumn;
import dev.kiln.pass.analysis.DivergenceAnalysis;

/**
 * Maps each IR value to its location: a register region without modifiers, which is a scalar for a
 * uniform value and otherwise has one element per lane at any stride. A boolean is 32 bits, either
 * 0 or all ones.
 */
public final class ValueLocations {
  private final Shader shader;
  private final MachineBuilder machine;
  private final DivergenceAnalysis divergence;
  private final UseKindAnalysis uses;
  // Indexed by value. The components of vector values are stored after the last IR index.
  private final LongColumn locations;
  // For each vector value, the index of its first component in `locations`, or Ir.NONE if unbound.
  private final IntColumn componentStarts;

  ValueLocations(
      ColumnArena arena,
      Shader shader,
      MachineBuilder machine,
      DivergenceAnalysis divergence,
      UseKindAnalysis uses) {
    this.shader = shader;
    this.machine = machine;
    this.divergence = divergence;
    this.uses = uses;
    locations = arena.newLongColumn();
    componentStarts = arena.newIntColumn();
  }

  public void reset() {
    locations.reset(ir().size(), Operand.NULL);
    componentStarts.reset(ir().size(), Ir.NONE);
  }

  public boolean isUniform(int value) {
    return !divergence.isDivergent(value);
  }

  public boolean isUndefined(int value) {
    return value == Ir.NONE || ir().op(value) == Op.UNDEF;
  }

  /** Returns the bit mask of the components of {@code value} that are used. */
  public int getUsedComponentMask(int value) {
    return uses.getUsedComponentMask(value);
  }

  /** Returns the unsigned type that stores one component of {@code value}. */
  public DataType getStorageType(int value) {
    int type = Type.scalarType(ir().type(value));
    return type == Type.BOOL ? DataType.UD : DataType.ofUnsigned(Type.byteSize(type));
  }

  /** Returns {@code value} as a source operand: its location or an immediate. */
  public long getSource(int value) {
    return getSource(value, getStorageType(value));
  }

  /** Returns {@code value} as a source operand of {@code type}, which must have the same size. */
  public long getSource(int value, DataType type) {
    long location = locations.get(value);
    return Operand.isNull(location)
        ? materializeConstantValue(value, type)
        : Operand.withType(location, type);
  }

  private long materializeConstantValue(int value, DataType type) {
    Ir ir = ir();
    if (!ir.isConstant(value) && ir.op(value) != Op.UNDEF) {
      throw new IllegalStateException(
          "%" + value + " (" + ir.op(value).mnemonic() + ") has no location");
    }
    return materializeConstant(
        type, ir.type(value) == Type.BOOL ? -ir.constantBits(value) : ir.constantBits(value));
  }

  /** Returns {@code bits} as an immediate, or in a scalar register if {@code type} has 64 bits. */
  public long materializeConstant(DataType type, long bits) {
    if (type.bytes() == 1) {
      return type.isSignedInteger() ? Operand.ofW((byte) bits) : Operand.ofUw((int) bits);
    }
    if (type.bytes() < Long.BYTES) {
      return Operand.ofImmediate(type, (int) bits);
    }
    if (machine.device().has(DeviceFeature.INT64)) {
      return machine.loadWideConstant(type, bits);
    }
    long register = machine.allocateScalar(type);
    machine
        .withScalar()
        .emitMov(Operand.selectSubelement(register, DataType.UD, 0), Operand.ofUd((int) bits));
    machine
        .withScalar()
        .emitMov(
            Operand.selectSubelement(register, DataType.UD, 1),
            Operand.ofUd((int) (bits >> Integer.SIZE)));
    return register;
  }

  /**
   * Returns {@code value} as a packed, register-aligned vector with one element per lane, copying
   * it if necessary.
   */
  public long getPackedVector(int value) {
    long source = getSource(value);
    boolean isPacked =
        Operand.isVirtual(source)
            && Operand.isLinear(source)
            && Operand.stride(source) == 1
            && Operand.offset(machine.normalizeOperand(source)) == 0;
    if (isPacked) {
      return source;
    }
    long copy = machine.allocateVector(getStorageType(value));
    machine.withAllLanes().emitMov(copy, source);
    return copy;
  }

  /**
   * Allocates a register for the single-component {@code value} and returns it as a destination.
   */
  public long allocateResult(int value, DataType type) {
    // Bytes use a stride of 2, because only a raw move can write packed bytes.
    DataType slotType = type.bytes() == 1 ? DataType.UW : type;
    long register =
        isUniform(value) ? machine.allocateScalar(slotType) : machine.allocateVector(slotType);
    long location = slotType == type ? register : Operand.selectSubelement(register, type, 0);
    locations.set(value, location);
    return location;
  }

  public long allocateResult(int value) {
    return allocateResult(value, getStorageType(value));
  }

  /**
   * Records that the single-component {@code value} is in {@code location}, which must not be
   * written again.
   */
  public void bindLocation(int value, long location) {
    locations.set(value, machine.normalizeOperand(location));
  }

  /**
   * Records {@code location} for one {@code component} of {@code value}, as {@link #bindLocation}
   * does.
   */
  public void bindComponent(int value, int component, long location) {
    int componentCount = Type.componentCount(ir().type(value));
    if (componentCount == 1) {
      bindLocation(value, location);
      return;
    }
    if (componentStarts.get(value) == Ir.NONE) {
      componentStarts.set(value, locations.size());
      locations.extend(locations.size() + componentCount, Operand.NULL);
    }
    bindLocation(componentStarts.get(value) + component, location);
  }

  /** Returns the location of {@code component} of the vector {@code value}. */
  public long getComponent(int value, int component) {
    return locations.get(componentStarts.get(value) + component);
  }

  private Ir ir() {
    return shader.ir();
  }
}
