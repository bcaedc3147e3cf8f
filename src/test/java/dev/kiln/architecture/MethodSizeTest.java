package dev.kiln.architecture;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import java.lang.classfile.Attributes;
import java.lang.classfile.ClassModel;
import java.lang.classfile.MethodModel;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class MethodSizeTest {
  /** HotSpot's HugeMethodLimit: it never compiles a longer method. */
  private static final int MAX_BYTECODE_SIZE = 8000;

  @Test
  void keepsEveryMethodBelowHugeMethodLimit() throws Exception {
    List<ClassModel> classes = ProductClasses.parseClassFiles();
    assertFalse(classes.isEmpty());
    List<String> oversizedMethods = new ArrayList<>();
    for (ClassModel type : classes) {
      for (MethodModel method : type.methods()) {
        int codeLength =
            method.findAttribute(Attributes.code()).map(code -> code.codeLength()).orElse(0);
        // A class initializer runs once, so it is interpreted regardless of its size.
        if (codeLength > MAX_BYTECODE_SIZE && !method.methodName().equalsString("<clinit>")) {
          oversizedMethods.add(
              type.thisClass().asInternalName() + "." + method.methodName() + ": " + codeLength);
        }
      }
    }
    assertEquals(List.of(), oversizedMethods);
  }
}
