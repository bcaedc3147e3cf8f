package dev.kiln.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.zip.CRC32;
import java.util.zip.DeflaterOutputStream;

/** Writes a Fossilize archive. Single quotes in JSON arguments are replaced with double quotes. */
public final class FossilizeArchive {
  private final ByteArrayOutputStream archive = new ByteArrayOutputStream();

  public FossilizeArchive() {
    archive.write(0x81);
    archive.writeBytes("FOSSILIZEDB\0\0\0\6".getBytes(UTF_8));
  }

  public byte[] toByteArray() {
    return archive.toByteArray();
  }

  public static String formatHash(int number) {
    return "%016x".formatted(number);
  }

  /** Entries with odd hashes are deflated. */
  public void addEntry(int tag, int hash, byte[] payload) throws IOException {
    ByteArrayOutputStream stored = new ByteArrayOutputStream();
    try (OutputStream output = hash % 2 == 1 ? new DeflaterOutputStream(stored) : stored) {
      output.write(payload);
    }
    CRC32 crc = new CRC32();
    crc.update(stored.toByteArray());
    archive.writeBytes("%024x%016x".formatted(tag, hash).getBytes(UTF_8));
    archive.writeBytes(
        ByteBuffer.allocate(16)
            .order(ByteOrder.LITTLE_ENDIAN)
            .putInt(stored.size())
            .putInt(1 + hash % 2)
            .putInt(hash % 2 == 1 ? (int) crc.getValue() : 0)
            .putInt(payload.length)
            .array());
    stored.writeTo(archive);
  }

  public static byte[] formatJson(String kind, int hash, String members) {
    return "{'version':6,'%s':{'%s':{%s}}}"
        .formatted(kind, formatHash(hash), members)
        .replace('\'', '"')
        .getBytes(UTF_8);
  }

  public void addModule(int hash, byte[] spirv) throws IOException {
    ByteArrayOutputStream varints = new ByteArrayOutputStream();
    for (ByteBuffer words = ByteBuffer.wrap(spirv).order(ByteOrder.LITTLE_ENDIAN);
        words.hasRemaining(); ) {
      long word = Integer.toUnsignedLong(words.getInt());
      for (; word >= 128; word /= 128) {
        varints.write((int) (128 + word % 128));
      }
      varints.write((int) word);
    }
    ByteArrayOutputStream payload = new ByteArrayOutputStream();
    payload.writeBytes(
        formatJson(
            "shaderModules",
            hash,
            "'varintOffset':0,'varintSize':%d,'codeSize':%d,'flags':0"
                .formatted(varints.size(), spirv.length)));
    payload.write(0);
    varints.writeTo(payload);
    addEntry(4, hash, payload.toByteArray());
  }

  public static String formatStage(int bit, int module, String extraMembers) {
    return "{'stage':%d,'module':'%s','name':'main'%s}"
        .formatted(bit, formatHash(module), extraMembers);
  }

  public void addGraphicsPipeline(int hash, String members) throws IOException {
    addEntry(6, hash, formatJson("graphicsPipelines", hash, members));
  }
}
