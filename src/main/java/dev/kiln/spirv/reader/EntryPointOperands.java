package dev.kiln.spirv.reader;

import dev.kiln.elf.StageState;

/** The operands of OpEntryPoint. */
public final class EntryPointOperands {
  public static final int FUNCTION = 1;
  public static final int NAME = 2;

  private static final int LAST_CORE_MODEL = 5;
  private static final int TASK_MODEL = 5364;
  private static final int MESH_MODEL = 5365;

  private EntryPointOperands() {}

  static void validateInterfaceIds(InstructionCursor cursor) {
    for (int i = cursor.findOperandAfterString(NAME); cursor.hasOperand(i); i++) {
      cursor.id(i);
    }
  }

  /** Returns whether the execution model is one of those that {@link #readStage} accepts. */
  static boolean hasSupportedStage(InstructionCursor cursor) {
    int model = cursor.literal(0);
    return Integer.compareUnsigned(model, LAST_CORE_MODEL) <= 0
        || model == TASK_MODEL
        || model == MESH_MODEL;
  }

  public static StageState.Kind readStage(InstructionCursor cursor) {
    int model = cursor.literal(0);
    return switch (model) {
      case 0 -> StageState.Kind.VERTEX;
      case 1 -> StageState.Kind.TESS_CONTROL;
      case 2 -> StageState.Kind.TESS_EVALUATION;
      case 3 -> StageState.Kind.GEOMETRY;
      case 4 -> StageState.Kind.FRAGMENT;
      case 5 -> StageState.Kind.COMPUTE;
      case TASK_MODEL -> StageState.Kind.TASK;
      case MESH_MODEL -> StageState.Kind.MESH;
      default -> throw new IllegalStateException("unsupported execution model " + model);
    };
  }
}
