package dev.kiln.elf;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kiln.elf.format.Table;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.util.List;
import java.util.stream.Stream;

/**
 * Parses {@link Table#OPENGL_RESOURCES}, whose strings and lists are in {@link Table#OPENGL_DATA}.
 */
final class OpenGlResourceReader {
  private final ByteBuffer data;

  private OpenGlResourceReader(List<Integer> dataWords) {
    data = ByteBuffer.allocate(dataWords.size() * Integer.BYTES).order(ByteOrder.LITTLE_ENDIAN);
    dataWords.forEach(data::putInt);
  }

  static List<OpenGlResource> readResources(MetadataSection section) {
    OpenGlResourceReader reader =
        new OpenGlResourceReader(section.parseRows(Table.OPENGL_DATA, IntBuffer::get));
    return section.parseRows(Table.OPENGL_RESOURCES, reader::parseRow);
  }

  private OpenGlResource parseRow(IntBuffer row) {
    return new OpenGlResource(
        MetadataReader.decodeEnum(OpenGlResource.Kind.class, row.get()),
        UTF_8.decode(readRange(row)).toString(),
        UTF_8.decode(readRange(row)).toString(),
        row.get(),
        row.get(),
        row.get(),
        row.get(),
        row.get(),
        row.get(),
        row.get(),
        row.get(),
        row.get(),
        row.get() != 0,
        readLongs(readRange(row)));
  }

  private static List<Long> readLongs(ByteBuffer bytes) {
    return Stream.generate(bytes::getLong).limit(bytes.remaining() / Long.BYTES).toList();
  }

  private ByteBuffer readRange(IntBuffer row) {
    int offset = row.get();
    int size = row.get();
    if (offset < 0 || size < 0 || size > data.capacity() - offset) {
      throw new ElfException(
          "an OpenGL resource has %d bytes at offset %d, but the metadata has only %d"
              .formatted(size, offset, data.capacity()));
    }
    return data.slice(offset, size).order(ByteOrder.LITTLE_ENDIAN);
  }
}
