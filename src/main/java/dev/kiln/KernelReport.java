package dev.kiln;

import dev.kiln.elf.Metadata;
import java.util.List;
import java.util.Map;

/**
 * The part of an {@link Explanation} that describes one kernel. Cycles are a static estimate for
 * one thread, weighted by the trip counts of loops. Each {@code location} is an index in {@link
 * Explanation#locations}.
 *
 * @param metadata the kernel's SIMD width, register count and statistics
 * @param instructions the machine code. Its issue and stall cycles add up to the estimate.
 * @param busyCycles the busy cycles of each pipe of the execution unit
 * @param cyclesPerInvocation the estimate divided by the invocations that are resident in an EU
 * @param pressure the register pressure at each scheduled instruction, before spilling
 * @param liveAtPeak the values that are live where the pressure is highest
 */
public record KernelReport(
    Metadata metadata,
    List<Instruction> instructions,
    Map<String, Long> busyCycles,
    double cyclesPerInvocation,
    List<Demand> pressure,
    List<LiveValue> liveAtPeak) {
  /** What an instruction waits for before it is issued. */
  public enum Stall {
    /** Nothing. */
    NONE,
    /** Its pipe, which is still executing the producer. */
    BUSY_PIPE,
    /** The producer's result, in a register or a flag. */
    RESULT,
    /** The producer's reads of registers that it overwrites. */
    OPERAND_READ
  }

  /**
   * A machine instruction and its cost.
   *
   * @param label the label line that precedes it, or empty
   * @param text the instruction in iga64's syntax
   * @param location the source location that it was generated from
   * @param pipe the key of its pipe in {@link #busyCycles}
   * @param message for a send, its operation in words, {@link #SPILL} or {@link #FILL}; else empty
   * @param issueCycles the cycles spent issuing it
   * @param stallCycles the cycles for which it waits before that
   * @param stall the last of its waits to end
   * @param producer the index of the instruction that it waits for, or -1
   */
  public record Instruction(
      String label,
      String text,
      int location,
      String pipe,
      String message,
      long issueCycles,
      long stallCycles,
      Stall stall,
      int producer) {
    /** The message that writes a register or a private array to scratch memory. */
    public static final String SPILL = "spill";

    /** The message that reads one back. */
    public static final String FILL = "fill";
  }

  /**
   * A register-pressure sample at one instruction.
   *
   * @param registers the number of live registers
   * @param location the instruction's source location
   */
  public record Demand(int registers, int location) {}

  /**
   * A register, or the part of one that a uniform value occupies.
   *
   * @param registers 1, or that fraction
   * @param location the source location that wrote it
   * @param isPayload whether it is part of the thread's payload, and so has no location
   */
  public record LiveValue(double registers, int location, boolean isPayload) {}
}
