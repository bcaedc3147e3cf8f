package dev.kiln.tools.glsl;

import java.lang.foreign.Arena;
import java.nio.ByteBuffer;

/** UTF-8 for shaderc. LWJGL's own String overloads use a stack that a long source overflows. */
final class NativeUtf8 {
  private NativeUtf8() {}

  static ByteBuffer encodeTerminated(String text, Arena arena) {
    return arena.allocateFrom(text).asByteBuffer();
  }

  static ByteBuffer encodeUnterminated(String text, Arena arena) {
    ByteBuffer bytes = encodeTerminated(text, arena);
    return bytes.limit(bytes.limit() - 1);
  }
}
