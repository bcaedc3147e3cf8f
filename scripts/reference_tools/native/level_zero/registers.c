/* The command streamer's registers and arithmetic unit, which the driver uses for timestamps. */
#include "fake_gpu.h"

/* Offsets from an engine's first register. Each register has 64 bits. */
enum { GLOBAL_TIMESTAMP = 0x358, CONTEXT_TIMESTAMP = 0x3a8, GENERAL_REGISTERS = 0x600, ENGINE_MASK = 0x7fc };

static unsigned get_general_index(uint32_t offset) { return ((offset & ENGINE_MASK) - GENERAL_REGISTERS) / 8; }

uint32_t read_register(const struct streamer *streamer, uint32_t offset) {
  unsigned index = get_general_index(offset), shift = offset & 4 ? 32 : 0, name = offset & ENGINE_MASK & ~4;
  if (name == GLOBAL_TIMESTAMP || name == CONTEXT_TIMESTAMP) return read_timestamp() >> shift;
  if (index >= GENERAL_REGISTER_COUNT) raise_fault("a read of register %#x is not modeled", offset);
  return streamer->registers[index] >> shift;
}

/* The other registers configure caches and preemption, which are not modeled. */
void write_register(struct streamer *streamer, uint32_t offset, uint32_t value) {
  unsigned index = get_general_index(offset), shift = offset & 4 ? 32 : 0;
  if (index >= GENERAL_REGISTER_COUNT) return;
  streamer->registers[index] = (streamer->registers[index] & ~(0xffffffffULL << shift)) | (uint64_t)value << shift;
}

void execute_math(struct streamer *streamer, const uint32_t *instructions, unsigned count) {
  enum { NOOP = 0, LOAD = 0x80, ADD = 0x100, SUBTRACT = 0x101, AND = 0x102, OR = 0x103, STORE = 0x180 };
  enum { SOURCE_B = 0x21, ACCUMULATOR = 0x31 };
  uint64_t sources[2] = {0}, accumulator = 0;
  for (const uint32_t *instruction = instructions; instruction < instructions + count; instruction++) {
    unsigned opcode = *instruction >> 20, destination = get_bits(*instruction, 19, 10);
    unsigned source = get_bits(*instruction, 9, 0);
    if (opcode == LOAD && source < GENERAL_REGISTER_COUNT)
      sources[destination == SOURCE_B] = streamer->registers[source];
    else if (opcode == STORE && source == ACCUMULATOR && destination < GENERAL_REGISTER_COUNT)
      streamer->registers[destination] = accumulator;
    else if (opcode == ADD)
      accumulator = sources[0] + sources[1];
    else if (opcode == SUBTRACT)
      accumulator = sources[0] - sources[1];
    else if (opcode == AND)
      accumulator = sources[0] & sources[1];
    else if (opcode == OR)
      accumulator = sources[0] | sources[1];
    else if (opcode != NOOP)
      raise_fault("the MI_MATH instruction %08x is not modeled", *instruction);
  }
}
