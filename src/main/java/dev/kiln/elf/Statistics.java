package dev.kiln.elf;

/**
 * The static statistics of a shader's code.
 *
 * @param instructions the number of instructions other than {@code nop} and {@code sync.nop}
 * @param sends the number of messages other than spills and fills
 * @param loops the number of loops
 * @param cycles the estimated cycle count of one thread
 * @param spills the number of messages that write registers or private arrays to scratch memory
 * @param fills the number of messages that read them back
 * @param codeBytes the code size in bytes
 */
public record Statistics(
    int instructions, int sends, int loops, int cycles, int spills, int fills, int codeBytes) {}
