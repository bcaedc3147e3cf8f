package dev.kiln;

import dev.kiln.elf.Device.Architecture;
import dev.kiln.intel.device.DeviceTable;
import dev.kiln.intel.isa.InvalidInstructionException;
import dev.kiln.intel.isa.print.AssemblyPrinter;

/** Disassembles machine code from any compiler into the syntax of Intel's assembler, iga64. */
public final class Disassembler {
  private Disassembler() {}

  /**
   * Disassembles {@code code}, which contains raw instructions without an ELF container.
   *
   * @throws IllegalArgumentException if {@code code} contains an instruction that Kiln cannot
   *     decode
   */
  public static String list(Architecture architecture, byte[] code) {
    try {
      return AssemblyPrinter.formatProgram(DeviceTable.findDevice(architecture), code);
    } catch (InvalidInstructionException e) {
      throw new IllegalArgumentException(e.getMessage(), e);
    }
  }
}
