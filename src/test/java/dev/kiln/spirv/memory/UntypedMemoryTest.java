package dev.kiln.spirv.memory;

import dev.kiln.spirv.AssemblyDispatch;
import org.junit.jupiter.api.Test;

/** Untyped pointers and constant data, in the simulator. */
class UntypedMemoryTest {
  /** {@code %raw} is the same buffer as {@code %words}. */
  private static AssemblyDispatch createUntypedDispatch() {
    return new AssemblyDispatch()
        .requireCapability("UntypedPointersKHR", "SPV_KHR_untyped_pointers")
        .setDeclarations(
            "%raw",
            """
            OpDecorate %raw DescriptorSet 0; OpDecorate %raw Binding 0
            OpDecorate %bytes ArrayStride 1; OpDecorate %longs ArrayStride 8
            OpDecorate %view Block; OpMemberDecorate %view 0 Offset 16
            OpDecorate %any ArrayStride 4
            """,
            """
            %bytes = OpTypeRuntimeArray %byte; %longs = OpTypeRuntimeArray %long
            %view = OpTypeStruct %longs; %any = OpTypeUntypedPointerKHR StorageBuffer
            %raw = OpUntypedVariableKHR %any StorageBuffer %block
            """);
  }

  @Test
  void usesAccessTypeOfEachInstruction() {
    createUntypedDispatch()
        .assertResults(
            """
            %from = OpUntypedAccessChainKHR %any %view %raw %c0 %c8
            %pair = OpLoad %long %from; %high = OpShiftRightLogical %long %pair %c32
            %x = OpUConvert %int %high; %count = OpUntypedArrayLengthKHR %int %view %raw 0
            %to = OpUntypedAccessChainKHR %any %array %raw %i
            OpStore %to %x; %old = OpAtomicIAdd %int %to %c1 %c0 %count; OpReturn
            """,
            i -> 121 + 30);
  }

  @Test
  void selectsAndOffsetsUntypedPointers() {
    createUntypedDispatch()
        .assertResults(
            """
            %near = OpUntypedAccessChainKHR %any %block %raw %c0 %c16
            %far = OpUntypedAccessChainKHR %any %block %raw %c0 %c32
            %chosen = OpSelect %any %p %far %near
            %moved = OpUntypedPtrAccessChainKHR %any %int %chosen %i
            %x = OpLoad %int %moved; OpStore %at %x; OpReturn
            """,
            i -> (i % 2 == 0 ? 116 : 132) + i);
  }

  @Test
  void infersCopyTypeFromTypedPointer() {
    createUntypedDispatch()
        .assertResults(
            """
            %n = OpIAdd %int %i %c20; %from = OpUntypedAccessChainKHR %any %array %raw %n
            OpCopyMemory %at %from; OpReturn
            """,
            i -> 120 + i);
  }

  @Test
  void copiesDynamicByteCount() {
    createUntypedDispatch()
        .assertResults(
            """
            %from = OpUntypedAccessChainKHR %any %bytes %raw %c63
            %source = OpUntypedAccessChainKHR %any %bytes %from %c2
            %size = OpUMod %int %i %c5; OpCopyMemorySized %at %source %size; OpReturn
            """,
            i -> i % 5 == 0 ? 100 + i : i % 5 == 4 ? 117 << 24 : 0);
  }

  @Test
  void copiesAllDwordsOfAlignedRange() {
    createUntypedDispatch()
        .assertResults(
            """
            %one = OpIEqual %bool %i %c0; OpSelectionMerge %m None; OpBranchConditional %one %a %m
            a: %from = OpUntypedAccessChainKHR %any %array %raw %c32
            OpCopyMemorySized %raw %from %c48; OpBranch %m
            m: OpReturn
            """,
            i -> i < 12 ? 132 + i : 100 + i);
  }

  @Test
  void overlapsOnlyAliasedWorkgroupBlocks() {
    new AssemblyDispatch()
        .requireCapability("UntypedPointersKHR", "SPV_KHR_untyped_pointers")
        .requireCapability(
            "WorkgroupMemoryExplicitLayoutKHR", "SPV_KHR_workgroup_memory_explicit_layout")
        .setDeclarations(
            "%own %left %right",
            """
            OpDecorate %row ArrayStride 4; OpDecorate %board Block; OpMemberDecorate %board 0 Offset 0
            OpDecorate %left Aliased; OpDecorate %right Aliased
            """,
            """
            %row = OpTypeArray %int %c16; %board = OpTypeStruct %row
            %shared = OpTypeUntypedPointerKHR Workgroup
            %own = OpUntypedVariableKHR %shared Workgroup %board
            %left = OpUntypedVariableKHR %shared Workgroup %board
            %right = OpUntypedVariableKHR %shared Workgroup %board
            """)
        .assertResults(
            """
            %a = OpUntypedAccessChainKHR %shared %row %own %i; OpStore %a %c40
            %b = OpUntypedAccessChainKHR %shared %row %left %i; OpStore %b %i
            %c = OpUntypedAccessChainKHR %shared %row %right %i
            %x = OpLoad %int %a; %y = OpLoad %int %c; %z = OpIAdd %int %x %y; OpStore %at %z; OpReturn
            """,
            i -> 40 + i);
  }

  /**
   * shaderc's assembler does not know ConstantDataKHR and OpConstantDataKHR, so they are written as
   * numbers.
   */
  @Test
  void unpacksConstantDataFromLowBitsFirst() {
    new AssemblyDispatch()
        .requireCapability("!5146", "SPV_KHR_constant_data")
        .setDeclarations(
            "%text",
            "",
            """
            %six = OpTypeArray %byte %c6; !0x0005141b %six %data !0x44332211 !0xffff6655
            %private = OpTypePointer Private %six; %letter = OpTypePointer Private %byte
            %text = OpVariable %private Private %data
            """)
        .assertResults(
            """
            %n = OpUMod %int %i %c6; %from = OpAccessChain %letter %text %n
            %x = OpLoad %byte %from; %y = OpUConvert %int %x; OpStore %at %y; OpReturn
            """,
            i -> 0x11 * (i % 6 + 1));
  }
}
