package dev.kiln.intel.matrix;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.mir.MachineBuilder;
import dev.kiln.intel.mir.MachineInstructionFlags;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.intel.mir.ValueLocations;
import dev.kiln.intel.mir.VirtualRegisters;
import dev.kiln.ir.Ir;
import dev.kiln.ir.MatrixTile;
import dev.kiln.ir.Op;
import dev.kiln.memory.BitColumn;
import dev.kiln.memory.IntColumn;

/**
 * Keeps the values of each of the {@link AccumulatorWebs} in its block of registers. The coalescer
 * cannot do that, because it merges single phis and has no operands that are tied to a destination.
 *
 * <p>A value that may be overwritten is copied out of its slot where it is defined, and that copy
 * is its location. A product or a phi of the same web reads the slot instead if nothing has been
 * written to it since. The copy is then unused, and dead code elimination removes it.
 */
public final class AccumulatorRegisters {
  private final SelectionContext selection;
  private final MachineBuilder machine;
  private final ValueLocations values;
  private final AccumulatorWebs webs;

  // For each web: the first virtual register of its block, and the index of its first slot.
  private final IntColumn blocks;
  private final IntColumn firstSlots;

  /** For each slot, the product or phi that wrote it last in program order, or NONE. */
  private final IntColumn writers;

  /** The slots whose definition reaches every later instruction. */
  private final BitColumn declaredSlots;

  private final IntColumn openLoops;
  private boolean hasProducts;

  public AccumulatorRegisters(SelectionContext selection) {
    this.selection = selection;
    machine = selection.machine;
    values = selection.values;
    webs = new AccumulatorWebs(selection.arena);
    blocks = selection.arena.newIntColumn();
    firstSlots = selection.arena.newIntColumn();
    writers = selection.arena.newIntColumn();
    declaredSlots = selection.arena.newBitColumn();
    openLoops = selection.arena.newIntColumn();
  }

  public void analyzeShader() {
    hasProducts = selection.ir().contains(Op.MATRIX_MULTIPLY_ADD);
    if (hasProducts) {
      webs.analyze(selection.ir());
    }
  }

  public void beginSelection() {
    openLoops.reset(1, NONE);
    if (hasProducts) {
      blocks.resize(selection.ir().size());
      firstSlots.reset(selection.ir().size(), -1);
      declaredSlots.reset(selection.ir().size() * MatrixTile.ROW_COUNT);
      writers.clear();
    }
  }

  /** Returns whether this class, instead of control flow selection, lowers {@code phi}. */
  public boolean lowersPhi(int phi) {
    return hasProducts && webs.isMember(phi);
  }

  /** Emits the copies that precede the IF, ELSE, END_IF, LOOP, BREAK or END_LOOP {@code inst}. */
  public void emitEdgeCopies(int inst) {
    if (!hasProducts) {
      return;
    }
    Ir ir = selection.ir();
    switch (ir.op(inst)) {
      case IF -> {
        // An empty branch has no code of its own, so its edge is taken before the other branch.
        if (ir.isEmptyBranch(ir.elseOf(inst))) {
          copyOperands(ir.endOfIf(inst), 1);
        } else if (ir.isEmptyBranch(inst)) {
          copyOperands(ir.endOfIf(inst), 0);
        }
        declareSlots(ir.endOfIf(inst));
      }
      case ELSE -> {
        if (!ir.isEmptyBranch(ir.regionHeader(inst)) || ir.isEmptyBranch(inst)) {
          copyOperands(ir.endOfIf(ir.regionHeader(inst)), 0);
        }
      }
      case END_IF -> {
        if (!ir.isEmptyBranch(ir.elseOf(ir.regionHeader(inst)))) {
          copyOperands(inst, 1);
        }
      }
      case LOOP -> {
        copyOperands(inst, 0);
        declareSlots(inst);
        declareSlots(ir.endOfLoop(inst));
        openLoops.add(inst);
      }
      case BREAK -> copyOperands(ir.endOfLoop(ir.loopOf(inst)), ir.breakIndex(inst));
      default -> {
        copyOperands(ir.regionHeader(inst), 1);
        keepSlotsLive(ir.regionHeader(inst));
        openLoops.pop();
      }
    }
  }

  /** Gives a location to each phi of a web that follows {@code marker}. */
  public void definePhis(int marker) {
    Ir ir = selection.ir();
    for (int phi = hasProducts ? ir.findNextPhi(marker) : NONE;
        phi != NONE;
        phi = ir.findNextPhi(phi)) {
      if (webs.isMember(phi)) {
        values.bindLocation(phi, defineSlot(webs.getWeb(phi), webs.getComponent(phi), phi));
      }
    }
  }

  /** Returns the block that {@code product} writes. */
  long getBlock(int product) {
    return getSlot(webs.findWeb(product), 0);
  }

  /** Returns whether the block of {@code product} contains its addend. */
  boolean containsAddend(int product) {
    Ir ir = selection.ir();
    for (int i = 0; i < MatrixTile.countSumOperands(ir, product); i++) {
      if (!isInSlot(ir.operand(product, i), webs.findWeb(product), i)) {
        return false;
      }
    }
    return true;
  }

  /** Gives a location to each component of {@code product}, which has just been emitted. */
  void defineProduct(int product) {
    for (int i = 0; i < MatrixTile.countSumOperands(selection.ir(), product); i++) {
      values.bindComponent(product, i, defineSlot(webs.findWeb(product), i, product));
    }
  }

  /** Records that {@code writer} wrote a slot, and returns a location that keeps the value. */
  private long defineSlot(int web, int component, int writer) {
    long slot = getSlot(web, component);
    writers.set(firstSlots.get(web) + component, writer);
    if (!webs.isWrittenAfter(web, writer)) {
      return slot;
    }
    long copy = machine.allocateVector(Operand.type(slot));
    machine.withAllLanes().emitMov(copy, slot);
    return copy;
  }

  /** A value from outside the current loop may have been overwritten by an earlier iteration. */
  private boolean isInSlot(int value, int web, int component) {
    if (!webs.isMember(value)
        || webs.getWeb(value) != web
        || webs.getComponent(value) != component) {
      return false;
    }
    int writer = selection.ir().op(value) == Op.COMPONENT ? selection.ir().src0(value) : value;
    return writer > openLoops.last() && writers.get(firstSlots.get(web) + component) == writer;
  }

  /** Moves operand {@code edge} of each phi after {@code marker} to the phi's slot. */
  private void copyOperands(int marker, int edge) {
    Ir ir = selection.ir();
    for (int phi = ir.findNextPhi(marker); phi != NONE; phi = ir.findNextPhi(phi)) {
      if (!webs.isMember(phi)) {
        continue;
      }
      int web = webs.getWeb(phi);
      int component = webs.getComponent(phi);
      int value = ir.operand(phi, edge);
      if (!values.isUndefined(value) && !isInSlot(value, web, component)) {
        long slot = getSlot(web, component);
        long source = values.getSource(value);
        machine.withAllLanes().withOptions(MachineInstructionFlags.PHI).emitMov(slot, source);
        writers.set(firstSlots.get(web) + component, NONE);
        declaredSlots.set(firstSlots.get(web) + component);
      }
    }
  }

  /**
   * Starts the live range of each slot that a phi after {@code marker} has, outside its construct.
   */
  private void declareSlots(int marker) {
    Ir ir = selection.ir();
    for (int phi = ir.findNextPhi(marker); phi != NONE; phi = ir.findNextPhi(phi)) {
      if (webs.isMember(phi)) {
        long slot = getSlot(webs.getWeb(phi), webs.getComponent(phi));
        int index = firstSlots.get(webs.getWeb(phi)) + webs.getComponent(phi);
        if (!declaredSlots.get(index)) {
          declaredSlots.set(index);
          long control =
              machine
                  .withAllLanes()
                  .withOptions(MachineInstructionFlags.PHI)
                  .takeControl(Opcode.UNDEF);
          machine.appendInstruction(control, slot, Operand.NULL, Operand.NULL, Operand.NULL);
        }
      }
    }
  }

  /** Reads the slots of the phis of {@code loop} at its back edge, where no copy may do so. */
  private void keepSlotsLive(int loop) {
    Ir ir = selection.ir();
    for (int phi = ir.findNextPhi(loop); phi != NONE; phi = ir.findNextPhi(phi)) {
      if (webs.isMember(phi)) {
        long slot = getSlot(webs.getWeb(phi), webs.getComponent(phi));
        machine.withAllLanes().emitScheduleBarrier(slot);
      }
    }
  }

  /**
   * Allocates the block at its first use. It is marked as unmasked, so that the coalescer merges it
   * only with registers that are written once.
   */
  private long getSlot(int web, int component) {
    DataType type = values.getStorageType(web);
    int slotBytes = machine.width() * type.bytes();
    if (firstSlots.get(web) < 0) {
      int slotCount = MatrixTile.countSumOperands(selection.ir(), web);
      blocks.set(
          web,
          machine
              .registers()
              .allocateBlock(
                  machine.device().countRegisters(slotCount * slotBytes),
                  VirtualRegisters.UNMASKED));
      firstSlots.set(web, writers.size());
      writers.extend(writers.size() + slotCount, NONE);
    }
    return machine.normalizeOperand(
        Operand.addByteOffset(Operand.ofVirtual(blocks.get(web), type), component * slotBytes));
  }
}
