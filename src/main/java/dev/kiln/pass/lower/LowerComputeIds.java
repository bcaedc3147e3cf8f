package dev.kiln.pass.lower;

import dev.kiln.ir.Op;
import dev.kiln.ir.SystemValue;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.Pass;
import dev.kiln.ir.build.Rewriter;
import dev.kiln.ir.build.Shader;
import dev.kiln.memory.ColumnArena;

/**
 * Applies {@link ComputeSystemValueBuilder} for a target that supplies only the subgroup ID and
 * lane.
 *
 * <p>It has no preconditions. Afterward, only the workgroup and subgroup system values remain.
 * Costs one copy of the shader.
 */
public final class LowerComputeIds extends Rewriter implements Pass {
  private final ComputeSystemValueBuilder ids;

  public LowerComputeIds(ColumnArena arena, Shader shader) {
    super(arena, shader);
    ids =
        new ComputeSystemValueBuilder(
            shader,
            (value, axis) -> builder.emitTyped(Op.SYSTEM_VALUE, Type.B32, value.code(), axis, 0));
  }

  @Override
  public String name() {
    return "lower-compute-ids";
  }

  @Override
  public boolean apply() {
    if (!shader.info().stage.hasWorkgroup()) {
      return false;
    }
    ids.beginShader(ComputeSystemValueBuilder.NativeIds.NONE);
    run();
    return true;
  }

  @Override
  protected int rewriteInstruction(int inst) {
    return source.op(inst) == Op.SYSTEM_VALUE && source.type(inst) == Type.B32
        ? ids.emitSystemValue(
            SystemValue.ofCode(source.immediate(inst, 0)), source.immediate(inst, 1))
        : copyInstruction(inst);
  }
}
