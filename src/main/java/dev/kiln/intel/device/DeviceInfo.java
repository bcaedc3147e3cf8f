package dev.kiln.intel.device;

import dev.kiln.elf.Device;
import dev.kiln.elf.Device.Architecture;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;

/**
 * The immutable description of one target GPU in one {@link RegisterMode}. {@link DeviceTable}
 * defines the instances of the default mode, and {@link #withRegisterCount} returns the others.
 */
public final class DeviceInfo {
  public static final int MAX_SIMD_WIDTH = 32;

  /** The register count of the mode that every device and shader stage has. */
  public static final int DEFAULT_REGISTER_COUNT = 128;

  /** The largest {@link #registerCount}: an instruction encodes a register number in 8 bits. */
  public static final int MAX_REGISTER_COUNT = 256;

  /** The number of highest registers that can contain an end-of-thread payload on every device. */
  public static final int END_OF_THREAD_REGISTER_COUNT = 16;

  private final Device elfDevice;
  private final EncodingVersion encoding;
  private final int registerShift;
  private final RegisterMode registerMode;
  private final List<DeviceInfo> variants;
  private final int flagRegisterCount;
  private final int accumulatorCount;
  private final int maxSharedBytes;
  private final int samplerMessageSet;

  // Indexed by ordinal, because the back end tests some of them for every instruction.
  private final boolean[] features = new boolean[DeviceFeature.values().length];
  private final boolean[] errata = new boolean[Erratum.values().length];

  private DeviceInfo(
      Builder builder, int productFamily, RegisterMode registerMode, List<DeviceInfo> variants) {
    elfDevice = new Device(builder.architecture, productFamily, 0);
    encoding = builder.encoding;
    registerShift = Integer.numberOfTrailingZeros(builder.architecture.registerBytes());
    this.registerMode = registerMode;
    this.variants = variants;
    flagRegisterCount = builder.flagRegisterCount;
    accumulatorCount = builder.accumulatorCount;
    maxSharedBytes = builder.maxSharedBytes;
    samplerMessageSet = builder.samplerMessageSet;
    for (DeviceFeature feature : builder.features) {
      features[feature.ordinal()] = true;
    }
    for (Erratum erratum : builder.errata) {
      errata[erratum.ordinal()] = true;
    }
  }

  /** Returns the identifiers that an ELF file records for this device. */
  public Device elfDevice() {
    return elfDevice;
  }

  public EncodingVersion encoding() {
    return encoding;
  }

  public boolean has(DeviceFeature feature) {
    return features[feature.ordinal()];
  }

  public boolean hasErratum(Erratum erratum) {
    return errata[erratum.ordinal()];
  }

  /** Returns the number of general registers of one thread. */
  public int registerCount() {
    return registerMode.registerCount();
  }

  public RegisterMode registerMode() {
    return registerMode;
  }

  /** Returns this GPU in each of its register modes, by increasing register count. */
  public List<DeviceInfo> variants() {
    return variants;
  }

  /** Returns the register count of the largest mode. */
  public int maxRegisterCount() {
    return variants.getLast().registerCount();
  }

  /**
   * Returns this GPU in the smallest mode that has at least {@code count} registers, or in the
   * largest mode if none has.
   */
  public DeviceInfo withRegisterCount(int count) {
    for (int index = 0; index < variants.size(); index++) {
      if (variants.get(index).registerCount() >= count) {
        return variants.get(index);
      }
    }
    return variants.getLast();
  }

  public int registerBytes() {
    return 1 << registerShift;
  }

  /** Returns the base-2 logarithm of {@link #registerBytes}. */
  public int registerShift() {
    return registerShift;
  }

  /** Returns the number of registers that {@code bytes} bytes occupy, rounded up. */
  public int countRegisters(int bytes) {
    return (bytes + registerBytes() - 1) >> registerShift;
  }

  /** Returns the minimum dispatch width, which is the number of dwords in a register. */
  public int minSimdWidth() {
    return registerBytes() / Integer.BYTES;
  }

  /** Returns the number of 32-bit flag registers, each of which has two 16-bit subregisters. */
  public int flagRegisterCount() {
    return flagRegisterCount;
  }

  public int accumulatorCount() {
    return accumulatorCount;
  }

  /** Returns the number of scoreboard tokens (SBIDs). */
  public int tokenCount() {
    return registerMode.tokenCount();
  }

  /** Returns the maximum shared memory size of a workgroup. */
  public int maxSharedBytes() {
    return maxSharedBytes;
  }

  /** Returns the key, from 1, of this device's rows in the simulator's sampler message table. */
  public int samplerMessageSet() {
    return samplerMessageSet;
  }

  /** Returns the name of the architecture, for error messages. */
  @Override
  public String toString() {
    return elfDevice.architecture().name();
  }

  /** Accumulates the properties of one entry of {@link DeviceTable}. */
  static final class Builder {
    private final Architecture architecture;
    private final EncodingVersion encoding;
    private final EnumSet<DeviceFeature> features = EnumSet.noneOf(DeviceFeature.class);
    private final EnumSet<Erratum> errata = EnumSet.noneOf(Erratum.class);
    private List<RegisterMode> registerModes = List.of();
    private int flagRegisterCount;
    private int accumulatorCount;
    private int maxSharedBytes;
    private int samplerMessageSet;

    Builder(Architecture architecture, EncodingVersion encoding) {
      this.architecture = architecture;
      this.encoding = encoding;
    }

    /** Sets the register modes, which must be in order of increasing register count. */
    Builder setRegisterModes(RegisterMode... modes) {
      registerModes = List.of(modes);
      return this;
    }

    Builder setFlagRegisterCount(int count) {
      flagRegisterCount = count;
      return this;
    }

    Builder setAccumulatorCount(int count) {
      accumulatorCount = count;
      return this;
    }

    Builder setMaxSharedBytes(int bytes) {
      maxSharedBytes = bytes;
      return this;
    }

    Builder setSamplerMessageSet(int key) {
      samplerMessageSet = key;
      return this;
    }

    Builder addFeatures(DeviceFeature... added) {
      Collections.addAll(features, added);
      return this;
    }

    Builder addErrata(Erratum... added) {
      Collections.addAll(errata, added);
      return this;
    }

    /** Creates the device with Intel's {@code PRODUCT_FAMILY} value {@code productFamily}. */
    DeviceInfo build(int productFamily) {
      List<DeviceInfo> variants = new ArrayList<>();
      List<DeviceInfo> view = Collections.unmodifiableList(variants);
      for (RegisterMode mode : registerModes) {
        variants.add(new DeviceInfo(this, productFamily, mode, view));
      }
      return variants.getFirst().withRegisterCount(DEFAULT_REGISTER_COUNT);
    }
  }
}
