package dev.kiln.pass.lower;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.ir.Ir;
import dev.kiln.ir.LoweringOption;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.Pass;
import dev.kiln.ir.build.Shader;
import dev.kiln.ir.build.SsaRewriter;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;

/**
 * Replaces each 64-bit phi by the PACK of two 32-bit phis, where 64-bit integers are lowered. Each
 * half is a variable that is written on the phi's edges. Costs one rewrite if there is such a phi.
 */
public final class Lower64BitPhis extends SsaRewriter implements Pass {
  private static final int UNDECLARED = -1;

  // For each 64-bit phi, the variable of its low half. The next variable is its high half.
  private final IntColumn lowVariables;

  public Lower64BitPhis(ColumnArena arena, Shader shader) {
    super(arena, shader);
    lowVariables = arena.newIntColumn();
  }

  @Override
  public String name() {
    return "split-wide-phis";
  }

  @Override
  public boolean isRequired() {
    return true;
  }

  @Override
  public boolean apply() {
    boolean needed =
        LoweringOption.INT64.isIn(shader.lowering())
            && (has64BitPhi(Op.IF_PHI) || has64BitPhi(Op.LOOP_PHI) || has64BitPhi(Op.EXIT_PHI));
    if (needed) {
      lowVariables.reset(shader.ir().size(), UNDECLARED);
      run();
    }
    return needed;
  }

  @Override
  protected boolean keepsPhi(int phi) {
    return source.type(phi) != Type.B64;
  }

  @Override
  protected int rewriteInstruction(int inst) {
    switch (source.op(inst)) {
      case IF_PHI, LOOP_PHI, EXIT_PHI -> {
        return packHalves(inst);
      }
      case ELSE -> writeIncomingValues(source.endOfIf(source.regionHeader(inst)), 0);
      case END_IF -> writeIncomingValues(inst, 1);
      case LOOP -> writeIncomingValues(inst, 0);
      case END_LOOP -> writeIncomingValues(source.regionHeader(inst), 1);
      case BREAK ->
          writeIncomingValues(source.endOfLoop(source.loopOf(inst)), source.breakIndex(inst));
      default -> {}
    }
    return copyInstruction(inst);
  }

  @Override
  protected void onIfFolded(int endIf, int branchIndex) {
    writeIncomingValues(endIf, branchIndex);
  }

  @Override
  protected void addLoopPhis(int loop) {
    for (int phi = findNext64BitPhi(loop); phi != NONE; phi = findNext64BitPhi(phi)) {
      variables.addLoopPhi(getLowVariable(phi));
      variables.addLoopPhi(getLowVariable(phi) + 1);
    }
  }

  private boolean has64BitPhi(Op phi) {
    Ir ir = shader.ir();
    int inst = ir.findOpcode(phi, Ir.FIRST);
    while (inst < ir.size() && ir.type(inst) != Type.B64) {
      inst = ir.findOpcode(phi, inst + 1);
    }
    return inst < ir.size();
  }

  private void writeIncomingValues(int marker, int edge) {
    for (int phi = findNext64BitPhi(marker);
        phi != NONE && isReachable();
        phi = findNext64BitPhi(phi)) {
      int value = getIncomingValue(phi, edge);
      variables.writeVariable(getLowVariable(phi), builder.emit(Op.UNPACK_LOW, value));
      variables.writeVariable(getLowVariable(phi) + 1, builder.emit(Op.UNPACK_HIGH, value));
    }
  }

  private int packHalves(int phi) {
    int low = getLowVariable(phi);
    int value = builder.emit(Op.PACK, variables.readVariable(low), variables.readVariable(low + 1));
    if (source.op(phi) != Op.LOOP_PHI) {
      variables.killVariable(low);
      variables.killVariable(low + 1);
    }
    return value;
  }

  private int getLowVariable(int phi) {
    if (lowVariables.get(phi) == UNDECLARED) {
      lowVariables.set(phi, variables.declareVariable(Type.B32));
      variables.declareVariable(Type.B32);
    }
    return lowVariables.get(phi);
  }

  private int findNext64BitPhi(int inst) {
    int phi = findNextLivePhi(inst);
    while (phi != NONE && keepsPhi(phi)) {
      phi = findNextLivePhi(phi);
    }
    return phi;
  }
}
