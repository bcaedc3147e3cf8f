package dev.kiln.tools.check;

import dev.kiln.ir.MemoryAccessFlags;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.interpreter.InstructionSnapshot;
import dev.kiln.tools.interpreter.IrSnapshot;
import dev.kiln.tools.interpreter.UndefinedValueTracker;
import java.nio.ByteBuffer;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The descriptors and memory of one test case. Buffer bytes are generated on the interpreter's
 * first read, when their usage is known; every later execution starts from a copy with the same
 * values.
 */
final class TestResources {
  /** The bindings of one execution, and its copy of each region by name. */
  record Instance(ResourceBindings bindings, Map<String, ByteBuffer> memory) {}

  private final InputGenerator generator;
  private final MemoryRegion pushConstants;
  private final boolean tracesRays;
  private final @Nullable MemoryRegion heap;
  private final TestDescriptors descriptors;
  private final IdentityHashMap<ByteBuffer, MemoryRegion> regionsByBuffer = new IdentityHashMap<>();

  /** The push constants and uniform buffers are those of {@code previousStage}, if there is one. */
  TestResources(
      IrSnapshot snapshot, InputGenerator generator, @Nullable TestResources previousStage) {
    this.generator = generator;
    pushConstants =
        previousStage != null
            ? previousStage.pushConstants
            : MemoryRegion.ofBuffer("the push constants", ResourceBindings.PUSH_CONSTANT_BYTES);
    tracesRays = snapshot.instructions().stream().anyMatch(inst -> inst.op().isRayQuery());
    heap =
        snapshot.instructions().stream().anyMatch(TestResources::usesAddress)
            ? MemoryRegion.ofBuffer("device-address memory", MemoryRegion.MAX_BUFFER_BYTES)
            : null;
    descriptors =
        new TestDescriptors(
            snapshot, generator, previousStage == null ? null : previousStage.descriptors);
  }

  TestDescriptors descriptors() {
    return descriptors;
  }

  Instance createInstance() {
    var instance = new Instance(new ResourceBindings(), new LinkedHashMap<>());
    regionsByBuffer.clear();
    registerRegionCopy(instance, pushConstants, instance.bindings.pushConstants());
    if (tracesRays) {
      TestScenes.mapAll(instance.bindings);
    }
    if (heap != null) {
      instance.bindings.mapMemory(
          generator.constraints().heapAddress(), getOrCopyRegion(instance, heap));
    }
    descriptors.bindAll(instance.bindings, region -> getOrCopyRegion(instance, region));
    return instance;
  }

  /** Returns the initializer of {@code memory}, if it is a buffer of the latest instance. */
  UndefinedValueTracker.@Nullable MemoryInitializer getInitializer(ByteBuffer memory) {
    MemoryRegion region = regionsByBuffer.get(memory);
    return region == null || region.generatedBytes() == null
        ? null
        : (offset, size, load, i) -> region.readOrGenerateBits(offset, size, load, i, generator);
  }

  private ByteBuffer getOrCopyRegion(Instance instance, MemoryRegion region) {
    ByteBuffer existing = instance.memory.get(region.name());
    return existing != null
        ? existing
        : registerRegionCopy(
            instance, region, ResourceBindings.allocateMemory(region.initial().limit()));
  }

  private ByteBuffer registerRegionCopy(Instance instance, MemoryRegion region, ByteBuffer memory) {
    memory.put(0, region.initial(), 0, memory.limit());
    instance.memory.put(region.name(), memory);
    regionsByBuffer.put(memory, region);
    return memory;
  }

  private static boolean usesAddress(InstructionSnapshot inst) {
    return switch (inst.op()) {
      case LOAD, LOAD_INVARIANT, STORE, ATOMIC ->
          MemoryAccessFlags.space(inst.immediate(0)) == MemoryAccessFlags.GLOBAL;
      default -> false;
    };
  }
}
