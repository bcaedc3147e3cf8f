/* Prints the CPU time of zeModuleCreate and zeKernelCreate for each zebin or OpenCL SPIR-V module, in columns. */
#include <time.h>

#include "level_zero_client.h"

enum { WARM_ITERATIONS = 21 };

static double read_cpu_microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  return now.tv_sec * 1e6 + now.tv_nsec / 1e3;
}

static int compare_doubles(const void *a, const void *b) {
  return (*(double *)a > *(double *)b) - (*(double *)a < *(double *)b);
}

static double time_build(struct gpu gpu, struct file file) {
  double start = read_cpu_microseconds();
  ze_module_handle_t module = create_module(gpu, file);
  ze_kernel_handle_t kernel = create_first_kernel(module);
  double elapsed = read_cpu_microseconds() - start;
  CHECK(zeKernelDestroy(kernel));
  CHECK(zeModuleDestroy(module));
  return elapsed;
}

int main(int argc, char **argv) {
  struct gpu gpu = open_gpu();
  puts("  first_us  median_us  module");
  for (int argument = 1; argument < argc; argument++) {
    struct file file = read_file(argv[argument]);
    double first = time_build(gpu, file), times[WARM_ITERATIONS];
    for (int i = 0; i < WARM_ITERATIONS; i++) times[i] = time_build(gpu, file);
    qsort(times, WARM_ITERATIONS, sizeof *times, compare_doubles);
    printf("%10.0f %10.0f  %s\n", first, times[WARM_ITERATIONS / 2], argv[argument]);
    free(file.data);
  }
}
