package dev.kiln.intel.isa;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.device.DeviceInfo;

/** The shared function (SFID) that receives the message of a {@code send}. */
public enum SharedFunction {
  NULL(0, "null"),
  SAMPLER(2, "smpl"),
  GATEWAY(3, "gtwy"),
  DATA_PORT_2(4, "dc2"),
  RENDER_CACHE(5, "rc"),
  URB(6, "urb"),
  /**
   * Terminates compute threads on Xe-LP. Later generations use this ID for the bindless thread
   * dispatcher.
   */
  THREAD_SPAWNER(7, "ts"),
  RAY_TRACING(8, "rta"),
  CONSTANT_CACHE(9, "dcro"),
  DATA_PORT_0(10, "dc0"),
  PIXEL_INTERPOLATOR(11, "pixi"),
  DATA_PORT_1(12, "dc1"),
  /** Typed global memory (images), through the load/store cache. */
  TGM(13, "tgm"),
  /** Shared local memory, through the load/store cache. */
  SLM(14, "slm"),
  /** Untyped global memory (buffers), through the load/store cache. */
  UGM(15, "ugm");

  private static final SharedFunction[] ALL = values();

  private final int encoding;
  private final String mnemonic;

  SharedFunction(int encoding, String mnemonic) {
    this.encoding = encoding;
    this.mnemonic = mnemonic;
  }

  static SharedFunction ofOrdinal(int ordinal) {
    return ALL[ordinal];
  }

  public int encoding() {
    return encoding;
  }

  public String mnemonic() {
    return mnemonic;
  }

  public String mnemonic(DeviceInfo device) {
    return this == THREAD_SPAWNER && !device.has(DeviceFeature.THREAD_SPAWNER) ? "btd" : mnemonic;
  }

  /**
   * Returns whether sends to this unit always have {@link
   * InstructionControl#EXTENDED_IS_SURFACE_OFFSET}.
   */
  public boolean impliesSurfaceOffset(DeviceInfo device) {
    return this == UGM && device.has(DeviceFeature.IMPLIED_SURFACE_OFFSET);
  }

  public boolean isLsc() {
    return this == TGM || this == SLM || this == UGM;
  }
}
