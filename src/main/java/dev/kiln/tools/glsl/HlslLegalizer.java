package dev.kiln.tools.glsl;

import static dev.kiln.tools.glsl.NativeFunctions.callInt;
import static dev.kiln.tools.glsl.NativeFunctions.callPointer;
import static dev.kiln.tools.glsl.NativeFunctions.callVoid;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * Runs the legalization passes of SPIRV-Tools, which resolve the resources that HLSL keeps in local
 * variables. The validator is off: glslang mixes signed and unsigned operands, as in {@code
 * InterlockedAdd(0, 1)}, which the validator rejects and Kiln's translator accepts.
 */
final class HlslLegalizer {
  private HlslLegalizer() {}

  static byte[] legalizeModule(byte[] module) {
    MemorySegment optimizer =
        callPointer("spvOptimizerCreate", SpirvAssembler.SPV_ENV_UNIVERSAL_1_6);
    MemorySegment options = callPointer("spvOptimizerOptionsCreate");
    try (Arena arena = Arena.ofConfined()) {
      callVoid("spvOptimizerOptionsSetRunValidator", options, false);
      callVoid("spvOptimizerRegisterLegalizationPasses", optimizer);
      MemorySegment words = arena.allocateFrom(JAVA_BYTE, module);
      long wordCount = module.length / Integer.BYTES;
      MemorySegment binary = arena.allocate(ADDRESS);
      if (callInt("spvOptimizerRun", optimizer, words, wordCount, binary, options) != 0) {
        // Most modules need no legalization, and the translator reports the error in the others.
        return module;
      }
      return NativeFunctions.takeBinary(binary.get(ADDRESS, 0));
    } finally {
      callVoid("spvOptimizerOptionsDestroy", options);
      callVoid("spvOptimizerDestroy", optimizer);
    }
  }
}
