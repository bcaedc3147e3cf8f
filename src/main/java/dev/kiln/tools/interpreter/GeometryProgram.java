package dev.kiln.tools.interpreter;

import dev.kiln.ir.SystemValue;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.Primitive;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.exec.Strip;
import dev.kiln.tools.exec.Varyings;
import it.unimi.dsi.fastutil.ints.Int2ObjectLinkedOpenHashMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Runs each primitive as one subgroup, with a lane for each invocation. */
record GeometryProgram(Interpreter interpreter) implements ExecutableShader.Geometry {
  @Override
  public int verticesPerOutputPrimitive() {
    return interpreter.info().outputPrimitiveVertexCount;
  }

  @Override
  public List<List<Strip>> shade(ResourceBindings bindings, List<Primitive> primitives) {
    List<List<Strip>> results = new ArrayList<>();
    for (Primitive primitive : primitives) {
      List<Emitter> lanes =
          Stream.generate(Emitter::new).limit(interpreter.info().invocationCount).toList();
      Subgroup subgroup =
          interpreter.runSubgroup(
              bindings, lanes.size(), 0, new GeometryIo(interpreter, primitive, lanes));
      List<Strip> strips = new ArrayList<>();
      lanes.forEach(lane -> strips.addAll(lane.strips));
      if (subgroup.indeterminateMask != 0) {
        interpreter.tracker().markIndeterminate(strips);
      }
      results.add(strips);
    }
    return results;
  }

  /** The strips that one invocation has emitted, and the outputs of its next vertex by address. */
  private static final class Emitter {
    final Int2ObjectMap<LaneValue> pendingOutputs = new Int2ObjectLinkedOpenHashMap<>();
    final List<Strip> strips = new ArrayList<>();
    boolean continuesStrip;
    int vertexCount;
  }

  private record GeometryIo(Interpreter interpreter, Primitive inputs, List<Emitter> lanes)
      implements StageIo {
    @Override
    public boolean hasFixedLaneOrder() {
      return false;
    }

    @Override
    public LaneValue readSystemValue(int lane, SystemValue systemValue, int component) {
      return systemValue == SystemValue.INVOCATION_ID
          ? LaneValue.of(lane)
          : VaryingSlotMap.readBuiltIn(inputs.shared(), systemValue);
    }

    @Override
    public LaneValue readInput(int lane, int vertex, int address) {
      return VaryingSlotMap.readInput(interpreter.info(), inputs, vertex, address);
    }

    @Override
    public void writeOutput(
        ShadowMemory.Accessor accessor, int lane, int vertex, int address, LaneValue value) {
      lanes.get(lane).pendingOutputs.put(address, value);
    }

    @Override
    public void emitVertex(int lane, int stream) {
      Emitter emitter = lanes.get(lane);
      if (emitter.vertexCount++ >= interpreter.info().maxOutputVertices) {
        interpreter
            .tracker()
            .reportUndefinedBehavior(
                "the shader emits more than its declared maximum of "
                    + interpreter.info().maxOutputVertices
                    + " vertices");
        return;
      }
      var vertex = new Varyings();
      emitter.pendingOutputs.forEach(
          (address, value) -> interpreter.setOutput(vertex, address, value));
      emitter.pendingOutputs.clear();
      if (!emitter.continuesStrip) {
        emitter.strips.add(new Strip(stream, new ArrayList<>()));
      }
      emitter.strips.getLast().vertices().add(vertex);
      emitter.continuesStrip = interpreter.info().outputPrimitiveVertexCount > 1;
    }

    @Override
    public void endPrimitive(int lane, int stream) {
      lanes.get(lane).continuesStrip = false;
    }
  }
}
