package dev.kiln.pass;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.kiln.elf.GeometryState;
import dev.kiln.elf.StageState;
import dev.kiln.ir.Ir;
import dev.kiln.ir.MemoryAccessFlags;
import dev.kiln.ir.Op;
import dev.kiln.ir.SystemValue;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.IrBuilder;
import dev.kiln.ir.build.IrValidator;
import dev.kiln.ir.build.Shader;
import dev.kiln.memory.ColumnArena;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class StagePassesTest {
  private final ColumnArena arena = new ColumnArena();
  private final Shader shader = new Shader(arena);

  @AfterEach
  void close() {
    arena.close();
  }

  private Ir runPass(String pass) {
    shader.commit();
    new Optimizer(arena, shader).runPass(pass);
    IrValidator.validate(shader.ir());
    return shader.ir();
  }

  private static List<Integer> findInstructions(Ir ir, Op op) {
    List<Integer> instructions = new ArrayList<>();
    for (int inst = ir.findOpcode(op, Ir.FIRST);
        inst < ir.size();
        inst = ir.findOpcode(op, inst + 1)) {
      instructions.add(inst);
    }
    return instructions;
  }

  @Test
  void countsVerticesUpToLimitAndRemovesLastEndPrimitive() {
    shader.info().stage = StageState.Kind.GEOMETRY;
    shader.info().geometry.output = GeometryState.Output.LINE_STRIP;
    shader.info().geometry.verticesOut = 2;
    IrBuilder builder = shader.rebuild(0);
    for (Op op :
        List.of(
            Op.EMIT_VERTEX, Op.END_PRIMITIVE, Op.EMIT_VERTEX, Op.EMIT_VERTEX, Op.END_PRIMITIVE)) {
      builder.emit(op, Ir.NONE, 0);
    }
    Ir ir = runPass("lower-geometry");

    assertEquals(
        List.of(0L, 1L),
        findInstructions(ir, Op.EMIT_VERTEX).stream()
            .map(inst -> ir.constantBits(ir.src0(inst)))
            .toList());
    assertEquals(
        List.of(1L),
        findInstructions(ir, Op.END_PRIMITIVE).stream()
            .map(inst -> ir.constantBits(ir.src0(inst)))
            .toList());
    assertEquals(2, ir.constantBits(ir.src0(findInstructions(ir, Op.SET_VERTEX_COUNT).getFirst())));
    assertEquals(2, shader.info().geometry.staticVertexCount);
  }

  @Test
  void derivesIdsFromSubgroupAndLane() {
    Arrays.fill(shader.info().compute.workgroupSize, 3);
    IrBuilder builder = shader.rebuild(0);
    int id = builder.emitTyped(Op.SYSTEM_VALUE, Type.B32, SystemValue.GLOBAL_ID.code(), 1, 0);
    int mark = builder.markOperands();
    builder.pushOperand(Ir.NONE);
    builder.pushOperand(builder.getInt32(0));
    builder.pushOperand(id);
    builder.pushOperand(MemoryAccessFlags.of(MemoryAccessFlags.SHARED, Integer.BYTES));
    builder.emitWithOperands(Op.STORE, Type.VOID, mark);
    Ir ir = runPass("lower-compute-ids");

    Set<SystemValue> remaining = EnumSet.noneOf(SystemValue.class);
    findInstructions(ir, Op.SYSTEM_VALUE)
        .forEach(inst -> remaining.add(SystemValue.ofCode(ir.immediate(inst, 0))));
    assertEquals(
        Set.of(
            SystemValue.WORKGROUP_ID,
            SystemValue.SUBGROUP_ID,
            SystemValue.SUBGROUP_SIZE,
            SystemValue.LANE),
        remaining);
  }
}
