package dev.kiln.tools.glsl;

import dev.kiln.opengl.SourceMarks;
import dev.kiln.opengl.Words;
import dev.kiln.spirv.grammar.Decoration;
import dev.kiln.spirv.grammar.SpirvOpcode;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Restores what a shader declared in the SPIR-V that glslang generates for it. */
final class GlslangOutput {
  private GlslangOutput() {}

  /** Removes {@link PreprocessedGlsl#KEYWORD_SUFFIX} from the names of renamed identifiers. */
  static void restoreNames(GlslangModule module) {
    module
        .instructions()
        .replaceAll(words ->
            switch (GlslangModule.getOpcode(words)) {
              case OpName -> restoreName(words, 2);
              case OpMemberName -> restoreName(words, 3);
              default -> words;
            });
  }

  /**
   * Restores the source's {@code version}, and removes the binding 0 that glslang gives to each
   * OpenGL resource that is not in {@code boundNames}.
   */
  static void restoreDeclarations(GlslangModule module, int version, Set<String> boundNames) {
    module.listInstructions(SpirvOpcode.OpSource).forEach(words -> words[2] = version);
    Map<Integer, String> names = new HashMap<>();
    for (int[] words : module.listInstructions(SpirvOpcode.OpName)) {
      names.put(words[1], Words.decodeString(words, 2));
    }
    module
        .instructions()
        .removeIf(words ->
            GlslangModule.getOpcode(words) == SpirvOpcode.OpDecorate
                && words[2] == Decoration.BINDING
                && words[3] == 0
                && !boundNames.contains(names.getOrDefault(words[1], "")));
  }

  /** Adds {@code marks}, which are {@link SourceMarks}, for Kiln's linker. */
  static void addMarks(GlslangModule module, List<String> marks) {
    module.insertBefore(
        SpirvOpcode.OpName,
        marks.stream()
            .map(mark -> Words.encodeWithString(SpirvOpcode.OpSourceExtension, mark))
            .toList());
  }

  private static int[] restoreName(int[] words, int nameIndex) {
    String name = Words.decodeString(words, nameIndex);
    return name.endsWith(PreprocessedGlsl.KEYWORD_SUFFIX)
        ? Words.encodeWithString(
            GlslangModule.getOpcode(words),
            name.substring(0, name.length() - PreprocessedGlsl.KEYWORD_SUFFIX.length()),
            Arrays.copyOfRange(words, 1, nameIndex))
        : words;
  }
}
