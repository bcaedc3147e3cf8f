package dev.kiln.tools.check.generate;

/** GLSL's scalar types. */
enum GlslScalarType {
  BOOL("bool", 1),
  INT8("int8_t", 8),
  UINT8("uint8_t", 8),
  INT16("int16_t", 16),
  UINT16("uint16_t", 16),
  INT("int", 32),
  UINT("uint", 32),
  INT64("int64_t", 64),
  UINT64("uint64_t", 64),
  HALF("float16_t", 16),
  FLOAT("float", 32),
  DOUBLE("double", 64);

  final String glslName;
  final int bits;

  GlslScalarType(String glslName, int bits) {
    this.glslName = glslName;
    this.bits = bits;
  }

  boolean isFloat() {
    return compareTo(HALF) >= 0;
  }

  boolean isInteger() {
    return this != BOOL && !isFloat();
  }

  boolean isSigned() {
    return glslName.startsWith("int");
  }

  String formatConstructor(Object value) {
    return glslName + "(" + value + ")";
  }
}
