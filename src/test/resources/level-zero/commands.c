/* Fills, copies, barriers, events and timestamps. The driver implements some of them with its own kernels. */
#include "checks.h"

static ze_event_handle_t create_event(ze_event_pool_flags_t flags) {
  ze_event_pool_desc_t pool_description = {
      .stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, .flags = flags | ZE_EVENT_POOL_FLAG_HOST_VISIBLE, .count = 1};
  ze_event_desc_t description = {.stype = ZE_STRUCTURE_TYPE_EVENT_DESC, .signal = ZE_EVENT_SCOPE_FLAG_HOST};
  ze_event_pool_handle_t pool;
  ze_event_handle_t event;
  CHECK(zeEventPoolCreate(gpu.context, &pool_description, 1, &gpu.device, &pool));
  CHECK(zeEventCreate(pool, &description, &event));
  return event;
}

/* The unaligned ranges need the driver's kernels for the start, the middle and the end of a copy. */
static void check_fill_and_copy(void) {
  enum { SIZE = 3000, OFFSET = 5, COPY_SIZE = 2001 };
  uint8_t *source = allocate_host(SIZE), *device = allocate_device(SIZE), *destination = allocate_host(SIZE);
  uint8_t pattern[4] = {1, 2, 3, 4};
  for (int i = 0; i < SIZE; i++) source[i] = i * 7;
  CHECK(zeCommandListAppendMemoryFill(list, device, pattern, sizeof pattern, SIZE, NULL, 0, NULL));
  CHECK(zeCommandListAppendBarrier(list, NULL, 0, NULL));
  CHECK(zeCommandListAppendMemoryCopy(list, device + OFFSET, source + 1, COPY_SIZE, NULL, 0, NULL));
  CHECK(zeCommandListAppendBarrier(list, NULL, 0, NULL));
  CHECK(zeCommandListAppendMemoryCopy(list, destination, device, SIZE, NULL, 0, NULL));
  wait_for_list();
  for (int i = 0; i < SIZE; i++)
    EXPECT_EQUAL(i >= OFFSET && i < OFFSET + COPY_SIZE ? source[i - OFFSET + 1] : pattern[i % 4], destination[i]);
}

static void check_wait_for_host_event(void) {
  ze_event_handle_t start = create_event(0), end = create_event(0);
  *results = 0;
  CHECK(zeCommandListAppendMemoryFill(list, results, &(uint32_t){42}, 4, 4, end, 1, &start));
  EXPECT_EQUAL(ZE_RESULT_NOT_READY, zeEventHostSynchronize(end, 20000000));
  EXPECT_EQUAL(0, *results);
  CHECK(zeEventHostSignal(start));
  CHECK(zeEventHostSynchronize(end, UINT64_MAX));
  EXPECT_EQUAL(42, *results);
}

static void check_timestamps(void) {
  ze_kernel_handle_t kernel = load_kernel("copy.comp.elf");
  ze_event_handle_t event = create_event(ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP);
  uint64_t *times = allocate_host(16);
  ze_kernel_timestamp_result_t kernel_times;
  times[0] = times[1] = 0;
  SET_ARGUMENT(kernel, 0, results);
  SET_ARGUMENT(kernel, 1, results);
  CHECK(zeCommandListAppendWriteGlobalTimestamp(list, &times[0], NULL, 0, NULL));
  CHECK(zeCommandListAppendLaunchKernel(list, kernel, &(ze_group_count_t){1, 1, 1}, event, 0, NULL));
  CHECK(zeCommandListAppendWriteGlobalTimestamp(list, &times[1], NULL, 1, &event));
  wait_for_list();
  CHECK(zeEventQueryKernelTimestamp(event, &kernel_times));
  /* A kernel's timestamps may have only 32 bits. */
  uint32_t start = kernel_times.global.kernelStart - times[0], end = kernel_times.global.kernelEnd - times[0];
  EXPECT_EQUAL(true, times[0] < times[1] && start < end && end <= times[1] - times[0]);
}

static void check_regular_list(void) {
  ze_command_queue_handle_t queue;
  ze_command_list_handle_t regular_list;
  ze_command_queue_desc_t queue_description = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC};
  ze_command_list_desc_t list_description = {.stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC,
                                             .flags = ZE_COMMAND_LIST_FLAG_IN_ORDER};
  CHECK(zeCommandQueueCreate(gpu.context, gpu.device, &queue_description, &queue));
  CHECK(zeCommandListCreate(gpu.context, gpu.device, &list_description, &regular_list));
  CHECK(zeCommandListAppendMemoryCopy(regular_list, results + 1, results, 4, NULL, 0, NULL));
  CHECK(zeCommandListAppendMemoryCopy(regular_list, results + 2, results + 1, 4, NULL, 0, NULL));
  CHECK(zeCommandListClose(regular_list));
  for (*results = 7; *results < 9; ++*results) {
    CHECK(zeCommandQueueExecuteCommandLists(queue, 1, &regular_list, NULL));
    CHECK(zeCommandQueueSynchronize(queue, UINT64_MAX));
    EXPECT_EQUAL(*results, results[2]);
  }
}

/* The driver reuses the memory of a destroyed module, so short code follows long code at one address. */
static void check_module_reuse(void) {
  struct file long_code = read_module("memory.comp.elf"), short_code = read_module("copy.comp.elf");
  uint32_t *source = allocate_host(4);
  for (*source = 1; *source < 4; ++*source) {
    CHECK(zeModuleDestroy(create_module(gpu, long_code)));
    ze_module_handle_t module = create_module(gpu, short_code);
    ze_kernel_handle_t kernel = create_first_kernel(module);
    SET_ARGUMENT(kernel, 0, results);
    SET_ARGUMENT(kernel, 1, source);
    run_kernel(kernel, 1, 1, 1);
    EXPECT_EQUAL(*source, *results);
    CHECK(zeKernelDestroy(kernel));
    CHECK(zeModuleDestroy(module));
  }
}

void check_commands(void) {
  check_fill_and_copy();
  check_wait_for_host_event();
  check_timestamps();
  check_regular_list();
  check_module_reuse();
}

/* A control without Kiln's compiler: the driver compiles the kernel, with bindless state on Xe2. */
void check_opencl(void) {
  enum { ELEMENT_COUNT = 256, GROUP_SIZE = 64 };
  ze_kernel_handle_t kernel = load_kernel("../saxpy.spv");
  float *x = allocate_shared(ELEMENT_COUNT * sizeof *x), *y = allocate_shared(ELEMENT_COUNT * sizeof *y), a = 2.5f;
  for (int i = 0; i < ELEMENT_COUNT; i++) x[i] = i, y[i] = 1000 - i;
  CHECK(zeKernelSetGroupSize(kernel, GROUP_SIZE, 1, 1));
  SET_ARGUMENT(kernel, 0, x);
  SET_ARGUMENT(kernel, 1, y);
  SET_ARGUMENT(kernel, 2, a);
  run_kernel(kernel, ELEMENT_COUNT / GROUP_SIZE, 1, 1);
  for (int i = 0; i < ELEMENT_COUNT; i++) EXPECT_EQUAL(a * i + 1000 - i, y[i]);
}
