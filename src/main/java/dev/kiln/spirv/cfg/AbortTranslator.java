package dev.kiln.spirv.cfg;

import dev.kiln.elf.StageState;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.SsaBuilder;
import dev.kiln.spirv.core.InstructionTranslator;
import dev.kiln.spirv.core.TranslationContext;
import dev.kiln.spirv.grammar.Capability;
import dev.kiln.spirv.grammar.NumericType;

/**
 * Translates OpAbortKHR, whose message is discarded, and OpEmitMeshTasksEXT. Both end the
 * invocation. A fragment is terminated. In other stages the invocation sets a flag and returns, and
 * each caller tests the flag after the call and returns too.
 */
final class AbortTranslator extends InstructionTranslator {
  private final ConstructStack constructs;
  private final SsaBuilder variables;
  private int abortedVariable;

  AbortTranslator(TranslationContext context, ConstructStack constructs) {
    super(context);
    this.constructs = constructs;
    variables = context.variables;
  }

  /** Declares the flag. It must precede the variables of the entry point's function. */
  void beginEntryPoint() {
    if (mayEndInvocation()) {
      abortedVariable = variables.declareVariable(Type.BOOL);
      variables.writeVariable(abortedVariable, builder.getBool(false));
    }
  }

  void translateAbort() {
    require(
        module.declares(Capability.AbortKHR),
        "the module does not declare the capability AbortKHR");
    if (info.stage == StageState.Kind.FRAGMENT) {
      builder.emit(Op.TERMINATE, builder.getBool(true));
      variables.markUnreachable();
    } else {
      endInvocation();
    }
  }

  void translateEmitMeshTasks() {
    requireStage(StageState.Kind.TASK, "this instruction");
    builder.emit(
        Op.EMIT_MESH_TASKS,
        getScalarOperand(0, NumericType.INT32),
        getScalarOperand(1, NumericType.INT32),
        getScalarOperand(2, NumericType.INT32));
    endInvocation();
  }

  private boolean mayEndInvocation() {
    return module.declares(Capability.AbortKHR) || info.stage == StageState.Kind.TASK;
  }

  private void endInvocation() {
    Construct top = constructs.top();
    variables.writeVariable(abortedVariable, builder.getBool(true));
    constructs.skipTo(top.function);
    if (top.loop != null) {
      constructs.emitBreak(top.loop);
    }
  }

  /**
   * Makes the invocations that aborted in a call return from the caller. Returns false if no
   * invocation continues after the call.
   */
  boolean endCall() {
    if (!mayEndInvocation()) {
      return true;
    }
    int aborted = variables.readVariable(abortedVariable);
    if (builder.ir().isZero(aborted)) {
      return true;
    }
    Construct top = constructs.top();
    variables.writeVariable(top.function.skipFlag, aborted);
    if (top.loop != null) {
      constructs.emitBreakIf(top.loop, aborted);
      variables.writeVariable(top.function.skipFlag, builder.getBool(false));
    } else if (!constructs.emitGuard()) {
      return false;
    }
    variables.writeVariable(abortedVariable, builder.getBool(false));
    return !isConstant(aborted);
  }
}
