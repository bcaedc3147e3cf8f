/* The command streamer: follows a batch buffer, keeps its state and performs its memory writes. */
#include "fake_gpu.h"

#include <stdlib.h>
#include <string.h>

/* The top half of a command's first dword, without the bits that are not opcode. */
#define COMMANDS(X)                          \
  X(MI_NOOP, 0x0000)                         \
  X(MI_SET_PREDICATE, 0x0080)                \
  X(MI_USER_INTERRUPT, 0x0100)               \
  X(MI_ARB_CHECK, 0x0280)                    \
  X(MI_ARB_ON_OFF, 0x0400)                   \
  X(MI_MEM_FENCE, 0x0480)                    \
  X(MI_BATCH_BUFFER_END, 0x0500)             \
  X(MI_MATH, 0x0d00)                         \
  X(MI_SEMAPHORE_WAIT, 0x0e00)               \
  X(MI_STORE_DATA_IMM, 0x1000)               \
  X(MI_LOAD_REGISTER_IMM, 0x1100)            \
  X(MI_STORE_REGISTER_MEM, 0x1200)           \
  X(MI_FLUSH_DW, 0x1300)                     \
  X(MI_LOAD_REGISTER_MEM, 0x1480)            \
  X(MI_LOAD_REGISTER_REG, 0x1500)            \
  X(MI_ATOMIC, 0x1780)                       \
  X(MI_BATCH_BUFFER_START, 0x1880)           \
  X(XY_BLOCK_COPY_BLT, 0x5040)               \
  X(XY_FAST_COLOR_BLT, 0x5100)               \
  X(MEM_COPY, 0x5680)                        \
  X(STATE_PREFETCH, 0x6003)                  \
  X(STATE_BASE_ADDRESS, 0x6101)              \
  X(STATE_SIP, 0x6102)                       \
  X(GPGPU_CSR_BASE_ADDRESS, 0x6104)          \
  X(STATE_COMPUTE_MODE, 0x6105)              \
  X(STATE_BTD, 0x6106)                       \
  X(STATE_SYSTEM_MEM_FENCE_ADDRESS, 0x6109)  \
  X(STATE_CONTEXT_DATA_BASE_ADDRESS, 0x610b) \
  X(PIPELINE_SELECT, 0x6904)                 \
  X(MEDIA_VFE_STATE, 0x7000)                 \
  X(MEDIA_INTERFACE_DESCRIPTOR_LOAD, 0x7002) \
  X(MEDIA_STATE_FLUSH, 0x7004)               \
  X(GPGPU_WALKER, 0x7105)                    \
  X(CFE_STATE, 0x7200)                       \
  X(COMPUTE_WALKER, 0x7208)                  \
  X(BINDING_TABLE_POOL_ALLOC, 0x7919)        \
  X(PIPE_CONTROL, 0x7a00)                    \
  X(RESOURCE_BARRIER, 0xac00)

#define DEFINE_OPCODE(name, value) name = value,
#define RETURN_NAME(name, value) \
  case value:                    \
    return #name;
enum opcode { COMMANDS(DEFINE_OPCODE) };

static const char *get_command_name(enum opcode opcode) {
  switch (opcode) { COMMANDS(RETURN_NAME) }
  return NULL;
}

static enum opcode get_opcode(uint32_t header) {
  enum { STREAMER = 0, COPY_ENGINE = 2 };
  unsigned client = header >> 29;
  return header >> 16 & (client == STREAMER ? 0xff80 : client == COPY_ENGINE ? 0xffc0 : 0xffff);
}

static unsigned get_length(uint32_t header) {
  enum opcode opcode = get_opcode(header);
  return opcode < 0x0800 || opcode == PIPELINE_SELECT ? 1 : get_bits(header, 7, 0) + 2;
}

static void write_memory(uint64_t address, const void *data, size_t size) {
  memcpy(resolve_address(address & ~3ULL, size), data, size);
}

static uint32_t read_dword(uint64_t address) { return *(volatile uint32_t *)resolve_address(address & ~3ULL, 4); }

/* Bit 0 says whether the command changes this base. */
static void update_base(uint64_t *base, const uint32_t *field) {
  if (field[0] & 1) *base = truncate_address(get_qword(field)) & ~0xfffULL;
}

static bool is_semaphore_signaled(const uint32_t *command) {
  if (get_bits(command[0], 17, 16)) raise_fault("a semaphore in a register is not modeled");
  uint32_t actual = read_dword(get_qword(command + 2)), expected = command[1];
  bool results[8] = {actual > expected,  actual >= expected, actual < expected,
                     actual <= expected, actual == expected, actual != expected};
  return results[get_bits(command[0], 14, 12)];
}

static void execute_atomic(const uint32_t *command) {
  enum { MOVE = 4, INCREMENT = 5, DECREMENT = 6, ADD = 7, QWORD = 0x20 };
  unsigned opcode = get_bits(command[0], 15, 8), size = opcode & QWORD ? 8 : 4, operation = opcode & ~QWORD;
  bool has_operand = get_bits(command[0], 18, 18);
  uint64_t value = 0, operand = has_operand ? command[3] | (uint64_t)command[5] << 32 : 0;
  void *target = resolve_address(get_qword(command + 1) & ~3ULL, size);
  memcpy(&value, target, size);
  if (operation == INCREMENT)
    value++;
  else if (operation == DECREMENT)
    value--;
  else if (operation == MOVE && has_operand)
    value = operand;
  else if (operation == ADD && has_operand)
    value += operand;
  else
    raise_fault("the MI_ATOMIC command %08x is not modeled", command[0]);
  memcpy(target, &value, size);
}

enum post_sync { WRITE_IMMEDIATE = 1, WRITE_TIMESTAMP = 3 };

static void write_post_sync(enum post_sync operation, uint64_t address, const uint32_t *immediate) {
  uint64_t timestamp = read_timestamp();
  if (operation == WRITE_IMMEDIATE) write_memory(address, immediate, 8);
  if (operation == WRITE_TIMESTAMP) write_memory(address, &timestamp, 8);
}

/* A walker's timestamps are the context and global times of its start, then those of its end. */
static void write_walker_post_sync(const uint32_t *post_sync, uint64_t start) {
  uint64_t address = get_qword(post_sync + 1), end = read_timestamp(), times[] = {start, start, end, end};
  unsigned operation = get_bits(post_sync[0], 1, 0), size = model.generation >= XE2 ? 8 : 4;
  if (operation == WRITE_IMMEDIATE) write_memory(address, post_sync + 3, 8);
  for (unsigned i = 0; operation == WRITE_TIMESTAMP && i < COUNT(times); i++)
    write_memory(address + i * size, &times[i], size);
}

static uint64_t get_option(const char *variable) { return strtoull(getenv(variable) ?: "0", NULL, 10); }

/* Returns false while the walker hangs. */
static bool execute_walker(struct streamer *streamer, const uint32_t *command, unsigned length) {
  enum { POST_SYNC_FROM_END = 13 };
  static uint64_t dispatch_count;
  if (streamer->reset_time) {
    if (read_nanoseconds() < streamer->reset_time) return false;
    raise_fault("the dispatch hung, so the GPU is reset");
  }
  if (++dispatch_count == get_option("FAKE_GPU_LOSE_DEVICE"))
    raise_fault("the device is lost at dispatch %lu", dispatch_count);
  if (dispatch_count == get_option("FAKE_GPU_HANG")) {
    streamer->reset_time = read_nanoseconds() + get_option("FAKE_GPU_RESET_MILLISECONDS") * 1000000;
    return false;
  }
  if (get_bits(command[0], 10, 8)) raise_fault("indirect, predicated and partitioned walkers are not modeled");
  uint64_t start = read_timestamp();
  if (!get_option("FAKE_GPU_NO_SIMULATOR")) run_walker(&streamer->state, command, length);
  if (get_opcode(command[0]) == COMPUTE_WALKER) write_walker_post_sync(command + length - POST_SYNC_FROM_END, start);
  return true;
}

/* Returns false if the command is blocked. */
static bool execute_command(struct streamer *streamer, const uint32_t *command, unsigned length) {
  struct pipeline_state *state = &streamer->state;
  switch (get_opcode(command[0])) {
    case MI_SEMAPHORE_WAIT:
      return is_semaphore_signaled(command);
    case GPGPU_WALKER:
    case COMPUTE_WALKER:
      return execute_walker(streamer, command, length);
    case MI_SET_PREDICATE:
      if (get_bits(command[0], 5, 0)) raise_fault("predication is not modeled");
      break;
    case MI_STORE_DATA_IMM:
      write_memory(get_qword(command + 1), command + 3, (length - 3) * 4);
      break;
    case MI_ATOMIC:
      execute_atomic(command);
      break;
    case MI_MATH:
      execute_math(streamer, command + 1, length - 1);
      break;
    case MI_LOAD_REGISTER_IMM:
      for (unsigned i = 1; i + 1 < length; i += 2) write_register(streamer, command[i], command[i + 1]);
      break;
    case MI_LOAD_REGISTER_MEM:
      write_register(streamer, command[1], read_dword(get_qword(command + 2)));
      break;
    case MI_LOAD_REGISTER_REG:
      write_register(streamer, command[2], read_register(streamer, command[1]));
      break;
    case MI_STORE_REGISTER_MEM:
      write_memory(get_qword(command + 2), &(uint32_t){read_register(streamer, command[1])}, 4);
      break;
    case MI_FLUSH_DW:
      write_post_sync(get_bits(command[0], 15, 14), get_qword(command + 1) & ~7ULL, command + 3);
      break;
    case PIPE_CONTROL:
      write_post_sync(get_bits(command[1], 15, 14), get_qword(command + 2), command + 4);
      break;
    case XY_BLOCK_COPY_BLT:
      copy_block(command);
      break;
    case XY_FAST_COLOR_BLT:
      fill_block(command);
      break;
    case MEM_COPY:
      copy_memory(command);
      break;
    case STATE_BASE_ADDRESS:
      update_base(&state->general_base, command + 1);
      update_base(&state->surface_base, command + 4);
      update_base(&state->dynamic_base, command + 6);
      update_base(&state->indirect_base, command + 8);
      update_base(&state->instruction_base, command + 10);
      update_base(&state->bindless_base, command + 16);
      break;
    case BINDING_TABLE_POOL_ALLOC:
      state->binding_table_base = truncate_address(get_qword(command + 1)) & ~0xfffULL;
      break;
    case STATE_COMPUTE_MODE: { /* The high half of the dword selects the bits to write. */
      uint32_t mask = get_bits(command[1], 31, 16);
      state->compute_mode = (state->compute_mode & ~mask) | (command[1] & mask);
      break;
    }
    case MEDIA_VFE_STATE:
    case CFE_STATE:
      state->scratch = command[1];
      break;
    case MEDIA_INTERFACE_DESCRIPTOR_LOAD:
      state->descriptor_table = command[3];
      break;
    default:
      break; /* Caches and preemption are not modeled. */
  }
  return true;
}

static void print_command(const uint32_t *command, unsigned length) {
  fputs(get_command_name(get_opcode(command[0])), stderr);
  for (unsigned i = 0; i < length; i++) fprintf(stderr, " %08x", command[i]);
  fputc('\n', stderr);
}

bool execute_batch(struct streamer *streamer) {
  bool is_traced = get_option("FAKE_GPU_TRACE");
  for (;;) {
    uint32_t header = read_dword(streamer->address), command[UINT8_MAX + 2];
    enum opcode opcode = get_opcode(header);
    unsigned length = get_length(header);
    if (!get_command_name(opcode)) raise_fault("unknown command %08x at address %#lx", header, streamer->address);
    memcpy(command, resolve_address(streamer->address, length * 4), length * 4);
    if (is_traced && opcode != MI_NOOP) print_command(command, length);
    if (!execute_command(streamer, command, length)) return false;
    streamer->address += length * 4;
    if (opcode == MI_BATCH_BUFFER_START) {
      if (get_bits(header, 15, 15) || get_bits(header, 10, 10))
        raise_fault("predicated and indirect jumps are not modeled");
      if (get_bits(header, 22, 22)) streamer->return_address = streamer->address;
      streamer->address = get_qword(command + 1);
    } else if (opcode == MI_BATCH_BUFFER_END) {
      if (!streamer->return_address) return true;
      streamer->address = streamer->return_address;
      streamer->return_address = 0;
    }
  }
}
