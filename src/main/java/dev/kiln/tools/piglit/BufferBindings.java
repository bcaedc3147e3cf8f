package dev.kiln.tools.piglit;

import dev.kiln.opengl.GlslType.Numeric;
import dev.kiln.opengl.GlslType.Scalar;
import dev.kiln.tools.exec.ResourceBindings;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;

/** The storage buffers and atomic counter buffers, with the commands that fill and probe them. */
final class BufferBindings {
  private static final int MAX_BUFFER_BYTES = 1 << 26;
  private static final int MAX_BINDING = 255;
  private static final Map<String, Scalar> SCALARS =
      Map.of(
          "int", Scalar.INT,
          "uint", Scalar.UINT,
          "float", Scalar.FLOAT,
          "double", Scalar.DOUBLE,
          "int64", Scalar.INT64,
          "uint64", Scalar.UINT64);

  private final Map<Integer, ByteBuffer> storageBuffers = new HashMap<>();
  private final Map<Integer, ByteBuffer> counterBuffers = new HashMap<>();

  void addCommands(CommandTable table) {
    table.add("ssbo", this::parseStorageBuffer);
    table.add("atomic counters", arguments -> parseCounterBuffer(0, arguments));
    table.add(
        "atomic counter buffer",
        arguments -> parseCounterBuffer(nextBinding(arguments), arguments));
    table.add(
        "atomic counter",
        arguments -> {
          int binding = nextBinding(arguments);
          return parseWrite(() -> getCounterBuffer(binding), Scalar.UINT, Integer.BYTES, arguments);
        });
    table.add(
        "probe ssbo",
        arguments -> {
          Scalar scalar = arguments.nextChoice("type", SCALARS);
          int binding = nextBinding(arguments);
          return parseProbe(() -> getStorageBuffer(binding), scalar, 1, arguments);
        });
    table.add(
        "probe atomic counter",
        arguments -> parseProbe(() -> getCounterBuffer(0), Scalar.UINT, Integer.BYTES, arguments));
    table.add(
        "probe atomic counter buffer",
        arguments -> {
          int binding = nextBinding(arguments);
          return parseProbe(() -> getCounterBuffer(binding), Scalar.UINT, 1, arguments);
        });
  }

  /** Returns the buffer at {@code binding}, which is empty if the test has not created it. */
  ByteBuffer getStorageBuffer(int binding) {
    return storageBuffers.computeIfAbsent(binding, _ -> ResourceBindings.allocateMemory(0));
  }

  /** Returns the buffer at {@code binding}, which is empty if the test has not created it. */
  ByteBuffer getCounterBuffer(int binding) {
    return counterBuffers.computeIfAbsent(binding, _ -> ResourceBindings.allocateMemory(0));
  }

  private Runnable parseStorageBuffer(Arguments arguments) {
    int binding = nextBinding(arguments);
    if (arguments.acceptWord("subdata")) {
      Scalar scalar = arguments.nextChoice("type", SCALARS);
      return parseWrite(() -> getStorageBuffer(binding), scalar, 1, arguments);
    }
    int size = arguments.nextCount(MAX_BUFFER_BYTES);
    return () -> storageBuffers.put(binding, ResourceBindings.allocateMemory(size));
  }

  private Runnable parseCounterBuffer(int binding, Arguments arguments) {
    int size = arguments.nextCount(MAX_BUFFER_BYTES / Integer.BYTES) * Integer.BYTES;
    return () -> counterBuffers.put(binding, ResourceBindings.allocateMemory(size));
  }

  /** Parses an index, in units of {@code unitBytes}, and a value. */
  private static Runnable parseWrite(
      Supplier<ByteBuffer> buffer, Scalar scalar, int unitBytes, Arguments arguments) {
    int offset = arguments.nextCount(MAX_BUFFER_BYTES) * unitBytes;
    UniformValue value = UniformValue.parseValue(new Numeric(scalar, 1, 1), arguments);
    return () -> value.writeTo(buffer.get(), offset, 0, false);
  }

  /** Parses an index, in units of {@code unitBytes}, an operator and a value. */
  private static Runnable parseProbe(
      Supplier<ByteBuffer> buffer, Scalar scalar, int unitBytes, Arguments arguments) {
    int offset = arguments.nextCount(MAX_BUFFER_BYTES) * unitBytes;
    Comparison comparison = Comparison.parseOperator(arguments.nextWord());
    long expected = arguments.nextBits(scalar);
    return () -> {
      ByteBuffer data = buffer.get();
      if (offset + scalar.byteSize() > data.limit()) {
        throw new ShaderTestException(
            "offset %d is outside the buffer of %d bytes".formatted(offset, data.limit()));
      }
      long actual = scalar.byteSize() == Long.BYTES ? data.getLong(offset) : data.getInt(offset);
      Number actualValue = decodeScalar(scalar, actual);
      Number expectedValue = decodeScalar(scalar, expected);
      if (!compareNumbers(actualValue, comparison, expectedValue)) {
        throw new ShaderTestException(
            "the value at offset %d is %s, expected %s %s"
                .formatted(offset, actualValue, comparison.operator(), expectedValue));
      }
    };
  }

  private static Number decodeScalar(Scalar scalar, long bits) {
    return switch (scalar) {
      case FLOAT -> (Number) Float.intBitsToFloat((int) bits);
      case DOUBLE -> (Number) Double.longBitsToDouble(bits);
      case INT -> BigInteger.valueOf(bits << Integer.SIZE >> Integer.SIZE);
      case UINT -> BigInteger.valueOf(Integer.toUnsignedLong((int) bits));
      case UINT64 -> new BigInteger(Long.toUnsignedString(bits));
      default -> BigInteger.valueOf(bits);
    };
  }

  private static boolean compareNumbers(Number left, Comparison comparison, Number right) {
    if (left instanceof BigInteger leftInteger && right instanceof BigInteger rightInteger) {
      return comparison.holdsFor(leftInteger.compareTo(rightInteger));
    }
    // Adding 0 turns -0 into +0. A NaN is unequal to every value, and satisfies no other operator.
    double leftValue = left.doubleValue() + 0;
    double rightValue = right.doubleValue() + 0;
    return (Double.isNaN(leftValue) || Double.isNaN(rightValue))
        ? comparison.operator().equals("!=")
        : comparison.holdsFor(Double.compare(leftValue, rightValue));
  }

  private static int nextBinding(Arguments arguments) {
    return arguments.nextCount(MAX_BINDING);
  }
}
