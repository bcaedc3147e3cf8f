package dev.kiln.intel.stage.common;

import dev.kiln.elf.PushedValue.Source;
import dev.kiln.intel.mir.TargetOp;
import dev.kiln.ir.Op;
import dev.kiln.ir.ShaderInfo;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.IrBuilder;
import dev.kiln.ir.text.ImmediateFormat;
import java.util.Locale;

/**
 * Emits IR that reads push data. A read refers to an <em>area</em>: one source, one uniform buffer
 * range or one resource base. Areas are assigned offsets after dead-code elimination.
 */
public final class PushDataReader {
  private static final Source[] SOURCES = Source.values();

  static final int FIRST_RANGE = SOURCES.length;
  static final int FIRST_BASE = FIRST_RANGE + UboPushRangeAnalysis.MAX_RANGES;

  /** Each resource has one area for its bindless base, followed by one for its address. */
  static final int AREAS_PER_RESOURCE = 2;

  /** The maximum size of a graphics stage's push data. */
  public static final int MAX_BYTES = 2048;

  /** In the immediate of PUSH_DATA, marks an area that belongs to a resource. */
  private static final int RESOURCE_AREA = 1 << 31;

  /** The push data reserved for driver-supplied values. */
  private static final int DRIVER_BYTES = 80;

  /** The push data reserved per resource, for its bindless base and its aligned address. */
  private static final int RESOURCE_BYTES = 16;

  private PushDataReader() {}

  /** Returns an upper bound for the size of the push data without the uniform buffer ranges. */
  public static int estimatePushedBytes(ShaderInfo info) {
    return info.pushConstantBytes + DRIVER_BYTES + info.resources.size() * RESOURCE_BYTES;
  }

  /**
   * Emits a read of a driver-supplied value. {@code resource} is used only for a base or an
   * address.
   */
  public static int emitLoad(
      IrBuilder builder, int type, Source source, int resource, int byteOffset) {
    int area =
        switch (source) {
          case SURFACE_BASE, SAMPLER_BASE -> FIRST_BASE + AREAS_PER_RESOURCE * resource;
          case BUFFER_ADDRESS -> FIRST_BASE + AREAS_PER_RESOURCE * resource + 1;
          default -> getArea(source);
        };
    return emitAreaLoad(builder, type, area, byteOffset);
  }

  /** Emits a read of a 64-bit address. */
  public static int emitAddressLoad(IrBuilder builder, Source source, int resource) {
    int low = emitLoad(builder, Type.B32, source, resource, 0);
    return builder.emit(Op.PACK, low, emitLoad(builder, Type.B32, source, resource, Integer.BYTES));
  }

  /** Emits a read of dword {@code index} of {@code source}. */
  public static int emitDwordLoad(IrBuilder builder, Source source, int index) {
    return emitAreaLoad(builder, Type.B32, getArea(source), index * Integer.BYTES);
  }

  static int emitAreaLoad(IrBuilder builder, int type, int area, int byteOffset) {
    return TargetOp.PUSH_DATA.emitWithOperands(
        builder, type, builder.markOperands(), encodeArea(area) + byteOffset);
  }

  @SuppressWarnings("EnumOrdinal")
  static int getArea(Source source) {
    return source.ordinal();
  }

  static Source getSource(int area) {
    return SOURCES[area];
  }

  private static int encodeArea(int area) {
    return area < FIRST_BASE ? area * MAX_BYTES : RESOURCE_AREA | (area - FIRST_BASE) * MAX_BYTES;
  }

  static int decodeArea(int immediate) {
    return (immediate & ~RESOURCE_AREA) / MAX_BYTES
        + ((immediate & RESOURCE_AREA) != 0 ? FIRST_BASE : 0);
  }

  static int decodeOffset(int immediate) {
    return immediate & (MAX_BYTES - 1);
  }

  /** Creates the text format of the immediate of PUSH_DATA. */
  public static ImmediateFormat createLocationFormat() {
    ImmediateFormat format = new ImmediateFormat();
    for (int area = 0; area < FIRST_BASE; area++) {
      String name =
          area < FIRST_RANGE
              ? getSource(area).name().toLowerCase(Locale.ROOT)
              : "ubo_range" + (area - FIRST_RANGE);
      format.addKeyword(name, encodeArea(area), -MAX_BYTES);
    }
    int kindMask = RESOURCE_AREA | MAX_BYTES;
    return format
        .addKeyword("resource_base", encodeArea(FIRST_BASE), kindMask)
        .addKeyword("resource_address", encodeArea(FIRST_BASE + 1), kindMask)
        .addNumber("resource", -MAX_BYTES * AREAS_PER_RESOURCE & ~RESOURCE_AREA)
        .addNumber("offset", MAX_BYTES - 1);
  }
}
