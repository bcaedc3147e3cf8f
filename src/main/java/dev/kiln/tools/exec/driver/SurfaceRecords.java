package dev.kiln.tools.exec.driver;

import dev.kiln.elf.SurfaceRecord;
import dev.kiln.image.Image;
import dev.kiln.sim.Device;
import dev.kiln.tools.exec.Descriptor;
import dev.kiln.tools.exec.ResourceBindings;
import java.nio.ByteBuffer;
import java.util.TreeMap;

/** The {@link SurfaceRecord}s of the binding table, or of the bindless surfaces. */
final class SurfaceRecords {
  private final TreeMap<Integer, Descriptor> descriptors = new TreeMap<>();

  void add(int index, Descriptor descriptor) {
    descriptors.put(index, descriptor);
  }

  /**
   * Maps the surfaces and their records into the memory of {@code device}, and returns the address
   * of the first record.
   */
  long mapRecords(Device device) {
    ByteBuffer records =
        ResourceBindings.allocateMemory((descriptors.lastKey() + 1) * SurfaceRecord.BYTES);
    descriptors.forEach((index, descriptor) -> {
      int start = index * SurfaceRecord.BYTES;
      ByteBuffer memory = descriptor.memory();
      Image image = descriptor.image();
      if (image != null) {
        writeImageLayout(image, records, start);
        memory = image.data();
      } else if (memory != null) {
        records.putInt(start + SurfaceRecord.SIZE, memory.limit());
      }
      records.putLong(
          start + SurfaceRecord.ADDRESS,
          memory == null ? descriptor.sceneAddress() : device.memory().allocate(memory));
    });
    return device.memory().allocate(records);
  }

  private static void writeImageLayout(Image image, ByteBuffer records, int start) {
    int rowCount = image.shape().axes() > 1 ? image.height() : image.slices();
    int rowBytes = image.width() * image.format().bytes();
    records
        .position(start + SurfaceRecord.EXTENTS)
        .putInt(image.width())
        .putInt(rowCount)
        .putInt(image.slices());
    records
        .position(start + SurfaceRecord.PITCHES)
        .putInt(rowBytes)
        .putInt(rowBytes * rowCount)
        .rewind();
  }
}
