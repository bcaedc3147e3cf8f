package dev.kiln;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.intel.mir.MachineBuilder;
import dev.kiln.intel.mir.VirtualRegisters;
import dev.kiln.ir.Ir;
import dev.kiln.ir.build.Shader;
import dev.kiln.testing.Corpus;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Corrupts the result of one pass during a compile, and checks that the failure names the pass. */
class ValidationOptionTest {
  private static final byte[] MODULE = Corpus.readModule("pbr/forward.frag");
  private static final CompileOptions OPTIONS =
      CompileOptions.of(Gpu.TGL).withSimd(16).withRegisterBudget(48).withValidation(true);

  @AutoClose private final Compiler compiler = new Compiler();

  @ParameterizedTest
  @EnumSource(names = {"TGL", "DG2", "LNL", "PTL"})
  void producesSameElfWithValidation(Gpu gpu) {
    CompileOptions options = CompileOptions.of(gpu).withRegisterBudget(48);
    assertArrayEquals(
        compiler.compile(MODULE, options.withValidation(false)).elf(),
        compiler.compile(MODULE, options.withValidation(true)).elf());
  }

  @ParameterizedTest
  @ValueSource(strings = {"translate", "flatten", "lower", "code-motion"})
  void reportsInvalidIr(String pass) throws IllegalAccessException {
    Shader shader = findComponent(Shader.class);
    assertReported(
        pass,
        () -> shader.ir().setRegion(Ir.FIRST, shader.ir().size() - 1),
        "invalid IR at %" + Ir.FIRST);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"select", "machine-dead-code", "relieve-pressure", "schedule", "spill", "assign"})
  void reportsInvalidMachineIr(String pass) throws IllegalAccessException {
    MachineBuilder machine = findComponent(MachineBuilder.class);
    assertReported(
        pass,
        () -> machine.code().truncate(machine.code().size() - 1),
        "the last instruction does not end the thread");
  }

  /** A vreg that is marked as incoming after allocation has a live interval that was not used. */
  @ParameterizedTest
  @ValueSource(strings = {"allocate", "spill"})
  void reportsInvalidAllocation(String pass) throws IllegalAccessException {
    VirtualRegisters registers = findComponent(MachineBuilder.class).registers();
    assertReported(
        pass.equals("spill") ? OPTIONS : OPTIONS.withSimd(8).withRegisterBudget(128),
        pass,
        () -> registers.addFlags(0, registers.count(), VirtualRegisters.INCOMING),
        "is in the thread payload");
  }

  private void assertReported(String pass, Runnable corruption, String reason) {
    assertReported(OPTIONS, pass, corruption, reason);
  }

  private void assertReported(
      CompileOptions options, String pass, Runnable corruption, String reason) {
    compiler.observePasses(name -> {
      if (name.equals(pass)) {
        corruption.run();
      }
    });
    CompileException failure =
        assertThrows(CompileException.class, () -> compiler.compile(MODULE, options));
    String message = String.valueOf(failure.getMessage());
    assertEquals(CompileException.Kind.INTERNAL, failure.kind());
    assertTrue(
        message.contains("after pass '" + pass + "': ") && message.contains(reason), message);
  }

  /** Searches the compiler's fields, because the API gives no write access to the code. */
  private <T> T findComponent(Class<T> type) throws IllegalAccessException {
    Deque<Object> worklist = new ArrayDeque<>(List.of(compiler));
    Set<Object> visited = Collections.newSetFromMap(new IdentityHashMap<>());
    while (!type.isInstance(worklist.element())) {
      Object owner = worklist.remove();
      for (Field field : owner.getClass().getDeclaredFields()) {
        if (field.getType().getName().startsWith("dev.kiln.")
            && !Modifier.isStatic(field.getModifiers())) {
          field.setAccessible(true);
          Object value = field.get(owner);
          if (value != null && visited.add(value)) {
            worklist.add(value);
          }
        }
      }
    }
    return type.cast(worklist.element());
  }
}
