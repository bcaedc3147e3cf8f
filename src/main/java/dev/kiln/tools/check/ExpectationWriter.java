package dev.kiln.tools.check;

import static dev.kiln.tools.check.ReproducerWriter.appendLine;

import dev.kiln.ir.FloatEncoding;
import dev.kiln.ir.Type;
import dev.kiln.tools.interpreter.ErrorBound;
import dev.kiln.tools.interpreter.ShadowMemory;
import java.nio.ByteBuffer;
import java.util.Set;
import java.util.TreeSet;

/**
 * Writes the interpreter's results in one buffer as AmberScript expectations. An expectation uses
 * the type of its buffer, so values other than dwords are compared in a copy of their own type.
 */
final class ExpectationWriter implements TestCase.ResultVisitor {
  private final String bufferName;
  private final int byteCount;
  private final AddressRange heap;
  private final Set<Integer> copyElementSizes = new TreeSet<>();
  private final StringBuilder expectations = new StringBuilder();

  ExpectationWriter(String bufferName, int byteCount, AddressRange heap) {
    this.bufferName = bufferName;
    this.byteCount = byteCount;
    this.heap = heap;
  }

  @Override
  public void visitValue(ByteBuffer expected, int offset, int size, long errorBound) {
    int dwordOffset = offset & -Integer.BYTES;
    // An address differs from run to run.
    if (errorBound == ErrorBound.UNKNOWN
        || heap.hasPointerAt(expected, dwordOffset)
        || heap.hasPointerAt(expected, dwordOffset - Integer.BYTES)) {
      return;
    }
    if (ErrorBound.isPair(errorBound)) {
      visitValue(expected, offset, size / 2, ErrorBound.getLowHalf(errorBound));
      visitValue(expected, offset + size / 2, size / 2, ErrorBound.getHighHalf(errorBound));
    } else if (errorBound != ErrorBound.EXACT) {
      double value =
          FloatEncoding.decode(
              Type.ofBits(size * Byte.SIZE), ShadowMemory.readBits(expected, offset, size));
      String tolerance = "TOLERANCE " + ErrorBound.toAbsoluteError(errorBound);
      // AmberScript has no literal for infinity, so one that overflows is used.
      String literal = Double.toString(value).replace("Infinity", "1e999");
      appendLine(expectations, "EXPECT", useCopy(size), "IDX", offset, tolerance, "EQ", literal);
    } else if (size == Integer.BYTES) {
      String literal = "0x" + Integer.toHexString(expected.getInt(offset));
      appendLine(expectations, "EXPECT", bufferName, "IDX", offset, "EQ", literal);
    } else {
      for (int i = offset; i < offset + size; i++) {
        appendLine(
            expectations,
            "EXPECT",
            useCopy(1),
            "IDX",
            i,
            "EQ",
            Byte.toUnsignedInt(expected.get(i)));
      }
    }
  }

  /** Appends the copies to {@code declarations}, and the expectations to {@code commands}. */
  void appendTo(StringBuilder declarations, StringBuilder commands, String description) {
    appendLine(commands, "#", bufferName, "is", description);
    for (int size : copyElementSizes) {
      String name = useCopy(size);
      appendLine(
          declarations,
          "BUFFER",
          name,
          "DATA_TYPE",
          getType(size),
          "SIZE",
          byteCount / size,
          "FILL 0");
      appendLine(commands, "COPY", bufferName, "TO", name);
    }
    commands.append(expectations);
  }

  /** Returns the name of the copy whose elements have {@code size} bytes. */
  private String useCopy(int size) {
    copyElementSizes.add(size);
    return bufferName + "_" + getType(size);
  }

  private static String getType(int size) {
    return switch (size) {
      case Byte.BYTES -> "uint8";
      case Short.BYTES -> "float16";
      case Float.BYTES -> "float";
      default -> "double";
    };
  }
}
