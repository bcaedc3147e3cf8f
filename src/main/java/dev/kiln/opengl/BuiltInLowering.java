package dev.kiln.opengl;

import dev.kiln.elf.StageState;
import dev.kiln.spirv.grammar.Decoration;
import dev.kiln.spirv.grammar.ExecutionMode;
import dev.kiln.spirv.grammar.OpcodeClass;
import dev.kiln.spirv.grammar.SpirvOpcode;
import dev.kiln.spirv.grammar.StorageClass;

/**
 * Lowers the built-ins and pragmas whose form or value differs between GLSL for OpenGL and Vulkan.
 */
final class BuiltInLowering {
  private BuiltInLowering() {}

  static void lowerModule(ModuleEditor module) {
    convertUniformsToInputs(module);
    if (module.stage() == StageState.Kind.VERTEX) {
      // glslang declares gl_VertexID and gl_InstanceID in every vertex shader.
      VariableUses uses = new VariableUses(module);
      module.listVariables(StorageClass.INPUT).stream()
          .filter(input -> module.annotations().hasDecoration(input.id(), Decoration.BUILT_IN))
          .filter(input -> !uses.isUsed(input))
          .forEach(module::removeVariable);
    }
    ModuleHeader header = module.header();
    if (header.hasSourceExtension(SourceMarks.ALL_INVARIANT)) {
      for (GlobalVariable output : module.listVariables(StorageClass.OUTPUT)) {
        module.annotations().setDecoration(output.id(), Decoration.INVARIANT);
      }
    }
    if (module.stage().hasWorkgroup()
        && !header.hasMode(ExecutionMode.DerivativeGroupQuadsKHR)
        && !header.hasMode(ExecutionMode.DerivativeGroupLinearKHR)) {
      replaceDerivativesByZero(module);
    }
  }

  /** GLSL declares gl_SubGroupSizeARB as a uniform. */
  private static void convertUniformsToInputs(ModuleEditor module) {
    for (GlobalVariable variable : module.listVariables(StorageClass.UNIFORM_CONSTANT)) {
      if (module.annotations().hasDecoration(variable.id(), Decoration.BUILT_IN)) {
        module.setStorageClass(variable, StorageClass.INPUT);
      }
    }
  }

  private static void replaceDerivativesByZero(ModuleEditor module) {
    module.rewriteCode((cursor, builder) -> {
      if (cursor.opcode().opcodeClass == OpcodeClass.DERIVATIVE) {
        int type = cursor.word(CodeCursor.RESULT_TYPE);
        int zero = module.globals().declare(SpirvOpcode.OpConstantNull, type);
        builder.emitInstruction(
            SpirvOpcode.OpCopyObject, type, cursor.word(CodeCursor.RESULT), zero);
      } else {
        builder.copyInstruction(cursor);
      }
    });
  }
}
