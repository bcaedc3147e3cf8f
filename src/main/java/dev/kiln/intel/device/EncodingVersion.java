package dev.kiln.intel.device;

/**
 * Selects the instruction field layout, scoreboard encoding and compaction tables of a device. Each
 * version is named after the first graphics IP version that uses it.
 */
public enum EncodingVersion {
  GFX12,
  GFX12_5,
  GFX20,
  GFX30
}
