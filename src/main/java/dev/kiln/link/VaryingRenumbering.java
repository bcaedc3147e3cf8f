package dev.kiln.link;

import dev.kiln.elf.StageState;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.PackedVaryings;
import dev.kiln.ir.ShaderInfo;
import dev.kiln.ir.UseCountAnalysis;
import dev.kiln.ir.VaryingSlot;
import dev.kiln.ir.build.Shader;
import dev.kiln.memory.IntColumn;
import java.util.Arrays;

/**
 * Applies a {@link VaryingMap} to the current shader. It edits instructions in place, and leaves
 * dead code to the back end's rewrite, which also reuses its liveness.
 */
final class VaryingRenumbering {
  private final Shader shader;

  VaryingRenumbering(Shader shader) {
    this.shader = shader;
  }

  /** Moves or removes each output. The use counts of the shader must not have been computed. */
  void renumberOutputs(VaryingMap map) {
    renumberAccesses(map, Op.STORE_OUTPUT);
    renumberAccesses(map, Op.LOAD_OUTPUT);
    recordLayout(map, shader.info().outputs, shader.info().packedOutputs);
  }

  private void renumberAccesses(VaryingMap map, Op op) {
    Ir ir = shader.ir();
    for (int inst = ir.findOpcode(op, Ir.FIRST);
        inst < ir.size();
        inst = ir.findOpcode(op, inst + 1)) {
      int address = map.getPackedAddress(IoInstructions.getAddress(ir, inst));
      if (address != VaryingMap.REMOVED) {
        ir.setImmediate(inst, 0, address);
      } else if (preservesUseCounts(map)) {
        ir.setImmediate(inst, 0, VaryingSlot.toAddress(VaryingSlot.DISCARDED, 0));
      } else {
        ir.replaceWithUndef(inst);
      }
    }
  }

  /**
   * Multiply-add fusion depends on use counts. If the position depends on that fusion, a removed
   * store stays in the IR until the late rules have run, so that the bits are those of a separate
   * compile. A tessellation control shader is invariant throughout.
   */
  private boolean preservesUseCounts(VaryingMap map) {
    return map.positionDependsOnRelaxedOutput()
        && shader.info().stage != StageState.Kind.TESS_CONTROL;
  }

  /** Removes the dead reads, for which the back end would otherwise set up payload registers. */
  void removeDeadReads() {
    Ir ir = shader.ir();
    UseCountAnalysis uses = shader.countUses();
    for (int inst = Ir.FIRST; inst < ir.size(); inst++) {
      if (!uses.isLive(inst) && readsPayload(ir.op(inst))) {
        ir.replaceWithUndef(inst);
      }
    }
  }

  private static boolean readsPayload(Op op) {
    return switch (op) {
      case LOAD_INPUT, INTERPOLATE, BARYCENTRIC, SYSTEM_VALUE, LOAD_INVARIANT -> true;
      default -> false;
    };
  }

  void renumberInputs(VaryingMap map, IntColumn reads) {
    Ir ir = shader.ir();
    for (int index = 0; index < reads.size(); index++) {
      int inst = reads.get(index);
      ir.setImmediate(inst, 0, map.getPackedAddress(IoInstructions.getAddress(ir, inst)));
    }
    ShaderInfo info = shader.info();
    recordLayout(map, info.inputs, info.packedInputs);
    for (int slot = 0; slot < VaryingSlot.LOCATION_COUNT; slot++) {
      info.fragment.flatInputs[slot] = map.isFlat(slot);
    }
  }

  /** Lists the varyings in {@code layout}, and declares only them in {@code componentMasks}. */
  private static void recordLayout(VaryingMap map, byte[] componentMasks, PackedVaryings layout) {
    layout.markLinked();
    Arrays.fill(componentMasks, 0, VaryingSlot.POSITION, (byte) 0);
    for (int declared = 0; IoInstructions.hasLocation(declared); declared++) {
      int packed = map.getPackedAddress(declared);
      if (packed != VaryingMap.REMOVED) {
        layout.add(declared, packed);
        componentMasks[VaryingSlot.slot(packed)] |= (byte) (1 << VaryingSlot.component(packed));
      }
    }
  }
}
