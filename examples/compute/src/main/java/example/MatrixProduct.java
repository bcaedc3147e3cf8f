package example;

import static java.lang.foreign.ValueLayout.JAVA_FLOAT;

import dev.kiln.runtime.CommandQueue;
import dev.kiln.runtime.ComputeDevice;
import dev.kiln.runtime.ComputeKernel;
import dev.kiln.runtime.DeviceBuffer;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Arrays;
import java.util.Random;

/** Shows buffers and push constants. */
final class MatrixProduct {
  private static final int SIZE = 32;
  private static final int TILE_SIZE = 8;

  private MatrixProduct() {}

  static void multiplyAndVerify(ComputeDevice device) throws IOException {
    float[] left = createMatrix(1);
    float[] right = createMatrix(2);
    if (!Arrays.equals(multiplyOnDevice(device, left, right), multiplyOnCpu(left, right))) {
      throw new IllegalStateException("the device's product differs from the CPU's");
    }
    IO.println("Multiplied two " + SIZE + "x" + SIZE + " matrices; the product equals the CPU's");
  }

  private static float[] multiplyOnDevice(ComputeDevice device, float[] left, float[] right)
      throws IOException {
    long byteSize = (long) SIZE * SIZE * Float.BYTES;
    try (ComputeKernel kernel = device.compileKernel(Compute.readShader("multiply.comp.spv"));
        DeviceBuffer leftBuffer = device.createBuffer(byteSize);
        DeviceBuffer rightBuffer = device.createBuffer(byteSize);
        DeviceBuffer product = device.createBuffer(byteSize);
        CommandQueue queue = device.createQueue()) {
      leftBuffer.segment().copyFrom(MemorySegment.ofArray(left));
      rightBuffer.segment().copyFrom(MemorySegment.ofArray(right));
      kernel.bindBuffer(0, 0, leftBuffer).bindBuffer(0, 1, rightBuffer).bindBuffer(0, 2, product);
      kernel.setPushConstants(MemorySegment.ofArray(new int[] {SIZE}));
      queue.dispatch(kernel, SIZE / TILE_SIZE, SIZE / TILE_SIZE, 1);
      queue.await(Duration.ofMinutes(1));
      return product.segment().toArray(JAVA_FLOAT);
    }
  }

  private static float[] multiplyOnCpu(float[] left, float[] right) {
    float[] product = new float[SIZE * SIZE];
    for (int row = 0; row < SIZE; row++) {
      for (int column = 0; column < SIZE; column++) {
        for (int i = 0; i < SIZE; i++) {
          product[row * SIZE + column] += left[row * SIZE + i] * right[i * SIZE + column];
        }
      }
    }
    return product;
  }

  /** The elements are small integers, so every product and sum is exact. */
  private static float[] createMatrix(long seed) {
    var random = new Random(seed);
    float[] matrix = new float[SIZE * SIZE];
    for (int i = 0; i < matrix.length; i++) {
      matrix[i] = random.nextInt(1, 10);
    }
    return matrix;
  }
}
