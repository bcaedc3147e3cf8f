package dev.kiln.opengl;

import dev.kiln.elf.StageState;
import java.util.Map;

/**
 * The SPIR-V module of one stage of a program.
 *
 * @param constants the bits of specialization constants by ID, which linking makes their defaults
 */
@SuppressWarnings("ArrayRecordComponent")
public record StageModule(
    StageState.Kind stage, String entryPoint, byte[] spirv, Map<Integer, Long> constants) {
  public StageModule(StageState.Kind stage, String entryPoint, byte[] spirv) {
    this(stage, entryPoint, spirv, Map.of());
  }

  public StageModule withConstants(Map<Integer, Long> constants) {
    return new StageModule(stage, entryPoint, spirv, constants);
  }
}
