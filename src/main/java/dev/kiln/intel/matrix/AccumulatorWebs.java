package dev.kiln.intel.matrix;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.ir.Ir;
import dev.kiln.ir.MatrixTile;
import dev.kiln.ir.Op;
import dev.kiln.memory.BitColumn;
import dev.kiln.memory.ColumnArena;
import dev.kiln.memory.DisjointSets;
import dev.kiln.memory.IntColumn;

/**
 * Groups matrix products, and the phis between them, into <em>webs</em> that share one block of
 * registers. A web is identified by one of its products, and has a <em>slot</em> for each
 * component. The grouping only avoids copies: {@link AccumulatorRegisters} is correct for any
 * grouping in which the phis of one construct have different slots. Costs three passes over the IR.
 */
final class AccumulatorWebs {
  /** The products of each web. */
  private final DisjointSets sets;

  /** For a component of a product or a phi of one: that product, and the component's index. */
  private final IntColumn products;

  private final IntColumn components;

  /** For a web, the last instruction at which one of its slots may be written. */
  private final IntColumn lastWrites;

  // For a web: the construct whose phis were scanned last, and the mask of their components.
  private final IntColumn lastConstructs;
  private final IntColumn usedComponents;

  /** The values that a product or a loop continues in place. */
  private final BitColumn continued;

  AccumulatorWebs(ColumnArena arena) {
    sets = new DisjointSets(arena);
    products = arena.newIntColumn();
    components = arena.newIntColumn();
    lastWrites = arena.newIntColumn();
    lastConstructs = arena.newIntColumn();
    usedComponents = arena.newIntColumn();
    continued = arena.newBitColumn();
  }

  void analyze(Ir ir) {
    sets.reset(ir.size());
    products.reset(ir.size(), NONE);
    components.resize(ir.size());
    lastWrites.reset(ir.size(), NONE);
    lastConstructs.reset(ir.size(), NONE);
    usedComponents.resize(ir.size());
    continued.reset(ir.size());
    for (int inst = Ir.FIRST; inst < ir.size(); inst++) {
      findProduct(ir, inst);
    }
    // Of several products that add to one value, the last can overwrite it.
    for (int inst = ir.size() - 1; inst >= Ir.FIRST; inst--) {
      if (ir.op(inst) == Op.MATRIX_MULTIPLY_ADD) {
        joinAddend(ir, inst);
      } else if (isMember(inst) && ir.op(inst).isPhi()) {
        joinPhiOperands(ir, inst);
      }
    }
    for (int inst = Ir.FIRST; inst < ir.size(); inst++) {
      recordWrites(ir, inst);
    }
  }

  /** Returns whether the scalar {@code value} is defined in a slot. */
  boolean isMember(int value) {
    return products.get(value) != NONE;
  }

  /** Returns the web of the member {@code value}. */
  int getWeb(int value) {
    return findWeb(products.get(value));
  }

  /** Returns the index of the slot of the member {@code value} in its web. */
  int getComponent(int value) {
    return components.get(value);
  }

  /** Returns the web of {@code product}, with path halving. */
  int findWeb(int product) {
    return sets.findRepresentative(product);
  }

  boolean isWrittenAfter(int web, int inst) {
    return lastWrites.get(web) > inst;
  }

  /** A loop phi is labeled at the end of its loop, where its back-edge value is known. */
  private void findProduct(Ir ir, int inst) {
    switch (ir.op(inst)) {
      case COMPONENT -> {
        if (ir.op(ir.src0(inst)) == Op.MATRIX_MULTIPLY_ADD) {
          products.set(inst, ir.src0(inst));
          components.set(inst, ir.src1(inst));
        }
      }
      case IF_PHI, EXIT_PHI -> {
        for (int i = 0; i < ir.operandCount(inst) && !isMember(inst); i++) {
          inheritProduct(inst, ir.operand(inst, i));
        }
      }
      case END_LOOP -> {
        for (int phi = ir.findNextPhi(ir.regionHeader(inst));
            phi != NONE;
            phi = ir.findNextPhi(phi)) {
          inheritProduct(phi, ir.src1(phi));
        }
      }
      default -> {}
    }
  }

  private void inheritProduct(int phi, int operand) {
    products.set(phi, products.get(operand));
    components.set(phi, components.get(operand));
  }

  private void joinAddend(Ir ir, int product) {
    int first = ir.operand(product, 0);
    int count = MatrixTile.countSumOperands(ir, product);
    for (int i = 0; i < count; i++) {
      int addend = ir.operand(product, i);
      if (!isMember(addend) || getComponent(addend) != i || continued.get(addend)) {
        return;
      }
    }
    for (int i = 0; i < count; i++) {
      continued.set(ir.operand(product, i));
    }
    joinWebs(ir, findWeb(product), getWeb(first));
  }

  private void joinPhiOperands(Ir ir, int phi) {
    for (int i = 0; i < ir.operandCount(phi); i++) {
      int operand = ir.operand(phi, i);
      boolean entersLoop = i == 0 && ir.op(phi) == Op.LOOP_PHI;
      if (isMember(operand)
          && getComponent(operand) == getComponent(phi)
          && !(entersLoop && continued.get(operand))) {
        joinWebs(ir, getWeb(phi), getWeb(operand));
        if (entersLoop) {
          continued.set(operand);
        }
      }
    }
  }

  private void joinWebs(Ir ir, int first, int second) {
    if (first != second && ir.type(first) == ir.type(second)) {
      sets.mergeSets(Math.max(first, second), Math.min(first, second));
    }
  }

  private void recordWrites(Ir ir, int inst) {
    switch (ir.op(inst)) {
      case MATRIX_MULTIPLY_ADD -> lastWrites.set(findWeb(inst), inst);
      case END_IF -> recordPhiWrites(ir, inst, inst);
      case END_LOOP -> {
        recordPhiWrites(ir, ir.regionHeader(inst), inst);
        recordPhiWrites(ir, inst, inst);
      }
      default -> {}
    }
  }

  /**
   * Also removes each phi after {@code marker} from its web if an earlier one has the same slot.
   */
  private void recordPhiWrites(Ir ir, int marker, int lastEdge) {
    for (int phi = ir.findNextPhi(marker); phi != NONE; phi = ir.findNextPhi(phi)) {
      if (isMember(phi)) {
        int web = getWeb(phi);
        int used = lastConstructs.get(web) == marker ? usedComponents.get(web) : 0;
        lastConstructs.set(web, marker);
        usedComponents.set(web, used | 1 << getComponent(phi));
        lastWrites.set(web, lastEdge);
        if (used == usedComponents.get(web)) {
          products.set(phi, NONE);
        }
      }
    }
  }
}
