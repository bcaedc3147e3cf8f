package dev.kiln.tools.interpreter;

import dev.kiln.ir.VaryingSlot;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.Meshlet;
import dev.kiln.tools.exec.Primitive;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.exec.Varyings;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Executes the workgroups of a mesh shader sequentially. */
record MeshProgram(Interpreter interpreter) implements ExecutableShader.Mesh {
  /** The built-in outputs of a primitive that are 0 unless the shader writes them. */
  private static final List<Integer> DEFAULTED_SLOTS =
      List.of(VaryingSlot.LAYER, VaryingSlot.VIEWPORT, VaryingSlot.CULL_PRIMITIVE);

  @Override
  public List<Meshlet> shade(ResourceBindings bindings, Varyings launch) {
    return MeshWorkgroupRun.runAll(interpreter, bindings, launch, this::collectMeshlet);
  }

  private Meshlet collectMeshlet(MeshWorkgroupRun run) {
    ShaderInfoSnapshot info = interpreter.info();
    LaneValue count = run.counts.isEmpty() ? LaneValue.of(0) : run.counts.get(1);
    if (!count.isExact() || count.bits() > info.maxOutputPrimitives) {
      interpreter
          .tracker()
          .reportUndefinedBehavior(
              "the primitive count is undefined or exceeds the declared maximum of "
                  + info.maxOutputPrimitives);
    }
    List<Varyings> vertices =
        IntStream.range(0, info.maxOutputVertices)
            .mapToObj(vertex -> collectOutputs(run, vertex, false))
            .toList();
    return new Meshlet(
        vertices,
        IntStream.range(0, (int) Math.min(count.bits(), info.maxOutputPrimitives))
            .mapToObj(primitive -> collectPrimitive(run, primitive, vertices))
            .toList());
  }

  private Primitive collectPrimitive(MeshWorkgroupRun run, int primitive, List<Varyings> vertices) {
    List<Varyings> corners = new ArrayList<>();
    for (int corner = 0; corner < interpreter.info().outputPrimitiveVertexCount; corner++) {
      LaneValue index =
          run.outputs.findOutput(
              primitive, VaryingSlot.toAddress(VaryingSlot.PRIMITIVE_INDICES, corner));
      if (index == null || !index.isExact() || index.bits() >= vertices.size()) {
        return new Primitive(
            Stream.generate(Varyings::new)
                .limit(interpreter.info().outputPrimitiveVertexCount)
                .toList(),
            collectOutputs(run, primitive, true));
      }
      corners.add(vertices.get(index.asInt()));
    }
    Varyings shared = collectOutputs(run, primitive, true);
    for (int slot : DEFAULTED_SLOTS) {
      if (run.outputs.findOutput(primitive, VaryingSlot.toAddress(slot, 0)) == null) {
        interpreter.setOutput(shared, VaryingSlot.toAddress(slot, 0), LaneValue.of(0));
      }
    }
    return new Primitive(corners, shared);
  }

  private Varyings collectOutputs(MeshWorkgroupRun run, int element, boolean perPrimitive) {
    var values = new Varyings();
    for (int address = 0; address < VaryingSlot.toAddress(VaryingSlot.COUNT, 0); address++) {
      LaneValue value = run.outputs.findOutput(element, address);
      if (value != null
          && interpreter.info().isPerPrimitive(address) == perPrimitive
          && VaryingSlot.slot(address) != VaryingSlot.PRIMITIVE_INDICES) {
        interpreter.setOutput(values, address, value);
      }
    }
    return values;
  }
}
