package dev.kiln.tools.interpreter;

import dev.kiln.elf.Tessellation;
import dev.kiln.ir.SystemValue;
import dev.kiln.ir.VaryingSlot;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.Primitive;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.exec.Varyings;
import java.util.ArrayList;
import java.util.List;

/** Runs each patch as one subgroup, whose outputs are memory that its invocations share. */
record TessControlProgram(Interpreter interpreter) implements ExecutableShader.TessControl {
  @Override
  public Tessellation tessellation() {
    return interpreter.info().tessellation;
  }

  @Override
  public List<Primitive> shade(
      ResourceBindings bindings, Tessellation settings, List<Primitive> patches) {
    int vertexCount = interpreter.info().patchVertexCount;
    List<Primitive> results = new ArrayList<>();
    for (Primitive input : patches) {
      var outputs = new SharedOutputs(interpreter, vertexCount, _ -> vertexCount);
      var patch = new PatchIo(interpreter, input, outputs);
      interpreter.runSubgroup(bindings, vertexCount, 0, patch);
      List<Varyings> points = new ArrayList<>();
      for (int vertex = 0; vertex < vertexCount; vertex++) {
        points.add(patch.collectOutputs(vertex));
      }
      results.add(new Primitive(points, patch.collectOutputs(StageIo.NO_VERTEX)));
    }
    return results;
  }

  private record PatchIo(Interpreter interpreter, Primitive inputs, SharedOutputs outputs)
      implements StageIo {
    @Override
    public boolean hasFixedLaneOrder() {
      return false;
    }

    @Override
    public LaneValue readSystemValue(int lane, SystemValue systemValue, int component) {
      return switch (systemValue) {
        case INVOCATION_ID -> LaneValue.of(lane);
        case PATCH_VERTICES -> LaneValue.of(inputs.vertices().size());
        default -> VaryingSlotMap.readBuiltIn(inputs.shared(), systemValue);
      };
    }

    @Override
    public LaneValue readInput(int lane, int vertex, int address) {
      return VaryingSlotMap.readInput(interpreter.info(), inputs, vertex, address);
    }

    @Override
    public LaneValue readOutput(ShadowMemory.Accessor accessor, int vertex, int address) {
      return outputs.loadOutput(accessor, vertex, address);
    }

    @Override
    public void writeOutput(
        ShadowMemory.Accessor accessor, int lane, int vertex, int address, LaneValue value) {
      outputs.storeOutput(accessor, vertex, address, value);
    }

    Varyings collectOutputs(int vertex) {
      var varyings = new Varyings();
      for (int address = 0; address < VaryingSlot.ADDRESS_COUNT; address++) {
        LaneValue value = outputs.findOutput(vertex, address);
        if (value != null) {
          interpreter.setOutput(varyings, address, value);
        }
      }
      return varyings;
    }
  }
}
