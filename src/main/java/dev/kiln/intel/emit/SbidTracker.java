package dev.kiln.intel.emit;

import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.device.Erratum;
import dev.kiln.intel.isa.RegisterSet;
import dev.kiln.intel.isa.Swsb;

/**
 * Tracks the scoreboard tokens (SBIDs) of in-flight out-of-order instructions, and the registers
 * that they access.
 *
 * <p>The pending state of a path is one long that packs the reading and writing tokens, so paths
 * merge with a bitwise OR. A token's register masks are shared by all paths: while it is pending on
 * an unresolved jump, a new owner adds to the masks instead of replacing them.
 */
final class SbidTracker {

  // The registers that each token's instructions read and write.
  private final RegisterSet[] readRegisters = new RegisterSet[Swsb.MAX_TOKENS];
  private final RegisterSet[] writtenRegisters = new RegisterSet[Swsb.MAX_TOKENS];
  // The summary masks of those sets.
  private final long[] readSummaries = new long[Swsb.MAX_TOKENS];
  private final long[] writeSummaries = new long[Swsb.MAX_TOKENS];

  /** The registers that the current query compares with those of the pending tokens. */
  private final RegisterSet queried = new RegisterSet();

  private int allTokens;
  private int next;

  /** The tokens whose instructions may not have read their sources. */
  private int reading;

  /** The tokens whose instructions may not have written their results. */
  private int writing;

  /** The tokens whose instructions ignore the execution mask. */
  private int unmasked;

  /**
   * The tokens whose instructions read a descriptor from the address register, on devices where
   * overwriting it needs a wait.
   */
  private int addressed;

  private boolean tracksAddress;

  /** The tokens that were pending at the start of the current block. */
  private int inherited;

  /**
   * The inherited tokens that were retired only by a skippable wait. A NoMask instruction executes
   * even if all channels of the block are disabled, so it must wait for them again.
   */
  private long possiblyPending;

  /** The possibly pending tokens for which the current block has no guaranteed wait yet. */
  private long possiblyPendingInBlock;

  // Summary masks, as in RegisterAccessSet, of a superset of the pending tokens' registers.
  private long readSummary;
  private long writeSummary;

  SbidTracker() {
    for (int token = 0; token < Swsb.MAX_TOKENS; token++) {
      readRegisters[token] = new RegisterSet();
      writtenRegisters[token] = new RegisterSet();
    }
  }

  void begin(DeviceInfo device) {
    allTokens = -1 >>> (Swsb.MAX_TOKENS - device.tokenCount());
    next = 0;
    reading = 0;
    writing = 0;
    unmasked = 0;
    addressed = 0;
    tracksAddress = device.hasErratum(Erratum.DESCRIPTOR_OVERWRITE);
    beginBlock(false);
  }

  void beginBlock(boolean mayRunEmpty) {
    inherited = reading | writing;
    possiblyPending = mayRunEmpty ? possiblyPending : 0;
    possiblyPendingInBlock = possiblyPending;
    updateSummaries();
  }

  /** Returns the tokens that must complete before the instruction with {@code access} starts. */
  int findDestinationWaits(RegisterAccessSet access, boolean skippable) {
    if (((access.readSummary | access.writeSummary) & writeSummary) == 0) {
      return 0;
    }
    queried.clear();
    access.addReadsTo(queried);
    access.addWritesTo(queried);
    return findConflictingTokens(skippable ? writing : getPossiblyWriting(), writtenRegisters);
  }

  /**
   * Returns the tokens that must have read their sources before the instruction with {@code access}
   * starts.
   */
  int findSourceWaits(RegisterAccessSet access, boolean skippable) {
    if ((access.arfWrites & RegisterAccessSet.ADDRESS) != 0) {
      return reading & addressed;
    }
    if ((access.writeSummary & readSummary) == 0) {
      return 0;
    }
    queried.clear();
    access.addWritesTo(queried);
    return findConflictingTokens(skippable ? reading : getPossiblyReading(), readRegisters);
  }

  int reading() {
    return reading;
  }

  int writing() {
    return writing;
  }

  int unmasked() {
    return unmasked;
  }

  /**
   * Returns the tokens that are owned only by masked instructions of the current block, on every
   * path.
   */
  int getMaskedBlockTokens() {
    return ~(unmasked | inherited | extractTokens(possiblyPending));
  }

  void retireTokens(int completed, int read, boolean guaranteed) {
    long retired = packState(completed, completed | read);
    if (guaranteed) {
      possiblyPendingInBlock &= ~retired;
    } else {
      long unconfirmed = retired & getPendingState() & packState(inherited, inherited);
      possiblyPending |= unconfirmed;
      possiblyPendingInBlock |= unconfirmed;
    }
    writing &= ~completed;
    reading &= ~(completed | read);
    updateSummaries();
  }

  /**
   * Returns the next token in round-robin order, skipping those in {@code avoided} if another is
   * available.
   */
  int chooseToken(int avoided) {
    int free = allTokens & ~(avoided | extractTokens(possiblyPending));
    int candidates = free != 0 ? free : allTokens;
    int atOrAfterNext = candidates & (-1 << next);
    int token = Integer.numberOfTrailingZeros(atOrAfterNext != 0 ? atOrAfterNext : candidates);
    next = (token + 1) % Swsb.MAX_TOKENS;
    return token;
  }

  /**
   * Assigns {@code token} to the instruction with {@code access}. {@code jumpTokens} are the tokens
   * that are pending on other paths.
   */
  void assignToken(int token, RegisterAccessSet access, boolean masked, int jumpTokens) {
    int bit = 1 << token;
    boolean shared = ((jumpTokens | extractTokens(possiblyPending)) & bit) != 0;
    inherited &= ~bit;
    if (!shared) {
      readRegisters[token].clear();
      writtenRegisters[token].clear();
    }
    access.addReadsTo(readRegisters[token]);
    access.addWritesTo(writtenRegisters[token]);
    readSummaries[token] = readRegisters[token].computeSummary();
    writeSummaries[token] = writtenRegisters[token].computeSummary();
    unmasked = (shared ? unmasked : unmasked & ~bit) | (masked ? 0 : bit);
    boolean usesAddress = tracksAddress && (access.arfReads & RegisterAccessSet.ADDRESS) != 0;
    addressed = (shared ? addressed : addressed & ~bit) | (usesAddress ? bit : 0);
    reading |= bit;
    writing |= access.writeSummary == 0 ? 0 : bit;
    readSummary |= access.readSummary;
    writeSummary |= access.writeSummary;
  }

  /** Returns the current pending state, which a jump propagates to its target. */
  long getPendingState() {
    return packState(writing, reading);
  }

  /**
   * Returns the tokens that are reading or writing in {@code pending}, a result of {@link
   * #getPendingState}.
   */
  static int extractTokens(long pending) {
    return (int) (pending | pending >>> Swsb.MAX_TOKENS);
  }

  /**
   * Merges the state {@code pending} of an incoming jump. Call it just before {@link #beginBlock}.
   */
  void mergePendingState(long pending) {
    reading |= (int) pending;
    writing |= (int) (pending >>> Swsb.MAX_TOKENS);
  }

  private static long packState(int writing, int reading) {
    return (long) writing << Swsb.MAX_TOKENS | Integer.toUnsignedLong(reading);
  }

  private int getPossiblyReading() {
    return reading | (int) possiblyPendingInBlock;
  }

  private int getPossiblyWriting() {
    return writing | (int) (possiblyPendingInBlock >>> Swsb.MAX_TOKENS);
  }

  private int findConflictingTokens(int tokens, RegisterSet[] tokenRegisters) {
    int found = 0;
    for (int remaining = tokens; remaining != 0; remaining &= remaining - 1) {
      int token = Integer.numberOfTrailingZeros(remaining);
      if (tokenRegisters[token].intersects(queried)) {
        found |= 1 << token;
      }
    }
    return found;
  }

  private void updateSummaries() {
    readSummary = computeSummary(getPossiblyReading(), readSummaries);
    writeSummary = computeSummary(getPossiblyWriting(), writeSummaries);
  }

  private static long computeSummary(int tokens, long[] tokenSummaries) {
    long summary = 0;
    for (int remaining = tokens; remaining != 0; remaining &= remaining - 1) {
      int token = Integer.numberOfTrailingZeros(remaining);
      summary |= tokenSummaries[token];
    }
    return summary;
  }
}
