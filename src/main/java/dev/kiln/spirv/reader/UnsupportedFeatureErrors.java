package dev.kiln.spirv.reader;

import static dev.kiln.spirv.grammar.BinaryFormat.OPCODE_MASK;
import static dev.kiln.spirv.grammar.Capability.AtomicStorage;
import static dev.kiln.spirv.grammar.Capability.CooperativeMatrixNV;
import static dev.kiln.spirv.grammar.Capability.CooperativeVectorNV;
import static dev.kiln.spirv.grammar.Capability.Float16ImageAMD;
import static dev.kiln.spirv.grammar.Capability.Float8EXT;
import static dev.kiln.spirv.grammar.Capability.FragmentMaskAMD;
import static dev.kiln.spirv.grammar.Capability.FragmentShaderShadingRateInterlockEXT;
import static dev.kiln.spirv.grammar.Capability.GenericPointer;
import static dev.kiln.spirv.grammar.Capability.GroupNonUniformPartitionedEXT;
import static dev.kiln.spirv.grammar.Capability.Groups;
import static dev.kiln.spirv.grammar.Capability.ImageGatherBiasLodAMD;
import static dev.kiln.spirv.grammar.Capability.ImageReadWriteLodAMD;
import static dev.kiln.spirv.grammar.Capability.ImageRect;
import static dev.kiln.spirv.grammar.Capability.Linkage;
import static dev.kiln.spirv.grammar.Capability.MeshShadingNV;
import static dev.kiln.spirv.grammar.Capability.RayTracingKHR;
import static dev.kiln.spirv.grammar.Capability.RayTracingNV;
import static dev.kiln.spirv.grammar.Capability.SampledRect;
import static dev.kiln.spirv.grammar.Capability.Shader64BitIndexingEXT;

import dev.kiln.ir.ShaderException;
import dev.kiln.spirv.grammar.Capability;
import dev.kiln.spirv.grammar.Decoration;
import dev.kiln.spirv.grammar.ImageType;
import dev.kiln.spirv.grammar.OpcodeClass;
import dev.kiln.spirv.grammar.SpirvOpcode;
import java.util.ArrayList;
import java.util.List;

/**
 * Creates the exception for a use of an unsupported feature. It names the capability that enables
 * the feature, or else the feature's number and the unsupported extensions of the module.
 */
public final class UnsupportedFeatureErrors {
  private UnsupportedFeatureErrors() {}

  /** Returns the exception for the feature that the instruction at {@code offset} introduces. */
  public static ShaderException rejectInstruction(SpirvModule module, int offset) {
    int opcodeNumber = module.words.get(offset) & OPCODE_MASK;
    if (!SpirvOpcode.isKnown(opcodeNumber)) {
      return rejectOpcode(module, opcodeNumber);
    }
    InstructionCursor cursor = module.createCursor();
    cursor.moveTo(offset);
    return switch (cursor.opcode()) {
      case OpEntryPoint -> rejectExecutionModel(module, cursor.literal(0));
      case OpExtInstImport ->
          ShaderException.ofUnsupported("instruction set " + cursor.readPrintableString(0));
      case OpSpecConstantOp -> rejectOpcode(module, cursor.literal(0));
      case OpDecorate, OpDecorateId, OpDecorateString ->
          cursor.literal(1) == Decoration.BUILT_IN
              ? rejectBuiltIn(module, cursor.literal(2))
              : rejectDecoration(module, cursor.literal(1));
      case OpMemberDecorate, OpMemberDecorateIdEXT, OpMemberDecorateString ->
          rejectDecoration(module, cursor.literal(2));
      case OpTypeInt -> rejectFeature(module, "an integer of " + cursor.literal(0) + " bits");
      case OpTypeFloat -> rejectFeature(module, "float encoding " + cursor.literal(1), Float8EXT);
      case OpTypeImage -> rejectImageType(module, cursor.literal(ImageType.DIMENSION_OPERAND));
      case OpTypePointer -> rejectStorageClass(module, cursor.literal(0));
      case OpTypeUntypedPointerKHR ->
          rejectFeature(module, "an untyped pointer to storage class " + cursor.literal(0));
      case OpImageGather, OpImageSparseGather ->
          rejectFeature(module, "a gather with a level of detail", ImageGatherBiasLodAMD);
      case OpImageRead, OpImageSparseRead, OpImageWrite ->
          rejectFeature(module, cursor.opcode() + " with a level of detail", ImageReadWriteLodAMD);
      default ->
          cursor.opcode().opcodeClass == OpcodeClass.REDUCTION
              ? rejectFeature(
                  module, "group operation " + cursor.literal(1), GroupNonUniformPartitionedEXT)
              : rejectFeature(module, cursor.opcode() + " on a vector");
    };
  }

  public static ShaderException rejectBuiltIn(SpirvModule module, int number) {
    return rejectFeature(module, "built-in variable " + number);
  }

  public static ShaderException rejectExecutionMode(SpirvModule module, int number) {
    String feature = "execution mode " + number;
    return switch (number) {
      case 5370, 5371 -> rejectFeature(module, feature, FragmentShaderShadingRateInterlockEXT);
      case 5427 -> rejectFeature(module, feature, Shader64BitIndexingEXT);
      default -> rejectFeature(module, feature);
    };
  }

  private static ShaderException rejectExecutionModel(SpirvModule module, int model) {
    return switch (model) {
      case 6 -> ShaderException.ofUnsupported("an OpenCL kernel module");
      case 5267 -> rejectFeature(module, "the task stage", MeshShadingNV);
      case 5268 -> rejectFeature(module, "the mesh stage", MeshShadingNV);

      case 5313, 5314, 5315, 5316, 5317, 5318 ->
          rejectFeature(module, "ray tracing", RayTracingKHR, RayTracingNV);
      default -> rejectFeature(module, "execution model " + model);
    };
  }

  private static ShaderException rejectOpcode(SpirvModule module, int number) {
    String feature = "SPIR-V opcode " + Integer.toUnsignedString(number);
    if ((number >= 261 && number <= 271) || (number >= 5000 && number <= 5007)) {
      return rejectFeature(module, feature, Groups);
    }
    return switch (number) {
      case 5011, 5012 -> rejectFeature(module, feature, FragmentMaskAMD);
      case 5289, 5290, 5291, 5292, 5302, 5303 ->
          rejectFeature(module, feature, CooperativeVectorNV);
      case 5296 -> rejectFeature(module, feature, GroupNonUniformPartitionedEXT);
      case 5358, 5359, 5360, 5361, 5362 -> rejectFeature(module, feature, CooperativeMatrixNV);
      default -> rejectFeature(module, feature);
    };
  }

  private static ShaderException rejectDecoration(SpirvModule module, int number) {
    String feature = "decoration " + number;
    return switch (number) {
      case 41 -> rejectFeature(module, feature, Linkage);
      case 5272, 5273 -> rejectFeature(module, feature, MeshShadingNV);
      default -> rejectFeature(module, feature);
    };
  }

  private static ShaderException rejectStorageClass(SpirvModule module, int number) {
    String feature = "storage class " + number;
    return switch (number) {
      case 8 -> rejectFeature(module, feature, GenericPointer);
      case 10 -> rejectFeature(module, feature, AtomicStorage);
      case 5328, 5329, 5338, 5339, 5342, 5343 ->
          rejectFeature(module, feature, RayTracingKHR, RayTracingNV);

      default -> rejectFeature(module, feature);
    };
  }

  private static ShaderException rejectImageType(SpirvModule module, int dimension) {
    if (dimension == ImageType.DIMENSION_RECTANGLE) {
      return rejectFeature(module, "a rectangle image", ImageRect, SampledRect);
    }
    return dimension > ImageType.DIMENSION_SUBPASS
        ? rejectFeature(module, "image dimension " + dimension)
        : rejectFeature(module, "an image of 16-bit floats", Float16ImageAMD);
  }

  private static ShaderException rejectFeature(
      SpirvModule module, String feature, Capability... enablingCapabilities) {
    for (Capability capability : enablingCapabilities) {
      if (module.declares(capability)) {
        return ShaderException.ofUnsupported("capability " + capability);
      }
    }
    List<String> extensionNames = new ArrayList<>();
    InstructionCursor extension = module.createCursor();
    for (int i = 0; i < module.unsupportedExtensions.size(); i++) {
      extension.moveTo(module.unsupportedExtensions.get(i));
      extensionNames.add(extension.readPrintableString(0));
    }
    return ShaderException.ofUnsupported(
        extensionNames.isEmpty()
            ? feature
            : feature + " of extension " + String.join(" or ", extensionNames));
  }
}
