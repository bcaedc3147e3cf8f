package dev.kiln.intel.isa.encoding;

import static dev.kiln.intel.isa.Bitfield.ofBit;
import static dev.kiln.intel.isa.Bitfield.ofBits;

import dev.kiln.intel.device.EncodingVersion;
import dev.kiln.intel.isa.SplitBitfield;

/**
 * The 64-bit compacted encoding of one generation: its tables and the position of the destination
 * register number.
 */
record CompactLayout(
    int destination,
    CompactionTable control,
    CompactionTable types,
    CompactionTable subregisters,
    CompactionTable source0,
    CompactionTable source1,
    CompactionTable ternaryControl,
    CompactionTable ternarySources,
    CompactionTable ternarySubregisters,
    CompactionTable systolicControl,
    CompactionTable systolicSources) {

  /** A layout in which {@code dpas} uses the tables of the other three-source instructions. */
  private CompactLayout(
      int destination,
      CompactionTable control,
      CompactionTable types,
      CompactionTable subregisters,
      CompactionTable source0,
      CompactionTable source1,
      CompactionTable ternaryControl,
      CompactionTable ternarySources,
      CompactionTable ternarySubregisters) {
    this(
        destination,
        control,
        types,
        subregisters,
        source0,
        source1,
        ternaryControl,
        ternarySources,
        ternarySubregisters,
        ternaryControl,
        ternarySources);
  }

  private static final SplitBitfield TYPES =
      new SplitBitfield(ofBit(98), ofBits(91, 88), ofBit(66), ofBits(50, 46), ofBits(43, 35));
  private static final SplitBitfield TERNARY_SOURCES =
      new SplitBitfield(
          ofBits(114, 112),
          ofBits(98, 96),
          ofBit(91),
          ofBits(87, 83),
          ofBits(66, 64),
          ofBits(47, 43),
          ofBit(35));
  private static final SplitBitfield TERNARY_SUBREGISTERS =
      new SplitBitfield(ofBits(119, 115), ofBits(103, 99), ofBits(71, 67), ofBits(55, 51));

  static CompactLayout of(EncodingVersion version) {
    return switch (version) {
      case GFX12 ->
          createXeLayout(
              CompactionEntries.XE_LP_SOURCE0,
              CompactionEntries.XE_LP_SOURCE1,
              CompactionEntries.XE_LP_TERNARY_CONTROL,
              CompactionEntries.XE_LP_TERNARY_SOURCES,
              ofBit(48));
      case GFX12_5 ->
          createXeLayout(
              CompactionEntries.XE_HPG_SOURCE0,
              CompactionEntries.XE_HPG_SOURCE1,
              CompactionEntries.XE_HPG_TERNARY_CONTROL,
              CompactionEntries.XE_HPG_TERNARY_SOURCES,
              ofBits(49, 48));
      case GFX20, GFX30 -> createXe2Layout();
    };
  }

  private static CompactLayout createXeLayout(
      long[] source0,
      long[] source1,
      long[] ternaryControl,
      long[] ternarySources,
      int ternaryStride) {
    SplitBitfield controlIndex = new SplitBitfield(ofBits(28, 24));
    SplitBitfield typesIndex = new SplitBitfield(ofBits(34, 30));
    SplitBitfield subregistersIndex = new SplitBitfield(ofBits(39, 35));
    return new CompactLayout(
        ofBits(23, 16),
        new CompactionTable(
            CompactionEntries.XE_CONTROL,
            controlIndex,
            new SplitBitfield(ofBits(95, 92), ofBits(34, 31), ofBits(28, 16))),
        new CompactionTable(CompactionEntries.XE_TYPES, typesIndex, TYPES),
        new CompactionTable(
            CompactionEntries.XE_SUBREGISTERS,
            subregistersIndex,
            new SplitBitfield(ofBits(103, 99), ofBits(71, 67), ofBits(55, 51))),
        new CompactionTable(
            source0,
            new SplitBitfield(ofBits(51, 48)),
            new SplitBitfield(ofBits(87, 80), ofBits(65, 64), ofBits(45, 44))),
        new CompactionTable(
            source1,
            new SplitBitfield(ofBits(55, 52)),
            new SplitBitfield(ofBits(121, 112), ofBits(97, 96))),
        new CompactionTable(
            ternaryControl,
            controlIndex,
            new SplitBitfield(
                ofBits(95, 92),
                ofBits(90, 88),
                ofBits(82, 80),
                ofBit(50),
                ternaryStride,
                ofBits(42, 36),
                ofBits(34, 31),
                ofBits(28, 16))),
        new CompactionTable(ternarySources, typesIndex, TERNARY_SOURCES),
        new CompactionTable(
            CompactionEntries.XE_TERNARY_SUBREGISTERS, subregistersIndex, TERNARY_SUBREGISTERS));
  }

  private static CompactLayout createXe2Layout() {
    SplitBitfield splitIndex = new SplitBitfield(ofBits(31, 30), ofBits(28, 26));
    return new CompactLayout(
        ofBits(39, 32),
        new CompactionTable(
            CompactionEntries.XE2_CONTROL,
            new SplitBitfield(ofBits(22, 18)),
            new SplitBitfield(ofBits(95, 92), ofBit(34), ofBits(32, 31), ofBits(28, 18))),
        new CompactionTable(CompactionEntries.XE2_TYPES, splitIndex, TYPES),
        new CompactionTable(
            CompactionEntries.XE2_SUBREGISTERS,
            new SplitBitfield(ofBits(51, 48)),
            new SplitBitfield(ofBit(87), ofBits(71, 67), ofBits(55, 51), ofBit(33))),
        new CompactionTable(
            CompactionEntries.XE2_SOURCE0,
            new SplitBitfield(ofBits(25, 23)),
            new SplitBitfield(ofBits(86, 80), ofBits(65, 64), ofBits(45, 44))),
        new CompactionTable(
            CompactionEntries.XE2_SOURCE1,
            new SplitBitfield(ofBits(55, 52)),
            new SplitBitfield(ofBits(121, 120), ofBits(118, 112), ofBits(103, 99), ofBits(97, 96))),
        createXe2ControlTable(CompactionEntries.XE2_TERNARY_CONTROL),
        createXe2SourceTable(CompactionEntries.XE2_TERNARY_SOURCES),
        new CompactionTable(
            CompactionEntries.XE2_TERNARY_SUBREGISTERS, splitIndex, TERNARY_SUBREGISTERS),
        createXe2ControlTable(CompactionEntries.XE2_SYSTOLIC_CONTROL),
        createXe2SourceTable(CompactionEntries.XE2_SYSTOLIC_SOURCES));
  }

  private static CompactionTable createXe2ControlTable(long[] entries) {
    return new CompactionTable(
        entries,
        new SplitBitfield(ofBits(21, 18)),
        new SplitBitfield(
            ofBits(95, 92),
            ofBits(90, 88),
            ofBits(82, 80),
            ofBits(50, 48),
            ofBits(42, 36),
            ofBit(34),
            ofBits(32, 31),
            ofBits(28, 18)));
  }

  private static CompactionTable createXe2SourceTable(long[] entries) {
    return new CompactionTable(entries, new SplitBitfield(ofBits(25, 22)), TERNARY_SOURCES);
  }
}
