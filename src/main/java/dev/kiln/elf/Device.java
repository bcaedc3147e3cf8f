package dev.kiln.elf;

/**
 * The target device identifiers that Intel's loader compares.
 *
 * @param architecture the instruction set
 * @param productFamily Intel's {@code PRODUCT_FAMILY}, or 0 if the file does not specify it
 * @param ipVersion Intel's graphics IP version, or 0 if the file is valid for the entire family
 */
public record Device(Architecture architecture, int productFamily, int ipVersion) {
  /** Returns whether a file with these identifiers is valid for {@code target}. */
  public boolean matches(Device target) {
    return architecture == target.architecture
        && (productFamily == 0 || productFamily == target.productFamily);
  }

  /** An instruction set. */
  public enum Architecture {
    /** Tiger Lake, Alder Lake and Raptor Lake. */
    XE_LP("Xe-LP", 0x12, 32),
    /** Arc A-series, Meteor Lake and Arrow Lake. */
    XE_HPG("Xe-HPG", 0xc07, 32),
    /** Lunar Lake and Arc B-series. */
    XE2("Xe2", 0xc09, 64),
    /** Panther Lake, Wildcat Lake, and Nova Lake S and U. */
    XE3("Xe3", 0x1e00, 64);

    private final String displayName;
    private final int coreFamily;
    private final int registerBytes;

    Architecture(String displayName, int coreFamily, int registerBytes) {
      this.displayName = displayName;
      this.coreFamily = coreFamily;
      this.registerBytes = registerBytes;
    }

    /** Returns Intel's name for the architecture, such as {@code Xe-HPG}. */
    public String displayName() {
      return displayName;
    }

    /** Intel's {@code GFXCORE_FAMILY}. */
    public int coreFamily() {
      return coreFamily;
    }

    /** The size of one general register. */
    public int registerBytes() {
      return registerBytes;
    }
  }
}
