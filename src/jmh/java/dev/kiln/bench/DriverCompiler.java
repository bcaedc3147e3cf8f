package dev.kiln.bench;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/** Times Intel's Level Zero driver as it builds kernels from OpenCL SPIR-V, on the first GPU. */
@SuppressWarnings("restricted")
final class DriverCompiler {
  // The constants and layouts of ze_api.h. ZE_MODULE_FORMAT_IL_SPIRV is 0.
  private static final int INIT_FLAG_GPU_ONLY = 1;
  private static final int CONTEXT_DESC = 0xd;
  private static final int MODULE_DESC = 0x1b;
  private static final int KERNEL_DESC = 0x1d;
  private static final int MAX_DESC_BYTES = 56;
  private static final int MODULE_SIZE_OFFSET = 24;
  private static final int MODULE_INPUT_OFFSET = 32;
  private static final int KERNEL_NAME_OFFSET = 24;

  private final Arena arena = Arena.ofAuto();
  private final SymbolLookup loader =
      SymbolLookup.libraryLookup("libze_loader.so.1", Arena.global());
  private final Map<String, MethodHandle> functions = new HashMap<>();
  private final MemorySegment result = arena.allocate(ADDRESS);
  private final MemorySegment device;
  private final MemorySegment context;

  DriverCompiler() {
    callFunction("zeInit", INIT_FLAG_GPU_ONLY);
    MemorySegment driver = createHandle("zeDriverGet", arena.allocateFrom(JAVA_INT, 1), result);
    device = createHandle("zeDeviceGet", driver, arena.allocateFrom(JAVA_INT, 1), result);
    context = createHandle("zeContextCreate", driver, allocateDescriptor(CONTEXT_DESC), result);
  }

  /** Returns the nanoseconds that zeModuleCreate and zeKernelCreate take on {@code spirv}. */
  long timeBuild(byte[] spirv, String kernelName) {
    MemorySegment moduleDescriptor = allocateDescriptor(MODULE_DESC);
    moduleDescriptor.set(JAVA_LONG, MODULE_SIZE_OFFSET, spirv.length);
    moduleDescriptor.set(
        ADDRESS, MODULE_INPUT_OFFSET, arena.allocateFrom(ValueLayout.JAVA_BYTE, spirv));
    MemorySegment kernelDescriptor = allocateDescriptor(KERNEL_DESC);
    kernelDescriptor.set(ADDRESS, KERNEL_NAME_OFFSET, arena.allocateFrom(kernelName));
    long start = System.nanoTime();
    MemorySegment module =
        createHandle(
            "zeModuleCreate", context, device, moduleDescriptor, result, MemorySegment.NULL);
    MemorySegment kernel = createHandle("zeKernelCreate", module, kernelDescriptor, result);
    long nanos = System.nanoTime() - start;
    callFunction("zeKernelDestroy", kernel);
    callFunction("zeModuleDestroy", module);
    return nanos;
  }

  private MemorySegment allocateDescriptor(int structureType) {
    MemorySegment descriptor = arena.allocate(MAX_DESC_BYTES, Long.BYTES);
    descriptor.set(JAVA_INT, 0, structureType);
    return descriptor;
  }

  /** Calls a function that has {@link #result} among its arguments, and returns that handle. */
  private MemorySegment createHandle(String name, Object... arguments) {
    callFunction(name, arguments);
    return result.get(ADDRESS, 0);
  }

  private void callFunction(String name, Object... arguments) {
    MethodHandle function = functions.computeIfAbsent(name, _ -> linkFunction(name, arguments));
    int status;
    try {
      status = (int) function.invokeWithArguments(arguments);
    } catch (Throwable e) {
      throw new IllegalStateException("cannot call " + name, e);
    }
    if (status != 0) {
      throw new IllegalStateException("%s returned %#x".formatted(name, status));
    }
  }

  private MethodHandle linkFunction(String name, Object[] arguments) {
    MemoryLayout[] layouts =
        Arrays.stream(arguments)
            .map(argument -> argument instanceof Integer ? JAVA_INT : ADDRESS)
            .toArray(MemoryLayout[]::new);
    return Linker.nativeLinker()
        .downcallHandle(loader.findOrThrow(name), FunctionDescriptor.of(JAVA_INT, layouts));
  }
}
