package dev.kiln.intel.isa;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.kiln.elf.Device.Architecture;
import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.device.DeviceTable;
import dev.kiln.intel.isa.print.MessageDescription;
import dev.kiln.memory.ColumnArena;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MessageDescriptionTest {
  /** The descriptors are from Mesa's code, and each comment quotes iga64's decoding. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          # oword aligned block read x4
          XE_LP | DATA_PORT_0 | 0x02284304 | buffer block load (64 bytes, surface 4)
          # byte scattering write 16b
          XE_LP | DATA_PORT_0 | 0x04030502 | buffer store (2 bytes, surface 2)
          # untyped atomic int32 unsigned-integer max
          XE_LP | DATA_PORT_1 | 0x02009CFE | shared memory atomic unsigned max
          # typed surface read with x
          XE_LP | DATA_PORT_1 | 0x02115E04 | image load (x, surface 4)
          # a64 untyped surface write with xyz
          XE_LP | DATA_PORT_1 | 0x080658FD | global memory store (xyz)
          # sample compare+LOD bias using sampler index 4
          XE_LP | SAMPLER | 0x04245406 | shadow sample with bias (surface 6, sampler 4)
          # sample load with lod forced to 0
          XE_LP | SAMPLER | 0x029DA005 | texel fetch at LOD 0 (surface 5)
          # signal barrier
          XE_HPG | GATEWAY | 0x02000004 | barrier
          # atomic_smin.slm.d64.a32
          XE_HPG | SLM | 0x0444070E | shared memory atomic signed min (8 bytes)
          # load.ugm.d32x4t.a64
          XE_HPG | UGM | 0x0210B580 | global memory block load (16 bytes)
          # fence.tgm.evict.tile
          XE_HPG | TGM | 0x0210151F | image fence
          # load_quad.tgm.d32.xy.a32.bti[0]
          XE2 | TGM | 0x62203502 | image load (xy, surface 0)
          # gather4_c
          XE2 | SAMPLER | 0x024B0001 | shadow gather (surface 1, sampler 0)
          # No such opcode exists.
          XE2 | UGM | 0x0210053E | buffer message
          """)
  void namesMessages(
      Architecture architecture, SharedFunction unit, int descriptor, String expected) {
    DeviceInfo device = DeviceTable.findDevice(architecture);
    try (ColumnArena arena = new ColumnArena()) {
      MachineInstructionList code = new MachineInstructionList(arena);
      code.setDescriptors(code.add(InstructionControl.ofSend(unit, 16)), descriptor, 0);
      assertEquals(expected, MessageDescription.of(device, code, 0).toString());
    }
  }
}
