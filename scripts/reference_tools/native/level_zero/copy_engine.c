/* The copy engine's commands, for buffers only: each surface is linear and starts at its first pixel. */
#include "fake_gpu.h"

#include <string.h>

static uint32_t get_pixel_bytes(const uint32_t *command) {
  static const uint32_t PIXEL_BYTES[8] = {1, 2, 4, 8, 12, 16};
  return PIXEL_BYTES[get_bits(command[0], 21, 19)];
}

static void require_linear(uint32_t pitch_dword, uint32_t origin) {
  if (pitch_dword >> 30 || origin) raise_fault("images on the copy engine are not modeled");
}

static void copy_rows(uint64_t destination, uint32_t destination_pitch, uint64_t source, uint32_t source_pitch,
                      uint32_t row_bytes, uint32_t row_count) {
  for (uint64_t row = 0; row < row_count; row++)
    memmove(resolve_address(destination + row * destination_pitch, row_bytes),
            resolve_address(source + row * source_pitch, row_bytes), row_bytes);
}

void copy_block(const uint32_t *command) {
  require_linear(command[1], command[2]);
  require_linear(command[8], command[7]);
  copy_rows(get_qword(command + 4), get_bits(command[1], 17, 0) + 1, get_qword(command + 9),
            get_bits(command[8], 17, 0) + 1, get_bits(command[3], 15, 0) * get_pixel_bytes(command), command[3] >> 16);
}

void copy_memory(const uint32_t *command) {
  copy_rows(get_qword(command + 7), command[4] + 1, get_qword(command + 5), command[3] + 1, command[1] + 1,
            command[2] + 1);
}

void fill_block(const uint32_t *command) {
  uint32_t pixel_bytes = get_pixel_bytes(command), width = get_bits(command[3], 15, 0);
  require_linear(command[1], command[2]);
  for (uint64_t row = 0; row < command[3] >> 16; row++) {
    uint64_t address = get_qword(command + 4) + row * (get_bits(command[1], 17, 0) + 1);
    uint8_t *pixels = resolve_address(address, width * pixel_bytes);
    for (uint32_t x = 0; x < width; x++) memcpy(pixels + x * pixel_bytes, command + 7, pixel_bytes);
  }
}
