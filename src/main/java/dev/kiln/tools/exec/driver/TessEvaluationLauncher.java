package dev.kiln.tools.exec.driver;

import dev.kiln.elf.TessEvaluationState;
import dev.kiln.elf.Tessellation;
import dev.kiln.image.TexelConversions;
import dev.kiln.sim.EuThread;
import dev.kiln.sim.EuThreadGroup;
import dev.kiln.tools.exec.BuiltInVariable;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.Primitive;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.exec.Varyings;
import java.util.ArrayList;
import java.util.List;

/** Runs a tessellation evaluation shader with one domain point of a single patch per lane. */
final class TessEvaluationLauncher implements ExecutableShader.TessEvaluation {
  private static final int PATCH_HANDLE_DWORD = 0;
  private static final int PRIMITIVE_ID_DWORD = 1;
  private static final int COORDINATE_REGISTER = 1;
  private static final int HANDLE_REGISTER = 4;

  private final LoadedShader shader;
  private final TessEvaluationState state;

  TessEvaluationLauncher(LoadedShader shader, TessEvaluationState state) {
    this.shader = shader;
    this.state = state;
    shader.requirePayloadFits(HANDLE_REGISTER + 1);
  }

  @Override
  public Tessellation tessellation() {
    return state.tessellation();
  }

  @Override
  public List<Varyings> shade(
      ResourceBindings bindings,
      Tessellation settings,
      Primitive patch,
      List<float[]> coordinates) {
    boolean isolines = settings.domain() == Tessellation.Domain.ISOLINES;
    var launch = new LaunchState(shader, bindings, DrawParameters.ofPatch(patch, isolines));
    int[] input = UrbLayout.encodePatch(patch, isolines);
    List<Varyings> results = new ArrayList<>();
    for (List<float[]> lanes : shader.partitionIntoThreads(coordinates, 1)) {
      EuThreadGroup group = launch.createThreads(1, lanes.size());
      EuThread thread = group.thread(0);
      thread.setDword(0, PATCH_HANDLE_DWORD, launch.createInputEntry(input));
      thread.setDword(0, PRIMITIVE_ID_DWORD, patch.shared().get(BuiltInVariable.PRIMITIVE_ID));
      pushPatch(thread, input);
      List<int[]> entries = new ArrayList<>();
      for (int lane = 0; lane < lanes.size(); lane++) {
        int[] point = TexelConversions.toBits(lanes.get(lane));
        for (int axis = 0; axis < point.length; axis++) {
          thread.setDword(COORDINATE_REGISTER + axis, lane, point[axis]);
        }
        int handle = launch.allocateOutputEntry(state.outputs());
        thread.setDword(HANDLE_REGISTER, lane, handle);
        entries.add(launch.getEntry(handle));
      }
      group.run();
      entries.forEach(entry -> results.add(UrbLayout.readFinalVertex(state.outputs(), entry, 0)));
    }
    return results;
  }

  private void pushPatch(EuThread thread, int[] input) {
    int first = state.read().offset() * UrbLayout.READ_UNIT_DWORDS;
    int count = Math.min(state.read().length() * UrbLayout.READ_UNIT_DWORDS, input.length - first);
    for (int i = 0; i < count; i++) {
      thread.setDword(shader.getInputRegister(), i, input[first + i]);
    }
  }
}
