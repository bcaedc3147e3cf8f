package dev.kiln.spirv.memory;

import dev.kiln.spirv.AssemblyDispatch;
import org.junit.jupiter.api.Test;

/** Pointers as values, in the simulator. */
class VariablePointersTest {
  @Test
  void declaresVariableReferencedOnlyByInitializer() {
    new AssemblyDispatch()
        .setDeclarations(
            "%again %holder",
            "OpDecorate %again DescriptorSet 0; OpDecorate %again Binding 0",
            """
            %again = OpVariable %buffer StorageBuffer; %private = OpTypePointer Private %buffer
            %holder = OpVariable %private Private %again
            """)
        .assertResults(
            """
            %base = OpLoad %buffer %holder; %to = OpAccessChain %word %base %c0 %i
            OpStore %to %i; OpReturn
            """,
            i -> i);
  }

  @Test
  void advancesPointerThroughLoopPhi() {
    new AssemblyDispatch()
        .assertResults(
            """
            OpBranch %h
            h: %from = OpPhi %word %at %entry %next %h; %sum = OpPhi %int %c0 %entry %total %h
            %next = OpPtrAccessChain %word %from %c16; %x = OpLoad %int %next
            %total = OpIAdd %int %sum %x; %far = OpPtrDiff %int %next %at
            %more = OpULessThan %bool %far %c48; OpLoopMerge %m %h None; OpBranchConditional %more %h %m
            m: OpStore %at %total; OpReturn
            """,
            i -> 116 + 132 + 148 + 3 * i);
  }
}
