package dev.kiln.tools.glsl;

import static dev.kiln.tools.glsl.NativeFunctions.callInt;
import static dev.kiln.tools.glsl.NativeFunctions.callPointer;
import static dev.kiln.tools.glsl.NativeFunctions.callVoid;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * Calls the SPIRV-Tools assembler inside shaderc's library. shaderc's own entry point ignores the
 * target environment, and therefore rejects instructions newer than SPIR-V 1.0.
 */
@SuppressWarnings("restricted")
final class SpirvAssembler {
  static final int SPV_ENV_UNIVERSAL_1_6 = 24;
  private static final int VERSION_OFFSET = 4;

  // spv_diagnostic_t is a line from 0, a column, an index and the message's address.
  private static final int DIAGNOSTIC_BYTES = 32;
  private static final int MESSAGE_OFFSET = 24;

  private SpirvAssembler() {}

  static byte[] assemble(String text, String name, TargetEnvironment environment) {
    MemorySegment context = callPointer("spvContextCreate", SPV_ENV_UNIVERSAL_1_6);
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment source = arena.allocateFrom(NonSemanticOpcodes.replaceNames(text));
      MemorySegment binary = arena.allocate(ADDRESS);
      MemorySegment diagnostic = arena.allocate(ADDRESS);
      if (callInt("spvTextToBinary", context, source, source.byteSize() - 1, binary, diagnostic)
          != 0) {
        throw new SourceException(name + takeMessage(diagnostic.get(ADDRESS, 0)));
      }
      byte[] module = NativeFunctions.takeBinary(binary.get(ADDRESS, 0));
      ByteBuffer.wrap(module)
          .order(ByteOrder.nativeOrder())
          .putInt(VERSION_OFFSET, environment.encodeSpirvVersion());
      return module;
    } finally {
      callVoid("spvContextDestroy", context);
    }
  }

  private static String takeMessage(MemorySegment pointer) {
    if (pointer.address() == 0) {
      return ": error: this is not SPIR-V assembly";
    }
    MemorySegment diagnostic = pointer.reinterpret(DIAGNOSTIC_BYTES);
    long line = diagnostic.get(JAVA_LONG, 0) + 1;
    String message = NativeFunctions.readString(diagnostic.get(ADDRESS, MESSAGE_OFFSET));
    callVoid("spvDiagnosticDestroy", diagnostic);
    return ":" + line + ": error: " + message;
  }
}
