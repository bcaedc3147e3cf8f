package dev.kiln.spirv.cfg;

import dev.kiln.ir.Type;
import dev.kiln.ir.build.SsaBuilder;
import dev.kiln.spirv.core.InstructionTranslator;
import dev.kiln.spirv.core.TranslationContext;
import dev.kiln.spirv.grammar.SpirvOpcode;
import dev.kiln.spirv.reader.BlockTable;
import dev.kiln.spirv.reader.InstructionCursor;

/**
 * Handles selections whose branches reconverge before the merge block. The block in which they
 * reconverge, the <em>join block</em>, becomes a third branch, executed by the lanes that set a
 * flag when they branch to it.
 */
final class EarlyReconvergenceHandler extends InstructionTranslator {
  private final ConstructStack constructs;
  private final ReachableBlockIterator blockIterator;
  private final BlockTable blocks;
  private final SsaBuilder variables;
  private final InstructionCursor blockExit;

  EarlyReconvergenceHandler(
      TranslationContext context, ConstructStack constructs, ReachableBlockIterator blockIterator) {
    super(context);
    this.constructs = constructs;
    this.blockIterator = blockIterator;
    blocks = module.blocks;
    variables = context.variables;
    blockExit = module.createCursor();
  }

  /** Returns the label of the join block of the selection that is about to begin, or 0. */
  int findJoin(int merge, int ifTrue, int ifFalse) {
    if (merge == 0 || !blocks.hasJoins()) {
      return 0;
    }
    blockIterator.clear();
    blockIterator.markVisited(merge);
    int join = findFirstJoin(ifTrue);
    return join != 0 ? join : findFirstJoin(ifFalse);
  }

  /** Registers {@code join} as the join block of {@code selection}, which was just pushed. */
  void registerJoin(Construct selection, int join) {
    selection.joinLabel = join;
    selection.joinFlag = variables.declareVariable(Type.BOOL);
    variables.writeVariable(selection.joinFlag, builder.getBool(false));
    constructs.registerExit(join);
  }

  void setJoinFlag(Construct selection) {
    variables.writeVariable(selection.joinFlag, builder.getBool(true));
  }

  /** Opens the region of the join block and returns its label, or 0 if no lane reaches it. */
  int beginJoin(Construct selection) {
    int join = selection.joinLabel;
    selection.joinLabel = 0;
    constructs.unregisterLastExit();
    int reachesJoin = variables.readVariable(selection.joinFlag);
    variables.killVariable(selection.joinFlag);
    selection.hasRegion = !isConstant(reachesJoin);
    if (selection.hasRegion) {
      context.scopes.beginIf(reachesJoin);
    }
    return selection.hasRegion || builder.ir().constantBits(reachesJoin) != 0 ? join : 0;
  }

  private int findFirstJoin(int branchLabel) {
    for (int label = branchLabel;
        label != 0 && isInsideSelection(label);
        label = findSuccessor(label)) {
      if (blocks.isJoin(label)) {
        return label;
      }
      blockIterator.markVisited(label);
    }
    return 0;
  }

  private boolean isInsideSelection(int label) {
    return constructs.findOwner(label) == null && !blockIterator.hasVisited(label);
  }

  /**
   * Returns the label that follows {@code label} in its branch, skipping any construct whose header
   * it is, or 0.
   */
  private int findSuccessor(int label) {
    context.stepLimit.addSteps(1);
    int block = blocks.getBlock(label, constructs.top().function.functionIndex);
    boolean isHeader = blocks.mergeOffset(block) != 0;
    blockExit.moveTo(isHeader ? blocks.mergeOffset(block) : blocks.terminatorOffset(block));
    if (isHeader || blockExit.opcode() == SpirvOpcode.OpBranch) {
      return blockExit.id(0);
    }
    if (blockExit.opcode() != SpirvOpcode.OpBranchConditional) {
      return 0;
    }
    boolean takesSecond = blocks.isJoin(blockExit.id(2)) || !isInsideSelection(blockExit.id(1));
    return blockExit.id(takesSecond && isInsideSelection(blockExit.id(2)) ? 2 : 1);
  }
}
