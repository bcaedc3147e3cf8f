package dev.kiln.tools.fossilize;

import dev.kiln.tools.io.ByteSource;
import java.io.ByteArrayInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.zip.CRC32;
import java.util.zip.InflaterInputStream;
import java.util.zip.ZipException;

/**
 * The container of a .foz file: a header, then entries that each have a tag, a hash and a payload.
 */
final class FossilizeDatabase {
  /** The tags of the entries that affect a shader's code. */
  enum Tag {
    APPLICATION(0),
    SHADER_MODULE(4),
    RENDER_PASS(5),
    GRAPHICS_PIPELINE(6),
    COMPUTE_PIPELINE(7),
    RAY_TRACING_PIPELINE(9);

    private final String text;

    Tag(int number) {
      text = "0".repeat(TAG_DIGITS - 1) + number;
    }
  }

  private static final byte[] MAGIC =
      "\u0081FOSSILIZEDB\0\0\0".getBytes(StandardCharsets.ISO_8859_1);
  private static final int MIN_VERSION = 5;
  private static final int MAX_VERSION = 6;
  private static final int TAG_DIGITS = 24;
  private static final int NAME_DIGITS = 40;
  private static final int ENTRY_HEADER_BYTES = NAME_DIGITS + 4 * Integer.BYTES;
  private static final int STORED = 1;
  private static final int DEFLATED = 2;

  /** Entries by tag and then by hash, in the file's order. */
  private final Map<String, Map<String, Entry>> entries = new HashMap<>();

  /** Reads only the entry headers. A truncated last entry is common, and is ignored. */
  FossilizeDatabase(Path file) throws IOException {
    try (FileChannel channel = FileChannel.open(file)) {
      long size = channel.size();
      checkHeader(readBytes(channel, 0, (int) Math.min(size, MAGIC.length + 1)).array());
      for (long position = MAGIC.length + 1L; position + ENTRY_HEADER_BYTES <= size; ) {
        ByteBuffer header = readBytes(channel, position, ENTRY_HEADER_BYTES);
        String name = StandardCharsets.ISO_8859_1.decode(header.slice(0, NAME_DIGITS)).toString();
        if (!name.chars().allMatch(HexFormat::isHexDigit)) {
          throw new IOException("corrupt archive: no entry starts at byte " + position);
        }
        header.position(NAME_DIGITS);
        Entry entry =
            new Entry(
                file,
                position + ENTRY_HEADER_BYTES,
                Integer.toUnsignedLong(header.getInt()),
                header.getInt(),
                header.getInt(),
                Integer.toUnsignedLong(header.getInt()));
        position = entry.offset + entry.storedBytes;
        // A whitelist lists entries of another archive without their payloads.
        boolean isWhitelistEntry = entry.storedBytes == 0 && entry.payloadBytes == 0;
        if (position <= size && !isWhitelistEntry) {
          entries
              .computeIfAbsent(name.substring(0, TAG_DIGITS), _ -> new LinkedHashMap<>())
              .putIfAbsent(name.substring(TAG_DIGITS), entry);
        }
      }
    }
  }

  /** Returns the entries with {@code tag}, keyed by their 16-digit hashes. */
  Map<String, Entry> getEntries(Tag tag) {
    return entries.getOrDefault(tag.text, Map.of());
  }

  private static void checkHeader(byte[] header) throws IOException {
    if (header.length <= MAGIC.length
        || !Arrays.equals(Arrays.copyOf(header, MAGIC.length), MAGIC)) {
      throw new IOException("not a Fossilize archive");
    }
    int version = Byte.toUnsignedInt(header[MAGIC.length]);
    if (version < MIN_VERSION || version > MAX_VERSION) {
      throw new IOException(
          "Fossilize format version "
              + version
              + " is outside the supported range ["
              + MIN_VERSION
              + ", "
              + MAX_VERSION
              + "]");
    }
  }

  private static ByteBuffer readBytes(FileChannel channel, long offset, int length)
      throws IOException {
    ByteBuffer bytes = ByteBuffer.allocate(length).order(ByteOrder.LITTLE_ENDIAN);
    while (bytes.hasRemaining()) {
      if (channel.read(bytes, offset + bytes.position()) < 0) {
        throw new IOException(
            "the archive was truncated while reading " + length + " bytes at offset " + offset);
      }
    }
    return bytes.flip();
  }

  /** The location and format of a payload. A {@code checksum} of 0 means that there is none. */
  record Entry(
      Path file, long offset, long storedBytes, int format, int checksum, long payloadBytes) {
    byte[] readPayload() throws IOException {
      byte[] stored;
      try (FileChannel channel = FileChannel.open(file)) {
        stored = readBytes(channel, offset, ByteSource.checkSize(storedBytes)).array();
      }
      CRC32 crc = new CRC32();
      crc.update(stored);
      if (checksum != 0 && checksum != (int) crc.getValue()) {
        throw createCorruptionException("fails its checksum");
      }
      byte[] payload =
          switch (format) {
            case STORED -> stored;
            case DEFLATED -> inflatePayload(stored);
            default ->
                throw createCorruptionException("has the unknown compression format " + format);
          };
      if (payload.length != payloadBytes) {
        throw createCorruptionException(
            "has " + payload.length + " bytes, but declares " + payloadBytes);
      }
      return payload;
    }

    private byte[] inflatePayload(byte[] stored) throws IOException {
      try (InputStream in = new InflaterInputStream(new ByteArrayInputStream(stored))) {
        return in.readNBytes(ByteSource.checkSize(payloadBytes) + 1);
      } catch (ZipException | EOFException e) {
        throw createCorruptionException("cannot be decompressed");
      }
    }

    IOException createCorruptionException(String reason) {
      return new IOException(
          "corrupt archive: the entry at byte " + (offset - ENTRY_HEADER_BYTES) + " " + reason);
    }
  }
}
