package dev.kiln.intel.isa;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class VectorFloatTest {
  @ParameterizedTest
  @CsvSource({"0.0, 0x00", "-0.0, 0x80", "0.1328125, 0x01", "1, 0x30", "-0.5, 0xa0", "31, 0x7f"})
  void encodesRepresentableValue(float value, int element) {
    assertTrue(VectorFloat.isExact(Float.floatToRawIntBits(value)));
    assertEquals(element, VectorFloat.encode(Float.floatToRawIntBits(value)));
  }

  @ParameterizedTest
  @ValueSource(floats = {0.125f, 0.1f, 32, 1.03125f, Float.MIN_VALUE, Float.NaN})
  void rejectsOtherValue(float value) {
    assertFalse(VectorFloat.isExact(Float.floatToRawIntBits(value)));
  }
}
