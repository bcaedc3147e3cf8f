package dev.kiln.elf;

/**
 * The range of each input URB entry that is pushed to registers, in units of two slots (32 bytes).
 *
 * @param offset the first unit
 * @param length the number of units
 */
public record UrbRead(int offset, int length) {}
