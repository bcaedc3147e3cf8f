package dev.kiln.tools.check;

import dev.kiln.elf.StageState;
import dev.kiln.ir.MemoryAccessFlags;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.tools.exec.BuiltInVariable;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.Meshlet;
import dev.kiln.tools.exec.Primitive;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.exec.VaryingComponent;
import dev.kiln.tools.exec.Varyings;
import dev.kiln.tools.interpreter.InstructionSnapshot;
import dev.kiln.tools.interpreter.IrSnapshot;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Generates a seeded draw for a task or mesh shader, and runs it. */
final class MeshWorkloads {
  private final Varyings launch;

  MeshWorkloads(IrSnapshot snapshot, InputGenerator generator, Varyings drawParameters) {
    int[] count = {1, 1, 1};
    if (generator.distribution() == InputDistribution.PARTIAL_TILES
        || generator.distribution() == InputDistribution.FULL_RANGE) {
      count[generator.nextInRange(0, 2)] = 2;
      count[generator.nextInRange(0, 2)] = generator.nextInRange(2, 3);
    }
    launch =
        drawParameters
            .copy()
            .set(BuiltInVariable.WORKGROUP_COUNT, count)
            .set(BuiltInVariable.LAST_VERTEX_PROVOKES, generator.nextInRange(0, 1));
    if (snapshot.info().stage == StageState.Kind.MESH) {
      generatePayload(snapshot, generator);
    }
  }

  /** Each dword gets a value that suits the payload load with the nearest lower constant offset. */
  private void generatePayload(IrSnapshot snapshot, InputGenerator generator) {
    TreeMap<Long, InstructionSnapshot> loads = new TreeMap<>();
    for (InstructionSnapshot inst : snapshot.instructions()) {
      if (inst.op() == Op.LOAD_INVARIANT
          && MemoryAccessFlags.space(inst.immediate(0)) == MemoryAccessFlags.TASK_PAYLOAD) {
        loads.put(findConstantTerm(snapshot, inst.operand(1)), inst);
      }
    }
    for (int offset = 0; offset < snapshot.info().payloadBytes; offset += Integer.BYTES) {
      Map.Entry<Long, InstructionSnapshot> load = loads.floorEntry((long) offset);
      int dword = 0;
      for (int bit = 0;
          load != null && bit < Integer.SIZE;
          bit += Type.bitSize(load.getValue().type())) {
        int type = load.getValue().type();
        int component =
            (int) (offset - load.getKey() + bit / Byte.SIZE)
                / Type.byteSize(type)
                % Type.componentCount(type);
        dword =
            (dword & (1 << bit) - 1)
                | (int) generator.generateLoadValue(load.getValue(), component) << bit;
      }
      launch.set(VaryingComponent.of(BuiltInVariable.TASK_PAYLOAD, offset / Integer.BYTES), dword);
    }
  }

  private static long findConstantTerm(IrSnapshot snapshot, int value) {
    InstructionSnapshot inst = snapshot.instruction(value);
    return switch (inst.op()) {
      case CONST -> inst.constant();
      case IADD -> findConstantTerm(snapshot, inst.operand(1));
      default -> 0;
    };
  }

  List<InvocationOutput> runTaskShader(ExecutableShader program, ResourceBindings bindings) {
    List<InvocationOutput> outputs = new ArrayList<>();
    for (Varyings tasks : ((ExecutableShader.Task) program).shade(bindings, launch)) {
      outputs.add(
          new InvocationOutput("workgroup " + outputs.size(), tasks, "a task", List.of(tasks)));
    }
    return outputs;
  }

  /** The values of a workgroup are its vertices, and then each primitive's vertices and outputs. */
  List<InvocationOutput> runMeshShader(ExecutableShader program, ResourceBindings bindings) {
    List<InvocationOutput> outputs = new ArrayList<>();
    for (Meshlet meshlet : ((ExecutableShader.Mesh) program).shade(bindings, launch)) {
      List<Varyings> values = new ArrayList<>(meshlet.vertices());
      for (Primitive primitive : meshlet.primitives()) {
        values.addAll(primitive.vertices());
        values.add(primitive.shared());
      }
      outputs.add(
          new InvocationOutput(
              "workgroup " + outputs.size(),
              meshlet,
              meshlet.primitives().size() + " primitives",
              values));
    }
    return outputs;
  }
}
