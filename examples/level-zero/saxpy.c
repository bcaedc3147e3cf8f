/* Runs saxpy.comp with Level Zero. In this directory, with the target of your GPU:
 *
 *   kiln compile saxpy.comp --target tgl -o out
 *   cc saxpy.c -lze_loader -o out/saxpy
 *   out/saxpy out/saxpy.comp.elf
 */
#include <level_zero/ze_api.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(call) check_result(call, #call)

enum { ELEMENT_COUNT = 1024, GROUP_SIZE = 64 };

static void check_result(ze_result_t result, const char *call) {
  if (result == ZE_RESULT_SUCCESS) return;
  fprintf(stderr, "error %#x from %s\n", result, call);
  exit(1);
}

static uint8_t *read_file(const char *path, size_t *size) {
  FILE *file = fopen(path, "rb");
  uint8_t *data = NULL;
  if (file && !fseek(file, 0, SEEK_END)) data = malloc(*size = ftell(file));
  if (!data || fseek(file, 0, SEEK_SET) || fread(data, 1, *size, file) != *size) {
    perror(path);
    exit(1);
  }
  fclose(file);
  return data;
}

static float *allocate_floats(ze_context_handle_t context) {
  ze_host_mem_alloc_desc_t description = {.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
  void *memory;
  CHECK(zeMemAllocHost(context, &description, ELEMENT_COUNT * sizeof(float), 64, &memory));
  return memory;
}

int main(int argc, char **argv) {
  if (argc != 2) {
    fputs("usage: saxpy saxpy.comp.elf\n", stderr);
    return 2;
  }
  ze_driver_handle_t driver;
  ze_device_handle_t device;
  ze_context_handle_t context;
  CHECK(zeInit(ZE_INIT_FLAG_GPU_ONLY));
  CHECK(zeDriverGet(&(uint32_t){1}, &driver));
  CHECK(zeDeviceGet(driver, &(uint32_t){1}, &device));
  CHECK(zeContextCreate(driver, &(ze_context_desc_t){.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC}, &context));

  ze_module_desc_t module_description = {.stype = ZE_STRUCTURE_TYPE_MODULE_DESC, .format = ZE_MODULE_FORMAT_NATIVE};
  ze_kernel_desc_t kernel_description = {.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = "main"};
  ze_module_handle_t module;
  ze_kernel_handle_t kernel;
  module_description.pInputModule = read_file(argv[1], &module_description.inputSize);
  CHECK(zeModuleCreate(context, device, &module_description, &module, NULL));
  CHECK(zeKernelCreate(module, &kernel_description, &kernel));

  float *result = allocate_floats(context), *x = allocate_floats(context), *y = allocate_floats(context), a = 2.5f;
  for (int i = 0; i < ELEMENT_COUNT; i++) {
    x[i] = i;
    y[i] = 1000 - i;
  }
  /* The descriptors in the order of set and binding, then the push constants. See docs/abi.md. */
  CHECK(zeKernelSetArgumentValue(kernel, 0, sizeof result, &result));
  CHECK(zeKernelSetArgumentValue(kernel, 1, sizeof x, &x));
  CHECK(zeKernelSetArgumentValue(kernel, 2, sizeof y, &y));
  CHECK(zeKernelSetArgumentValue(kernel, 3, sizeof a, &a));
  CHECK(zeKernelSetGroupSize(kernel, GROUP_SIZE, 1, 1));

  ze_command_queue_desc_t queue_description = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC};
  ze_command_list_handle_t list;
  CHECK(zeCommandListCreateImmediate(context, device, &queue_description, &list));
  CHECK(zeCommandListAppendLaunchKernel(list, kernel, &(ze_group_count_t){ELEMENT_COUNT / GROUP_SIZE, 1, 1}, NULL, 0,
                                        NULL));
  CHECK(zeCommandListHostSynchronize(list, UINT64_MAX));

  int correct_count = 0;
  for (int i = 0; i < ELEMENT_COUNT; i++) correct_count += result[i] == a * i + (1000 - i);
  printf("%d of %d results are correct\n", correct_count, ELEMENT_COUNT);
  return correct_count != ELEMENT_COUNT;
}
