package dev.kiln.tools.piglit;

import dev.kiln.Compiler;
import dev.kiln.StageSource;
import dev.kiln.amber.Amber;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.driver.Driver;
import java.lang.foreign.ValueLayout;
import java.util.List;

/** Compiles the stages of a program and loads them for execution. */
@FunctionalInterface
public interface ProgramLoader {
  /** Links the stages, and loads their machine code into the simulator. */
  ProgramLoader LINKED =
      (compiler, stages) ->
          compiler.link(stages).stream().map(shader -> Driver.load(shader.elf())).toList();

  /** Returns a loader that passes each stage to {@code loader} separately. */
  static ProgramLoader ofSeparateStages(Amber.Loader loader) {
    return (compiler, stages) ->
        stages.stream()
            .map(stage ->
                loader.load(
                    compiler, stage.spirv().toArray(ValueLayout.JAVA_BYTE), stage.options()))
            .toList();
  }

  /** Returns the shaders of {@code stages}: one compute stage, or a pipeline in order. */
  List<ExecutableShader> loadStages(Compiler compiler, List<StageSource> stages);
}
