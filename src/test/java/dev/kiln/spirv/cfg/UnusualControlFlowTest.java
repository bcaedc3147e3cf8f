package dev.kiln.spirv.cfg;

import dev.kiln.spirv.AssemblyDispatch;
import org.junit.jupiter.api.Test;

/** Tests valid control flow that no GLSL compiler generates, in the simulator. */
class UnusualControlFlowTest {
  private static boolean isBit0Set(int i) {
    return (i & 1) != 0;
  }

  private static boolean isBit1Set(int i) {
    return (i & 2) != 0;
  }

  @Test
  void reconvergesBranchesBeforeMergeBlock() {
    new AssemblyDispatch()
        .assertResults(
            """
            OpSelectionMerge %m None; OpBranchConditional %p %a %b
            a: OpBranch %j
            b: OpBranch %j
            j: %x = OpPhi %int %c1 %a %c2 %b; %y = OpIAdd %int %x %i; OpBranch %m
            m: OpStore %at %y; OpReturn
            """,
            i -> i + (isBit0Set(i) ? 1 : 2));
  }

  @Test
  void translatesBranchIntoSiblingOrMergeBlock() {
    new AssemblyDispatch()
        .assertResults(
            """
            OpSelectionMerge %m None; OpBranchConditional %p %a %b
            a: OpBranchConditional %q %b %m
            b: %x = OpPhi %int %c1 %entry %c2 %a; OpBranch %m
            m: %y = OpPhi %int %c3 %a %x %b; OpStore %at %y; OpReturn
            """,
            i -> !isBit0Set(i) ? 1 : isBit1Set(i) ? 2 : 3);
  }

  @Test
  void reachesJoinByTwoPathsUnderConstantCondition() {
    new AssemblyDispatch()
        .assertResults(
            """
            OpSelectionMerge %m None; OpBranchConditional %true %a %b
            a: OpBranchConditional %q %b %d
            d: OpBranch %b
            b: %x = OpPhi %int %c1 %entry %c2 %a %c3 %d; OpBranch %m
            m: OpStore %at %x; OpReturn
            """,
            i -> isBit1Set(i) ? 2 : 3);
  }

  @Test
  void skipsJoinLoopInReturnedLanes() {
    new AssemblyDispatch()
        .assertResults(
            """
            OpSelectionMerge %m None; OpBranchConditional %p %a %j
            a: OpSelectionMerge %e None; OpBranchConditional %q %r %e
            r: OpReturn
            e: OpBranch %j
            j: %k = OpPhi %int %c1 %entry %c2 %e %n %j; %n = OpIAdd %int %k %c2
            %more = OpULessThan %bool %n %c9; OpLoopMerge %f %j None; OpBranchConditional %more %j %f
            f: OpBranch %m
            m: OpStore %at %n; OpReturn
            """,
            i -> !isBit0Set(i) ? 9 : isBit1Set(i) ? 100 + i : 10);
  }

  @Test
  void translatesLoopInContinueConstruct() {
    new AssemblyDispatch()
        .assertResults(
            """
            OpBranch %h
            h: %k = OpPhi %int %c0 %entry %n %e; %more = OpULessThan %bool %k %i
            OpLoopMerge %m %c None; OpBranchConditional %more %c %m
            c: %j = OpPhi %int %k %h %n %d; OpLoopMerge %e %d None; OpBranch %d
            d: %n = OpIAdd %int %j %c1; %rest = OpBitwiseAnd %int %n %c3
            %done = OpIEqual %bool %rest %c0; OpBranchConditional %done %e %c
            e: OpBranch %h
            m: OpStore %at %k; OpReturn
            """,
            i -> Math.ceilDiv(i, 4) * 4);
  }

  @Test
  void translatesDefaultBetweenFallthroughCases() {
    new AssemblyDispatch()
        .assertResults(
            """
            OpSelectionMerge %m None; OpSwitch %i %d 1 %a 2 %b 3 %c 4 %a
            a: OpBranch %m
            b: OpBranch %d
            d: %x = OpPhi %int %c1 %entry %c2 %b; OpBranchConditional %q %c %m
            c: %y = OpPhi %int %c3 %entry %x %d; %z = OpIAdd %int %y %c10; OpBranch %m
            m: %r = OpPhi %int %c5 %a %x %d %z %c; OpStore %at %r; OpReturn
            """,
            i ->
                switch (i) {
                  case 1, 4 -> 5;
                  case 2 -> 12;
                  case 3 -> 13;
                  default -> isBit1Set(i) ? 11 : 1;
                });
  }

  @Test
  void translatesFallthroughIntoCaseListedTwice() {
    new AssemblyDispatch()
        .assertResults(
            """
            OpSelectionMerge %m None; OpSwitch %i %d 1 %b 2 %a 3 %b
            a: OpBranch %d
            d: %x = OpPhi %int %c1 %entry %c2 %a; OpBranch %b
            b: %y = OpPhi %int %c3 %entry %x %d; OpBranch %m
            m: OpStore %at %y; OpReturn
            """,
            i -> i == 1 || i == 3 ? 3 : i == 2 ? 2 : 1);
  }

  @Test
  void acceptsUnreachableBlocksAndBlocksAfterMergeBlock() {
    new AssemblyDispatch()
        .assertResults(
            """
            OpSelectionMerge %m None; OpBranchConditional %p %a %b
            m: %x = OpPhi %int %y %a %z %c; OpStore %at %x; OpReturn
            b: %z = OpIMul %int %i %i; OpBranch %c
            dead: OpBranch %c
            c: OpBranch %m
            a: %y = OpIAdd %int %i %i; OpBranch %m
            """,
            i -> isBit0Set(i) ? 2 * i : i * i);
  }
}
