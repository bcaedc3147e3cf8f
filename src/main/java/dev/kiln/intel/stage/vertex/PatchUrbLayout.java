package dev.kiln.intel.stage.vertex;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.elf.PushedValue.Source;
import dev.kiln.elf.Varying;
import dev.kiln.elf.format.Field;
import dev.kiln.intel.abi.MetadataBuilder;
import dev.kiln.intel.stage.common.PushDataReader;
import dev.kiln.ir.Op;
import dev.kiln.ir.ShaderInfo;
import dev.kiln.ir.VaryingSlot;
import dev.kiln.ir.build.IrBuilder;

/** The URB layout and the metadata of a patch, which both tessellation stages share. */
final class PatchUrbLayout {
  /** The mask of the two outer levels that are swapped for isolines. */
  static final int SWAPPED_LEVEL_MASK = 0b11;

  private PatchUrbLayout() {}

  static void addToMetadata(ShaderInfo.Tessellation declared, MetadataBuilder metadata) {
    metadata.set(Field.OUTPUT_VERTICES, declared.outputVertices);
    metadata.set(Field.TESSELLATION_POINT_MODE, declared.pointMode);
    metadata.set(Field.TESSELLATION_DOMAIN, declared.domain);
    metadata.set(Field.TESSELLATION_SPACING, declared.spacing);
    metadata.set(Field.TESSELLATION_WINDING, declared.winding);
  }

  static boolean isSwappedForIsolines(int address) {
    return VaryingSlot.slot(address) == VaryingSlot.TESS_LEVEL_OUTER
        && (SWAPPED_LEVEL_MASK >> VaryingSlot.component(address) & 1) != 0;
  }

  /** Emits 1 if the pipeline tessellates isolines, else 0. */
  static int emitIsIsolines(IrBuilder builder, ShaderInfo info) {
    return switch (info.tessellation.domain) {
      case UNSPECIFIED -> PushDataReader.emitDwordLoad(builder, Source.TESSELLATES_ISOLINES, 0);
      case ISOLINES -> builder.getInt32(1);
      default -> builder.getInt32(0);
    };
  }

  /**
   * Emits {@code isolineValue} if the pipeline tessellates isolines, otherwise {@code
   * regularValue}.
   */
  static int emitIsolineSelect(
      IrBuilder builder, ShaderInfo info, int regularValue, int isolineValue) {
    return builder.emit(
        Op.SELECT,
        builder.emitWithConstant(Op.INE, emitIsIsolines(builder, info), 0),
        isolineValue,
        regularValue);
  }

  /** Returns the base slot of {@code address}: that of the patch, or that of vertex 0. */
  static int getFirstSlot(int address) {
    return VaryingSlot.isPerPatch(address) ? 0 : Varying.PATCH_VERTEX_SLOT;
  }

  /**
   * Emits the slot offset of an optional {@code vertex} and an optional array {@code index}.
   * Returns NONE if both are absent.
   */
  static int emitSlotOffset(IrBuilder builder, int vertex, int index) {
    if (vertex == NONE) {
      return index;
    }
    int slots = builder.emitWithConstant(Op.UMUL_32X16, vertex, Varying.PATCH_VERTEX_STRIDE);
    return index == NONE ? slots : builder.emit(Op.IADD, slots, index);
  }
}
