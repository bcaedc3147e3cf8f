package dev.kiln.sim;

import dev.kiln.elf.Binary;
import dev.kiln.elf.Kernel;
import dev.kiln.elf.WorkgroupSize;
import dev.kiln.elf.ZeKernel;
import dev.kiln.elf.ZeKernel.Argument;
import dev.kiln.image.Image;
import dev.kiln.image.Sampler;
import dev.kiln.intel.device.DeviceFeature;
import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Objects;

/** A kernel of any zebin, launched as by Level Zero: set its arguments, then call {@link #run}. */
public final class ZebinKernel {
  private final Binary binary;
  private final ZeKernel info;
  private final Device device;
  private final ComputeWalker walker;
  private final Int2ObjectMap<Object> argumentValues = new Int2ObjectOpenHashMap<>();

  private record Buffer(Surface surface, long address) {}

  /**
   * Loads the kernel {@code name} of {@code binary} on a new device of its architecture.
   *
   * @throws SimulationException if the kernel uses a feature that the simulator does not model
   */
  public ZebinKernel(Binary binary, String name) {
    Kernel kernel = binary.kernel(name);
    this.binary = binary;
    device = new Device(binary.device().architecture());
    walker = new ComputeWalker(device.architecture(), kernel);
    info = Objects.requireNonNull(kernel.zeInfo());
    if (!info.inlineSamplers().isEmpty()) {
      throw SimulationException.ofUnsupported("inline samplers");
    }
  }

  /** Returns the device that executes the kernel. */
  public Device device() {
    return device;
  }

  /** Sets argument {@code index} to the little-endian buffer {@code data}. */
  public void setBuffer(int index, ByteBuffer data) {
    argumentValues.put(index, new Buffer(Surface.of(data), device.memory().allocate(data)));
  }

  /** Sets argument {@code index} to {@code image}. */
  public void setImage(int index, Image image) {
    argumentValues.put(index, image);
  }

  /** Sets argument {@code index} to {@code sampler}. */
  public void setSampler(int index, Sampler sampler) {
    argumentValues.put(index, sampler);
  }

  /** Sets the by-value argument {@code index} to the little-endian {@code bytes}. */
  public void setValue(int index, byte[] bytes) {
    argumentValues.put(index, bytes.clone());
  }

  /** Runs a grid of workgroups of {@code size} and returns the number of executed instructions. */
  public long run(WorkgroupSize size, int groupsX, int groupsY, int groupsZ) {
    int[] groupCounts = {groupsX, groupsY, groupsZ};
    byte[] crossThread = PoisonPattern.createBytes(info.crossThreadBytes());
    for (Argument argument : info.arguments()) {
      byte[] bytes = encodeArgument(argument, size, groupCounts);
      byte[] resized = Arrays.copyOf(bytes, argument.size());
      System.arraycopy(resized, 0, crossThread, argument.offset(), resized.length);
    }
    return walker.run(device, crossThread, size, new int[3], groupCounts);
  }

  private byte[] encodeArgument(Argument argument, WorkgroupSize size, int[] groupCounts) {
    return switch (argument.type()) {
      case "global_id_offset", "buffer_offset", "sampler_snap_wa" -> encodeDwords(0);
      case "local_size", "enqueued_local_size" -> encodeDwords(size.x(), size.y(), size.z());
      case "group_count" -> encodeDwords(groupCounts);
      case "global_size" ->
          encodeDwords(
              groupCounts[0] * size.x(), groupCounts[1] * size.y(), groupCounts[2] * size.z());
      case "buffer_address" -> encodeAddress(getArgumentValue(argument, Buffer.class).address());
      case "image_width" -> encodeDwords(getArgumentValue(argument, Image.class).width());
      case "image_height" -> encodeDwords(getArgumentValue(argument, Image.class).height());
      case "image_depth", "image_array_size" ->
          encodeDwords(getArgumentValue(argument, Image.class).slices());
      case "const_base" -> encodeAddress(allocateBuffer(binary.constantData().toArray()));
      case "private_base_stateless" ->
          encodeAddress(allocateBuffer(PoisonPattern.createBytes(computePrivateBytes())));
      case "arg_bypointer" -> bindPointer(argument);
      case "arg_byvalue" -> {
        if (argument.size() == 0) {
          yield encodeDwords();
        }
        int start = Math.max(argument.sourceOffset(), 0);
        yield Arrays.copyOfRange(
            getArgumentValue(argument, byte[].class), start, start + argument.size());
      }
      default -> throw SimulationException.ofUnsupported("the argument type " + argument.type());
    };
  }

  private byte[] bindPointer(Argument argument) {
    if (argument.addressSpace().equals("sampler")) {
      return bindSampler(argument);
    }
    return switch (argument.addressMode()) {
      case "stateless" -> {
        if (argument.bindingTableIndex() != ZeKernel.ABSENT) {
          device.bind(argument.bindingTableIndex(), getSurface(argument));
        }
        yield encodeAddress(getArgumentValue(argument, Buffer.class).address());
      }
      case "stateful" -> {
        device.bind(argument.bindingTableIndex(), getSurface(argument));
        yield encodeDwords();
      }
      case "bindless" -> {
        int offset = (argument.index() + 1) * Device.SURFACE_STATE_BYTES;
        device.bindBindless(offset, getSurface(argument));
        yield encodeDwords(
            device.deviceInfo().has(DeviceFeature.EXTENDED_SURFACE_OFFSET) ? offset : offset << 6);
      }
      default ->
          throw SimulationException.ofUnsupported("a pointer into " + argument.addressMode());
    };
  }

  private byte[] bindSampler(Argument argument) {
    Sampler sampler = getArgumentValue(argument, Sampler.class);
    int offset = (argument.index() + 1) * 2 * Device.SAMPLER_STATE_BYTES;
    if (argument.addressMode().equals("bindless")) {
      device.bindBindlessSampler(offset, sampler);
    } else {
      device.bindSampler(argument.samplerIndex(), sampler);
    }
    return encodeDwords(offset);
  }

  private Surface getSurface(Argument argument) {
    return argumentValues.get(argument.index()) instanceof Image image
        ? Surface.of(image)
        : getArgumentValue(argument, Buffer.class).surface();
  }

  private int computePrivateBytes() {
    return ThreadLocation.GLOBAL_THREAD_LIMIT
        * info.memoryBuffers().stream()
            .filter(buffer -> buffer.type().equals("global"))
            .mapToInt(buffer -> buffer.size() * (buffer.perLane() ? info.simdWidth() : 1))
            .sum();
  }

  private <T> T getArgumentValue(Argument argument, Class<T> valueType) {
    Object value = argumentValues.get(argument.index());
    if (!valueType.isInstance(value)) {
      throw new IllegalStateException(
          "argument %d is not set to a value of type %s"
              .formatted(argument.index(), valueType.getSimpleName()));
    }
    return valueType.cast(Objects.requireNonNull(value));
  }

  private long allocateBuffer(byte[] bytes) {
    return device.memory().allocate(ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN));
  }

  private static byte[] encodeAddress(long address) {
    return encodeDwords((int) address, (int) (address >>> Integer.SIZE));
  }

  private static byte[] encodeDwords(int... dwords) {
    ByteBuffer bytes = ByteBuffer.allocate(dwords.length * Integer.BYTES);
    bytes.order(ByteOrder.LITTLE_ENDIAN).asIntBuffer().put(dwords);
    return bytes.array();
  }
}
