package dev.kiln.sim;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.elf.Device.Architecture;
import dev.kiln.image.TexelConversions;
import dev.kiln.testing.ExternalTools;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Tests short programs, assembled by iga64, for behavior that Intel's compiled kernels do not
 * exercise.
 */
final class EuThreadTest {
  private static final String LANE_NUMBERS =
      """
      (W) mov (8|M0) r2.0<1>:uw 0x76543210:uv
      (W) mov (8|M0) r2.0<1>:d r2.0<8;8,1>:uw
      (W) mov (8|M0) r3.0<1>:d 0:w
      """;
  private static final String END = "(W) send.ts (8|M0) null r127 null 0x0 0x02000000 {EOT}\n";

  private final Device device = new Device(Architecture.XE_LP);
  private final Path directory;

  EuThreadTest(@TempDir Path directory) {
    this.directory = directory;
  }

  // Inside assertThrows, the exception that skips a test would be reported as a failure.
  @BeforeAll
  static void requireAssembler() {
    ExternalTools.findTool("iga64");
  }

  @Test
  void resumesBreakAfterWhileAndContinueAtWhile() throws IOException {
    EuThread thread =
        runProgram(
            """
            mov (8|M0) r4.0<1>:d 0:w
            TOP:
            add (8|M0) r4.0<1>:d r4.0<8;8,1>:d 1:w
            cmp (8|M0) (gt)f0.0 null<1>:d r4.0<8;8,1>:d r2.0<8;8,1>:d
            (f0.0) break (8|M0) BOTTOM BOTTOM
            and (8|M0) (eq)f0.0 null<1>:d r4.0<8;8,1>:d 1:w
            (f0.0) cont (8|M0) BOTTOM BOTTOM
            add (8|M0) r3.0<1>:d r3.0<8;8,1>:d r4.0<8;8,1>:d
            BOTTOM:
            while (8|M0) TOP
            """);
    assertArrayEquals(new int[] {0, 1, 1, 4, 4, 9, 9, 16}, readRegister(thread, 3));
  }

  @Test
  void haltsQuadsTogetherAndResumesAtTarget() throws IOException {
    EuThread thread =
        runProgram(
            """
            cmp (8|M0) (eq)f1.0 null<1>:d r2.0<8;8,1>:d 6:w
            (~f1.0.any4h) halt (8|M0) TARGET TARGET
            mov (8|M0) r3.0<1>:d 10:w
            halt (8|M0) TARGET TARGET
            TARGET:
            add (8|M0) r3.0<1>:d r3.0<8;8,1>:d 1:w
            """);
    assertArrayEquals(new int[] {1, 1, 1, 1, 11, 11, 11, 11}, readRegister(thread, 3));
  }

  @ParameterizedTest
  @CsvSource({"false, 0", "true, 7"})
  void executesNoMaskCodeInInactiveBlockOnlyWhenFused(boolean fused, int expected)
      throws IOException {
    device.setFused(fused);
    EuThread thread =
        runProgram(
            """
            cmp (8|M0) (lt)f0.0 null<1>:d r2.0<8;8,1>:d 0:w
            (f0.0) if (8|M0) DONE DONE
            (W) mov (1|M0) r3.0<1>:d 7:w
            mov (8|M0) r3.0<1>:d 9:w
            DONE:
            endif (8|M0) NEXT
            NEXT:
            """);
    assertArrayEquals(new int[] {expected, 0, 0, 0, 0, 0, 0, 0}, readRegister(thread, 3));
  }

  @ParameterizedTest
  @CsvSource({"0x00, 0x0", "0x80, 0x200000"})
  void flushesDenormalsAccordingToControlRegister(String mode, String halved) throws IOException {
    EuThread thread =
        runProgram(
            """
            (W) or (1|M0) cr0.0<1>:ud cr0.0<0;1,0>:ud %s:uw
            mov (8|M0) r4.0<1>:ud 0x400000:ud
            mov (8|M0) r5.0<1>:f r4.0<8;8,1>:f
            mul (8|M0) r3.0<1>:f r5.0<8;8,1>:f 0.5:f
            """
                .formatted(mode));
    assertEquals(0x400000, thread.dword(5, 0));
    assertEquals(Integer.decode(halved), thread.dword(3, 0));
  }

  @Test
  void initializesRegistersWithPoison() throws IOException {
    EuThread thread = runProgram("");
    assertNotEquals(0, thread.dword(40, 0));
    assertNotEquals(thread.dword(40, 0), thread.dword(40, 1));
  }

  @Test
  void stopsInfiniteLoopAtStepLimit() {
    device.setStepLimit(1000);
    assertThrows(StepLimitException.class, () -> runProgram("TOP:\nnop\nwhile (8|M0) TOP\n"));
  }

  @Test
  void detectsThreadThatSkipsBarrier() throws IOException {
    EuThreadGroup group =
        loadProgram(
            2,
            """
            (W) and (8|M0) r4.0<1>:ud r0.2<0;1,0>:ud 0x7F000000:ud
            (W) cmp (1|M0) (eq)f0.0 null<1>:d r1.0<0;1,0>:d 0:w
            (W&f0.0) jmpi PAST
            (W) send.gtwy (1|M0) null r4 null 0x0 0x02000004
            (W) sync.bar null
            PAST:
            """
                + END);
    group.thread(0).setDword(1, 0, 0);
    assertMessageContains(
        "only 1 of 2 threads reach the barrier",
        assertThrows(SimulationException.class, group::run));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      commentCharacter = '`',
      textBlock =
          """
          does not model the dc1 message 0x0217c000 # send.dc1 (8|M0) r4 r2 null 0x0 0x0217C000
          implies 1 and 4 # send.dc1 (8|M0) r4 r2 null 0x0 0x02106001
          binding table index 9 # send.dc1 (8|M0) r4 r2 null 0x0 0x02106E09
          not a multiple of 4 # send.dc1 (8|M0) r4 r2 null 0x0 0x02106E01
          page fault # send.dc1 (8|M0) r4 r2 null 0x0 0x04146EFF
          0 bytes of shared local memory # send.dc1 (8|M0) null r3 r2 0x40 0x02026EFE
          is not a URB handle # send.urb (8|M0) r4 r3 null 0x0 0x02180008
          overwrites a source # not (16|M0) r3.0<1>:d r3.0<0;1,0>:d
          32 by 16 bits # mul (8|M0) r3.0<1>:d r2.0<8;8,1>:d r2.0<8;8,1>:d
          has no type Q # mov (8|M0) r4.0<1>:q r2.0<8;8,1>:d
          has not signaled # (W) sync.bar null
          """)
  void reportsCauseAndInstructionInError(String cause, String instruction) {
    device.bind(1, Surface.of(OpenClKernels.createBuffer(64)));
    SimulationException error =
        assertThrows(SimulationException.class, () -> runProgram(instruction + "\n"));
    assertMessageContains(cause, error);
    assertMessageContains("at instruction 3: ", error);
  }

  @Test
  void appliesOffsetsAndMasksOfUrbWrite() throws IOException {
    int handle = device.urb().allocate(64);
    int[] expected = device.urb().entry(handle).clone();
    IntStream.range(0, 8).forEach(lane -> expected[4 * (2 + lane) + 1] = lane);
    runProgram(
        """
        mov (8|M0) r4.0<1>:d %d:w
        mov (8|M0) r5.0<1>:d r2.0<8;8,1>:d
        mov (8|M0) r6.0<1>:d 0x20000:d
        send.urb (8|M0) null r4 r1 0x80 0x060A8027
        """
            .formatted(handle));
    assertArrayEquals(expected, device.urb().entry(handle));
  }

  @Test
  void writesInterpolatedValuesWithDepthAndSampleMask() throws IOException {
    var pixels = new RecordingPixelPipeline(true, true, false);
    EuThreadGroup group =
        loadProgram(
            1,
            """
            mov (8|M0) r120.0<1>:uw 5:uw
            send.pixi (8|M0) r121 r0 null 0x0 0x022000C4
            mov (8|M0) r125.0<1>:f 0.5:f
            cmp (8|M0) (eq)f1.0 null<1>:d r2.0<8;8,1>:d 3:w
            (f1.0) sendc.rc (8|M0) null r120 null 0x2000 0x0C031402 {EOT}
            """);
    group.thread(0).attach(pixels);
    group.run();
    RenderTargetWrite write = pixels.writes().getFirst();
    assertEquals(
        List.of(2, 2, 1), List.of(write.surface(), write.blendState(), write.pixels().size()));
    RenderTargetWrite.Pixel pixel = write.pixels().getFirst();
    assertArrayEquals(TexelConversions.toBits(3.25f, -0.25f), Arrays.copyOf(pixel.color(), 2));
    assertEquals(5, pixel.sampleMask());
    assertEquals(0.5f, pixel.depth());
  }

  private static void assertMessageContains(String cause, SimulationException error) {
    assertTrue(String.valueOf(error.getMessage()).contains(cause), error.getMessage());
  }

  private static int[] readRegister(EuThread thread, int number) {
    return IntStream.range(0, 8).map(lane -> thread.dword(number, lane)).toArray();
  }

  @ParameterizedTest
  @CsvSource({"5, true", "6, false"})
  void tracksMarkedDwordThroughGatherSend(int markedRegister, boolean expected) throws IOException {
    Program program =
        assemble(
            Architecture.XE3,
            "xe3",
            """
            (W) mov (1|M0) s0.0<1>:uq 0x0503:uq
            (W) mov (1|M0) r3.0<1>:ud 0x0:ud
            (W) send.slm (1|M0) null r[s0.0] 0x0 0x04000504
            (W) send.gtwy (1|M0) null r127 null:0 0x0 0x02000010 {EOT}
            """);
    var group = new EuThreadGroup(new Device(Architecture.XE3), program, 1, Integer.BYTES, 0);
    group.thread(0).markDword(markedRegister, 0);
    group.run();
    assertEquals(expected, group.thread(0).dependsOnMarkedDwords());
  }

  private EuThread runProgram(String body) throws IOException {
    EuThreadGroup group = loadProgram(1, body + END);
    group.run();
    return group.thread(0);
  }

  private Program assemble(Architecture architecture, String platform, String text)
      throws IOException {
    Path source = Files.writeString(directory.resolve("test.asm"), text);
    Path binary = directory.resolve("test.bin");
    ExternalTools.run("iga64", "-a", "-p=" + platform, source, "-o", binary).assertSuccess();
    return Program.decode(architecture, Files.readAllBytes(binary));
  }

  /** Assembles {@code text} after a prologue that writes the lane index to r2 and zero to r3. */
  private EuThreadGroup loadProgram(int threadCount, String text) throws IOException {
    Program program = assemble(Architecture.XE_LP, "xe", LANE_NUMBERS + text);
    var group = new EuThreadGroup(device, program, threadCount, 0, 0);
    IntStream.range(0, threadCount).forEach(index -> group.thread(index).enableChannels(8));
    return group;
  }
}
