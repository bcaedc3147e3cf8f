package dev.kiln.spirv.precision;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Generates a compute shader in which each invocation calls one function. Every scalar operand and
 * result occupies 64 bits of a storage buffer, zero-extended.
 *
 * @param function a GLSL.std.450 function, or a core opcode such as {@code OpFDiv}
 * @param results two types for Modf, Frexp and their struct forms, otherwise one
 * @param executionModes the float controls, each declared for every bit width
 * @param constants the bits of the scalar operands that are constants, by index
 */
record FunctionShader(
    String function,
    List<ValueType> operands,
    List<ValueType> results,
    List<String> executionModes,
    Map<Integer, Long> constants) {
  static final int WORKGROUP_SIZE = 64;

  private static final String TEMPLATE =
      """
      OpCapability Shader
      OpCapability Int16
      OpCapability Int64
      OpCapability Float16
      OpCapability Float64
      OpCapability DenormPreserve
      OpCapability DenormFlushToZero
      OpCapability SignedZeroInfNanPreserve
      %glsl = OpExtInstImport "GLSL.std.450"
      OpMemoryModel Logical GLSL450
      OpEntryPoint GLCompute %main "main" %id %input %output %second
      OpExecutionMode %main LocalSize 64 1 1
      $MODES
      OpDecorate %id BuiltIn GlobalInvocationId
      OpDecorate %array ArrayStride 8
      OpDecorate %block Block
      OpMemberDecorate %block 0 Offset 0
      OpDecorate %input DescriptorSet 0
      OpDecorate %input Binding 0
      OpDecorate %output DescriptorSet 0
      OpDecorate %output Binding 1
      $DECLARATIONS
      %void = OpTypeVoid
      %signature = OpTypeFunction %void
      %array = OpTypeRuntimeArray %i64_1x1
      %block = OpTypeStruct %array
      %blockPointer = OpTypePointer StorageBuffer %block
      %elementPointer = OpTypePointer StorageBuffer %i64_1x1
      %idPointer = OpTypePointer Input %i32_3x1
      %id = OpVariable %idPointer Input
      %input = OpVariable %blockPointer StorageBuffer
      %output = OpVariable %blockPointer StorageBuffer
      %second = OpVariable %secondPointer Private
      %main = OpFunction %void None %signature
      %entry = OpLabel
      %ids = OpLoad %i32_3x1 %id
      %invocation = OpCompositeExtract %i32_1x1 %ids 0
      $BODY
      OpReturn
      OpFunctionEnd
      """;

  static FunctionShader of(String function, List<ValueType> operands, ValueType... results) {
    return new FunctionShader(function, operands, List.of(results), List.of(), Map.of());
  }

  FunctionShader withExecutionModes(String... modes) {
    return new FunctionShader(function, operands, results, List.of(modes), constants);
  }

  /** Preserves denormals, signed zeros, infinities and NaNs if {@code preserves} is true. */
  FunctionShader withPreservation(boolean preserves) {
    return preserves ? withExecutionModes("DenormPreserve", "SignedZeroInfNanPreserve") : this;
  }

  boolean preservesDenormals() {
    return executionModes.contains("DenormPreserve");
  }

  FunctionShader withConstants(Map<Integer, Long> newConstants) {
    return new FunctionShader(function, operands, results, executionModes, newConstants);
  }

  /** Returns the scalar type of each component of {@code types}. */
  static List<ValueType> flattenTypes(List<ValueType> types) {
    List<ValueType> scalars = new ArrayList<>();
    for (ValueType type : types) {
      for (int i = 0; i < type.componentCount(); i++) {
        scalars.add(type.withShape(1, 1));
      }
    }
    return scalars;
  }

  String formatAssembly() {
    var modes = new StringBuilder();
    for (String mode : executionModes) {
      for (FloatFormat format : FloatFormat.values()) {
        modes.append("OpExecutionMode %main " + mode + " " + format.bitWidth + "\n");
      }
    }
    return TEMPLATE
        .replace("$MODES", modes)
        .replace("$DECLARATIONS", formatDeclarations())
        .replace("$BODY", formatLoads() + formatCall() + formatStores());
  }

  private String formatDeclarations() {
    List<ValueType> types = new ArrayList<>(operands);
    types.addAll(results);
    types.addAll(List.of(ValueType.ofInteger(32).withShape(3, 1), ValueType.ofInteger(64)));
    Set<String> lines = new LinkedHashSet<>();
    for (ValueType type : types) {
      lines.add(ValueType.ofInteger(type.bitWidth()).formatDeclaration());
      lines.add(type.withShape(1, 1).formatDeclaration());
      lines.add(type.withShape(type.rowCount(), 1).formatDeclaration());
      lines.add(type.formatDeclaration());
    }
    lines.add("%pair = OpTypeStruct " + results.getFirst().id() + " " + results.getLast().id());
    lines.add("%secondPointer = OpTypePointer Private " + results.getLast().id());
    for (int i = 0;
        i <= Math.max(flattenTypes(operands).size(), flattenTypes(results).size());
        i++) {
      lines.add("%c" + i + " = OpConstant %i32_1x1 " + i);
    }
    constants.forEach((index, bits) ->
        lines.add("%in" + index + " = OpConstant %i64_1x1 " + Long.toUnsignedString(bits)));
    return String.join("\n", lines);
  }

  private String formatLoads() {
    var code = new StringBuilder();
    List<ValueType> scalars = flattenTypes(operands);
    for (int i = 0; i < scalars.size(); i++) {
      if (!constants.containsKey(i)) {
        code.append(formatAccessChain("%input", i, scalars.size()));
        code.append("%in" + i + " = OpLoad %i64_1x1 %input" + i + "\n");
      }
      ValueType bits = ValueType.ofInteger(scalars.get(i).bitWidth());
      code.append(formatCast("%narrow" + i, bits, "%in" + i, ValueType.ofInteger(64)));
      code.append(formatCast("%s" + i, scalars.get(i), "%narrow" + i, bits));
    }
    for (int i = 0, firstIndex = 0; i < operands.size(); i++) {
      code.append(operands.get(i).formatConstruction("%a" + i, firstIndex));
      firstIndex += operands.get(i).componentCount();
    }
    return code.toString();
  }

  private String formatCall() {
    var arguments = new StringBuilder();
    for (int i = 0; i < operands.size(); i++) {
      arguments.append(" %a").append(i);
    }
    String first = results.getFirst().id();
    String second = results.getLast().id();
    if (function.startsWith("Op")) {
      return "%r0 = " + function + " " + first + arguments + "\n";
    }
    String call = " %glsl " + function + arguments;
    if (function.endsWith("Struct")) {
      return ("%both = OpExtInst %pair" + call + "\n")
          + ("%r0 = OpCompositeExtract " + first + " %both 0\n")
          + ("%r1 = OpCompositeExtract " + second + " %both 1\n");
    }
    return results.size() == 1
        ? "%r0 = OpExtInst " + first + call + "\n"
        : "%r0 = OpExtInst " + first + call + " %second\n%r1 = OpLoad " + second + " %second\n";
  }

  private String formatStores() {
    var code = new StringBuilder();
    int index = 0;
    for (int i = 0; i < results.size(); i++) {
      ValueType type = results.get(i);
      ValueType bits = ValueType.ofInteger(type.bitWidth());
      for (int component = 0; component < type.componentCount(); component++, index++) {
        code.append(type.formatExtraction("%t" + index, "%r" + i, component));
        code.append(formatCast("%bits" + index, bits, "%t" + index, type.withShape(1, 1)));
        code.append(formatCast("%out" + index, ValueType.ofInteger(64), "%bits" + index, bits));
        code.append(formatAccessChain("%output", index, flattenTypes(results).size()));
        code.append("OpStore %output" + index + " %out" + index + "\n");
      }
    }
    return code.toString();
  }

  /**
   * Defines the pointer {@code bufferId + index} to element {@code invocation * stride + index}.
   */
  private static String formatAccessChain(String bufferId, int index, int stride) {
    String id = bufferId + index;
    return (id + "Base = OpIMul %i32_1x1 %invocation %c" + stride + "\n")
        + (id + "Index = OpIAdd %i32_1x1 " + id + "Base %c" + index + "\n")
        + (id + " = OpAccessChain %elementPointer " + bufferId + " %c0 " + id + "Index\n");
  }

  private static String formatCast(String resultId, ValueType to, String sourceId, ValueType from) {
    String opcode =
        to.equals(from)
            ? "OpCopyObject"
            : to.bitWidth() == from.bitWidth() ? "OpBitcast" : "OpUConvert";
    return resultId + " = " + opcode + " " + to.id() + " " + sourceId + "\n";
  }
}
