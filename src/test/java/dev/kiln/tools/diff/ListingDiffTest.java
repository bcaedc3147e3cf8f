package dev.kiln.tools.diff;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;

class ListingDiffTest {
  @Test
  void alignsInstructionsWhoseRegistersDiffer() {
    String before = "nop\n".repeat(5) + "mov r1.0 r2.0\nadd r3.0 r1.0 {@1}\nshl r4.0 1\nnot r5.0\n";
    String after = "nop\n".repeat(5) + "add r7.4 r2.0\nshl r4.0 2 // a comment\nnot r5.0\nwait\n";
    assertEquals(
        """
        ... matching lines: 2
        nop                  nop
        nop                  nop
        nop                  nop
        mov r1.0 r2.0      <
        add r3.0 r1.0 {@1} ~ add r7.4 r2.0
        shl r4.0 1         | shl r4.0 2
        not r5.0             not r5.0
                           > wait
        """,
        new ListingDiff("", before, after).formatSideBySide());
  }

  @Test
  void distinguishesReallocationFromIdenticalCode() {
    assertEquals(
        "not r1.0 ~ not r2.0\n", new ListingDiff("", "not r1.0", "not r2.0").formatSideBySide());
    assertEquals(
        "the instructions are identical\n", new ListingDiff("", "nop", "nop").formatSideBySide());
  }
}
