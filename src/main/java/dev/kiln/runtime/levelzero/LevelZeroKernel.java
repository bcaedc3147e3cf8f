package dev.kiln.runtime.levelzero;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.kiln.CompiledShader;
import dev.kiln.elf.Binding;
import dev.kiln.elf.KernelArguments;
import dev.kiln.elf.PushedValue;
import dev.kiln.runtime.DeviceException;
import dev.kiln.runtime.backend.BackendKernel;
import dev.kiln.runtime.backend.DispatchState;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** A Level Zero module and its kernel. It converts a {@link DispatchState} to kernel arguments. */
final class LevelZeroKernel implements BackendKernel {
  private static final int MODULE_FORMAT_NATIVE = 1;
  private static final int INDIRECT_ACCESS_FLAG_HOST = 1;

  private final long module;
  private final long kernel;
  private final Binding[] bindings;
  private final PushedValue[] pushedValues;
  private final int[] bindingArguments;
  private final int[] pushedArguments;

  /** Stages one argument value or the group count, which the driver copies before it returns. */
  private final MemorySegment staging;

  LevelZeroKernel(long context, long device, CompiledShader shader) {
    byte[] elf = shader.elf();
    KernelArguments arguments = KernelArguments.read(elf);
    bindings = shader.metadata().bindings().toArray(Binding[]::new);
    pushedValues = shader.metadata().push().values().toArray(PushedValue[]::new);
    bindingArguments = arguments.bindings().stream().mapToInt(Integer::intValue).toArray();
    pushedArguments = arguments.pushedValues().stream().mapToInt(Integer::intValue).toArray();
    staging = Arena.ofAuto().allocate(computeStagingBytes(), Long.BYTES);
    try (Arena arena = Arena.ofConfined()) {
      module = createModule(arena, context, device, elf);
      try {
        var descriptor =
            new ZeStructure(arena, ZeStructure.Type.KERNEL_DESC)
                .setLong(
                    ZeStructure.KERNEL_NAME,
                    arena.allocateFrom(shader.entryPoint().name()).address());
        kernel = ZeFunction.KERNEL_CREATE.createHandle(module, descriptor.address());
      } catch (DeviceException e) {
        ZeFunction.MODULE_DESTROY.destroyHandle(module, 0);
        throw e;
      }
    }
    try {
      // Buffer device addresses and surface records refer to allocations that are not arguments.
      ZeFunction.KERNEL_SET_INDIRECT_ACCESS.call(kernel, INDIRECT_ACCESS_FLAG_HOST, 0, 0);
    } catch (DeviceException e) {
      destroy();
      throw e;
    }
  }

  private long computeStagingBytes() {
    long byteCount = 3 * Integer.BYTES;
    for (int i = 0; i < bindings.length; i++) {
      byteCount =
          Math.max(byteCount, ((long) bindingArguments[i] + bindings[i].count()) * Integer.BYTES);
    }
    for (PushedValue value : pushedValues) {
      byteCount = Math.max(byteCount, (long) value.sourceOffset() + value.size());
    }
    return byteCount;
  }

  private static long createModule(Arena arena, long context, long device, byte[] elf) {
    var descriptor =
        new ZeStructure(arena, ZeStructure.Type.MODULE_DESC)
            .setInt(ZeStructure.MODULE_FORMAT, MODULE_FORMAT_NATIVE)
            .setLong(ZeStructure.MODULE_INPUT_SIZE, elf.length)
            .setLong(ZeStructure.MODULE_INPUT, arena.allocateFrom(JAVA_BYTE, elf).address());
    MemorySegment moduleOutput = arena.allocate(JAVA_LONG);
    MemorySegment logOutput = arena.allocate(JAVA_LONG);
    int result =
        ZeFunction.MODULE_CREATE.invoke(
            context,
            device,
            descriptor.address(),
            moduleOutput.address(),
            logOutput.address(),
            0,
            0);
    long log = logOutput.get(JAVA_LONG, 0);
    try {
      if (result != ZeResult.SUCCESS) {
        throw ZeResult.createException(
            ZeFunction.MODULE_CREATE.symbol(), result, log == 0 ? "" : readLog(arena, log));
      }
      return moduleOutput.get(JAVA_LONG, 0);
    } finally {
      if (log != 0) {
        ZeFunction.BUILD_LOG_DESTROY.destroyHandle(log, 0);
      }
    }
  }

  private static String readLog(Arena arena, long log) {
    MemorySegment size = arena.allocate(JAVA_LONG);
    ZeFunction.BUILD_LOG_GET_STRING.call(log, size.address(), 0, 0);
    MemorySegment text = arena.allocate(size.get(JAVA_LONG, 0) + 1);
    ZeFunction.BUILD_LOG_GET_STRING.call(log, size.address(), text.address(), 0);
    return text.getString(0);
  }

  /** Sets the arguments from {@code state} and appends a launch to {@code commandList}. */
  void appendLaunch(long commandList, DispatchState state) {
    ZeFunction.KERNEL_SET_GROUP_SIZE.call(
        kernel, state.workgroupSize[0], state.workgroupSize[1], state.workgroupSize[2]);
    for (int i = 0; i < bindings.length; i++) {
      long[] handles = bindings[i].kind() == Binding.Kind.SAMPLER ? state.samplers : state.surfaces;
      for (int element = 0; element < bindings[i].count(); element++) {
        staging.set(JAVA_LONG, 0, handles[bindings[i].index() + element]);
        setStagedArgument(bindingArguments[i] + element, Long.BYTES);
      }
    }
    for (int i = 0; i < pushedValues.length; i++) {
      if (pushedArguments[i] != KernelArguments.NONE) {
        stagePushedValue(pushedValues[i], state);
        setStagedArgument(pushedArguments[i], staging.byteSize());
      }
    }
    MemorySegment.copy(state.workgroupCount, 0, staging, JAVA_INT, 0, state.workgroupCount.length);
    ZeFunction.APPEND_LAUNCH_KERNEL.call(commandList, kernel, staging.address(), 0);
  }

  private void stagePushedValue(PushedValue value, DispatchState state) {
    if (value.source() == PushedValue.Source.TABLE_BUFFER_SIZES) {
      // The argument is indexed by buffer argument, not by binding-table entry.
      for (int i = 0; i < bindings.length; i++) {
        if (DispatchState.isBuffer(bindings[i])) {
          MemorySegment.copy(
              state.bufferSizes,
              bindings[i].index(),
              staging,
              JAVA_INT,
              (long) bindingArguments[i] * Integer.BYTES,
              bindings[i].count());
        }
      }
    } else {
      for (int i = 0; i < value.size(); i++) {
        staging.set(
            JAVA_BYTE, (long) value.sourceOffset() + i, state.pushData.get(value.offset() + i));
      }
    }
  }

  private void setStagedArgument(int argument, long byteCount) {
    ZeFunction.KERNEL_SET_ARGUMENT_VALUE.call(kernel, argument, byteCount, staging.address());
  }

  @Override
  public void destroy() {
    ZeFunction.KERNEL_DESTROY.destroyHandle(kernel, 0);
    ZeFunction.MODULE_DESTROY.destroyHandle(module, 0);
  }
}
