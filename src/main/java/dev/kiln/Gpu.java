package dev.kiln;

import dev.kiln.elf.Device;
import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.device.DeviceTable;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** The GPUs that Kiln compiles for, with the PCI device IDs that Intel's drivers list for each. */
public enum Gpu {
  /** Tiger Lake: Xe-LP. */
  TGL(
      DeviceTable.TGL,
      "Tiger Lake (11th-generation Core)",
      "9a40 9a49 9a59 9a60 9a68 9a70 9a78 9ac0 9ac9 9ad9 9af8"),
  /** Alder Lake: Xe-LP. */
  ADL(
      DeviceTable.ADL,
      "Alder Lake (12th-generation Core, N-series)",
      "4626 4628 462a 4680 4682 4688 468a 468b 4690 4692 4693 46a0 46a1 46a2 46a3 46a6 46a8 46aa"
          + " 46b0 46b1 46b2 46b3 46c0 46c1 46c2 46c3 46d0 46d1 46d2 46d3 46d4"),
  /** Raptor Lake, which has Alder Lake's GPU. */
  RPL(
      DeviceTable.ADL,
      "Raptor Lake (13th- and 14th-generation Core)",
      "a720 a721 a780 a781 a782 a783 a788 a789 a78a a78b a7a0 a7a1 a7a8 a7a9 a7aa a7ab a7ac a7ad"),
  /** Arc A-series: Xe-HPG. */
  DG2(
      DeviceTable.DG2,
      "Arc A-series, Data Center GPU Flex",
      "5690 5691 5692 5693 5694 5695 5696 5697 56a0 56a1 56a2 56a3 56a4 56a5 56a6 56b0 56b1 56b2"
          + " 56b3 56ba 56bb 56bc 56bd 56be 56bf 56c0 56c1 56c2"),
  /** Meteor Lake: Xe-HPG. */
  MTL(DeviceTable.MTL, "Meteor Lake (Core Ultra 100)", "7d40 7d45 7d55 7d60 7dd5"),
  /** Arrow Lake: Xe-HPG. */
  ARL(DeviceTable.ARL, "Arrow Lake (Core Ultra 200)", "7d41 7d51 7d67 7dd1 b640"),
  /** Lunar Lake: Xe2. */
  LNL(DeviceTable.LNL, "Lunar Lake (Core Ultra 200V)", "6420 64a0 64b0"),
  /** Arc B-series: Xe2. */
  BMG(
      DeviceTable.BMG,
      "Arc B-series",
      "e202 e209 e20b e20c e20d e210 e211 e212 e215 e216 e220 e221 e222 e223"),
  /** Panther Lake: Xe3. */
  PTL(
      DeviceTable.PTL,
      "Panther Lake (Core Ultra Series 3)",
      "b080 b081 b082 b083 b084 b085 b086 b087 b08f b090 b0a0 b0a1 b0b0"),
  /** Wildcat Lake, which has Panther Lake's GPU. */
  WCL(DeviceTable.PTL, "Wildcat Lake", "fd80 fd81"),
  /** The Nova Lake products with Xe3 graphics. Nova Lake P has a later instruction set. */
  NVLS(DeviceTable.NVLS, "Nova Lake S and U", "d740 d741 d742 d743 d744 d745");

  private final DeviceInfo deviceInfo;
  private final String products;
  private final String pciIds;

  Gpu(DeviceInfo deviceInfo, String products, String pciIds) {
    this.deviceInfo = deviceInfo;
    this.products = products;
    this.pciIds = pciIds;
  }

  /**
   * Returns the GPU with the PCI device ID {@code id} (Vulkan's {@code deviceID}), or empty if it
   * is not supported.
   */
  public static Optional<Gpu> ofPciId(int id) {
    return Arrays.stream(values()).filter(gpu -> gpu.pciIds().contains(id)).findFirst();
  }

  /** Returns the name used on the command line and in output paths. */
  public String shortName() {
    return name().toLowerCase(Locale.ROOT);
  }

  /** Returns the marketing names of the products. */
  public String products() {
    return products;
  }

  /** Returns the PCI device IDs in ascending order. */
  public List<Integer> pciIds() {
    return Arrays.stream(pciIds.split(" ")).map(HexFormat::fromHexDigits).toList();
  }

  /** Returns the instruction set architecture. */
  public Device.Architecture architecture() {
    return deviceInfo.elfDevice().architecture();
  }

  /** Returns whether this GPU can run an ELF file that was compiled for {@code device}. */
  public boolean canRun(Device device) {
    return device.matches(deviceInfo.elfDevice());
  }

  /**
   * Returns the default number of general registers per thread. A shader can have any of the {@link
   * #registerCounts}.
   */
  public int registers() {
    return deviceInfo.registerCount();
  }

  /** Returns the numbers of general registers that a thread can have, in ascending order. */
  public List<Integer> registerCounts() {
    return deviceInfo.variants().stream().map(DeviceInfo::registerCount).toList();
  }

  /**
   * Returns the occupancy of a shader with {@code registers} registers: how many of its threads are
   * resident on an EU at once, unless shared memory or the workgroup size limits them further.
   *
   * @throws IllegalArgumentException if no thread can have that many registers
   */
  public int getThreadsPerEu(int registers) {
    if (registers < 1 || registers > deviceInfo.maxRegisterCount()) {
      throw new IllegalArgumentException(
          "the register count must be from 1 to %d, not %d"
              .formatted(deviceInfo.maxRegisterCount(), registers));
    }
    return deviceInfo.withRegisterCount(registers).registerMode().threadsPerEu();
  }

  /** Returns the minimum SIMD width. The maximum is 32. */
  public int minimumSimd() {
    return deviceInfo.minSimdWidth();
  }

  /** Returns whether the hardware supports 64-bit floats. Otherwise they are emulated. */
  public boolean hasFloat64() {
    return deviceInfo.has(DeviceFeature.FLOAT64);
  }

  DeviceInfo deviceInfo() {
    return deviceInfo;
  }
}
