package example;

import dev.kiln.Gpu;
import dev.kiln.runtime.ComputeDevice;
import dev.kiln.runtime.DeviceDescription;
import dev.kiln.runtime.DeviceException;
import java.awt.image.BufferedImage;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import javax.imageio.ImageIO;

/** Blurs a PNG file and multiplies two matrices, on a GPU if there is one. */
public final class Compute {
  private Compute() {}

  /** The arguments are the paths of the input and the output PNG file. */
  public static void main(String[] arguments) throws IOException {
    File input = new File(arguments[0]);
    File output = new File(arguments[1]);
    BufferedImage source = input.canRead() ? ImageIO.read(input) : null;
    if (source == null) {
      System.err.println(input + " is not a readable PNG file; pass one as -Dinput=FILE.png");
      System.exit(2);
    }
    try (ComputeDevice device = openDevice()) {
      ImageIO.write(ImageFilter.blurImage(device, source), "png", output);
      IO.println(
          "Blurred " + source.getWidth() + "x" + source.getHeight() + " pixels into " + output);
      MatrixProduct.multiplyAndVerify(device);
    }
  }

  static byte[] readShader(String name) throws IOException {
    try (InputStream stream = Compute.class.getResourceAsStream(name)) {
      return stream.readAllBytes();
    }
  }

  /** Kiln never falls back to the simulator, so this method does, and prints its choice. */
  private static ComputeDevice openDevice() {
    String reason = "no supported Intel GPU was found";
    try {
      List<DeviceDescription> gpus = ComputeDevice.listGpus();
      for (int index = 0; index < gpus.size(); index++) {
        if (gpus.get(index).gpu().isPresent()) {
          IO.println("Running on GPU " + index + ": " + gpus.get(index).name());
          return ComputeDevice.openGpu(index);
        }
      }
    } catch (DeviceException e) {
      if (e.kind() != DeviceException.Kind.LOADER_MISSING) {
        throw e;
      }
      reason = e.getMessage();
    }
    IO.println("Running on the simulator: " + reason);
    return ComputeDevice.openSimulator(Gpu.LNL);
  }
}
