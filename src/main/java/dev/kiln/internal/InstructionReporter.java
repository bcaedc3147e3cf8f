package dev.kiln.internal;

import dev.kiln.KernelReport.Instruction;
import dev.kiln.KernelReport.Stall;
import dev.kiln.intel.BackEndDumper;
import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.isa.InstructionControl;
import dev.kiln.intel.isa.MachineInstructionList;
import dev.kiln.intel.isa.Opcode;
import dev.kiln.intel.isa.print.MessageDescription;
import dev.kiln.intel.isa.timing.CycleEstimator;
import dev.kiln.intel.isa.timing.FunctionalUnit;
import dev.kiln.intel.isa.timing.StallCause;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Describes each instruction of the kernel that was emitted last, with its share of the cycles. */
final class InstructionReporter {
  /** The parts of a kernel's report that come from its emitted code. */
  record Result(List<Instruction> instructions, Map<String, Long> busyCycles) {}

  private final DeviceInfo device;
  private final MachineInstructionList code;
  private final List<String> texts = new ArrayList<>();
  private final Map<Integer, String> labels = new HashMap<>();
  private final List<Instruction> instructions = new ArrayList<>();

  private InstructionReporter(BackEndDumper dumper) {
    device = dumper.device();
    code = dumper.emitted();
    dumper
        .createPrinter()
        .forEachLine((text, inst) -> {
          if (inst < 0) {
            labels.put(texts.size(), text);
          } else {
            texts.add(text);
          }
        });
  }

  static Result describeCode(BackEndDumper dumper) {
    InstructionReporter reporter = new InstructionReporter(dumper);
    CycleEstimator totals = dumper.measureCycles(reporter::addInstruction);
    Map<String, Long> busyCycles = new LinkedHashMap<>();
    for (FunctionalUnit unit : FunctionalUnit.values()) {
      busyCycles.put(formatPipe(unit), totals.busyCycles(unit));
    }
    return new Result(List.copyOf(reporter.instructions), Collections.unmodifiableMap(busyCycles));
  }

  private void addInstruction(
      int inst, long issueCycles, long stallCycles, StallCause cause, int producer) {
    instructions.add(
        new Instruction(
            labels.getOrDefault(inst, ""),
            texts.get(inst),
            findLocation(inst),
            formatPipe(FunctionalUnit.of(device, code.control(inst), code.destination(inst))),
            describeMessage(inst),
            issueCycles,
            stallCycles,
            switch (cause) {
              case NONE -> Stall.NONE;
              case UNIT_BUSY -> Stall.BUSY_PIPE;
              case ARITHMETIC_RESULT, FLAG, TOKEN_RESULT -> Stall.RESULT;
              case TOKEN_SOURCE -> Stall.OPERAND_READ;
            },
            producer));
  }

  /** The scoreboard's own instructions belong to the instruction for which they wait. */
  private int findLocation(int inst) {
    int owner = inst;
    while (code.line(owner) == 0 && code.opcode(owner) == Opcode.SYNC && owner + 1 < code.size()) {
      owner++;
    }
    return code.line(owner);
  }

  private String describeMessage(int inst) {
    if (!code.opcode(inst).isSend()) {
      return "";
    }
    if (code.has(inst, InstructionControl.SCRATCH)) {
      return code.responseLength(inst) == 0 ? Instruction.SPILL : Instruction.FILL;
    }
    return MessageDescription.of(device, code, inst).operation();
  }

  private static String formatPipe(FunctionalUnit unit) {
    return unit.name().toLowerCase(Locale.ROOT);
  }
}
