package dev.kiln.tools.interpreter;

import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.exec.Varyings;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.IntFunction;

/**
 * Executes an {@link IrSnapshot} as an {@link ExecutableShader}. The lanes of a subgroup run in
 * lockstep under an execution mask, and the subgroups of a workgroup run sequentially between
 * barriers.
 *
 * @param width the subgroup size
 */
public record Interpreter(IrSnapshot snapshot, int width, UndefinedValueTracker tracker) {
  public ExecutableShader createExecutable() {
    return switch (snapshot.info().stage) {
      case COMPUTE -> new ComputeProgram(this);
      case VERTEX -> new VertexProgram(this);
      case TESS_CONTROL -> new TessControlProgram(this);
      case TESS_EVALUATION -> new TessEvaluationProgram(this);
      case GEOMETRY -> new GeometryProgram(this);
      case FRAGMENT -> new FragmentProgram(this);
      case TASK -> new TaskProgram(this);
      case MESH -> new MeshProgram(this);
    };
  }

  ShaderInfoSnapshot info() {
    return snapshot.info();
  }

  WorkgroupState createWorkgroup(ResourceBindings bindings) {
    return new WorkgroupState(snapshot, new DescriptorResolver(info(), bindings, tracker), tracker);
  }

  /** Runs the invocations of one workgroup of {@code size} in {@code group}. */
  void runWorkgroup(WorkgroupState group, List<Integer> size, IntFunction<StageIo> stageIoFactory) {
    int invocationCount = WorkgroupIds.computeVolume(size);
    List<Subgroup> subgroups = new ArrayList<>();
    for (int first = 0; first < invocationCount; first += width) {
      int lanes = LaneVector.createMask(Math.min(width, invocationCount - first));
      subgroups.add(new Subgroup(group, first / width, width, lanes, stageIoFactory.apply(first)));
    }
    group.runSubgroups(subgroups);
  }

  /** Runs one subgroup in a workgroup of its own, and returns its final state. */
  Subgroup runSubgroup(ResourceBindings bindings, int laneCount, int helperMask, StageIo stageIo) {
    WorkgroupState group = createWorkgroup(bindings);
    var subgroup =
        new Subgroup(
            group, 0, Math.max(width, laneCount), LaneVector.createMask(laneCount), stageIo);
    subgroup.helperMask = helperMask;
    group.runSubgroups(List.of(subgroup));
    return subgroup;
  }

  /** Runs one lane per element of {@code inputs}, and returns the outputs in the same order. */
  <T> List<Varyings> runInvocations(
      ResourceBindings bindings,
      List<T> inputs,
      BiFunction<List<T>, List<Varyings>, StageIo> stageIoFactory) {
    List<Varyings> outputs = inputs.stream().map(_ -> new Varyings()).toList();
    for (int first = 0; first < inputs.size(); first += width) {
      int end = Math.min(first + width, inputs.size());
      runSubgroup(
          bindings,
          end - first,
          0,
          stageIoFactory.apply(inputs.subList(first, end), outputs.subList(first, end)));
    }
    return outputs;
  }

  void setOutput(Varyings outputs, int address, LaneValue value) {
    tracker.setOutput(outputs, VaryingSlotMap.getOutputComponent(info(), address), value);
  }
}
