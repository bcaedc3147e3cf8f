package dev.kiln.ir.rules;

import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * A rule's pattern as a flat table. Its nodes are numbered breadth first, from the root's operands
 * on, and each is one uniform step: read an operand, compare bits of its header, and compare it
 * with an earlier node. Most mismatches are therefore found in two or three steps.
 */
public final class RulePattern {
  /** The maximum number of nodes below the root. */
  public static final int MAX_NODE_COUNT = 64;

  // The fields of a step. The parent of a root operand is NO_PARENT.
  private static final int PARENT = 0;
  private static final int OPERAND_INDEX = 1;
  private static final int HEADER_MASK = 2;
  private static final int HEADER_BITS = 3;
  private static final int EQUAL_NODE = 4;
  private static final int STEP_FIELD_COUNT = 5;
  private static final int NO_PARENT = -1;

  private final Rule rule;
  private final RuleExpression[] nodes;
  private final int[] steps;
  private final int[] nodesBySlot;

  // Masks of nodes.
  private long operationNodes;
  private long literalNodes;

  public RulePattern(Rule rule) {
    this.rule = rule;
    List<RuleExpression> queue = new ArrayList<>(Arrays.asList(rule.pattern().operands));
    for (int node = 0; node < queue.size(); node++) {
      for (RuleExpression operand : queue.get(node).operands) {
        queue.add(operand);
      }
    }
    if (queue.size() > MAX_NODE_COUNT) {
      throw new IllegalArgumentException(
          rule.location() + ": the pattern has more than " + MAX_NODE_COUNT + " operands");
    }
    nodes = queue.toArray(new RuleExpression[0]);
    steps = new int[nodes.length * STEP_FIELD_COUNT];
    nodesBySlot = assignSlots();
    int nextNode = linkOperands(NO_PARENT, rule.pattern(), 0);
    for (int node = 0; node < nodes.length; node++) {
      addConstraints(node);
      nextNode = linkOperands(node, nodes[node], nextNode);
    }
  }

  public Rule rule() {
    return rule;
  }

  /**
   * Returns whether the pattern matches.
   *
   * @param values begins with the root's operands, and receives the value of every other node
   */
  public boolean matches(Ir ir, int[] values) {
    for (int node = 0, step = 0; step < steps.length; node++, step += STEP_FIELD_COUNT) {
      int parent = steps[step + PARENT];
      int value =
          parent == NO_PARENT
              ? values[node]
              : ir.operand(values[parent], steps[step + OPERAND_INDEX]);
      values[node] = value;
      int headerDifference =
          (ir.header(value) & steps[step + HEADER_MASK]) ^ steps[step + HEADER_BITS];
      if ((headerDifference | (value ^ values[steps[step + EQUAL_NODE]])) != 0) {
        return false;
      }
    }
    return literalNodes == 0 || matchesLiterals(ir, values);
  }

  /** Returns the union of the flags of the instructions below the root, after a match. */
  public int collectFlags(Ir ir, int[] values) {
    int flags = 0;
    for (long mask = operationNodes; mask != 0; mask &= mask - 1) {
      flags |= ir.flags(values[Long.numberOfTrailingZeros(mask)]);
    }
    return flags;
  }

  /** Copies the values of the pattern's variables to {@code frames} at {@code frame}, by slot. */
  public void copyBindings(int[] values, int[] frames, int frame) {
    for (int slot = 0; slot < nodesBySlot.length; slot++) {
      frames[frame + slot] = values[nodesBySlot[slot]];
    }
  }

  private boolean matchesLiterals(Ir ir, int[] values) {
    for (long mask = literalNodes; mask != 0; mask &= mask - 1) {
      int node = Long.numberOfTrailingZeros(mask);
      int type = ir.type(values[node]);
      if ((nodes[node].kind == RuleExpression.Kind.FLOAT && type < Type.B16)
          || ir.constantBits(values[node]) != nodes[node].encodeLiteral(type)) {
        return false;
      }
    }
    return true;
  }

  /** Returns the first node that binds each slot. */
  private int[] assignSlots() {
    int[] firstNodes = new int[rule.slotCount()];
    int slotCount = 0;
    for (int node = nodes.length - 1; node >= 0; node--) {
      int slot = nodes[node].slot;
      if (slot != RuleExpression.NO_SLOT) {
        firstNodes[slot] = node;
        slotCount = Math.max(slotCount, slot + 1);
      }
    }
    return Arrays.copyOf(firstNodes, slotCount);
  }

  /** Numbers the operands of {@code parent} from {@code firstNode}, and returns the next number. */
  private int linkOperands(int parent, RuleExpression expression, int firstNode) {
    for (int i = 0; i < expression.operands.length; i++) {
      steps[(firstNode + i) * STEP_FIELD_COUNT + PARENT] = parent;
      steps[(firstNode + i) * STEP_FIELD_COUNT + OPERAND_INDEX] = i;
    }
    return firstNode + expression.operands.length;
  }

  private void addConstraints(int node) {
    RuleExpression expression = nodes[node];
    Op op = expression.matchesConstants() ? Op.CONST : expression.op;
    int step = node * STEP_FIELD_COUNT;
    steps[step + HEADER_MASK] = Ir.createHeaderMask(op != Op.NOP, expression.type != Type.VOID);
    steps[step + HEADER_BITS] = Ir.packHeader(op, expression.type, 0);
    steps[step + EQUAL_NODE] =
        expression.slot == RuleExpression.NO_SLOT ? node : nodesBySlot[expression.slot];
    operationNodes |= expression.kind == RuleExpression.Kind.OPERATION ? 1L << node : 0;
    literalNodes |= expression.isLiteral() ? 1L << node : 0;
  }
}
