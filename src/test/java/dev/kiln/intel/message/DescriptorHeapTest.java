package dev.kiln.intel.message;

import dev.kiln.CompileOptions;
import dev.kiln.Gpu;
import dev.kiln.amber.AmberAssertions;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Runs shaders that read their descriptors from heaps. */
final class DescriptorHeapTest {
  /** No index is marked as non-uniform, which descriptor heaps do not require. */
  private static final String SCRIPT =
      """
      #!amber
      SHADER compute shader GLSL TARGET_ENV spv1.6
      #version 460
      #extension GL_EXT_descriptor_heap : require
      #extension GL_EXT_nonuniform_qualifier : require
      layout(local_size_x = 4) in;
      layout(descriptor_heap) uniform Scale { uint factor; } scales[];
      layout(descriptor_heap) buffer Data { uint values[]; } buffers[];
      layout(descriptor_heap) readonly buffer Source { uint values[]; } sources[];
      layout(descriptor_heap, descriptor_stride = 128) uniform texture2D textures[];
      layout(descriptor_heap, r32ui) uniform uimage2D counters[];
      layout(descriptor_heap) uniform sampler samplers[];
      void main() {
        uint i = gl_LocalInvocationID.x;
        uint previous = sources[9].values[i];
        buffers[9].values[i] = buffers[2 + (i & 1)].values[i] * scales[0].factor;
        buffers[9].values[4 + i] = uint(textureLod(sampler2D(textures[3 + (i >> 1)], samplers[5 + (i & 1)]), vec2(1.25, 0.5), 0).x);
        buffers[9].values[8 + i] = previous + buffers[2 + (i >> 1)].values.length();
        imageAtomicAdd(counters[4], ivec2(i & 1, 0), i + 1);
      }
      END
      BUFFER scale DATA_TYPE uint32 DATA 3 END
      BUFFER even DATA_TYPE uint32 DATA 1 2 3 4 END
      BUFFER odd DATA_TYPE uint32 DATA 10 20 30 40 50 END
      BUFFER result DATA_TYPE uint32 SIZE 12 FILL 100
      IMAGE counter DATA_TYPE uint32 DIM_2D WIDTH 2 HEIGHT 1 FILL 0
      IMAGE first DATA_TYPE float DIM_2D WIDTH 2 HEIGHT 1 DATA 5.0 6.0 END
      IMAGE second DATA_TYPE float DIM_2D WIDTH 2 HEIGHT 1 DATA 7.0 8.0 END
      SAMPLER repeating ADDRESS_MODE_U repeat
      SAMPLER clamping ADDRESS_MODE_U clamp_to_edge
      PIPELINE compute pipeline
        ATTACH shader
        BIND BUFFER scale AS uniform DESCRIPTOR_SET resource_heap INDEX 0
        BIND BUFFER_ARRAY even odd AS storage DESCRIPTOR_SET resource_heap INDEX 2
        BIND BUFFER counter AS storage_image DESCRIPTOR_SET resource_heap INDEX 4
        BIND BUFFER first AS sampled_image DESCRIPTOR_SET resource_heap INDEX 6
        BIND BUFFER second AS sampled_image DESCRIPTOR_SET resource_heap INDEX 8
        BIND BUFFER result AS storage DESCRIPTOR_SET resource_heap INDEX 9
        BIND SAMPLER_ARRAY repeating clamping DESCRIPTOR_SET sampler_heap INDEX 5
      END
      RUN pipeline 1 1 1
      EXPECT result IDX 0 EQ 3 60 9 120 5 6 7 8 104 104 105 105
      EXPECT counter IDX 0 EQ 4 6
      """;

  /** From byte 64, the heap has an array of structures with a dword and a descriptor. */
  private static final String STRUCTURED_SCRIPT =
      """
      #!amber
      SHADER compute shader SPIRV-ASM TARGET_ENV spv1.6
      OpCapability Shader
      OpCapability UntypedPointersKHR
      OpCapability DescriptorHeapEXT
      OpExtension "SPV_KHR_untyped_pointers"
      OpExtension "SPV_EXT_descriptor_heap"
      OpMemoryModel Logical GLSL450
      OpEntryPoint GLCompute %main "main" %heap %invocation
      OpExecutionMode %main LocalSize 2 1 1
      OpDecorate %heap BuiltIn ResourceHeapEXT
      OpDecorate %invocation BuiltIn LocalInvocationIndex
      OpMemberDecorate %Material 0 Offset 4
      OpMemberDecorateIdEXT %Material 1 OffsetIdEXT %size
      OpDecorateId %Materials ArrayStrideIdEXT %stride
      OpMemberDecorateIdEXT %Root 0 OffsetIdEXT %size
      OpDecorate %Block Block
      OpMemberDecorate %Block 0 Offset 0
      %void = OpTypeVoid
      %function = OpTypeFunction %void
      %uint = OpTypeInt 32 0
      %zero = OpConstant %uint 0
      %one = OpConstant %uint 1
      %Buffer = OpTypeBufferEXT StorageBuffer
      %size = OpConstantSizeOfEXT %uint %Buffer
      %stride = OpSpecConstantOp %uint IAdd %size %size
      %Material = OpTypeStruct %uint %Buffer
      %Materials = OpTypeRuntimeArray %Material
      %Root = OpTypeStruct %Materials
      %Block = OpTypeStruct %uint
      %HeapPointer = OpTypeUntypedPointerKHR UniformConstant
      %BufferPointer = OpTypeUntypedPointerKHR StorageBuffer
      %InputPointer = OpTypePointer Input %uint
      %heap = OpUntypedVariableKHR %HeapPointer UniformConstant
      %invocation = OpVariable %InputPointer Input
      %main = OpFunction %void None %function
      %entry = OpLabel
      %index = OpLoad %uint %invocation
      %data = OpUntypedAccessChainKHR %HeapPointer %Root %heap %zero %index %zero
      %value = OpLoad %uint %data
      %descriptor = OpUntypedAccessChainKHR %HeapPointer %Root %heap %zero %index %one
      %buffer = OpBufferPointerEXT %BufferPointer %descriptor
      %member = OpUntypedAccessChainKHR %BufferPointer %Block %buffer %zero
      OpStore %member %value
      OpReturn
      OpFunctionEnd
      END
      BUFFER bytes DATA_TYPE uint32 SIZE 80 SERIES_FROM 0 INC_BY 1
      BUFFER first DATA_TYPE uint32 DATA 0 END
      BUFFER second DATA_TYPE uint32 DATA 0 END
      PIPELINE compute pipeline
        ATTACH shader
        BIND BUFFER bytes AS uniform DESCRIPTOR_SET resource_heap DATA
        BIND BUFFER first AS storage DESCRIPTOR_SET resource_heap INDEX 2
        BIND BUFFER second AS storage DESCRIPTOR_SET resource_heap INDEX 4
      END
      RUN pipeline 1 1 1
      EXPECT first IDX 0 EQ 17
      EXPECT second IDX 0 EQ 49
      """;

  @ParameterizedTest
  @EnumSource(names = {"TGL", "DG2", "LNL", "PTL"})
  void accessesEachKindOfDescriptor(Gpu gpu) {
    AmberAssertions.assertPasses(SCRIPT, CompileOptions.of(gpu));
  }

  @ParameterizedTest
  @EnumSource(names = {"TGL", "DG2", "LNL", "PTL"})
  void readsDataAndDescriptorsOfStructure(Gpu gpu) {
    AmberAssertions.assertPasses(STRUCTURED_SCRIPT, CompileOptions.of(gpu));
  }
}
