/**
 * Immutable records of the state that a driver needs to launch a compiled shader, and the reader
 * that parses them from Kiln's ELF files and from any zebin. docs/abi.md specifies the contract.
 */
@NullMarked
package dev.kiln.elf;

import org.jspecify.annotations.NullMarked;
