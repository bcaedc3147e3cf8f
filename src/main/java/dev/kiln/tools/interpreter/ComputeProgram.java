package dev.kiln.tools.interpreter;

import dev.kiln.tools.exec.DispatchSize;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.ResourceBindings;
import java.util.List;

/** Executes the workgroups of a dispatch sequentially. */
record ComputeProgram(Interpreter interpreter) implements ExecutableShader.Compute {
  @Override
  public void dispatch(ResourceBindings bindings, DispatchSize grid) {
    ShaderInfoSnapshot info = interpreter.info();
    List<Integer> size = grid.workgroupSize().isEmpty() ? info.workgroupSize : grid.workgroupSize();
    List<Integer> count = List.of(grid.x(), grid.y(), grid.z());
    for (int index = 0; index < WorkgroupIds.computeVolume(count); index++) {
      int workgroup = index;
      interpreter.runWorkgroup(
          interpreter.createWorkgroup(bindings),
          size,
          first ->
              new WorkgroupIds(
                  size, count, workgroup, first, interpreter.width(), info.hasQuadDerivatives));
    }
  }
}
