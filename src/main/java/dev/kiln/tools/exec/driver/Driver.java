package dev.kiln.tools.exec.driver;

import dev.kiln.elf.Binary;
import dev.kiln.elf.Bytes;
import dev.kiln.elf.ComputeState;
import dev.kiln.elf.Device.Architecture;
import dev.kiln.elf.ElfReader;
import dev.kiln.elf.FragmentState;
import dev.kiln.elf.GeometryState;
import dev.kiln.elf.Kernel;
import dev.kiln.elf.MeshState;
import dev.kiln.elf.Metadata;
import dev.kiln.elf.TaskState;
import dev.kiln.elf.TessControlState;
import dev.kiln.elf.TessEvaluationState;
import dev.kiln.elf.VaryingLayout;
import dev.kiln.elf.VertexState;
import dev.kiln.sim.Device;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.ShaderExecutionException;

/** Loads compiled shaders into the simulator. */
public final class Driver {
  private Driver() {}

  /** Loads the shader in {@code elf} as the {@link ExecutableShader} of its stage. */
  public static ExecutableShader load(byte[] elf) {
    return load(ElfReader.read(elf), Device.DEFAULT_STEP_LIMIT);
  }

  /**
   * Loads the shader in {@code binary}. One thread group may execute at most {@code stepLimit}
   * instructions.
   */
  public static ExecutableShader load(Binary binary, long stepLimit) {
    Kernel kernel = binary.kernels().getFirst();
    ExecutableShader primary = loadKernel(binary, kernel, stepLimit);
    Kernel wideKernel = kernel.wideKernel();
    return wideKernel != null && primary instanceof ExecutableShader.Fragment narrow
        ? new MultiWidthLauncher(
            narrow, (ExecutableShader.Fragment) loadKernel(binary, wideKernel, stepLimit))
        : primary;
  }

  /** As {@link #load(Binary, long)}, but runs all invocations in {@code kernel}, at its width. */
  public static ExecutableShader loadKernel(Binary binary, Kernel kernel, long stepLimit) {
    return load(binary.device().architecture(), kernel, binary.constantData(), stepLimit);
  }

  static ExecutableShader load(
      Architecture architecture, Kernel kernel, Bytes constantData, long stepLimit) {
    Metadata metadata = kernel.metadata();
    if (metadata == null) {
      throw new ShaderExecutionException(kernel.name() + " has no Vulkan metadata");
    }
    var shader = new LoadedShader(architecture, kernel, metadata, constantData, stepLimit);
    VaryingLayout layout = metadata.varyingLayout();
    ExecutableShader launcher = createLauncher(shader, kernel);
    return layout == null ? launcher : LinkedShaders.adaptShader(launcher, layout);
  }

  private static ExecutableShader createLauncher(LoadedShader shader, Kernel kernel) {
    return switch (shader.metadata.stage()) {
      case ComputeState state -> new ComputeLauncher(shader, state, kernel);
      case VertexState state -> new VertexLauncher(shader, state);
      case TessControlState state -> new TessControlLauncher(shader, state);
      case TessEvaluationState state -> new TessEvaluationLauncher(shader, state);
      case GeometryState state -> new GeometryLauncher(shader, state);
      case FragmentState state -> new FragmentLauncher(shader, state);
      case TaskState state -> new TaskLauncher(shader, state);
      case MeshState state -> new MeshLauncher(shader, state);
    };
  }
}
