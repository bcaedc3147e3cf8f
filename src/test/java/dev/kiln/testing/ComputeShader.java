package dev.kiln.testing;

import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.Gpu;
import dev.kiln.elf.ElfReader;
import dev.kiln.elf.Metadata;
import dev.kiln.tools.exec.DispatchSize;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.exec.driver.Driver;
import java.util.List;
import java.util.function.Consumer;

/** A GLSL compute shader to run in the simulator, on each generation at each of its widths. */
public final class ComputeShader {
  private static final String PRELUDE =
      """
      #extension GL_EXT_shader_explicit_arithmetic_types : require
      #extension GL_EXT_scalar_block_layout : require
      #extension GL_EXT_buffer_reference : require
      #extension GL_EXT_nonuniform_qualifier : require
      """;

  /** The shader as compiled for one target and width. */
  public record Build(Gpu gpu, int width, Metadata metadata, ExecutableShader.Compute program) {
    /** Runs one workgroup. */
    public void run(ResourceBindings bindings) {
      program.dispatch(bindings, new DispatchSize(1, 1, 1));
    }
  }

  private final byte[] spirv;
  private boolean robust;

  public ComputeShader(String source) {
    spirv = TestShaders.compileGlsl("comp", PRELUDE + source);
  }

  public ComputeShader withRobustAccess(boolean robust) {
    this.robust = robust;
    return this;
  }

  public byte[] spirv() {
    return spirv.clone();
  }

  public void runOnEveryTarget(Consumer<Build> test) {
    runOnTargets(List.of(Gpu.TGL, Gpu.DG2, Gpu.LNL), test);
  }

  public void runOnTargets(List<Gpu> gpus, Consumer<Build> test) {
    try (var compiler = new Compiler()) {
      for (Gpu gpu : gpus) {
        for (int width = gpu.minimumSimd(); width <= 32; width *= 2) {
          try {
            CompileOptions options =
                CompileOptions.of(gpu).withSimd(width).withRobustAccess(robust);
            byte[] elf = compiler.compile(spirv, options).elf();
            Metadata metadata = ElfReader.read(elf).kernels().getFirst().metadata();
            test.accept(
                new Build(gpu, width, metadata, (ExecutableShader.Compute) Driver.load(elf)));
          } catch (AssertionError | RuntimeException e) {
            throw new AssertionError(gpu + " SIMD" + width + ": " + e.getMessage(), e);
          }
        }
      }
    }
  }
}
