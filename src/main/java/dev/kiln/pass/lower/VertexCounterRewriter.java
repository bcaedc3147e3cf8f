package dev.kiln.pass.lower;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.Shader;
import dev.kiln.ir.build.SsaRewriter;
import dev.kiln.memory.ColumnArena;

/**
 * A geometry shader rewriter that maintains one counter, which starts at zero and changes only at
 * EMIT_VERTEX and END_PRIMITIVE. Loops that contain neither get no phi.
 */
public abstract class VertexCounterRewriter extends SsaRewriter {
  private int counterVariable;
  private int nextEmit;
  private int nextEndPrimitive;

  protected VertexCounterRewriter(ColumnArena arena, Shader shader) {
    super(arena, shader);
  }

  @Override
  protected void emitPrologue() {
    nextEmit = NONE;
    nextEndPrimitive = NONE;
    counterVariable = variables.declareVariable(Type.B32);
    writeCounter(builder.getInt32(0));
  }

  protected final int readCounter() {
    return variables.readVariable(counterVariable);
  }

  protected final void writeCounter(int value) {
    variables.writeVariable(counterVariable, value);
  }

  @Override
  protected final void addLoopPhis(int loop) {
    nextEmit = nextEmit > loop ? nextEmit : source.findOpcode(Op.EMIT_VERTEX, loop);
    nextEndPrimitive =
        nextEndPrimitive > loop ? nextEndPrimitive : source.findOpcode(Op.END_PRIMITIVE, loop);
    if (Math.min(nextEmit, nextEndPrimitive) < source.endOfLoop(loop)) {
      variables.addLoopPhi(counterVariable);
    }
  }
}
