package dev.kiln.opengl;

import dev.kiln.elf.StageState;
import dev.kiln.spirv.grammar.Decoration;
import dev.kiln.spirv.grammar.StorageClass;
import java.util.List;

/** The link errors of OpenGL that neither glslang nor the assignment of locations finds. */
final class ProgramRules {
  private ProgramRules() {}

  /** Checks the combination of {@code modules}, which are in pipeline order. */
  static void checkStages(List<ModuleEditor> modules, boolean isSeparable) {
    List<StageState.Kind> stages = modules.stream().map(ModuleEditor::stage).toList();
    if (stages.stream().distinct().count() < stages.size()) {
      throw ProgramException.ofLink("two modules have the same stage: " + stages);
    }
    if (stages.size() > 1 && stages.getLast().hasWorkgroup()) {
      throw ProgramException.ofLink("a compute shader cannot be linked with another stage");
    }
    StageState.Kind first = stages.getFirst();
    if (!isSeparable && first.isPreRasterization() && first != StageState.Kind.VERTEX) {
      throw ProgramException.ofLink("the " + first + " stage needs a vertex shader");
    }
  }

  static void checkVertexShader(ModuleEditor module) {
    if (isDesktopBefore(module, 140)
        && module
            .findVariable(StorageClass.OUTPUT, "gl_Position")
            .filter(new VariableUses(module)::isWritten)
            .isEmpty()) {
      throw ProgramException.ofLink("before GLSL 1.40, a vertex shader must write gl_Position");
    }
  }

  /** Checks two varyings that match by name. The next stage reads {@code input}. */
  static void checkVaryings(StageVarying output, StageVarying input) {
    ModuleEditor module = input.module();
    if (input.isPredefined()) {
      return;
    }
    if (!output.isUsed() && isDesktopBefore(module, 130)) {
      throw ProgramException.ofLink(
          "varying '" + input.getMatchingName() + "' is read, but never written");
    }
    if (module.header().getSourceVersion() < (module.header().isSourceEs() ? 300 : 420)
        && !output.module().header().hasSourceExtension(SourceMarks.ALL_INVARIANT)
        && output.hasDecoration(Decoration.INVARIANT)
            != input.hasDecoration(Decoration.INVARIANT)) {
      throw ProgramException.ofLink(
          "varying '" + input.getMatchingName() + "' is invariant in only one stage");
    }
    if (output.getVertexType().countSlots() != input.getVertexType().countSlots()) {
      throw ProgramException.ofLink(
          "varying '%s' is written as %s and read as %s"
              .formatted(input.getMatchingName(), output.getVertexType(), input.getVertexType()));
    }
  }

  private static boolean isDesktopBefore(ModuleEditor module, int version) {
    return !module.header().isSourceEs() && module.header().getSourceVersion() < version;
  }
}
