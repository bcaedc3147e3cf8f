package dev.kiln.tools.glsl;

import static dev.kiln.tools.glsl.NativeFunctions.callLong;
import static dev.kiln.tools.glsl.NativeFunctions.callPointer;
import static dev.kiln.tools.glsl.NativeFunctions.callVoid;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BOOLEAN;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** The structures and enumerators of glslang's C interface. */
final class Glslang {
  static final int SOURCE_GLSL = 1;
  static final int SOURCE_HLSL = 2;
  static final int CLIENT_VULKAN = 1;
  static final int TARGET_SPV = 1;
  private static final int NO_PROFILE = 1;

  // glslang_input_t starts with six enumerators, and ends with include callbacks that stay null.
  private static final int INPUT_BYTES = 96;
  private static final int CODE_OFFSET = 24;
  private static final int VERSION_OFFSET = 32;
  private static final int PROFILE_OFFSET = 36;
  private static final int MESSAGES_OFFSET = 48;
  private static final int RESOURCE_OFFSET = 56;

  // glslang_spv_options_t is a sequence of flags and pointers, smaller than this size.
  private static final int SPV_OPTIONS_BYTES = 64;
  private static final int GENERATE_DEBUG_INFO_OFFSET = 0;
  private static final int DISABLE_OPTIMIZER_OFFSET = 2;

  private Glslang() {}

  static int encodeStage(SourceStage stage) {
    return switch (stage) {
      case VERTEX -> 0;
      case TESS_CONTROL -> 1;
      case TESS_EVALUATION -> 2;
      case GEOMETRY -> 3;
      case FRAGMENT -> 4;
      case COMPUTE -> 5;
      case RAY_GENERATION -> 6;
      case INTERSECTION -> 7;
      case ANY_HIT -> 8;
      case CLOSEST_HIT -> 9;
      case MISS -> 10;
      case CALLABLE -> 11;
      case TASK -> 12;
      case MESH -> 13;
    };
  }

  /**
   * Creates a {@code glslang_input_t}.
   *
   * @param enumerators the language, stage, client and its version, and target and its version;
   *     omitted ones are "none"
   * @param limits a {@code glslang_resource_t}
   */
  static MemorySegment createInput(
      Arena arena,
      int[] enumerators,
      MemorySegment code,
      int defaultVersion,
      int messages,
      MemorySegment limits) {
    MemorySegment input = arena.allocate(INPUT_BYTES, ADDRESS.byteAlignment());
    input.copyFrom(MemorySegment.ofArray(enumerators));
    input.set(ADDRESS, CODE_OFFSET, code);
    input.set(JAVA_INT, VERSION_OFFSET, defaultVersion);
    input.set(JAVA_INT, PROFILE_OFFSET, NO_PROFILE);
    input.set(JAVA_INT, MESSAGES_OFFSET, messages);
    input.set(ADDRESS, RESOURCE_OFFSET, limits);
    return input;
  }

  /** Records the file that the lines of {@code stage} refer to, and its {@code text}. */
  static void setSource(
      Arena arena, MemorySegment program, int stage, String fileName, String text) {
    MemorySegment nativeText = arena.allocateFrom(text);
    callVoid("glslang_program_set_source_file", program, stage, arena.allocateFrom(fileName));
    callVoid(
        "glslang_program_add_source_text", program, stage, nativeText, nativeText.byteSize() - 1);
  }

  /** Returns the unoptimized SPIR-V of one stage of a linked {@code program}. */
  static byte[] generateModule(Arena arena, MemorySegment program, int stage, boolean hasLineInfo) {
    MemorySegment options = arena.allocate(SPV_OPTIONS_BYTES, ADDRESS.byteAlignment());
    options.set(JAVA_BOOLEAN, DISABLE_OPTIMIZER_OFFSET, true);
    options.set(JAVA_BOOLEAN, GENERATE_DEBUG_INFO_OFFSET, hasLineInfo);
    callVoid("glslang_program_SPIRV_generate_with_options", program, stage, options);
    return NativeFunctions.readWords(
        callPointer("glslang_program_SPIRV_get_ptr", program),
        callLong("glslang_program_SPIRV_get_size", program));
  }
}
