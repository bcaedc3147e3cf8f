package dev.kiln.spirv.cfg;

import static dev.kiln.spirv.cfg.Construct.Kind.LOOP;
import static dev.kiln.spirv.cfg.Construct.Kind.SELECTION;

import dev.kiln.ir.LoopHint;
import dev.kiln.ir.Op;
import dev.kiln.ir.ShaderException;
import dev.kiln.ir.build.SsaBuilder;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import dev.kiln.spirv.core.InstructionTranslator;
import dev.kiln.spirv.core.ScopeTracker;
import dev.kiln.spirv.core.TranslationContext;
import dev.kiln.spirv.grammar.NumericType;
import dev.kiln.spirv.grammar.SpirvOpcode;
import dev.kiln.spirv.memory.PointerCursor;
import dev.kiln.spirv.memory.PointerTranslator;
import dev.kiln.spirv.reader.BlockTable;
import dev.kiln.spirv.reader.InstructionCursor;
import dev.kiln.spirv.reader.TemporaryVariables;
import java.util.Objects;

/**
 * Traverses SPIR-V's structured control flow, returns the next block to translate, and opens and
 * closes the IR's regions. Each block is translated once for each call of its function. Branches
 * that a constant condition makes unreachable are not translated.
 *
 * <p>A <em>path</em> is a sequence of blocks that ends with a branch to an exit label of a
 * construct; the top construct then determines the next block. If one branch of a selection cannot
 * reach the merge block, the other branch stays open and contains the rest of the path, so that a
 * typical early return or continue needs no flag.
 */
public final class ControlFlowTranslator extends InstructionTranslator {
  /** The value returned instead of a word offset when the entry point has returned. */
  public static final int FINISHED = 0;

  /** The value returned instead of a label when the current path has ended. */
  private static final int PATH_ENDED = 0;

  private static final int UNROLL = 1;
  private static final int DONT_UNROLL = 1 << 1;

  private final BlockTable blocks;
  private final SsaBuilder variables;
  private final ScopeTracker scopes;
  private final ConstructStack constructs;
  private final ReachableBlockIterator blockIterator;
  private final LoopModifiedVariables loopVariables;
  private final SwitchLowering switches;
  private final EarlyReconvergenceHandler joins;
  private final PhiTranslator phis;
  private final FunctionInliner calls;
  private final AbortTranslator aborts;
  private final KillTranslator kills;
  private final InstructionCursor lookahead;
  private final PointerCursor pointer;
  // Indexed by label: the last activation of its function in which the block was translated.
  private final IntColumn lastActivations;

  public ControlFlowTranslator(
      ColumnArena arena, TranslationContext context, PointerTranslator pointers) {
    super(context);
    blocks = module.blocks;
    variables = context.variables;
    scopes = context.scopes;
    constructs = new ConstructStack(arena, context);
    blockIterator = new ReachableBlockIterator(arena, context, constructs);
    loopVariables = new LoopModifiedVariables(arena, context, constructs, blockIterator);
    switches = new SwitchLowering(arena, context, constructs, blockIterator);
    joins = new EarlyReconvergenceHandler(context, constructs, blockIterator);
    phis = new PhiTranslator(arena, context, pointers);
    calls = new FunctionInliner(arena, context, constructs, pointers);
    kills = new KillTranslator(arena, context);
    aborts = new AbortTranslator(context, constructs);
    lookahead = module.createCursor();
    pointer = new PointerCursor(context);
    lastActivations = arena.newIntColumn();
  }

  /**
   * Begins the entry point's {@code function}. Like {@link #translateCall} and {@link
   * #translateTerminator}, it returns the word offset of the next instruction to translate.
   */
  public int beginEntryPoint(int function) {
    constructs.reset();
    blockIterator.reset();
    switches.reset();
    phis.reset();
    calls.reset();
    kills.reset();
    lastActivations.reset(module.idBound(), 0);
    aborts.beginEntryPoint();
    return enterBlock(calls.beginEntryPoint(function));
  }

  public int translateCall() {
    return enterBlock(calls.beginCall());
  }

  public int translateTerminator() {
    int label = constructs.top().function.currentLabel;
    phis.writeSuccessorPhis(label);
    clearTemporaries(label);
    int next =
        switch (cursor.opcode()) {
          case OpBranch -> followBranch(cursor.id(0));
          case OpBranchConditional -> translateConditionalBranch(findSelectionMerge(label));
          case OpSwitch -> beginSwitch(findSelectionMerge(label));
          case OpReturn, OpReturnValue -> returnFromFunction();
          case OpAbortKHR -> {
            aborts.translateAbort();
            yield PATH_ENDED;
          }
          case OpEmitMeshTasksEXT -> {
            aborts.translateEmitMeshTasks();
            yield PATH_ENDED;
          }
          case OpKill, OpTerminateInvocation -> {
            kills.translateUnconditional(cursor.opcode());
            yield PATH_ENDED;
          }
          default -> {
            variables.markUnreachable();
            yield PATH_ENDED;
          }
        };
    while (next == PATH_ENDED) {
      context.checkSizeLimits();
      if (constructs.top().kind == Construct.Kind.FUNCTION) {
        int offset = endFunction();
        if (offset == FINISHED || aborts.endCall()) {
          return offset;
        }
      } else {
        next = endPath(constructs.top());
      }
    }
    return enterBlock(next);
  }

  /** Makes the dead temporaries of block {@code label} undefined, so that they need no phis. */
  private void clearTemporaries(int label) {
    TemporaryVariables temporaries = module.temporaries;
    for (int id = temporaries.getSuccessor(label);
        id != TemporaryVariables.END_OF_LIST;
        id = temporaries.getSuccessor(id)) {
      if (values.isBound(id)
          && (constructs.top().loop == null || temporaries.isOverwrittenFirst(id))) {
        pointer.readFromId(id);
        if (pointer.space == PointerCursor.SSA_VARIABLES) {
          variables.clearVariables(pointer.constantOffset, types.scalarCount(pointer.type));
        }
      }
    }
  }

  private int endFunction() {
    calls.endFunction();
    if (constructs.isEmpty()) {
      kills.endEntryPoint();
      return FINISHED;
    }
    kills.endCall();
    context.terminatorOffset =
        blocks.terminatorOffset(getBlock(constructs.top().function.currentLabel));
    return cursor.end();
  }

  private int enterBlock(int label) {
    Construct function = constructs.top().function;
    int block = blocks.getBlock(label, function.functionIndex);
    if (lastActivations.get(label) == function.activation) {
      throw createUnstructuredError(label);
    }
    lastActivations.set(label, function.activation);
    function.currentLabel = label;
    context.terminatorOffset = blocks.terminatorOffset(block);
    context.stepLimit.addSteps(context.terminatorOffset - module.definitions.get(label));
    context.checkSizeLimits();
    constructs.limitGuardDepth(label);
    boolean isHeader = moveToMergeInstruction(block) == SpirvOpcode.OpLoopMerge;
    if (isHeader) {
      beginLoop(label, lookahead.id(0), lookahead.id(1), lookahead.literal(2));
    }
    phis.definePhis(block, isHeader);
    return blocks.bodyOffset(block);
  }

  /**
   * Moves {@link #lookahead} to the merge instruction of {@code block} and returns its opcode, or
   * OpNop if there is none.
   */
  private SpirvOpcode moveToMergeInstruction(int block) {
    if (blocks.mergeOffset(block) == 0) {
      return SpirvOpcode.OpNop;
    }
    lookahead.moveTo(blocks.mergeOffset(block));
    return lookahead.opcode();
  }

  private int findSelectionMerge(int label) {
    return moveToMergeInstruction(getBlock(label)) == SpirvOpcode.OpSelectionMerge
        ? lookahead.id(0)
        : 0;
  }

  private int getBlock(int label) {
    return blocks.getBlock(label, constructs.top().function.functionIndex);
  }

  /**
   * Translates a branch to {@code label}. Returns {@code label} if the path continues there, or
   * else PATH_ENDED.
   */
  private int followBranch(int label) {
    Construct target = constructs.findOwner(label);
    while (target == constructs.top()
        && target.kind == SELECTION
        && target.isOneSided
        && !target.isMergeReached) {
      constructs.mergeIntoParent();
      target = constructs.findOwner(label);
    }
    if (target == null) {
      return label;
    }
    if (!isValidExit(target, label)) {
      throw createUnstructuredError(label);
    }
    if (label == target.merge) {
      target.isMergeReached = true;
    }
    if (target.kind == LOOP) {
      exitIteration(target, label);
    } else if (target.kind == Construct.Kind.SWITCH) {
      if (label != target.merge) {
        switches.translateFallthrough(target, label);
      }
      constructs.skipTo(target);
    } else {
      target.hasUnflaggedExit |= target != constructs.top();
      if (label == target.joinLabel) {
        joins.setJoinFlag(target);
      }
    }
    return PATH_ENDED;
  }

  private boolean isValidExit(Construct target, int label) {
    Construct top = constructs.top();
    return switch (target.kind) {
      case LOOP ->
          target == top.loop
              && (label != target.header
                  || target.pendingLabel == label
                  || target.pendingLabel == 0);
      case SWITCH -> target == top.switchConstruct;
      default ->
          target == top
              || (top.kind == SELECTION && top.merge == 0 && target == constructs.parent());
    };
  }

  private void exitIteration(Construct loop, int label) {
    if (label == loop.merge) {
      constructs.emitBreak(loop);
    } else {
      loop.isContinueReached = true;
      constructs.skipTo(loop);
    }
  }

  private int translateConditionalBranch(int merge) {
    int condition = getScalarOperand(0, NumericType.BOOL);
    int ifTrue = cursor.id(1);
    int ifFalse = cursor.id(2);
    int join = joins.findJoin(merge, ifTrue, ifFalse);
    if (join != 0) {
      joins.registerJoin(constructs.push(SELECTION, merge), join);
      return beginBranches(condition, ifTrue, ifFalse);
    }
    if (ifTrue == ifFalse || isConstant(condition)) {
      return followSingleBranch(
          merge, ifTrue == ifFalse || builder.ir().constantBits(condition) != 0 ? ifTrue : ifFalse);
    }
    if (ifTrue != merge && tryEmitConditionalExit(ifTrue, condition, false)) {
      return followSingleBranch(merge, ifFalse);
    }
    if (ifFalse != merge && tryEmitConditionalExit(ifFalse, condition, true)) {
      return followSingleBranch(merge, ifTrue);
    }
    boolean swapsBranches = shouldTranslateFirst(ifFalse, ifTrue, merge);
    constructs.push(SELECTION, merge);
    return swapsBranches
        ? beginBranches(builder.emit(Op.NOT, condition), ifFalse, ifTrue)
        : beginBranches(condition, ifTrue, ifFalse);
  }

  /** Begins the first branch of the selection that was just pushed. */
  private int beginBranches(int condition, int firstLabel, int secondLabel) {
    Construct selection = constructs.top();
    scopes.beginIf(condition);
    selection.hasRegion = true;
    selection.isOneSided = false;
    selection.pendingLabel = secondLabel;
    return followBranch(firstLabel);
  }

  /**
   * Returns whether {@code branchLabel} is translated before {@code otherBranchLabel}. A branch
   * that does not reach the merge block is first, and an empty branch is last.
   */
  private boolean shouldTranslateFirst(int branchLabel, int otherBranchLabel, int merge) {
    if (branchLabel == merge || otherBranchLabel == merge) {
      return otherBranchLabel == merge;
    }
    if (constructs.findOwner(branchLabel) != null
        || constructs.findOwner(otherBranchLabel) != null
        || merge == 0) {
      return constructs.findOwner(branchLabel) != null
          && constructs.findOwner(otherBranchLabel) == null;
    }
    int lastBranch = blocks.lastBranchTo(merge);
    return lastBranch > module.definitions.get(otherBranchLabel)
        && lastBranch < module.definitions.get(branchLabel);
  }

  private int followSingleBranch(int merge, int label) {
    if (merge != 0) {
      constructs.push(SELECTION, merge).isOneSided = true;
    }
    return followBranch(label);
  }

  /**
   * If the block of {@code label} only breaks or kills, emits it as one conditional instruction and
   * returns true.
   */
  private boolean tryEmitConditionalExit(int label, int condition, boolean negated) {
    Construct loop = constructs.top().loop;
    int breakTarget = loop == null || constructs.defersBreaks(loop) ? 0 : loop.merge;
    if (label != breakTarget) {
      if (constructs.findOwner(label) != null || !blocks.isEmpty(getBlock(label))) {
        return false;
      }
      lookahead.moveTo(blocks.terminatorOffset(getBlock(label)));
      if (lookahead.opcode() == SpirvOpcode.OpKill
          || lookahead.opcode() == SpirvOpcode.OpTerminateInvocation) {
        kills.translateConditional(
            lookahead.opcode(), negated ? builder.emit(Op.NOT, condition) : condition);
        return true;
      }
      if (lookahead.opcode() != SpirvOpcode.OpBranch || lookahead.id(0) != breakTarget) {
        return false;
      }
      phis.writeSuccessorPhis(label);
    }
    Objects.requireNonNull(loop).isMergeReached = true;
    constructs.emitBreakIf(loop, negated ? builder.emit(Op.NOT, condition) : condition);
    return true;
  }

  private int returnFromFunction() {
    Construct top = constructs.top();
    calls.setResult(top.function);
    constructs.skipTo(top.function);
    if (top.loop != null) {
      constructs.emitBreak(top.loop);
    }
    return PATH_ENDED;
  }

  private void beginLoop(int header, int merge, int continueTarget, int control) {
    requireId(
        merge != header && merge != continueTarget,
        merge,
        "merge block %s is also the loop's header or continue target");
    Construct loop = constructs.push(LOOP, merge);
    loop.header = header;
    loop.pendingLabel = continueTarget;
    loop.isContinueReached = false;
    loop.breakCount = 0;
    kills.prepareLoop();
    scopes.beginLoop(
        (control & UNROLL) != 0
            ? LoopHint.UNROLL
            : (control & DONT_UNROLL) != 0 ? LoopHint.DONT_UNROLL : LoopHint.NONE);
    kills.beginLoop();
    loopVariables.addLoopPhis(header);
    constructs.beginLoopSection();
    constructs.registerExit(header);
    if (continueTarget != header) {
      constructs.registerExit(continueTarget);
      constructs.addPendingBlock(continueTarget);
    }
  }

  private int beginSwitch(int merge) {
    require(merge != 0, "must be preceded by an OpSelectionMerge");
    switches.beginSwitch(merge);
    return beginNextCase(constructs.top());
  }

  private int beginNextCase(Construct switchConstruct) {
    int label = switches.beginCase(switchConstruct);
    if (label != 0) {
      return constructs.findOwner(label) == switchConstruct ? label : followBranch(label);
    }
    switches.endSwitch(switchConstruct);
    return continueAtMerge(switchConstruct);
  }

  /**
   * Continues {@code construct} after its current path has ended. Returns the next label, or
   * PATH_ENDED.
   */
  private int endPath(Construct construct) {
    return switch (construct.kind) {
      case SELECTION -> endBranch(construct);
      case LOOP -> endLoopSection(construct);
      default -> {
        switches.endCase(construct);
        yield beginNextCase(construct);
      }
    };
  }

  private int endBranch(Construct selection) {
    constructs.closeGuards();
    int secondLabel = selection.pendingLabel;
    if (secondLabel == 0) {
      if (selection.hasRegion) {
        scopes.endIf();
      }
      int join = selection.joinLabel == 0 ? 0 : joins.beginJoin(selection);
      return join == 0 ? continueAtMerge(selection) : join;
    }
    selection.pendingLabel = 0;
    selection.isOneSided = !selection.isMergeReached && selection.joinLabel == 0;
    selection.hasRegion = variables.isReachable();
    if (selection.hasRegion) {
      scopes.beginElse();
    } else {
      scopes.endIf();
    }
    if (selection.merge == 0) {
      constructs.mergeIntoParent();
    }
    return followBranch(secondLabel);
  }

  private int endLoopSection(Construct loop) {
    constructs.endLoopSection();
    int continueTarget = loop.pendingLabel;
    if (loop.isContinueReached && continueTarget != 0 && continueTarget != loop.header) {
      loop.pendingLabel = 0;
      constructs.unregisterLastExit();
      constructs.beginLoopSection();
      return continueTarget;
    }
    kills.endIteration();
    phis.retirePhis(getBlock(loop.header));
    scopes.setMinPendingOffset(
        Math.min(constructs.parent().minPendingOffset, module.definitions.get(loop.merge)));
    context.stepLimit.addSteps(variables.countStepsToEndLoop());
    scopes.endLoop();
    kills.endLoop();
    Construct outerLoop = constructs.parent().loop;
    if (variables.isReachable() && !loop.isMergeReached && !mayHaveReturned(loop.function)) {
      kills.endDemotedPath();
    } else if (outerLoop != null) {
      constructs.emitBreakAfterReturn(outerLoop);
    }
    return continueAtMerge(loop);
  }

  private boolean mayHaveReturned(Construct function) {
    return !builder.ir().isZero(variables.readVariable(function.skipFlag));
  }

  /**
   * Pops {@code ended}, whose regions are closed, and continues at its merge block if any lane
   * reaches it.
   */
  private int continueAtMerge(Construct ended) {
    constructs.pop();
    return ended.isMergeReached && constructs.emitGuard() ? followBranch(ended.merge) : PATH_ENDED;
  }

  private ShaderException createUnstructuredError(int label) {
    return ShaderException.ofInvalid(
        "the branch to " + module.formatId(label) + " is not structured control flow");
  }
}
