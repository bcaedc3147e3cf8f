package dev.kiln.tools.exec.driver;

import dev.kiln.elf.Binding;
import dev.kiln.elf.Outputs;
import dev.kiln.elf.PushedValue;
import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.sim.Device;
import dev.kiln.sim.EuThreadGroup;
import dev.kiln.sim.RayStacks;
import dev.kiln.state.PipelineState;
import dev.kiln.tools.exec.BuiltInVariable;
import dev.kiln.tools.exec.Point;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.exec.scene.BvhWriter;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;

/**
 * A device configured for one draw or dispatch, with its descriptors bound and its push data built.
 */
final class LaunchState {

  /** Fills the bytes that no pushed value initializes. */
  private static final byte POISON_BYTE = (byte) 0xa5;

  final Device device;

  private final LoadedShader shader;
  private final ResourceBindings bindings;
  private final DrawParameters parameters;
  private final byte[] pushData;
  private final DescriptorBinder descriptors;

  LaunchState(LoadedShader shader, ResourceBindings bindings, DrawParameters parameters) {
    this.shader = shader;
    this.bindings = bindings;
    this.parameters = parameters;
    device = new Device(shader.architecture);
    device.setFused(true);

    device.setStepLimit(shader.stepLimit);
    bindings.getMappings().forEach(device.memory()::map);
    descriptors = new DescriptorBinder(shader.metadata, bindings, device);
    pushData = new byte[shader.metadata.push().bytes()];
    Arrays.fill(pushData, POISON_BYTE);
    // Records are resolved last, because they describe surfaces that the other values bind.
    List<PushedValue> orderedValues =
        shader.metadata.push().values().stream()
            .sorted(
                Comparator.comparing(
                    value -> value.source() == PushedValue.Source.BINDLESS_RECORDS))
            .toList();
    for (PushedValue value : orderedValues) {
      ByteBuffer source = resolvePushSource(value);
      int size = Math.min(value.size(), source.limit() - value.sourceOffset());
      if (size > 0) {
        source.get(value.sourceOffset(), pushData, value.offset(), size);
      }
    }
  }

  byte[] pushData() {
    return pushData;
  }

  /**
   * Clears the URB and creates {@code count} graphics threads with their push data and {@code
   * laneCount} enabled lanes.
   */
  EuThreadGroup createThreads(int count, int laneCount) {
    device.urb().clear();
    var group =
        new EuThreadGroup(
            device, shader.code, count, 0, shader.metadata.execution().scratchBytes());
    for (int i = 0; i < count; i++) {
      group.thread(i).enableChannels(laneCount);
      group
          .thread(i)
          .write(
              shader.metadata.push().startRegister() * shader.architecture.registerBytes(),
              pushData);
    }
    return group;
  }

  /** Allocates a URB entry for {@code outputs} and returns its handle. */
  int allocateOutputEntry(Outputs outputs) {
    return device.urb().allocate(outputs.entryBytes() / Integer.BYTES);
  }

  /**
   * Allocates a URB entry that contains {@code dwords}, the outputs of a previous stage, and
   * returns its handle.
   */
  int createInputEntry(int[] dwords) {
    int handle = device.urb().allocate(dwords.length);
    System.arraycopy(dwords, 0, getEntry(handle), 0, dwords.length);
    return handle;
  }

  int[] getEntry(int handle) {
    return device.urb().entry(handle);
  }

  private ByteBuffer resolvePushSource(PushedValue value) {
    return switch (value.source()) {
      case PUSH_CONSTANTS -> bindings.pushConstants();
      case UNIFORM_BUFFER -> descriptors.getBuffer(value, Binding.Kind.UNIFORM_BUFFER);
      case SURFACE_BASE -> encodeDwords(descriptors.bindBindless(value, false));
      case SAMPLER_BASE -> encodeDwords(descriptors.bindBindless(value, true));
      case PACKED_SURFACES -> encodeDwords(descriptors.bindPacked(false));
      case PACKED_SAMPLERS -> encodeDwords(descriptors.bindPacked(true));
      case CONSTANT_DATA_ADDRESS -> {
        ByteBuffer data =
            ByteBuffer.wrap(shader.constantData.toArray()).order(ByteOrder.LITTLE_ENDIAN);
        yield encodeAddress(device.memory().allocate(data));
      }
      case BUFFER_ADDRESS -> encodeAddress(descriptors.mapBuffer(value));
      case TABLE_RECORDS -> encodeAddress(descriptors.tableRecords.mapRecords(device));
      case RAY_GLOBALS -> encodeAddress(prepareRayQueries());
      case TABLE_BUFFER_SIZES -> descriptors.tableBufferSizes;
      case BINDLESS_RECORDS -> encodeAddress(descriptors.bindlessRecords.mapRecords(device));
      case WORKGROUP_COUNT -> encodeDwords(parameters.workgroupCount());
      case WORKGROUP_SIZE -> encodeDwords(parameters.workgroupSize());
      case BASE_VERTEX -> encodeDwords(parameters.builtIns().get(BuiltInVariable.BASE_VERTEX));
      case BASE_INSTANCE -> encodeDwords(parameters.builtIns().get(BuiltInVariable.BASE_INSTANCE));
      case DRAW_INDEX -> encodeDwords(parameters.builtIns().get(BuiltInVariable.DRAW_INDEX));
      case VIEW_INDEX -> encodeDwords(parameters.builtIns().get(BuiltInVariable.VIEW_INDEX));
      case PATCH_VERTICES -> encodeDwords(parameters.patchVertexCount());
      case TESSELLATES_ISOLINES -> encodeDwords(parameters.isolines() ? 1 : 0);
      case SAMPLE_COUNT -> encodeDwords(parameters.sampleCount());
      case ALPHA_TO_COVERAGE -> encodeDwords(parameters.raster().alphaToCoverage() ? 1 : 0);
      case CONSERVATIVE_RASTERIZATION -> encodeDwords(parameters.raster().conservative() ? 1 : 0);
      case PROVOKING_VERTEX_LAST -> encodeDwords(parameters.raster().lastVertexProvokes() ? 1 : 0);

      case PRIMITIVES_IN_VERTICES ->
          encodeDwords(parameters.builtIns().get(BuiltInVariable.PRIMITIVES_IN_VERTICES));
      case SAMPLE_POSITIONS -> encodeSamplePositions();
    };
  }

  /** Maps the scenes and the ray stacks, and returns the address of the dispatch globals. */
  private long prepareRayQueries() {
    boolean hasWidePointers = shader.deviceInfo.has(DeviceFeature.WIDE_BVH_POINTERS);
    bindings
        .getScenes()
        .forEach((address, scene) ->
            device.memory().map(address, BvhWriter.write(scene, address, hasWidePointers)));
    return RayStacks.allocate(device, shader.metadata.execution().rayStackSets());
  }

  private ByteBuffer encodeSamplePositions() {
    ByteBuffer positions = ResourceBindings.allocateMemory(PipelineState.MAX_SAMPLES);
    for (int sample = 0; sample < parameters.sampleCount(); sample++) {
      Point position = Point.ofSample(sample, parameters.sampleCount());
      positions.put(sample, (byte) (((int) (position.x() * 16) << 4) | (int) (position.y() * 16)));
    }
    return positions;
  }

  private static ByteBuffer encodeAddress(long address) {
    return ResourceBindings.allocateMemory(Long.BYTES).putLong(0, address);
  }

  private static ByteBuffer encodeDwords(int dword) {
    return encodeDwords(List.of(dword));
  }

  private static ByteBuffer encodeDwords(List<Integer> dwords) {
    ByteBuffer bytes = ResourceBindings.allocateMemory(dwords.size() * Integer.BYTES);
    dwords.forEach(bytes::putInt);
    return bytes;
  }
}
