package dev.kiln.runtime.levelzero;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.kiln.runtime.DeviceException;
import dev.kiln.runtime.DeviceException.Kind;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The functions of {@code ze_api.h} that the backend calls.
 *
 * <p>Every parameter is an integer or a pointer, and occupies one register or 8-byte stack slot
 * that the caller owns. One downcall handle of seven {@code long}s therefore serves all functions,
 * and is linked only once.
 */
@SuppressWarnings("restricted")
enum ZeFunction {
  INIT("zeInit"),
  DRIVER_GET("zeDriverGet"),
  DEVICE_GET("zeDeviceGet"),
  DEVICE_GET_STATUS("zeDeviceGetStatus"),
  DEVICE_GET_PROPERTIES("zeDeviceGetProperties"),
  DEVICE_GET_COMPUTE_PROPERTIES("zeDeviceGetComputeProperties"),
  DEVICE_GET_IMAGE_PROPERTIES("zeDeviceGetImageProperties"),
  CONTEXT_CREATE("zeContextCreate"),
  CONTEXT_DESTROY("zeContextDestroy"),
  MEM_ALLOC_HOST("zeMemAllocHost"),
  MEM_FREE("zeMemFree"),
  IMAGE_CREATE("zeImageCreate"),
  IMAGE_DESTROY("zeImageDestroy"),
  SAMPLER_CREATE("zeSamplerCreate"),
  SAMPLER_DESTROY("zeSamplerDestroy"),
  MODULE_CREATE("zeModuleCreate"),
  MODULE_DESTROY("zeModuleDestroy"),
  BUILD_LOG_GET_STRING("zeModuleBuildLogGetString"),
  BUILD_LOG_DESTROY("zeModuleBuildLogDestroy"),
  KERNEL_CREATE("zeKernelCreate"),
  KERNEL_DESTROY("zeKernelDestroy"),
  KERNEL_SET_GROUP_SIZE("zeKernelSetGroupSize"),
  KERNEL_SET_ARGUMENT_VALUE("zeKernelSetArgumentValue"),
  KERNEL_SET_INDIRECT_ACCESS("zeKernelSetIndirectAccess"),
  LIST_CREATE_IMMEDIATE("zeCommandListCreateImmediate"),
  LIST_DESTROY("zeCommandListDestroy"),
  LIST_HOST_SYNCHRONIZE("zeCommandListHostSynchronize"),
  APPEND_LAUNCH_KERNEL("zeCommandListAppendLaunchKernel"),
  APPEND_BARRIER("zeCommandListAppendBarrier"),
  APPEND_MEMORY_COPY("zeCommandListAppendMemoryCopy"),
  APPEND_IMAGE_COPY_FROM_MEMORY("zeCommandListAppendImageCopyFromMemory"),
  APPEND_IMAGE_COPY_TO_MEMORY("zeCommandListAppendImageCopyToMemory"),
  APPEND_WRITE_GLOBAL_TIMESTAMP("zeCommandListAppendWriteGlobalTimestamp");

  private static final String LOADER = "libze_loader.so.1";
  private static final MethodHandle DOWNCALL =
      Linker.nativeLinker()
          .downcallHandle(
              FunctionDescriptor.of(
                  JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG,
                  JAVA_LONG));

  private final String symbol;

  @SuppressWarnings(
      "ImmutableEnumChecker") // Resolved on first use, so that a missing loader is not an
  // initializer error.
  private volatile @Nullable MemorySegment entryPoint;

  ZeFunction(String symbol) {
    this.symbol = symbol;
  }

  /** Calls the function and returns its {@code ze_result_t}. Unused arguments are ignored. */
  int invoke(long arg0, long arg1, long arg2, long arg3, long arg4, long arg5, long arg6) {
    MemorySegment target = entryPoint;
    if (target == null) {
      target = resolveSymbol();
      entryPoint = target;
    }
    try {
      return (int) DOWNCALL.invokeExact(target, arg0, arg1, arg2, arg3, arg4, arg5, arg6);
    } catch (RuntimeException | Error e) {
      throw e;
    } catch (Throwable e) {
      throw new IllegalStateException("cannot call " + symbol, e);
    }
  }

  /** Calls the function with zero for any further arguments, and throws if it fails. */
  void call(long arg0, long arg1, long arg2, long arg3) {
    checkResult(invoke(arg0, arg1, arg2, arg3, 0, 0, 0));
  }

  /**
   * Calls a function whose last parameter, after {@code arguments}, receives a handle or pointer,
   * and returns that.
   */
  long createHandle(long... arguments) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment handle = arena.allocate(JAVA_LONG);
      long[] all = Arrays.copyOf(arguments, 5);
      all[arguments.length] = handle.address();
      checkResult(invoke(all[0], all[1], all[2], all[3], all[4], 0, 0));
      return handle.get(JAVA_LONG, 0);
    }
  }

  /**
   * Calls a function that destroys an object. Its result is ignored, so that a lost device can be
   * closed.
   */
  void destroyHandle(long arg0, long arg1) {
    invoke(arg0, arg1, 0, 0, 0, 0, 0);
  }

  void checkResult(int result) {
    if (result != ZeResult.SUCCESS) {
      throw ZeResult.createException(symbol, result, "");
    }
  }

  String symbol() {
    return symbol;
  }

  private MemorySegment resolveSymbol() {
    SymbolLookup loader;
    try {
      loader = SymbolLookup.libraryLookup(LOADER, Arena.global());
    } catch (IllegalArgumentException e) {
      throw new DeviceException(
          Kind.LOADER_MISSING,
          "cannot load "
              + LOADER
              + ": install the Level Zero loader and Intel's GPU driver (libze1 and"
              + " libze-intel-gpu1 on Debian and Ubuntu)",
          e);
    }
    return loader
        .find(symbol)
        .orElseThrow(() ->
            new DeviceException(
                Kind.LOADER_MISSING,
                LOADER + " does not export " + symbol + ": install a later Level Zero loader"));
  }
}
