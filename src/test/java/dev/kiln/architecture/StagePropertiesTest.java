package dev.kiln.architecture;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.lang.classfile.ClassModel;
import java.lang.classfile.CodeElement;
import java.lang.classfile.MethodModel;
import java.lang.classfile.instruction.FieldInstruction;
import java.lang.reflect.AccessFlag;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;

/**
 * Code must test a property of {@code StageState.Kind}, such as {@code hasWorkgroup}, instead of
 * comparing with {@code COMPUTE}: a comparison would silently exclude a new stage with that
 * property.
 */
class StagePropertiesTest {
  private static final String STAGE_CLASS = "dev/kiln/elf/StageState$Kind";

  /** The methods that produce the constant as a value, or that apply to this stage alone. */
  private static final Set<String> EXPECTED_READERS =
      Set.of(
          "dev/kiln/elf/ComputeState.kind",
          "dev/kiln/intel/stage/ComputeStage.beginLowering",
          "dev/kiln/tools/fossilize/Fossilize.<clinit>",
          "dev/kiln/tools/glsl/SourceStage.<clinit>",
          // Only a compute shader is a Level Zero kernel, which has a .ze_info section.
          "dev/kiln/intel/abi/ElfWriter.write",
          "dev/kiln/ir/ShaderInfo.<init>",
          "dev/kiln/ir/ShaderInfo.clear",
          "dev/kiln/spirv/reader/EntryPointOperands.readStage");

  @Test
  void forbidsComparisonsWithComputeStage() throws Exception {
    Set<String> readers = new TreeSet<>();
    for (ClassModel type : ProductClasses.parseClassFiles()) {
      String className = type.thisClass().asInternalName();
      // javac puts the lookup table of a switch on an enum in a synthetic class.
      if (className.equals(STAGE_CLASS) || type.flags().has(AccessFlag.SYNTHETIC)) {
        continue;
      }
      for (MethodModel method : type.methods()) {
        if (method.code().stream()
            .flatMap(code -> code.elementStream())
            .anyMatch(StagePropertiesTest::readsComputeStage)) {
          readers.add(className + "." + method.methodName());
        }
      }
    }
    assertEquals(EXPECTED_READERS, readers);
  }

  private static boolean readsComputeStage(CodeElement element) {
    return element instanceof FieldInstruction field
        && field.owner().asInternalName().equals(STAGE_CLASS)
        && field.name().equalsString("COMPUTE");
  }
}
