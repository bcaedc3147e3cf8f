package dev.kiln.tools.interpreter;

import dev.kiln.tools.exec.BuiltInVariable;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.exec.VaryingComponent;
import dev.kiln.tools.exec.Varyings;
import java.util.List;
import java.util.stream.IntStream;

/** Executes the workgroups of a task shader sequentially. */
record TaskProgram(Interpreter interpreter) implements ExecutableShader.Task {
  private static final int MAX_AXIS_COUNT = 0xffff;
  private static final int MAX_TOTAL_COUNT = 1 << 22;

  @Override
  public List<Varyings> shade(ResourceBindings bindings, Varyings launch) {
    return MeshWorkgroupRun.runAll(interpreter, bindings, launch, this::collectOutputs);
  }

  private Varyings collectOutputs(MeshWorkgroupRun run) {
    UndefinedValueTracker tracker = interpreter.tracker();
    long total = run.counts.isEmpty() ? 0 : 1;
    for (LaneValue count : run.counts) {
      total *= Math.min(count.bits(), MAX_AXIS_COUNT);
      if (!count.isExact() || count.bits() > MAX_AXIS_COUNT) {
        tracker.reportUndefinedBehavior("a mesh workgroup count is undefined or too large");
      }
    }
    if (total > MAX_TOTAL_COUNT) {
      tracker.reportUndefinedBehavior("the shader emits " + total + " mesh workgroups");
    }
    var outputs = new Varyings();
    for (int axis = 0; axis < BuiltInVariable.WORKGROUP_COUNT.componentCount(); axis++) {
      tracker.setOutput(
          outputs,
          VaryingComponent.of(BuiltInVariable.WORKGROUP_COUNT, axis),
          total == 0 ? LaneValue.of(0) : run.counts.get(axis));
    }
    ShadowMemory payload = run.group.taskPayload;
    for (int offset = 0; offset < payload.size(); offset += Integer.BYTES) {
      if (IntStream.range(offset, offset + Integer.BYTES).anyMatch(payload::isWritten)) {
        tracker.setOutput(
            outputs,
            VaryingComponent.of(BuiltInVariable.TASK_PAYLOAD, offset / Integer.BYTES),
            payload.readUntracked(offset, Integer.BYTES));
      }
    }
    return outputs;
  }
}
