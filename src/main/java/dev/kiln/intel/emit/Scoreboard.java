package dev.kiln.intel.emit;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.device.DeviceTable;
import dev.kiln.intel.device.Erratum;
import dev.kiln.intel.isa.DataType;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.Operand;
import dev.kiln.intel.isa.Pipe;
import dev.kiln.intel.isa.SbidMode;
import dev.kiln.intel.isa.Swsb;
import dev.kiln.intel.isa.SyncFunction;
import dev.kiln.intel.isa.encoding.SwsbFormat;
import dev.kiln.intel.isa.timing.FunctionalUnit;

/**
 * Appends instructions to the output with their software scoreboard (SWSB) waits, because the
 * hardware does not track dependencies between general registers.
 *
 * <p>One pass is sufficient. In-order pipes need no state across a branch: the first instruction
 * after any branch waits for all pipes, which the branch latency mostly hides. Tokens do cross
 * branches: {@link BranchEmitter} propagates them along forward jumps, and drains those that a loop
 * issued before its back edge. A wait is encoded in the instruction if the format allows it, and
 * otherwise in a preceding {@code sync}.
 */
final class Scoreboard {
  private static final long SYNC_NOP =
      InstructionControl.ofSync(SyncFunction.NOP) | InstructionControl.COMPACTED;

  /**
   * The unused destination of a {@code sync}, in the encoding that the compaction tables contain.
   */
  private static final long NO_DESTINATION = Operand.ofNull(DataType.UB);

  private final MachineInstructionList out;
  private final SbidTracker tokens;
  private final RegDistTracker distances = new RegDistTracker();
  private final RegisterAccessSet access = new RegisterAccessSet();

  private DeviceInfo device = DeviceTable.DEFAULT;
  private SwsbFormat format = SwsbFormat.of(DeviceTable.DEFAULT.encoding());

  /**
   * Whether the current block can execute with all channels disabled, which skips masked
   * instructions and their waits but not NoMask instructions.
   */
  private boolean mayRunEmpty;

  /** The tokens that are pending on unresolved forward jumps. */
  private int jumpTokens;

  private int simd;
  private int issuedTokens;
  private boolean wroteAccumulator;
  private boolean followsIndirectRead;

  Scoreboard(MachineInstructionList out, SbidTracker tokens) {
    this.out = out;
    this.tokens = tokens;
  }

  void begin(DeviceInfo device, int simd) {
    this.simd = simd;
    this.device = device;
    format = SwsbFormat.of(device.encoding());
    tokens.begin(device);
    distances.begin(device);
    access.begin(device);
    mayRunEmpty = false;
    jumpTokens = 0;
    issuedTokens = 0;
    wroteAccumulator = false;
    followsIndirectRead = false;
  }

  /** Starts a basic block. {@code conditional} is true if some threads can skip it. */
  void beginBlock(boolean conditional, int pendingJumpTokens) {
    distances.invalidate();
    mayRunEmpty = conditional && device.has(DeviceFeature.FUSED_EUS);
    jumpTokens = pendingJumpTokens;
    tokens.beginBlock(mayRunEmpty);
  }

  /** Returns and clears the set of tokens that were assigned since the last call. */
  int takeIssuedTokens() {
    int taken = issuedTokens;
    issuedTokens = 0;
    return taken;
  }

  boolean wroteAccumulator() {
    return wroteAccumulator;
  }

  /** Appends an instruction that is not a branch. */
  void appendInstruction(MachineInstructionList code, int inst) {
    long control = code.control(inst);
    FunctionalUnit unit = FunctionalUnit.of(device, control, code.destination(inst));
    boolean skippable = mayRunEmpty && !InstructionControl.has(control, InstructionControl.NO_MASK);
    access.collectAccesses(code, inst, control);
    wroteAccumulator |= (access.arfWrites & RegisterAccessSet.ACCUMULATOR) != 0;
    int distance =
        needsAllPipesWait(control)
            ? distances.getAllPipesWait()
            : distances.computeWait(access, unit, skippable);
    int destinationWaits = tokens.findDestinationWaits(access, skippable);
    int sourceWaits = tokens.findSourceWaits(access, skippable) & ~destinationWaits;
    int swsb;
    if (unit.usesToken(device)) {
      swsb = annotateOutOfOrder(code, inst, distance, destinationWaits, sourceWaits);
    } else {
      swsb =
          (destinationWaits | sourceWaits) == 0
              ? distance
              : annotateInOrder(code, inst, distance, destinationWaits, sourceWaits, skippable);
      retireDistance(distance, !skippable);
      if (unit != FunctionalUnit.CONTROL) {
        distances.add(unit, access);
      }
    }
    out.setSwsb(out.appendCopy(code, inst), swsb);
    followsIndirectRead =
        Operand.isIndirect(code.source(inst, 0)) && device.hasErratum(Erratum.AFTER_INDIRECT_READ);
    if (access.usesThreadState) {
      emitSyncNop(distances.getAllPipesWait());
    }
  }

  /**
   * Appends the branch {@code inst}, which waits at most for its flag, and returns its index in the
   * output.
   */
  int appendBranch(MachineInstructionList code, int inst) {
    int swsb = Swsb.NONE;
    long control = code.control(inst);
    if (InstructionControl.isPredicated(control) && device.has(DeviceFeature.SPLIT_PIPES)) {
      access.collectAccesses(code, inst, control);
      swsb = distances.computeWait(access, FunctionalUnit.INTEGER, false);
    }
    int copy = out.appendCopy(code, inst);
    out.setSwsb(copy, swsb);
    return copy;
  }

  /** Emits only the waits for the sends that write the sources of {@code inst}. */
  void awaitSources(MachineInstructionList code, int inst) {
    access.collectAccesses(code, inst, code.control(inst));
    awaitTokens(tokens.findDestinationWaits(access, false), 0);
  }

  /** Emits waits until no token in {@code tokenMask} is pending. */
  void drainTokens(int tokenMask) {
    awaitTokens(tokenMask & tokens.writing(), tokenMask & tokens.reading() & ~tokens.writing());
  }

  private boolean needsAllPipesWait(long control) {
    return access.usesThreadState
        || followsIndirectRead
        || (InstructionControl.has(control, InstructionControl.END_OF_THREAD)
            && device.hasErratum(Erratum.WAIT_AT_END))
        || ((access.arfWrites & RegisterAccessSet.ADDRESS) != 0
            && device.hasErratum(Erratum.ADDRESS_OVERWRITE));
  }

  private int annotateInOrder(
      MachineInstructionList code,
      int inst,
      int distance,
      int destinationWaits,
      int sourceWaits,
      boolean skippable) {
    // A NoMask producer executes even if this instruction is skipped, so it needs a separate sync.
    int eligible = skippable ? ~tokens.unmasked() : -1;
    int swsb = tryCombineWaits(code, inst, distance, SbidMode.DST, destinationWaits & eligible);
    if (swsb == distance) {
      swsb = tryCombineWaits(code, inst, distance, SbidMode.SRC, sourceWaits & eligible);
    }
    int own = swsb == distance ? 0 : 1 << Swsb.token(swsb);
    awaitTokens(destinationWaits & ~own, sourceWaits & ~own);
    tokens.retireTokens(destinationWaits & own, sourceWaits & own, !skippable);
    return swsb;
  }

  /**
   * Returns {@code distance} combined with the lowest token in {@code tokenMask}, or {@code
   * distance} alone if {@code inst} cannot encode both.
   */
  private int tryCombineWaits(
      MachineInstructionList code, int inst, int distance, SbidMode mode, int tokenMask) {
    if (tokenMask == 0) {
      return distance;
    }
    int token = Swsb.ofToken(mode, Integer.numberOfTrailingZeros(tokenMask));
    Opcode opcode = code.opcode(inst);
    if (format.canEncode(opcode, distance | token)) {
      return distance | token;
    }
    int inferredPipeWait = Swsb.ofDistance(Pipe.NONE, Swsb.distance(distance)) | token;
    return impliesPipe(code, inst, Swsb.pipe(distance))
            && format.canEncode(opcode, inferredPipeWait)
        ? inferredPipeWait
        : distance;
  }

  private int annotateOutOfOrder(
      MachineInstructionList code, int inst, int distance, int destinationWaits, int sourceWaits) {
    long control = code.control(inst);
    boolean masked = !InstructionControl.has(control, InstructionControl.NO_MASK);
    if (InstructionControl.has(control, InstructionControl.END_OF_THREAD)
        && device.hasErratum(Erratum.WAIT_AT_END)) {
      awaitTokens(destinationWaits, sourceWaits);
      return distance;
    }
    // Allocating a token waits for its previous owner, so reusing an awaited token saves a sync.
    int implicitlyAwaited = computeImplicitlyAwaitedTokens(control);
    int needed = destinationWaits & implicitlyAwaited & ~jumpTokens;
    int busy = (tokens.writing() | tokens.reading()) & ~destinationWaits;
    int token =
        needed != 0 ? Integer.numberOfTrailingZeros(needed) : tokens.chooseToken(busy | jumpTokens);
    int bit = 1 << token;
    int implied = bit & implicitlyAwaited;
    awaitTokens((destinationWaits | (bit & busy)) & ~implied, sourceWaits & ~(bit & busy));
    tokens.retireTokens(implied, 0, true);
    int swsb = combineWithOwnToken(code, inst, distance, token, !(masked && mayRunEmpty));
    tokens.assignToken(token, access, masked, jumpTokens);
    issuedTokens |= bit;
    return swsb;
  }

  /**
   * Returns the tokens whose previous owner is guaranteed to have completed if the instruction with
   * {@code control} allocates them.
   */
  private int computeImplicitlyAwaitedTokens(long control) {
    if (InstructionControl.isPredicated(control)) {
      return 0;
    }
    if (InstructionControl.has(control, InstructionControl.NO_MASK)) {
      return -1;
    }
    if (InstructionControl.execSize(control) < simd) {
      return 0;
    }
    // If this instruction is skipped, every masked instruction in its block was skipped too.
    return mayRunEmpty ? tokens.getMaskedBlockTokens() : -1;
  }

  private int combineWithOwnToken(
      MachineInstructionList code, int inst, int distance, int token, boolean guaranteed) {
    int swsb = tryCombineWaits(code, inst, distance, SbidMode.SET, 1 << token);
    int own = Swsb.ofToken(SbidMode.SET, token);
    if (swsb != distance) {
      retireDistance(distance, guaranteed);
      return swsb;
    }
    int allPipesWait = Swsb.ofDistance(Pipe.ALL, Swsb.distance(distance));
    if (format.canEncode(code.opcode(inst), allPipesWait | own)) {
      retireDistance(allPipesWait, guaranteed);
      return allPipesWait | own;
    }
    emitSyncNop(distance);
    return own;
  }

  /**
   * Returns whether the source types of {@code inst} imply {@code pipe} for a distance without an
   * explicit pipe.
   */
  private static boolean impliesPipe(MachineInstructionList code, int inst, Pipe pipe) {
    long control = code.control(inst);
    if (!InstructionControl.opcode(control).isArithmetic()
        || (pipe != Pipe.FLOAT && pipe != Pipe.INTEGER)) {
      return false;
    }
    for (int index = InstructionControl.sourceCount(control) - 1; index >= 0; index--) {
      DataType type = Operand.type(code.source(inst, index));
      if (type.bytes() == Long.BYTES || type.isFloat() != (pipe == Pipe.FLOAT)) {
        return false;
      }
    }
    return true;
  }

  private void awaitTokens(int destinationWaits, int sourceWaits) {
    if ((destinationWaits | sourceWaits) != 0) {
      emitTokenSync(destinationWaits, SbidMode.DST, SyncFunction.ALLWR);
      emitTokenSync(sourceWaits, SbidMode.SRC, SyncFunction.ALLRD);
      tokens.retireTokens(destinationWaits, sourceWaits, true);
    }
  }

  private void emitTokenSync(int tokenMask, SbidMode mode, SyncFunction multiTokenFunction) {
    if (Integer.bitCount(tokenMask) == 1) {
      emitSyncNop(Swsb.ofToken(mode, Integer.numberOfTrailingZeros(tokenMask)));
    } else if (tokenMask != 0) {
      out.add(
          InstructionControl.ofSync(multiTokenFunction), NO_DESTINATION, Operand.ofUd(tokenMask));
    }
  }

  private void emitSyncNop(int swsb) {
    out.setSwsb(out.add(SYNC_NOP, NO_DESTINATION, EncodingCanonicalizer.UNUSED), swsb);
    retireDistance(swsb, true);
  }

  private void retireDistance(int swsb, boolean guaranteed) {
    if (Swsb.distance(swsb) != 0) {
      distances.retireInstructions(swsb, guaranteed);
    }
  }
}
