package dev.kiln.runtime.simulator;

import dev.kiln.CompiledShader;
import dev.kiln.elf.Binary;
import dev.kiln.elf.Binding;
import dev.kiln.elf.Metadata;
import dev.kiln.elf.PushedValue;
import dev.kiln.elf.WorkgroupSize;
import dev.kiln.runtime.backend.BackendKernel;
import dev.kiln.runtime.backend.DispatchState;
import dev.kiln.sim.ComputeWalker;
import dev.kiln.sim.Device;
import dev.kiln.sim.Surface;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.Deque;

/** A decoded compute shader. It programs a simulated device for each dispatch. */
final class SimulatorKernel implements BackendKernel {
  private final Metadata metadata;
  private final Binary binary;
  private final ComputeWalker walker;
  private final SimulatorResources resources;

  /** Completed commands, which are reused so that the submitting thread does not allocate. */
  private final Deque<DispatchCommand> idleCommands = new ArrayDeque<>();

  SimulatorKernel(CompiledShader shader, SimulatorResources resources) {
    this.resources = resources;
    metadata = shader.metadata();
    binary = shader.binary();
    walker = new ComputeWalker(binary.device().architecture(), binary.kernels().getFirst());
  }

  /** Returns a command that runs a copy of {@code state} once. */
  Runnable captureDispatch(DispatchState state) {
    synchronized (idleCommands) {
      DispatchCommand command = idleCommands.isEmpty() ? new DispatchCommand() : idleCommands.pop();
      command.state.copyFrom(state);
      return command;
    }
  }

  private void runDispatch(DispatchState state) {
    var device = new Device(binary.device().architecture());
    device.setFused(true);
    resources.mapAllocations(device.memory());
    for (Binding binding : metadata.bindings()) {
      for (int index = binding.index(); index < binding.index() + binding.count(); index++) {
        if (binding.kind() == Binding.Kind.SAMPLER) {
          device.bindSampler(index, resources.getSampler(state.samplers[index]));
        } else if (DispatchState.isBuffer(binding)) {
          device.bind(
              index,
              Surface.of(resources.sliceMemory(state.surfaces[index], state.bufferSizes[index])));
        } else {
          device.bind(index, Surface.of(resources.getImage(state.surfaces[index])));
        }
      }
    }
    for (PushedValue value : metadata.push().values()) {
      ByteBuffer destination =
          state.pushData.slice(value.offset(), value.size()).order(ByteOrder.LITTLE_ENDIAN);
      switch (value.source()) {
        case WORKGROUP_COUNT ->
            destination.asIntBuffer().put(state.workgroupCount, 0, value.size() / Integer.BYTES);
        case WORKGROUP_SIZE ->
            destination.asIntBuffer().put(state.workgroupSize, 0, value.size() / Integer.BYTES);
        case CONSTANT_DATA_ADDRESS ->
            destination.putLong(device.memory().allocate(binary.constantData().asBuffer()));
        default -> {}
      }
    }
    byte[] crossThreadData = new byte[state.pushData.capacity()];
    state.pushData.get(0, crossThreadData);
    var size =
        new WorkgroupSize(state.workgroupSize[0], state.workgroupSize[1], state.workgroupSize[2]);
    walker.run(device, crossThreadData, size, new int[3], state.workgroupCount);
  }

  @Override
  public void destroy() {
    // All state is on the heap.
  }

  private final class DispatchCommand implements Runnable {
    private final DispatchState state = new DispatchState(metadata);

    @Override
    public void run() {
      runDispatch(state);
      synchronized (idleCommands) {
        idleCommands.push(this);
      }
    }
  }
}
