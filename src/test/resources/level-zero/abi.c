/* The contract of docs/abi.md, as a C caller uses it. */
#include "checks.h"

static void check_ids_and_push_constants(void) {
  enum { X = 5 * 2, Y = 3 * 3, Z = 7 * 2 };
  ze_kernel_handle_t kernel = load_kernel("ids.comp.elf");
  uint32_t weights[30];
  for (int i = 0; i < 30; i++) weights[i] = 1000 + i * i;
  SET_ARGUMENT(kernel, 0, results);
  SET_ARGUMENT(kernel, 1, weights);
  run_kernel(kernel, 2, 3, 2);
  for (uint32_t i = 0; i < X * Y * Z; i++)
    EXPECT_EQUAL(i + weights[1] * Z + weights[29] * (i / X % Y) + weights[i / X / Y + 8], results[i]);
}

static void check_shared_memory_scratch_and_constant_data(void) {
  static const uint32_t PRIMES[32] = {2,  3,  5,  7,  11, 13, 17, 19, 23, 29,  31,  37,  41,  43,  47,  53,
                                      59, 61, 67, 71, 73, 79, 83, 89, 97, 101, 103, 107, 109, 113, 127, 131};
  ze_kernel_handle_t kernel = load_kernel("memory.comp.elf");
  uint32_t *settings = allocate_host(8);
  settings[0] = 300, settings[1] = 7;
  SET_ARGUMENT(kernel, 0, results);
  SET_ARGUMENT(kernel, 1, settings);
  run_kernel(kernel, 2, 1, 1);
  for (uint32_t i = 0; i < 256; i++) EXPECT_EQUAL((127 - i % 128) * 15 + PRIMES[i % 32], results[i]);
}

/* The code uses binding 1 before binding 0. */
static void check_binding_order(void) {
  ze_kernel_handle_t kernel = load_kernel("copy.comp.elf");
  uint32_t *source = allocate_host(4);
  *results = 0, *source = 42;
  SET_ARGUMENT(kernel, 0, results);
  SET_ARGUMENT(kernel, 1, source);
  run_kernel(kernel, 1, 1, 1);
  EXPECT_EQUAL(42, *results);
}

static void check_buffer_device_address(void) {
  ze_kernel_handle_t kernel = load_kernel("pointer.comp.elf");
  uint32_t *target = allocate_shared(4);
  *target = 0;
  SET_ARGUMENT(kernel, 0, target);
  CHECK(zeKernelSetIndirectAccess(kernel, ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED));
  run_kernel(kernel, 1, 1, 1);
  EXPECT_EQUAL(42, *target);
}

/* The driver pads or pools each kind of allocation differently. The sizes are indexed by argument. */
static void check_array_length(void *buffer) {
  ze_kernel_handle_t kernel = load_kernel("length.comp.elf");
  uint32_t sizes[] = {4, 400};
  *results = 0;
  SET_ARGUMENT(kernel, 0, results);
  SET_ARGUMENT(kernel, 1, buffer);
  SET_ARGUMENT(kernel, 3, sizes);
  run_kernel(kernel, 1, 1, 1);
  EXPECT_EQUAL(100, *results);
}

void check_abi(void) {
  check_array_length(allocate_host(400));
  check_array_length(allocate_shared(400));
  check_array_length(allocate_device(400));
  check_ids_and_push_constants();
  check_shared_memory_scratch_and_constant_data();
  check_binding_order();
  check_buffer_device_address();
}
