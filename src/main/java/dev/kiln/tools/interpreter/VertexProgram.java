package dev.kiln.tools.interpreter;

import dev.kiln.ir.SystemValue;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.exec.Varyings;
import java.util.List;

/** Executes a vertex shader with one lane per vertex. */
record VertexProgram(Interpreter interpreter) implements ExecutableShader.Vertex {
  @Override
  public List<Varyings> shade(ResourceBindings bindings, List<Varyings> vertices) {
    return interpreter.runInvocations(
        bindings, vertices, (batch, outputs) -> new VertexIo(interpreter, batch, outputs));
  }

  private record VertexIo(Interpreter interpreter, List<Varyings> inputs, List<Varyings> outputs)
      implements StageIo {
    @Override
    public LaneValue readSystemValue(int lane, SystemValue systemValue, int component) {
      return VaryingSlotMap.readBuiltIn(inputs.get(lane), systemValue);
    }

    @Override
    public LaneValue readInput(int lane, int vertex, int address) {
      return VaryingSlotMap.readInput(interpreter.info(), inputs.get(lane), address);
    }

    @Override
    public void writeOutput(
        ShadowMemory.Accessor accessor, int lane, int vertex, int address, LaneValue value) {
      interpreter.setOutput(outputs.get(lane), address, value);
    }
  }
}
