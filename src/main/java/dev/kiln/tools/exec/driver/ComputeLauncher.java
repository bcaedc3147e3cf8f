package dev.kiln.tools.exec.driver;

import dev.kiln.elf.ComputeState;
import dev.kiln.elf.Kernel;
import dev.kiln.elf.WorkgroupSize;
import dev.kiln.sim.ComputeWalker;
import dev.kiln.tools.exec.DispatchSize;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.exec.ShaderExecutionException;
import java.util.List;

/** Dispatches a compute shader. */
final class ComputeLauncher implements ExecutableShader.Compute {
  private final LoadedShader shader;
  private final ComputeState state;
  private final ComputeWalker walker;

  ComputeLauncher(LoadedShader shader, ComputeState state, Kernel kernel) {
    this.shader = shader;
    this.state = state;
    walker = new ComputeWalker(shader.architecture, kernel);
  }

  @Override
  public void dispatch(ResourceBindings bindings, DispatchSize dispatchSize) {
    var launch = new LaunchState(shader, bindings, DrawParameters.ofDispatch(dispatchSize));
    int[] groupCounts = {dispatchSize.x(), dispatchSize.y(), dispatchSize.z()};
    walker.run(
        launch.device,
        launch.pushData(),
        resolveWorkgroupSize(dispatchSize.workgroupSize()),
        new int[3],
        groupCounts);
  }

  private WorkgroupSize resolveWorkgroupSize(List<Integer> requestedSize) {
    if (state.workgroupSize().isFixed()) {
      return state.workgroupSize();
    }
    if (requestedSize.size() != 3) {
      throw new ShaderExecutionException(
          "the shader has a variable workgroup size, so the dispatch must specify 3 dimensions,"
              + " found "
              + requestedSize.size());
    }
    return new WorkgroupSize(requestedSize.get(0), requestedSize.get(1), requestedSize.get(2));
  }
}
