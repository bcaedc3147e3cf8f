package example;

import dev.kiln.image.Format;
import dev.kiln.image.ImageViewType;
import dev.kiln.image.Sampler;
import dev.kiln.runtime.CommandQueue;
import dev.kiln.runtime.ComputeDevice;
import dev.kiln.runtime.ComputeKernel;
import dev.kiln.runtime.DeviceBuffer;
import dev.kiln.runtime.DeviceImage;
import dev.kiln.runtime.DeviceSampler;
import java.awt.AlphaComposite;
import java.awt.Graphics2D;
import java.awt.image.BufferedImage;
import java.awt.image.DataBufferInt;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;

/** Shows images, samplers, copies and barriers. */
final class ImageFilter {
  private static final int WORKGROUP_EXTENT = 8;

  private ImageFilter() {}

  static BufferedImage blurImage(ComputeDevice device, BufferedImage input) throws IOException {
    int width = input.getWidth();
    int height = input.getHeight();
    // The shader treats all channels alike, so their order does not matter.
    BufferedImage image = convertToArgb(input);
    MemorySegment pixels =
        MemorySegment.ofArray(((DataBufferInt) image.getRaster().getDataBuffer()).getData());
    try (ComputeKernel kernel = device.compileKernel(Compute.readShader("blur.comp.spv"));
        DeviceBuffer staging = device.createBuffer(pixels.byteSize());
        DeviceImage source = createImage(device, width, height);
        DeviceImage destination = createImage(device, width, height);
        DeviceSampler sampler =
            device.createSampler(
                Sampler.of(Sampler.Filter.NEAREST, Sampler.AddressMode.CLAMP_TO_EDGE));
        CommandQueue queue = device.createQueue()) {
      kernel.bindImage(0, 0, source).bindSampler(0, 0, sampler).bindImage(0, 1, destination);
      staging.segment().copyFrom(pixels);
      queue.copy(staging, source);
      queue.barrier();
      queue.dispatch(
          kernel, Math.ceilDiv(width, WORKGROUP_EXTENT), Math.ceilDiv(height, WORKGROUP_EXTENT), 1);
      queue.barrier();
      queue.copy(destination, staging);
      queue.await(Duration.ofMinutes(10));
      pixels.copyFrom(staging.segment());
    }
    return image;
  }

  private static DeviceImage createImage(ComputeDevice device, int width, int height) {
    return device.createImage(ImageViewType.PLANE, Format.R8G8B8A8_UNORM, width, height, 1);
  }

  private static BufferedImage convertToArgb(BufferedImage input) {
    var image = new BufferedImage(input.getWidth(), input.getHeight(), BufferedImage.TYPE_INT_ARGB);
    Graphics2D graphics = image.createGraphics();
    graphics.setComposite(AlphaComposite.Src);
    graphics.drawImage(input, 0, 0, null);
    graphics.dispose();
    return image;
  }
}
