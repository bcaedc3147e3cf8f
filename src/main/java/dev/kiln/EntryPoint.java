package dev.kiln;

import dev.kiln.elf.StageState;

/**
 * One shader of a SPIR-V module. Shaders of different stages may share a name.
 *
 * @param name the name in its {@code OpEntryPoint}
 * @param stage its stage
 */
public record EntryPoint(String name, StageState.Kind stage) {}
