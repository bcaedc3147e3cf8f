package dev.kiln.spirv.precision;

import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A scalar, vector or square matrix type in SPIR-V assembly. */
record ValueType(boolean isFloat, int bitWidth, int rowCount, int columnCount) {
  static ValueType ofFloat(FloatFormat format) {
    return new ValueType(true, format.bitWidth, 1, 1);
  }

  static ValueType ofInteger(int bitWidth) {
    return new ValueType(false, bitWidth, 1, 1);
  }

  ValueType withShape(int newRowCount, int newColumnCount) {
    return new ValueType(isFloat, bitWidth, newRowCount, newColumnCount);
  }

  int componentCount() {
    return rowCount * columnCount;
  }

  /** The result ID of the type's declaration. */
  String id() {
    return "%" + (isFloat ? "f" : "i") + bitWidth + "_" + rowCount + "x" + columnCount;
  }

  String formatDeclaration() {
    String definition;
    if (columnCount > 1) {
      definition = "OpTypeMatrix " + withShape(rowCount, 1).id() + " " + columnCount;
    } else if (rowCount > 1) {
      definition = "OpTypeVector " + withShape(1, 1).id() + " " + rowCount;
    } else {
      definition = isFloat ? "OpTypeFloat " + bitWidth : "OpTypeInt " + bitWidth + " 0";
    }
    return id() + " = " + definition;
  }

  /** Defines {@code resultId} from the scalars {@code %sN}, with N from {@code firstIndex}. */
  String formatConstruction(String resultId, int firstIndex) {
    if (rowCount == 1) {
      return resultId + " = OpCopyObject " + id() + " %s" + firstIndex + "\n";
    }
    ValueType element = withShape(columnCount > 1 ? rowCount : 1, 1);
    var elements = new StringBuilder();
    for (int i = 0; i < rowCount; i++) {
      elements.append(
          element.formatConstruction(resultId + "_" + i, firstIndex + i * element.rowCount));
    }
    return IntStream.range(0, rowCount)
        .mapToObj(i -> " " + resultId + "_" + i)
        .collect(
            Collectors.joining("", elements + resultId + " = OpCompositeConstruct " + id(), "\n"));
  }

  /** Defines {@code resultId} as one component, in column-major order, of {@code sourceId}. */
  String formatExtraction(String resultId, String sourceId, int index) {
    String operands = withShape(1, 1).id() + " " + sourceId;
    if (rowCount == 1) {
      return resultId + " = OpCopyObject " + operands + "\n";
    }
    String indices = (columnCount > 1 ? " " + index / rowCount : "") + " " + index % rowCount;
    return resultId + " = OpCompositeExtract " + operands + indices + "\n";
  }
}
