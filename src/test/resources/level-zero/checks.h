/* Level Zero programs with known results, which FakeGpuTest runs on Intel's driver. */
#pragma once
#include "level_zero_client.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define SET_ARGUMENT(kernel, index, value) CHECK(zeKernelSetArgumentValue(kernel, index, sizeof(value), &(value)))
#define EXPECT_EQUAL(expected, actual) expect_equal(expected, actual, #actual, __func__)

extern struct gpu gpu;
/* An asynchronous immediate command list. */
extern ze_command_list_handle_t list;
extern uint32_t *results;

void expect_equal(double expected, double actual, const char *expression, const char *function);
struct file read_module(const char *name);
ze_kernel_handle_t load_kernel(const char *name);
void *allocate_host(size_t size);
void *allocate_shared(size_t size);
void *allocate_device(size_t size);
void wait_for_list(void);
void run_kernel(ze_kernel_handle_t kernel, uint32_t x, uint32_t y, uint32_t z);

void check_abi(void);
void check_commands(void);
void check_images(void);
void check_opencl(void);
void check_ray_queries(void);
void print_dispatch_results(void);
void print_page_fault_result(void);
