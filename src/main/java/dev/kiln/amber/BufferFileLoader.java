package dev.kiln.amber;

import java.awt.image.BufferedImage;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import javax.imageio.ImageIO;
import javax.imageio.ImageReader;
import javax.imageio.stream.MemoryCacheImageInputStream;

/** Loads a buffer from a text, binary or PNG file. */
final class BufferFileLoader {
  private BufferFileLoader() {}

  /** Parses the arguments of the FILE keyword and loads the file into {@code buffer}. */
  static void loadFile(Tokenizer tokens, Script script, Buffer buffer) {
    if (tokens.accept("TEXT")) {
      var file = new Tokenizer(script.readText(tokens.next("a file's name")));
      List<Literal> values = new ArrayList<>();
      while (file.skipBlankLines()) {
        values.add(file.parseLiteral());
      }
      buffer.writeValues(values);
    } else if (tokens.accept("BINARY")) {
      setBytes(buffer, script.readFile(tokens.next("a file's name")));
    } else {
      tokens.accept("PNG");
      String name = tokens.next("a file's name");
      loadPng(buffer, name, script.readFile(name));
    }
  }

  /** Loads a PNG image as RGBA bytes, regardless of the format of {@code buffer}. */
  private static void loadPng(Buffer buffer, String name, byte[] file) {
    ImageReader reader = ImageIO.getImageReadersByFormatName("png").next();
    reader.setInput(new MemoryCacheImageInputStream(new ByteArrayInputStream(file)));
    BufferedImage image;
    try {
      // A small file can decompress to a very large image, so the dimensions are checked before
      // decoding.
      buffer.width = reader.getWidth(0);
      buffer.height = reader.getHeight(0);
      buffer.reserveImage();
      image = reader.read(0);
    } catch (IOException e) {
      throw new ScriptException(name + " is not a valid PNG file: " + e.getMessage());
    } finally {
      reader.dispose();
    }
    ByteBuffer bytes = ByteBuffer.allocate(buffer.width * buffer.height * Integer.BYTES);
    for (int argb : image.getRGB(0, 0, buffer.width, buffer.height, null, 0, buffer.width)) {
      bytes.putInt(Integer.rotateLeft(argb, Byte.SIZE));
    }
    setBytes(buffer, bytes.array());
  }

  private static void setBytes(Buffer buffer, byte[] bytes) {
    buffer.reserveValues(buffer.type, bytes.length, 0);
    buffer.getData().put(0, bytes);
  }
}
