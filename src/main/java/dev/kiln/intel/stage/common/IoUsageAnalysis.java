package dev.kiln.intel.stage.common;

import dev.kiln.elf.format.Field;
import dev.kiln.intel.abi.MetadataBuilder;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.ResourceTable;
import dev.kiln.ir.ShaderInfo;
import dev.kiln.ir.SystemValue;
import dev.kiln.ir.VaryingSlot;
import java.util.Arrays;

/**
 * Collects the inputs, outputs and system values that a shader uses, in one pass before lowering.
 */
public final class IoUsageAnalysis {
  public final UboPushRangeAnalysis ranges;

  // Component masks, indexed by VaryingSlot.
  private final byte[] inputMasks = new byte[VaryingSlot.COUNT];
  private final byte[] outputReadMasks = new byte[VaryingSlot.COUNT];
  private final byte[] outputMasks = new byte[VaryingSlot.COUNT];
  private long inputLocationMask;
  private long systemValueMask;
  private int interpolationModeMask;

  IoUsageAnalysis(ResourceTable resources) {
    ranges = new UboPushRangeAnalysis(resources);
  }

  public static boolean writesMemory(Ir ir) {
    return ir.contains(Op.STORE)
        || ir.contains(Op.ATOMIC)
        || ir.contains(Op.IMAGE_STORE)
        || ir.contains(Op.IMAGE_ATOMIC);
  }

  public void analyze(Ir ir) {
    ranges.clear();
    Arrays.fill(inputMasks, (byte) 0);
    Arrays.fill(outputReadMasks, (byte) 0);
    Arrays.fill(outputMasks, (byte) 0);
    inputLocationMask = 0;
    systemValueMask = 0;
    interpolationModeMask = 0;
    for (int inst = Ir.FIRST; inst < ir.size(); inst++) {
      switch (ir.op(inst)) {
        case LOAD, LOAD_INVARIANT -> ranges.recordLoad(ir, inst);
        case LOAD_INPUT, INTERPOLATE -> recordInput(ir, inst);
        case LOAD_OUTPUT -> recordComponent(outputReadMasks, ir.immediate(inst, 0));
        case STORE_OUTPUT -> recordOutput(ir, inst);
        case SYSTEM_VALUE -> systemValueMask |= 1L << ir.immediate(inst, 0);
        case BARYCENTRIC -> interpolationModeMask |= 1 << ir.immediate(inst, 0);
        default -> {}
      }
    }
  }

  private void recordInput(Ir ir, int inst) {
    int address = ir.immediate(inst, 0);
    recordComponent(inputMasks, address);
    if (VaryingSlot.slot(address) < VaryingSlot.POSITION) {
      inputLocationMask |= 1L << VaryingSlot.slot(address);
    }
  }

  private void recordOutput(Ir ir, int inst) {
    if (ir.op(ir.operand(inst, 2)) != Op.UNDEF) {
      recordComponent(outputMasks, ir.immediate(inst, 0));
    }
  }

  private static void recordComponent(byte[] masks, int address) {
    masks[VaryingSlot.slot(address)] |= (byte) (1 << VaryingSlot.component(address));
  }

  public int getInputMask(int slot) {
    return inputMasks[slot];
  }

  /**
   * Returns the mask of locations that are read. Per-patch locations start at {@link
   * VaryingSlot#PATCH}.
   */
  public long inputLocationMask() {
    return inputLocationMask;
  }

  public int getOutputReadMask(int slot) {
    return outputReadMasks[slot];
  }

  public int getOutputMask(int slot) {
    return outputMasks[slot];
  }

  /** Records in {@code metadata} which of the clip and cull distances are written. */
  public void addDistanceMasks(ShaderInfo info, MetadataBuilder metadata) {
    int writtenMask =
        getOutputMask(VaryingSlot.DISTANCES)
            | getOutputMask(VaryingSlot.DISTANCES + 1) << VaryingSlot.COMPONENT_COUNT;
    int clip = (1 << info.clipDistances) - 1;
    metadata.set(Field.CLIP_DISTANCE_MASK, (writtenMask & clip) != 0 ? clip : 0);
    metadata.set(
        Field.CULL_DISTANCE_MASK,
        (writtenMask & ~clip) != 0
            ? ((1 << info.cullDistances) - 1) << (VaryingSlot.DISTANCE_COUNT - info.cullDistances)
            : 0);
  }

  public boolean readsSystemValue(SystemValue value) {
    return (systemValueMask >> value.code() & 1) != 0;
  }

  /** Returns whether any BARYCENTRIC instruction has the mode {@code interpolation}. */
  public boolean usesInterpolationMode(int interpolation) {
    return (interpolationModeMask >> interpolation & 1) != 0;
  }
}
