package dev.kiln.tools.glsl;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.lwjgl.util.shaderc.Shaderc;

/**
 * Calls the C interfaces of glslang and SPIRV-Tools, which shaderc's library exports and LWJGL does
 * not bind. The Java type of each argument determines its C type.
 */
@SuppressWarnings("restricted")
final class NativeFunctions {
  // spv_binary_t is the words' address and their count.
  private static final int BINARY_BYTES = 16;
  private static final int WORD_COUNT_OFFSET = 8;

  private static final Map<String, MethodHandle> HANDLES = new ConcurrentHashMap<>();

  private NativeFunctions() {}

  static void callVoid(String function, Object... arguments) {
    callFunction(function, FunctionDescriptor.ofVoid(getLayouts(arguments)), arguments);
  }

  static int callInt(String function, Object... arguments) {
    return (int) callFunction(function, describeFunction(JAVA_INT, arguments), arguments);
  }

  static long callLong(String function, Object... arguments) {
    return (long) callFunction(function, describeFunction(JAVA_LONG, arguments), arguments);
  }

  static MemorySegment callPointer(String function, Object... arguments) {
    return (MemorySegment) callFunction(function, describeFunction(ADDRESS, arguments), arguments);
  }

  static String readString(MemorySegment pointer) {
    return pointer.reinterpret(Integer.MAX_VALUE).getString(0);
  }

  static byte[] readWords(MemorySegment pointer, long wordCount) {
    return pointer.reinterpret(wordCount * Integer.BYTES).toArray(JAVA_BYTE);
  }

  /** Destroys an {@code spv_binary} and returns its module. */
  static byte[] takeBinary(MemorySegment pointer) {
    MemorySegment binary = pointer.reinterpret(BINARY_BYTES);
    byte[] module = readWords(binary.get(ADDRESS, 0), binary.get(JAVA_LONG, WORD_COUNT_OFFSET));
    callVoid("spvBinaryDestroy", binary);
    return module;
  }

  private static FunctionDescriptor describeFunction(ValueLayout result, Object[] arguments) {
    return FunctionDescriptor.of(result, getLayouts(arguments));
  }

  private static MemoryLayout[] getLayouts(Object[] arguments) {
    return Stream.of(arguments)
        .map(argument ->
            switch (argument) {
              case Boolean _ -> ValueLayout.JAVA_BOOLEAN;
              case Integer _ -> JAVA_INT;
              case Long _ -> JAVA_LONG;
              default -> ADDRESS;
            })
        .toArray(MemoryLayout[]::new);
  }

  private static Object callFunction(
      String function, FunctionDescriptor signature, Object[] arguments) {
    MethodHandle handle = HANDLES.computeIfAbsent(function, _ -> linkFunction(function, signature));
    try {
      return handle.invokeExact(arguments);
    } catch (Throwable e) {
      throw new IllegalStateException("cannot call " + function, e);
    }
  }

  /** Returns a handle that takes its arguments in an array, and boxes its result. */
  private static MethodHandle linkFunction(String function, FunctionDescriptor signature) {
    long address = Shaderc.getLibrary().getFunctionAddress(function);
    if (address == 0) {
      throw new SourceException(
          "error: this platform's shaderc does not export "
              + function
              + "; compile the source to SPIR-V first");
    }
    MethodHandle handle =
        Linker.nativeLinker().downcallHandle(MemorySegment.ofAddress(address), signature);
    return handle
        .asType(handle.type().generic())
        .asSpreader(Object[].class, handle.type().parameterCount());
  }
}
