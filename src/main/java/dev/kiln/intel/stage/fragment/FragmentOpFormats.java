package dev.kiln.intel.stage.fragment;

import dev.kiln.elf.FragmentState.Barycentric;
import dev.kiln.ir.VaryingSlot;
import dev.kiln.ir.text.ImmediateFormat;
import java.util.Locale;

/** The text formats of the immediates of the fragment stage's target operations. */
public final class FragmentOpFormats {
  private FragmentOpFormats() {}

  /** Creates the format of a {@link FragmentPayload} field index. */
  public static ImmediateFormat createFieldFormat() {
    ImmediateFormat format = new ImmediateFormat();
    int field = 0;
    for (Barycentric mode : Barycentric.values()) {
      String prefix = mode.name().toLowerCase(Locale.ROOT);
      format.addKeyword(prefix + "_weight0", field++, -1);
      format.addKeyword(prefix + "_weight1", field++, -1);
    }
    return format
        .addKeyword("depth", FragmentPayload.DEPTH, -1)
        .addKeyword("w", FragmentPayload.W, -1)
        .addKeyword("position_offsets", FragmentPayload.POSITION_OFFSETS, -1)
        .addKeyword("coverage", FragmentPayload.COVERAGE, -1);
  }

  /** Creates the format of a barycentric mode and a plane, which is one attribute component. */
  public static ImmediateFormat createPlaneFormat() {
    int componentUnit = 1 << FragmentPayload.PLANE_SHIFT;
    return new ImmediateFormat()
        .addEnumConstants(FragmentPayload.MODE_MASK, Barycentric.values())
        .addField(componentUnit, VaryingSlot.COMPONENT_COUNT - 1, "x y z w")
        .addNumber("attribute", -componentUnit * VaryingSlot.COMPONENT_COUNT);
  }

  public static ImmediateFormat createRenderTargetFormat() {
    return new ImmediateFormat()
        .addFlags(RenderTargetWrites.LAST, "last")
        .addFlags(RenderTargetWrites.NO_TARGET, "null_target")
        .addNumber("target", RenderTargetWrites.TARGET_MASK);
  }
}
