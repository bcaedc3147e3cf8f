package dev.kiln.tools.interpreter;

import dev.kiln.elf.StageState;
import dev.kiln.ir.SystemValue;
import dev.kiln.tools.exec.BuiltInVariable;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.exec.VaryingComponent;
import dev.kiln.tools.exec.Varyings;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;

/** One workgroup of a task or mesh shader, and the outputs that its invocations share. */
final class MeshWorkgroupRun {
  final WorkgroupState group;

  /** The first invocation's operands of SET_MESH_OUTPUTS or EMIT_MESH_TASKS; empty without one. */
  List<LaneValue> counts = List.of();

  private final Interpreter interpreter;
  private final ShaderInfoSnapshot info;
  private final Varyings launch;

  /** Element i has the outputs of vertex i and of primitive i, whose addresses differ. */
  final SharedOutputs outputs;

  private MeshWorkgroupRun(Interpreter interpreter, ResourceBindings bindings, Varyings launch) {
    this.interpreter = interpreter;
    this.launch = launch;
    info = interpreter.info();
    group = interpreter.createWorkgroup(bindings);
    outputs =
        new SharedOutputs(
            interpreter,
            Math.max(info.maxOutputVertices, info.maxOutputPrimitives),
            address ->
                info.isPerPrimitive(address) ? info.maxOutputPrimitives : info.maxOutputVertices);
    for (int offset = 0;
        info.stage == StageState.Kind.MESH && offset < info.payloadBytes;
        offset += Integer.BYTES) {
      int dword =
          launch.get(VaryingComponent.of(BuiltInVariable.TASK_PAYLOAD, offset / Integer.BYTES));
      group.taskPayload.storeInput(offset, dword);
    }
  }

  /** Runs each workgroup that {@code launch} specifies, and collects its result. */
  static <T> List<T> runAll(
      Interpreter interpreter,
      ResourceBindings bindings,
      Varyings launch,
      Function<MeshWorkgroupRun, T> collector) {
    List<Integer> count =
        IntStream.range(0, 3)
            .mapToObj(
                axis -> launch.get(VaryingComponent.of(BuiltInVariable.WORKGROUP_COUNT, axis)))
            .toList();
    List<T> results = new ArrayList<>();
    for (int workgroup = 0; workgroup < WorkgroupIds.computeVolume(count); workgroup++) {
      var run = new MeshWorkgroupRun(interpreter, bindings, launch);
      run.execute(count, workgroup);
      results.add(collector.apply(run));
    }
    return results;
  }

  private void execute(List<Integer> count, int workgroup) {
    interpreter.runWorkgroup(
        group,
        info.workgroupSize,
        first ->
            new MeshIo(
                new WorkgroupIds(
                    info.workgroupSize,
                    count,
                    workgroup,
                    first,
                    interpreter.width(),
                    info.hasQuadDerivatives)));
  }

  private final class MeshIo implements StageIo {
    private final WorkgroupIds ids;

    MeshIo(WorkgroupIds ids) {
      this.ids = ids;
    }

    @Override
    public LaneValue readSystemValue(int lane, SystemValue systemValue, int component) {
      return systemValue == SystemValue.DRAW_INDEX || systemValue == SystemValue.VIEW_INDEX
          ? VaryingSlotMap.readBuiltIn(launch, systemValue)
          : ids.readSystemValue(lane, systemValue, component);
    }

    @Override
    public void setCounts(int lane, List<LaneValue> operands) {
      if (ids.first() + lane == 0) {

        counts = operands;
      }
    }

    @Override
    public LaneValue readOutput(ShadowMemory.Accessor accessor, int element, int address) {
      return outputs.loadOutput(accessor, element, address);
    }

    @Override
    public void writeOutput(
        ShadowMemory.Accessor accessor, int lane, int element, int address, LaneValue value) {
      outputs.storeOutput(accessor, element, address, value);
    }
  }
}
