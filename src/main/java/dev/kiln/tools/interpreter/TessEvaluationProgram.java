package dev.kiln.tools.interpreter;

import dev.kiln.elf.Tessellation;
import dev.kiln.ir.SystemValue;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.Primitive;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.exec.Varyings;
import java.util.List;

/** Executes a tessellation evaluation shader with one lane per domain point. */
record TessEvaluationProgram(Interpreter interpreter) implements ExecutableShader.TessEvaluation {
  @Override
  public Tessellation tessellation() {
    return interpreter.info().tessellation;
  }

  @Override
  public List<Varyings> shade(
      ResourceBindings bindings,
      Tessellation settings,
      Primitive patch,
      List<float[]> coordinates) {
    return interpreter.runInvocations(
        bindings,
        coordinates,
        (batch, outputs) -> new TessEvaluationIo(interpreter, patch, batch, outputs));
  }

  private record TessEvaluationIo(
      Interpreter interpreter, Primitive patch, List<float[]> coordinates, List<Varyings> outputs)
      implements StageIo {
    @Override
    public LaneValue readSystemValue(int lane, SystemValue systemValue, int component) {
      return switch (systemValue) {
        case TESS_COORD -> LaneValue.ofFloat(coordinates.get(lane)[component], 0);
        case PATCH_VERTICES -> LaneValue.of(patch.vertices().size());
        default -> VaryingSlotMap.readBuiltIn(patch.shared(), systemValue);
      };
    }

    @Override
    public LaneValue readInput(int lane, int vertex, int address) {
      return VaryingSlotMap.readInput(interpreter.info(), patch, vertex, address);
    }

    @Override
    public void writeOutput(
        ShadowMemory.Accessor accessor, int lane, int vertex, int address, LaneValue value) {
      interpreter.setOutput(outputs.get(lane), address, value);
    }
  }
}
