package dev.kiln;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class CompilerTest {
  private static final CompileOptions OPTIONS = CompileOptions.of(Gpu.TGL);

  @AutoClose private final Compiler compiler = new Compiler();
  private final byte[] spirv = CompilerLifecycleTest.createEmptyShader();

  @Test
  void producesSameElfForEveryBufferType() {
    byte[] elf = compiler.compile(spirv, OPTIONS).elf();
    ByteBuffer unaligned = ByteBuffer.allocateDirect(spirv.length + 1).put(1, spirv).position(1);
    assertArrayEquals(elf, compiler.compile(unaligned, OPTIONS).elf());
    byte[] destination = new byte[elf.length];
    assertEquals(
        elf.length,
        compiler.compileInto(
            MemorySegment.ofArray(spirv), OPTIONS, MemorySegment.ofArray(destination)));
    assertArrayEquals(elf, destination);
  }

  @Test
  void staysUsableAfterFailures() {
    byte[] elf = compiler.compile(spirv, OPTIONS).elf();
    assertFails(CompileException.Kind.INVALID, () -> compiler.compile(new byte[64], OPTIONS));
    assertFails(
        CompileException.Kind.ENTRY_POINT,
        () -> compiler.compile(spirv, OPTIONS.withEntry("absent")));
    assertFails(
        CompileException.Kind.BUFFER_TOO_SMALL,
        () ->
            compiler.compileInto(
                MemorySegment.ofArray(spirv), OPTIONS, MemorySegment.ofArray(new byte[8])));
    assertArrayEquals(elf, compiler.compile(spirv, OPTIONS).elf());
  }

  private static void assertFails(CompileException.Kind kind, Runnable compile) {
    assertEquals(kind, assertThrows(CompileException.class, compile::run).kind());
  }
}
