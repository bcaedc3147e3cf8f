package dev.kiln.spirv.reader;

import dev.kiln.ir.ShaderException;
import dev.kiln.memory.BitColumn;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.IntColumn;
import dev.kiln.spirv.grammar.SpirvOpcode;

/** A module's functions and blocks, with the phi operands that each block supplies. */
public final class BlockTable {
  public static final int NO_EDGE = 0;

  // The fields of a block.
  private static final int FUNCTION = 0;
  private static final int BODY = 1;
  private static final int MERGE = 2;
  private static final int TERMINATOR = 3;
  private static final int FIRST_PHI = 4;
  private static final int END_OF_PHIS = 5;
  private static final int FIRST_WRITE = 6;
  private static final int END_OF_WRITES = 7;
  private static final int IS_EMPTY = 8;
  private static final int BLOCK_FIELD_COUNT = 9;

  // The fields of an edge.
  private static final int PHI = 0;
  private static final int VALUE = 1;
  private static final int PREDECESSOR = 2;
  private static final int NEXT = 3;
  private static final int EDGE_FIELD_COUNT = 4;

  private final SpirvModule module;
  private final IntColumn blocks;
  private final IntColumn phis;
  private final IntColumn edges;
  // For each label, its first outgoing edge, and the offset of the last branch to it.
  private final IntColumn firstEdges;
  private final IntColumn lastBranches;
  // The labels at which a merge instruction declares that control flow converges, and the other
  // labels with several predecessors.
  private final BitColumn mergeTargets;
  private final BitColumn joins;
  // Indexed by function: the index of its first parameter and of its first write, and its entry
  // label.
  private final IntColumn firstParameters;
  private final IntColumn firstWrites;
  private final IntColumn entryLabels;
  private final IntColumn parameters;
  private int function;
  private int block;
  private int blockLabel;
  private int firstFunctionEdge;
  private boolean hasStatements;
  private boolean hasJoins;
  private boolean hasKill;

  BlockTable(ColumnArena arena, SpirvModule module) {
    this.module = module;
    blocks = arena.newIntColumn();
    phis = arena.newIntColumn();
    edges = arena.newIntColumn();
    firstEdges = arena.newIntColumn();
    lastBranches = arena.newIntColumn();
    mergeTargets = arena.newBitColumn();
    joins = arena.newBitColumn();
    firstParameters = arena.newIntColumn();
    firstWrites = arena.newIntColumn();
    entryLabels = arena.newIntColumn();
    parameters = arena.newIntColumn();
  }

  void reset(int idBound) {
    blocks.clear();
    phis.clear();
    edges.reset(EDGE_FIELD_COUNT, 0);
    firstEdges.reset(idBound, NO_EDGE);
    lastBranches.reset(idBound, 0);
    mergeTargets.reset(idBound);
    joins.reset(idBound);
    hasKill = false;
    hasJoins = false;
    firstParameters.reset(1, 0);
    firstWrites.clear();
    entryLabels.clear();
    parameters.clear();
  }

  void beginFunction(InstructionCursor cursor) {
    function = firstWrites.add(module.usage.writeCount());
    module.payloads.set(cursor.resultId(), function);
    firstFunctionEdge = edges.size();
  }

  void addParameter(InstructionCursor cursor) {
    parameters.add(cursor.resultId());
  }

  /**
   * Ends the current function. A phi operand is used at its predecessor's terminator, and all
   * terminators are known only now.
   */
  void endFunction() {
    firstParameters.add(parameters.size());
    for (int edge = firstFunctionEdge; edge < edges.size(); edge += EDGE_FIELD_COUNT) {
      int value = edges.get(edge + VALUE);
      module.multiplyUsedIds.set(value);
      int use = terminatorOffset(getBlock(edges.get(edge + PREDECESSOR), function));
      module.lastUses.set(value, Math.max(module.lastUses.get(value), use));
    }
  }

  void beginBlock(InstructionCursor cursor) {
    blockLabel = cursor.resultId();
    if (entryLabels.size() == function) {
      entryLabels.add(blockLabel);
    }
    block = blocks.size();
    blocks.resize(block + BLOCK_FIELD_COUNT);
    module.payloads.set(blockLabel, block);
    blocks.set(block + FUNCTION, function);
    blocks.set(block + BODY, cursor.end());
    blocks.set(block + MERGE, 0);
    blocks.set(block + FIRST_PHI, phis.size());
    blocks.set(block + FIRST_WRITE, module.usage.writeCount());
    hasStatements = false;
  }

  /** Returns the label of the block that is being read. */
  int currentLabel() {
    return blockLabel;
  }

  void addPhi(InstructionCursor cursor) {
    if (hasStatements || mergeOffset(block) != 0) {
      throw ShaderException.ofInvalid("must precede all other instructions in its block");
    }
    phis.add(cursor.resultId());
    blocks.set(block + BODY, cursor.end());
    for (int i = 0; cursor.hasOperand(i); i += 2) {
      int predecessor = cursor.id(i + 1);
      int edge = edges.add(cursor.resultId());
      edges.add(cursor.id(i));
      edges.add(predecessor);
      edges.add(firstEdges.get(predecessor));
      firstEdges.set(predecessor, edge);
    }
  }

  void addStatement() {
    if (mergeOffset(block) != 0) {
      throw ShaderException.ofInvalid("must not be between a merge instruction and its branch");
    }
    hasStatements = true;
  }

  void setMerge(InstructionCursor cursor) {
    addStatement();
    blocks.set(block + MERGE, cursor.offset());
    mergeTargets.set(cursor.id(0));
    if (cursor.opcode() == SpirvOpcode.OpLoopMerge) {
      mergeTargets.set(cursor.id(1));
      mergeTargets.set(blockLabel);
    }
  }

  void endBlock(InstructionCursor cursor) {
    blocks.set(block + TERMINATOR, cursor.offset());
    blocks.set(block + END_OF_PHIS, phis.size());
    blocks.set(block + END_OF_WRITES, module.usage.writeCount());
    blocks.set(block + IS_EMPTY, !hasStatements && firstPhi(block) == phis.size() ? 1 : 0);
    hasKill |= cursor.opcode() == SpirvOpcode.OpKill;
    if (cursor.opcode() == SpirvOpcode.OpBranch) {
      recordBranch(cursor.id(0), cursor.offset());
    } else if (cursor.opcode() == SpirvOpcode.OpBranchConditional) {
      recordBranch(cursor.id(1), cursor.offset());
      recordBranch(cursor.id(2), cursor.offset());
    }
  }

  private void recordBranch(int target, int offset) {
    int previousOffset = lastBranches.get(target);
    if (previousOffset != 0 && previousOffset != offset && !mergeTargets.get(target)) {
      joins.set(target);
      hasJoins = true;
    }
    lastBranches.set(target, offset);
  }

  /** Returns the block of {@code label}, which must be in function {@code functionIndex}. */
  public int getBlock(int label, int functionIndex) {
    int blockEntry = module.getPayload(label, SpirvOpcode.OpLabel);
    if (blocks.get(blockEntry + FUNCTION) != functionIndex) {
      throw ShaderException.ofInvalid(
          "label " + module.formatId(label) + " is in another function");
    }
    return blockEntry;
  }

  /** The offset of the first instruction after the phis. */
  public int bodyOffset(int blockEntry) {
    return blocks.get(blockEntry + BODY);
  }

  /** The offset of the merge instruction, or 0. */
  public int mergeOffset(int blockEntry) {
    return blocks.get(blockEntry + MERGE);
  }

  public int terminatorOffset(int blockEntry) {
    return blocks.get(blockEntry + TERMINATOR);
  }

  /** Returns whether the block contains only its terminator and debug information. */
  public boolean isEmpty(int blockEntry) {
    return blocks.get(blockEntry + IS_EMPTY) != 0;
  }

  public int firstPhi(int blockEntry) {
    return blocks.get(blockEntry + FIRST_PHI);
  }

  public int endOfPhis(int blockEntry) {
    return blocks.get(blockEntry + END_OF_PHIS);
  }

  /** The result id of a phi. */
  public int phi(int index) {
    return phis.get(index);
  }

  /** Returns the index of the block's first entry in {@link VariableUsage#getWrite}. */
  public int firstWrite(int blockEntry) {
    return blocks.get(blockEntry + FIRST_WRITE);
  }

  public int endOfWrites(int blockEntry) {
    return blocks.get(blockEntry + END_OF_WRITES);
  }

  /** The offset of the last OpBranch or OpBranchConditional to a label, or 0. */
  public int lastBranchTo(int label) {
    return lastBranches.get(label);
  }

  /**
   * Returns whether {@code label} has several predecessors although it is not a merge block,
   * continue target or loop header.
   */
  public boolean isJoin(int label) {
    return joins.get(label);
  }

  public boolean hasJoins() {
    return hasJoins;
  }

  public int firstEdge(int label) {
    return firstEdges.get(label);
  }

  public int nextEdge(int edge) {
    return edges.get(edge + NEXT);
  }

  public int edgePhi(int edge) {
    return edges.get(edge + PHI);
  }

  public int edgeValue(int edge) {
    return edges.get(edge + VALUE);
  }

  /** Whether any block of the module ends in OpKill. */
  public boolean hasKill() {
    return hasKill;
  }

  public int functionCount() {
    return firstWrites.size();
  }

  public int entryLabel(int functionIndex) {
    return entryLabels.get(functionIndex);
  }

  public int parameterCount(int functionIndex) {
    return firstParameters.get(functionIndex + 1) - firstParameters.get(functionIndex);
  }

  public int parameter(int functionIndex, int index) {
    return parameters.get(firstParameters.get(functionIndex) + index);
  }

  public int firstWriteOfFunction(int functionIndex) {
    return firstWrites.get(functionIndex);
  }

  public int endOfWritesOfFunction(int functionIndex) {
    return functionIndex + 1 < functionCount()
        ? firstWrites.get(functionIndex + 1)
        : module.usage.writeCount();
  }
}
