package dev.kiln.tools.check;

import static org.lwjgl.vulkan.VK12.*;

import dev.kiln.testing.ExternalTools;
import dev.kiln.tools.exec.Descriptor;
import dev.kiln.tools.exec.DispatchSize;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.ResourceBindings;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.lwjgl.PointerBuffer;
import org.lwjgl.system.MemoryStack;
import org.lwjgl.system.MemoryUtil;
import org.lwjgl.vulkan.*;

/**
 * Runs compute shaders on Mesa's Vulkan driver for the CPU. Set 0 has eight buffers: the first and
 * the last are uniform buffers, and the others storage buffers.
 */
final class Lavapipe implements AutoCloseable {
  private static final int BINDING_COUNT = 8;
  private static final Set<Integer> UNIFORM_BINDINGS = Set.of(0, 7);
  private static final int BUFFER_BYTES = 1 << 18;
  private static final int UNIFORM_BYTES = 1 << 16;
  private static final int PUSH_BYTES = 128;

  private final VkInstance instance;
  private final VkDevice device;
  private final VkQueue queue;
  private final int subgroupSize;
  private final long setLayout;
  private final long pipelineLayout;
  private final long descriptorPool;
  private final long descriptorSet;
  private final long commandPool;
  private final long memory;
  private final long[] buffers = new long[BINDING_COUNT];
  private final ByteBuffer mapped;

  Lavapipe() {
    // Optimizing a shader that runs once takes longer than running it.
    setEnvironment("GALLIVM_PERF", "nopt");
    setEnvironment("LP_NUM_THREADS", "0");
    setEnvironment("MESA_SHADER_CACHE_DISABLE", "true");
    ExternalTools.requireAvailable(
        hasLoader(), "the Vulkan loader is not installed (Debian: libvulkan1)");
    try (MemoryStack stack = MemoryStack.stackPush()) {
      PointerBuffer pointer = stack.mallocPointer(1);
      LongBuffer handle = stack.mallocLong(1);
      var application =
          VkApplicationInfo.calloc(stack).sType$Default().apiVersion(VK_API_VERSION_1_2);
      var createInfo =
          VkInstanceCreateInfo.calloc(stack).sType$Default().pApplicationInfo(application);
      ExternalTools.requireAvailable(
          vkCreateInstance(createInfo, null, pointer) == VK_SUCCESS,
          "no Vulkan driver is installed");
      instance = new VkInstance(pointer.get(0), createInfo);
      VkPhysicalDevice cpu = findCpuDevice(stack);
      var subgroups = VkPhysicalDeviceSubgroupProperties.calloc(stack).sType$Default();
      vkGetPhysicalDeviceProperties2(
          cpu, VkPhysicalDeviceProperties2.calloc(stack).sType$Default().pNext(subgroups));
      subgroupSize = subgroups.subgroupSize();
      device = createDevice(stack, cpu);
      vkGetDeviceQueue(device, 0, 0, pointer);
      queue = new VkQueue(pointer.get(0), device);

      var bindings = VkDescriptorSetLayoutBinding.calloc(BINDING_COUNT, stack);
      var sizes = VkDescriptorPoolSize.calloc(BINDING_COUNT, stack);
      for (int i = 0; i < BINDING_COUNT; i++) {
        bindings
            .get(i)
            .binding(i)
            .descriptorType(getDescriptorType(i))
            .descriptorCount(1)
            .stageFlags(VK_SHADER_STAGE_COMPUTE_BIT);
        sizes.get(i).type(getDescriptorType(i)).descriptorCount(1);
      }
      checkResult(
          vkCreateDescriptorSetLayout(
              device,
              VkDescriptorSetLayoutCreateInfo.calloc(stack).sType$Default().pBindings(bindings),
              null,
              handle));
      setLayout = handle.get(0);
      var pushConstantRange =
          VkPushConstantRange.calloc(1, stack)
              .stageFlags(VK_SHADER_STAGE_COMPUTE_BIT)
              .size(PUSH_BYTES);
      checkResult(
          vkCreatePipelineLayout(
              device,
              VkPipelineLayoutCreateInfo.calloc(stack)
                  .sType$Default()
                  .pSetLayouts(stack.longs(setLayout))
                  .pPushConstantRanges(pushConstantRange),
              null,
              handle));
      pipelineLayout = handle.get(0);
      checkResult(
          vkCreateDescriptorPool(
              device,
              VkDescriptorPoolCreateInfo.calloc(stack).sType$Default().maxSets(1).pPoolSizes(sizes),
              null,
              handle));
      descriptorPool = handle.get(0);
      checkResult(
          vkAllocateDescriptorSets(
              device,
              VkDescriptorSetAllocateInfo.calloc(stack)
                  .sType$Default()
                  .descriptorPool(descriptorPool)
                  .pSetLayouts(stack.longs(setLayout)),
              handle));
      descriptorSet = handle.get(0);
      checkResult(
          vkCreateCommandPool(
              device, VkCommandPoolCreateInfo.calloc(stack).sType$Default(), null, handle));
      commandPool = handle.get(0);
      // Lavapipe's only memory type is host-visible and coherent.
      checkResult(
          vkAllocateMemory(
              device,
              VkMemoryAllocateInfo.calloc(stack)
                  .sType$Default()
                  .allocationSize(BINDING_COUNT * BUFFER_BYTES),
              null,
              handle));
      memory = handle.get(0);
      checkResult(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, pointer));
      mapped = pointer.getByteBuffer(0, BINDING_COUNT * BUFFER_BYTES);
      Arrays.setAll(buffers, binding -> bindBuffer(stack, binding));
    }
  }

  int subgroupSize() {
    return subgroupSize;
  }

  ExecutableShader.Compute loadShader(byte[] spirv) {
    return (bindings, grid) -> {
      long pipeline = createPipeline(spirv);
      try {
        copyBuffers(bindings, true);
        submitDispatch(pipeline, bindings.pushConstants(), grid);
        copyBuffers(bindings, false);
      } finally {
        vkDestroyPipeline(device, pipeline, null);
      }
    };
  }

  @Override
  public void close() {
    Arrays.stream(buffers).forEach(buffer -> vkDestroyBuffer(device, buffer, null));
    vkFreeMemory(device, memory, null);
    vkDestroyCommandPool(device, commandPool, null);
    vkDestroyDescriptorPool(device, descriptorPool, null);
    vkDestroyPipelineLayout(device, pipelineLayout, null);
    vkDestroyDescriptorSetLayout(device, setLayout, null);
    vkDestroyDevice(device, null);
    vkDestroyInstance(instance, null);
  }

  private VkPhysicalDevice findCpuDevice(MemoryStack stack) {
    IntBuffer count = stack.ints(16);
    PointerBuffer found = stack.mallocPointer(count.get(0));
    int deviceCount =
        vkEnumeratePhysicalDevices(instance, count, found) == VK_SUCCESS ? count.get(0) : 0;
    List<VkPhysicalDevice> cpus = new ArrayList<>();
    for (int i = 0; i < deviceCount; i++) {
      var candidate = new VkPhysicalDevice(found.get(i), instance);
      var properties = VkPhysicalDeviceProperties.calloc(stack);
      vkGetPhysicalDeviceProperties(candidate, properties);
      if (properties.deviceNameString().startsWith("llvmpipe")) {
        cpus.add(candidate);
      }
    }
    ExternalTools.requireAvailable(
        !cpus.isEmpty(), "lavapipe is not installed (Debian: mesa-vulkan-drivers)");
    return cpus.getFirst();
  }

  /** Creates a device with all supported features enabled. */
  private static VkDevice createDevice(MemoryStack stack, VkPhysicalDevice cpu) {
    var features =
        VkPhysicalDeviceFeatures2.calloc(stack)
            .sType$Default()
            .pNext(VkPhysicalDeviceVulkan11Features.calloc(stack).sType$Default())
            .pNext(VkPhysicalDeviceVulkan12Features.calloc(stack).sType$Default());
    vkGetPhysicalDeviceFeatures2(cpu, features);
    var queues =
        VkDeviceQueueCreateInfo.calloc(1, stack).sType$Default().pQueuePriorities(stack.floats(1));
    var createInfo =
        VkDeviceCreateInfo.calloc(stack)
            .sType$Default()
            .pNext(features.address())
            .pQueueCreateInfos(queues);
    PointerBuffer pointer = stack.mallocPointer(1);
    checkResult(vkCreateDevice(cpu, createInfo, null, pointer));
    return new VkDevice(pointer.get(0), cpu, createInfo);
  }

  private long bindBuffer(MemoryStack stack, int binding) {
    LongBuffer handle = stack.mallocLong(1);
    int usage = VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT;
    int size = UNIFORM_BINDINGS.contains(binding) ? UNIFORM_BYTES : BUFFER_BYTES;
    checkResult(
        vkCreateBuffer(
            device,
            VkBufferCreateInfo.calloc(stack).sType$Default().size(size).usage(usage),
            null,
            handle));
    checkResult(vkBindBufferMemory(device, handle.get(0), memory, (long) binding * BUFFER_BYTES));
    var write =
        VkWriteDescriptorSet.calloc(1, stack)
            .sType$Default()
            .dstSet(descriptorSet)
            .dstBinding(binding)
            .descriptorType(getDescriptorType(binding))
            .descriptorCount(1)
            .pBufferInfo(VkDescriptorBufferInfo.calloc(1, stack).buffer(handle.get(0)).range(size));
    vkUpdateDescriptorSets(device, write, null);
    return handle.get(0);
  }

  private long createPipeline(byte[] spirv) {
    ByteBuffer code = MemoryUtil.memAlloc(spirv.length).put(0, spirv);
    try (MemoryStack stack = MemoryStack.stackPush()) {
      LongBuffer handle = stack.mallocLong(1);
      checkResult(
          vkCreateShaderModule(
              device,
              VkShaderModuleCreateInfo.calloc(stack).sType$Default().pCode(code),
              null,
              handle));
      long module = handle.get(0);
      var createInfo =
          VkComputePipelineCreateInfo.calloc(1, stack).sType$Default().layout(pipelineLayout);
      createInfo
          .stage()
          .sType$Default()
          .stage(VK_SHADER_STAGE_COMPUTE_BIT)
          .module(module)
          .pName(stack.UTF8("main"));
      int status = vkCreateComputePipelines(device, VK_NULL_HANDLE, createInfo, null, handle);
      vkDestroyShaderModule(device, module, null);
      checkResult(status);
      return handle.get(0);
    } finally {
      MemoryUtil.memFree(code);
    }
  }

  private void copyBuffers(ResourceBindings bindings, boolean toDevice) {
    for (int binding = 0; binding < BINDING_COUNT; binding++) {
      for (Descriptor descriptor : bindings.getDescriptors(0, binding)) {
        ByteBuffer host = Objects.requireNonNull(descriptor.memory());
        if (toDevice) {
          mapped.put(binding * BUFFER_BYTES, host, 0, host.limit());
        } else {
          host.put(0, mapped, binding * BUFFER_BYTES, host.limit());
        }
      }
    }
  }

  private void submitDispatch(long pipeline, ByteBuffer pushConstants, DispatchSize grid) {
    try (MemoryStack stack = MemoryStack.stackPush()) {
      PointerBuffer pointer = stack.mallocPointer(1);
      checkResult(
          vkAllocateCommandBuffers(
              device,
              VkCommandBufferAllocateInfo.calloc(stack)
                  .sType$Default()
                  .commandPool(commandPool)
                  .commandBufferCount(1),
              pointer));
      var commands = new VkCommandBuffer(pointer.get(0), device);
      checkResult(
          vkBeginCommandBuffer(commands, VkCommandBufferBeginInfo.calloc(stack).sType$Default()));
      vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
      vkCmdBindDescriptorSets(
          commands,
          VK_PIPELINE_BIND_POINT_COMPUTE,
          pipelineLayout,
          0,
          stack.longs(descriptorSet),
          null);
      vkCmdPushConstants(
          commands,
          pipelineLayout,
          VK_SHADER_STAGE_COMPUTE_BIT,
          0,
          stack.malloc(PUSH_BYTES).put(0, pushConstants, 0, PUSH_BYTES));
      vkCmdDispatch(commands, grid.x(), grid.y(), grid.z());
      checkResult(vkEndCommandBuffer(commands));
      checkResult(
          vkQueueSubmit(
              queue,
              VkSubmitInfo.calloc(stack).sType$Default().pCommandBuffers(pointer),
              VK_NULL_HANDLE));
      checkResult(vkQueueWaitIdle(queue));
      vkFreeCommandBuffers(device, commandPool, commands);
    }
  }

  private static int getDescriptorType(int binding) {
    return UNIFORM_BINDINGS.contains(binding)
        ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER
        : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
  }

  private static void checkResult(int status) {
    if (status != VK_SUCCESS) {
      throw new IllegalStateException("Vulkan error " + status);
    }
  }

  private static boolean hasLoader() {
    try {
      return VK.getInstanceVersionSupported() >= VK_API_VERSION_1_2;
    } catch (LinkageError e) {
      return false;
    }
  }

  private static void setEnvironment(String name, String value) {
    Linker linker = Linker.nativeLinker();
    var signature =
        FunctionDescriptor.of(
            ValueLayout.JAVA_INT, ValueLayout.ADDRESS, ValueLayout.ADDRESS, ValueLayout.JAVA_INT);
    try (Arena arena = Arena.ofConfined()) {
      linker
          .downcallHandle(linker.defaultLookup().findOrThrow("setenv"), signature)
          .invoke(arena.allocateFrom(name), arena.allocateFrom(value), 0);
    } catch (Throwable e) {
      throw new IllegalStateException("cannot set " + name, e);
    }
  }
}
