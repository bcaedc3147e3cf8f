package dev.kiln.sim;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.elf.Device.Architecture;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.ReferenceKernels;
import dev.kiln.intel.isa.SharedFunction;
import dev.kiln.testing.ExternalTools;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Mesa's code is known to run on hardware, so the simulator must accept each of its instructions,
 * and recognize the encoding and lengths of each message.
 */
final class MesaMessageFormsTest {
  private static final int SHADER_COUNT = Integer.getInteger("shaders", 150);

  /**
   * These shaders use atomics that Tiger Lake does not support, for which Mesa emits invalid
   * messages.
   */
  private static final Pattern UNSUPPORTED_ON_TIGER_LAKE =
      Pattern.compile("atomicInt64|memoryScopeSemantics|fp-atomic");

  @ParameterizedTest
  @CsvSource({"tgl, XE_LP", "dg2, XE_HPG", "lnl, XE2", "ptl, XE3"})
  void acceptsEveryInstructionAndMessage(String target, Architecture architecture)
      throws IOException {
    var device = new Device(architecture);
    IntStream.range(0, 240).forEach(index -> device.bind(index, Surface.NULL));
    Set<String> rejections = new TreeSet<>();
    int messageCount = 0;
    for (String set : ExternalTools.listSmallSets()) {
      for (ExternalTools.MesaKernel kernel :
          ExternalTools.dumpMesaKernels(
              target,
              ReferenceKernels.selectShare(
                  architecture, ExternalTools.sampleShaders(set, SHADER_COUNT)))) {
        if (architecture == Architecture.XE_LP
            && UNSUPPORTED_ON_TIGER_LAKE.matcher(kernel.binary().toString()).find()) {
          continue;
        }
        Program program =
            Program.decode(
                architecture, kernel.readRegisterCount(), Files.readAllBytes(kernel.binary()));
        EuThread thread = new EuThreadGroup(device, program, 1, 0, 0).thread(0);
        thread.write(
            0, new byte[program.deviceInfo().registerCount() * architecture.registerBytes()]);
        // A gather send then reads r0 for each register of its payload.
        Arrays.fill(
            thread.registers().dwords(),
            ThreadRegisters.SCALAR / Integer.BYTES,
            thread.registers().dwords().length,
            0);
        for (int inst = 0; inst < program.size(); inst++) {
          PredecodedInstruction instruction = program.getInstruction(inst);
          if (isSelfContainedSend(instruction)) {
            messageCount++;
            String location = " in " + kernel.binary().getFileName();
            findRejectionReason(thread, instruction)
                .ifPresent(reason -> rejections.add(reason + location));
          }
        }
      }
    }
    assertEquals("", String.join("\n", rejections));
    assertTrue(messageCount > 1000, "only " + messageCount + " messages were tried");
  }

  /** Other sends depend on register values, which only an execution with real inputs provides. */
  private static boolean isSelfContainedSend(PredecodedInstruction instruction) {
    boolean header = BitExtraction.isBitSet(instruction.descriptor, 19);
    return instruction.opcode.isSend()
        && !(header
            && InstructionControl.sharedFunction(instruction.control) == SharedFunction.SAMPLER)
        && !instruction.hasOption(
            InstructionControl.DESCRIPTOR_IN_ADDRESS | InstructionControl.EXTENDED_IN_ADDRESS)
        && InstructionControl.sharedFunction(instruction.control) != SharedFunction.GATEWAY;
  }

  /**
   * The code does not specify which outputs the pipeline expects, so a send is accepted if any
   * combination is valid.
   */
  private static Optional<String> findRejectionReason(EuThread thread, PredecodedInstruction send) {
    String reason = "";
    for (int outputs = 0; outputs < 8; outputs++) {
      thread.attach(
          new RecordingPixelPipeline(
              BitExtraction.isBitSet(outputs, 0),
              BitExtraction.isBitSet(outputs, 1),
              BitExtraction.isBitSet(outputs, 2)));
      try {
        SharedFunctions.dispatchMessage(new SendMessage(thread, send, 0));
        return Optional.empty();
      } catch (SimulationException e) {
        reason = String.valueOf(e.getMessage());
      }
    }
    // A block load accesses its address even if no lane is enabled.
    return reason.startsWith("page fault") ? Optional.empty() : Optional.of(reason);
  }
}
