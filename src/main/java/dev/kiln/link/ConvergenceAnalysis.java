package dev.kiln.link;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.elf.StageState;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.SystemValue;
import dev.kiln.memory.BitColumn;
import dev.kiln.memory.ColumnArena;

/**
 * Finds the values that are equal for all vertices of a primitive: those that depend only on the
 * draw, the instance, and the patch or input primitive. Costs one scan.
 */
final class ConvergenceAnalysis {
  private final BitColumn convergentValues;

  ConvergenceAnalysis(ColumnArena arena) {
    convergentValues = arena.newBitColumn();
  }

  /** Analyzes {@code ir}, the last stage before the rasterizer. */
  void analyze(Ir ir, StageState.Kind stage) {
    convergentValues.reset(ir.size());
    convergentValues.set(NONE);
    for (int inst = Ir.FIRST; inst < ir.size(); inst++) {
      if (preservesConvergence(ir, inst, stage) && hasConvergentOperands(ir, inst)) {
        convergentValues.set(inst);
      }
    }
  }

  boolean isConvergent(int value) {
    return convergentValues.get(value);
  }

  private boolean preservesConvergence(Ir ir, int inst, StageState.Kind stage) {
    Op op = ir.op(inst);
    return switch (op) {
      case CONST, UNDEF, COMPONENT, RESOURCE, LOAD_INVARIANT, BUFFER_SIZE, TEXTURE -> true;
      // Only a vertex shader's inputs differ between the vertices that it contributes to a
      // primitive.
      case LOAD_INPUT -> stage != StageState.Kind.VERTEX;
      case SYSTEM_VALUE -> isConvergent(SystemValue.ofCode(ir.immediate(inst, 0)));
      case IF_PHI -> isConvergent(ir.src0(ir.regionHeaderOfPhi(inst)));
      default -> op.isArithmetic();
    };
  }

  private static boolean isConvergent(SystemValue value) {
    return switch (value) {
      case INSTANCE_INDEX,
          BASE_VERTEX,
          BASE_INSTANCE,
          DRAW_INDEX,
          VIEW_INDEX,
          PRIMITIVE_ID,
          INVOCATION_ID,
          PATCH_VERTICES ->
          true;
      default -> false;
    };
  }

  private boolean hasConvergentOperands(Ir ir, int inst) {
    for (int index = ir.operandCount(inst) - 1; index >= 0; index--) {
      if (!isConvergent(ir.operand(inst, index))) {
        return false;
      }
    }
    return true;
  }
}
