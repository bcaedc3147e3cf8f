/* Usage: checks MODULE_DIRECTORY GROUP... Prints each mismatch, and exits with status 1 if there is one. */
#include "checks.h"

struct gpu gpu;
ze_command_list_handle_t list;
uint32_t *results;
static const char *module_directory;
static int mismatch_count;

void expect_equal(double expected, double actual, const char *expression, const char *function) {
  if (expected == actual) return;
  if (mismatch_count++ < 20) printf("%s: %s is %.9g, expected %.9g\n", function, expression, actual, expected);
}

struct file read_module(const char *name) {
  char path[4096];
  snprintf(path, sizeof path, "%s/%s", module_directory, name);
  return read_file(path);
}

ze_kernel_handle_t load_kernel(const char *name) { return create_first_kernel(create_module(gpu, read_module(name))); }

static const ze_host_mem_alloc_desc_t HOST_MEMORY = {.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
static const ze_device_mem_alloc_desc_t DEVICE_MEMORY = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};

void *allocate_host(size_t size) {
  void *memory;
  CHECK(zeMemAllocHost(gpu.context, &HOST_MEMORY, size, 64, &memory));
  return memory;
}

void *allocate_shared(size_t size) {
  void *memory;
  CHECK(zeMemAllocShared(gpu.context, &DEVICE_MEMORY, &HOST_MEMORY, size, 64, gpu.device, &memory));
  return memory;
}

void *allocate_device(size_t size) {
  void *memory;
  CHECK(zeMemAllocDevice(gpu.context, &DEVICE_MEMORY, size, 64, gpu.device, &memory));
  return memory;
}

void wait_for_list(void) { CHECK(zeCommandListHostSynchronize(list, UINT64_MAX)); }

void run_kernel(ze_kernel_handle_t kernel, uint32_t x, uint32_t y, uint32_t z) {
  CHECK(zeCommandListAppendLaunchKernel(list, kernel, &(ze_group_count_t){x, y, z}, NULL, 0, NULL));
  wait_for_list();
}

static void run_group(const char *name) {
  static const struct {
    const char *name;
    void (*run)(void);
  } GROUPS[] = {
      {"abi", check_abi},         {"commands", check_commands},           {"images", check_images},
      {"opencl", check_opencl},   {"dispatches", print_dispatch_results}, {"page-fault", print_page_fault_result},
      {"rays", check_ray_queries}};
  for (unsigned i = 0; i < COUNT(GROUPS); i++)
    if (!strcmp(name, GROUPS[i].name)) return GROUPS[i].run();
  fprintf(stderr, "unknown group %s\n", name);
  exit(2);
}

int main(int argc, char **argv) {
  ze_command_queue_desc_t queue = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                   .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
  setlinebuf(stdout);
  module_directory = argv[1];
  gpu = open_gpu();
  CHECK(zeCommandListCreateImmediate(gpu.context, gpu.device, &queue, &list));
  results = allocate_host(1 << 16);
  for (int i = 2; i < argc; i++) run_group(argv[i]);
  return mismatch_count > 0;
}
