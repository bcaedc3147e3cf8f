package dev.kiln;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.kiln.testing.TestShaders;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class CompilerLifecycleTest {
  private static final CompileOptions OPTIONS = CompileOptions.of(Gpu.TGL);

  static byte[] createEmptyShader() {
    return TestShaders.compileGlsl("comp", "void main() {}");
  }

  @Test
  void rejectsUseAfterClose() {
    Compiler compiler = new Compiler();
    compiler.close();
    compiler.close();
    assertThrows(IllegalStateException.class, () -> compiler.compile(createEmptyShader(), OPTIONS));
    assertThrows(IllegalStateException.class, compiler::ir);
  }

  @Test
  void propagatesExceptionOfClosedSegment() {
    MemorySegment spirv;
    try (Arena arena = Arena.ofShared()) {
      spirv = arena.allocateFrom(ValueLayout.JAVA_BYTE, createEmptyShader());
    }
    try (Compiler compiler = new Compiler()) {
      assertThrows(IllegalStateException.class, () -> compiler.compile(spirv, OPTIONS));
      assertThrows(IllegalStateException.class, () -> compiler.load(spirv));
      assertThrows(
          IllegalStateException.class,
          () ->
              compiler.compileInto(
                  MemorySegment.ofArray(createEmptyShader()), OPTIONS, createClosedSegment()));
    }
  }

  private static MemorySegment createClosedSegment() {
    try (Arena arena = Arena.ofShared()) {
      return arena.allocate(1 << 16);
    }
  }

  @Test
  void propagatesExceptionOfSegmentConfinedToAnotherThread() {
    try (Arena arena = Arena.ofConfined();
        Compiler compiler = new Compiler()) {
      MemorySegment spirv = arena.allocateFrom(ValueLayout.JAVA_BYTE, createEmptyShader());
      Throwable thrown =
          CompletableFuture.runAsync(
                  () -> compiler.compile(spirv, OPTIONS), task -> new Thread(task).start())
              .handle((_, failure) -> failure)
              .join();
      assertInstanceOf(WrongThreadException.class, thrown.getCause());
    }
  }

  @Test
  void propagatesExceptionsOfCallbacksAndStaysUsable() {
    var expected = new UnsupportedOperationException();
    byte[] spirv = createEmptyShader();
    CompileOptions throwing =
        OPTIONS.withCancellation(() -> {
          throw expected;
        });
    try (Compiler compiler = new Compiler()) {
      assertSame(
          expected, assertThrows(RuntimeException.class, () -> compiler.compile(spirv, throwing)));
      compiler.observePasses(_ -> {
        throw expected;
      });
      assertSame(
          expected, assertThrows(RuntimeException.class, () -> compiler.compile(spirv, OPTIONS)));
      compiler.observePasses(null);
      assertThrows(CompileException.class, () -> compiler.compile(new byte[20], OPTIONS));
      assertEquals(List.of(), compiler.compile(spirv, OPTIONS).verify());
    }
  }

  @Test
  void rejectsSecondThreadDuringCompilation() {
    List<Throwable> exceptions = new ArrayList<>();
    try (Compiler compiler = new Compiler()) {
      compiler.observePasses(_ ->
          exceptions.add(
              CompletableFuture.runAsync(compiler::close).handle((_, thrown) -> thrown).join()));
      assertThrows(
          CompileException.class,
          () -> compiler.compile(createEmptyShader(), OPTIONS.withEntry("absent")));
    }
    assertEquals(1, exceptions.size());
    assertInstanceOf(IllegalStateException.class, exceptions.getFirst().getCause());
  }
}
