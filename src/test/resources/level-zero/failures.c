/* Prints what the driver reports when a dispatch fails. */
#include "checks.h"

static void print_result(ze_result_t result) {
  if (result == ZE_RESULT_SUCCESS)
    puts("success");
  else if (result == ZE_RESULT_NOT_READY)
    puts("timeout");
  else if (result == ZE_RESULT_ERROR_DEVICE_LOST)
    puts("device lost");
  else
    printf("error %#x\n", result);
}

static void launch_store(ze_kernel_handle_t kernel, void *address) {
  SET_ARGUMENT(kernel, 0, address);
  CHECK(zeKernelSetIndirectAccess(kernel, ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST));
  CHECK(zeCommandListAppendLaunchKernel(list, kernel, &(ze_group_count_t){1, 1, 1}, NULL, 0, NULL));
}

/* Prints the result of a first dispatch and the value that it stores, then two results of waiting for a second. */
void print_dispatch_results(void) {
  ze_kernel_handle_t kernel = load_kernel("pointer.comp.elf");
  *results = 0;
  launch_store(kernel, results);
  print_result(zeCommandListHostSynchronize(list, UINT64_MAX));
  printf("%u\n", *results);
  launch_store(kernel, results);
  print_result(zeCommandListHostSynchronize(list, 1000000));
  print_result(zeCommandListHostSynchronize(list, UINT64_MAX));
}

void print_page_fault_result(void) {
  launch_store(load_kernel("pointer.comp.elf"), (void *)0x123450000);
  print_result(zeCommandListHostSynchronize(list, UINT64_MAX));
}
