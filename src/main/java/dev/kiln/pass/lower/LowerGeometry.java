package dev.kiln.pass.lower;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.elf.GeometryState;
import dev.kiln.elf.StageState;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.ShaderInfo;
import dev.kiln.ir.build.Pass;
import dev.kiln.ir.build.Shader;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;

/**
 * Adds a vertex counter to a geometry shader.
 *
 * <p>Loops must be unrolled first for the count to be static. Afterward, each EMIT_VERTEX and
 * END_PRIMITIVE has the number of preceding vertices as its operand, no vertex beyond {@code
 * vertices_out} is emitted, the shader ends with SET_VERTEX_COUNT, and the metadata has the count
 * if it is constant. An END_PRIMITIVE that no vertex can follow is removed. Costs one copy of the
 * shader.
 */
public final class LowerGeometry extends VertexCounterRewriter implements Pass {
  private final ShaderInfo.Geometry geometry;

  // The output stores that belong to the next vertex.
  private final IntColumn pendingStores;
  private int lastEmitPosition;

  public LowerGeometry(ColumnArena arena, Shader shader) {
    super(arena, shader);
    geometry = shader.info().geometry;

    pendingStores = arena.newIntColumn();
  }

  @Override
  public String name() {
    return "lower-geometry";
  }

  @Override
  public boolean apply() {
    boolean needed =
        shader.info().stage == StageState.Kind.GEOMETRY
            && !shader.ir().contains(Op.SET_VERTEX_COUNT);
    if (needed) {
      run();
    }
    return needed;
  }

  @Override
  protected void emitPrologue() {
    pendingStores.clear();
    super.emitPrologue();
    lastEmitPosition = NONE;
    int endOfLoops = NONE;
    for (int inst = Ir.FIRST; inst < source.size(); inst++) {
      if (source.op(inst) == Op.LOOP) {
        endOfLoops = Math.max(endOfLoops, source.endOfLoop(inst));
      } else if (source.op(inst) == Op.EMIT_VERTEX) {
        lastEmitPosition = Math.max(inst, endOfLoops);
      }
    }
  }

  @Override
  protected int rewriteInstruction(int inst) {
    Op op = source.op(inst);
    switch (op) {
      case STORE_OUTPUT -> pendingStores.add(inst);
      case EMIT_VERTEX -> emitVertexIfBelowLimit(inst);
      case END_PRIMITIVE -> {
        if (inst < lastEmitPosition && geometry.output != GeometryState.Output.POINTS) {
          builder.emit(op, readCounter(), source.immediate(inst, 0));
        }
      }
      default -> {
        return copyInstruction(inst);
      }
    }
    return NONE;
  }

  @Override
  protected void emitEpilogue() {
    Ir ir = builder.ir();
    int finalCount = readCounter();
    builder.emit(Op.SET_VERTEX_COUNT, finalCount);
    geometry.staticVertexCount =
        ir.isConstant(finalCount) ? (int) ir.constantBits(finalCount) : ShaderInfo.Geometry.DYNAMIC;
  }

  private void emitVertexIfBelowLimit(int inst) {
    Ir ir = builder.ir();
    int oldCount = readCounter();
    if (!ir.isConstant(oldCount)) {
      builder.beginIf(builder.emitWithConstant(Op.ULT, oldCount, geometry.verticesOut));
      int newCount = emitVertex(inst, oldCount);
      builder.endIf();
      writeCounter(builder.emitIfPhi(newCount, oldCount));
    } else if (ir.constantBits(oldCount) < geometry.verticesOut) {
      writeCounter(emitVertex(inst, oldCount));
    }
    pendingStores.clear();
  }

  /** Emits the pending stores and the vertex {@code inst}, and returns {@code oldCount + 1}. */
  private int emitVertex(int inst, int oldCount) {
    for (int i = 0; i < pendingStores.size(); i++) {
      copyInstruction(pendingStores.get(i));
    }
    builder.emit(Op.EMIT_VERTEX, oldCount, source.immediate(inst, 0));
    return builder.emitWithConstant(Op.IADD, oldCount, 1);
  }
}
