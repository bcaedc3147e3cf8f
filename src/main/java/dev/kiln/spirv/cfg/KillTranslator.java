package dev.kiln.spirv.cfg;

import dev.kiln.elf.StageState;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.SsaBuilder;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import dev.kiln.spirv.core.InstructionTranslator;
import dev.kiln.spirv.core.TranslationContext;
import dev.kiln.spirv.grammar.SpirvOpcode;

/**
 * Translates OpKill and OpTerminateInvocation.
 *
 * <p>OpTerminateInvocation stops the lane. OpKill demotes it to a helper, as in Mesa, so that later
 * derivatives in its quad stay correct. The lane continues with the code that the other lanes run.
 * A loop may have no other exit than the kill, so every loop around one, in any calling function,
 * ends once only killed lanes remain in it:
 *
 * <pre>
 * loop { demote c; killed |= c; ...; break if killed and vote_all(killed) }
 * </pre>
 *
 * <p>A kill that no derivative follows stops the lane too, since nothing needs its values.
 */
final class KillTranslator extends InstructionTranslator {
  private final SsaBuilder variables;
  // The DEMOTE instructions that were emitted for OpKill, in program order.
  private final IntColumn demotes;
  // For each open loop, including those of calling functions: the size of demotes at its start.
  private final IntColumn demoteCounts;
  // The variable that is true in lanes that were killed inside the outermost open loop.
  private int killed;

  KillTranslator(ColumnArena arena, TranslationContext context) {
    super(context);
    variables = context.variables;
    demotes = arena.newIntColumn();
    demoteCounts = arena.newIntColumn();
  }

  void reset() {
    demotes.clear();
    demoteCounts.clear();
  }

  /** Translates a kill in the lanes where {@code condition} is true. The current path continues. */
  void translateConditional(SpirvOpcode opcode, int condition) {
    requireStage(StageState.Kind.FRAGMENT, "discarding an invocation");
    if (opcode == SpirvOpcode.OpTerminateInvocation) {
      builder.emit(Op.TERMINATE, condition);
      return;
    }
    int demote = builder.emit(Op.DEMOTE, condition);
    if (demote != Ir.NONE) {
      demotes.add(demote);
    }
    if (!demoteCounts.isEmpty()) {
      variables.writeVariable(
          killed, builder.emit(Op.OR, variables.readVariable(killed), condition));
    }
  }

  /** Translates a kill that ends the current path. */
  void translateUnconditional(SpirvOpcode opcode) {
    translateConditional(opcode, builder.getBool(true));
    if (opcode == SpirvOpcode.OpKill) {
      endDemotedPath();
    } else {
      variables.markUnreachable();
    }
  }

  /**
   * Ends a path that only demoted lanes reach, and that defines no values for the code after it.
   */
  void endDemotedPath() {
    if (demoteCounts.isEmpty()) {
      variables.markUnreachable();
    } else {
      variables.emitBreakIf(builder.getBool(true));
    }
  }

  /** Call after a function returns. Demoted lanes return even if every path ends in a kill. */
  void endCall() {
    if (!demotes.isEmpty()) {
      variables.markReachable();
    }
  }

  /** Call before a loop is opened. */
  void prepareLoop() {
    if (module.blocks.hasKill() && demoteCounts.isEmpty()) {
      killed = variables.declareVariable(Type.BOOL);
      variables.writeVariable(killed, builder.getBool(false));
    }
  }

  /** Call after a loop is opened and before the first instruction of its body. */
  void beginLoop() {
    if (module.blocks.hasKill()) {
      variables.addLoopPhi(killed);
    }
    demoteCounts.add(demotes.size());
  }

  /** Call at the back edge of a loop. */
  void endIteration() {
    if (demotes.size() > demoteCounts.last() && variables.isReachable()) {
      int isKilled = variables.readVariable(killed);
      variables.emitBreakIf(builder.emit(Op.AND, isKilled, builder.emit(Op.VOTE_ALL, isKilled)));
    }
  }

  /** Call after a loop is closed. */
  void endLoop() {
    demoteCounts.pop();
    if (module.blocks.hasKill() && demoteCounts.isEmpty()) {
      variables.killVariable(killed);
    }
  }

  /** Changes the kills that no read of a neighboring lane can follow into terminations. */
  void endEntryPoint() {
    if (demotes.isEmpty()) {
      return;
    }
    Ir ir = builder.ir();
    int lastRead = findLastNeighborRead(ir);
    while (!demotes.isEmpty() && demotes.last() > lastRead) {
      ir.replaceDemoteWithTerminate(demotes.pop());
    }
  }

  /** The last read of another lane, or the end of the outermost loop around it; else NONE. */
  private static int findLastNeighborRead(Ir ir) {
    int loopEnd = Ir.NONE;
    for (int inst = ir.size() - 1; inst >= Ir.FIRST; inst--) {
      Op op = ir.op(inst);
      if (readsNeighborLane(op)) {
        return Math.max(inst, loopEnd);
      }
      if (loopEnd == Ir.NONE && op == Op.END_LOOP) {
        loopEnd = inst;
      } else if (loopEnd != Ir.NONE && inst == ir.regionHeader(loopEnd)) {
        loopEnd = Ir.NONE;
      }
    }
    return Ir.NONE;
  }

  private static boolean readsNeighborLane(Op op) {
    return switch (op) {
      case DDX_COARSE, DDX_FINE, DDY_COARSE, DDY_FINE, TEXTURE_IMPLICIT -> true;
      case QUAD_BROADCAST, QUAD_SWAP, SHUFFLE, READ_LANE -> true;
      default -> false;
    };
  }
}
