/* The properties of a SPIR-V module that Vulkan needs to create its pipeline. */
#include <stdbool.h>
#include <stddef.h>
#include <vulkan/vulkan_core.h>

enum { MAX_SETS = 8, MAX_BINDINGS = 256 };

typedef struct {
  const uint32_t *words;
  size_t bytes;
  const char *entry_point;
  VkShaderStageFlagBits stage;
  uint32_t set_count, binding_count[MAX_SETS];
  VkDescriptorSetLayoutBinding bindings[MAX_SETS][MAX_BINDINGS];
  uint32_t color_outputs;
  bool push_constants, descriptor_heap;
  bool coarse; /* Set by the caller: the pipeline has a shading rate of 2x2. */
} Module;

/* Fills in a module whose words and bytes are set. False where this tool cannot describe it. */
bool reflect_module(Module *m);
