/* Records the compute pipelines that a real application creates on an Intel GPU.
 *
 * Preloaded in place of the Vulkan loader, this library forwards to Mesa's Intel driver on the fake GPU. It
 * writes each pipeline's module, with the application's specialization constants as the defaults, to
 * $CAPTURE_DIRECTORY/simdN/HASH.comp.spv, where N is the required subgroup size (0 for none).
 * No pipeline is compiled and nothing is dispatched. */
#define VK_NO_PROTOTYPES
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <vulkan/vulkan.h>

enum { HEADER_WORDS = 5, OP_SPEC_TRUE = 48, OP_SPEC_FALSE = 49, OP_SPEC_CONSTANT = 50, OP_DECORATE = 71, SPEC_ID = 1 };

typedef struct {
  size_t byte_count;
  uint32_t words[];
} ShaderModule;

void fake_gpu_start(unsigned pci_id);

static PFN_vkGetInstanceProcAddr get_driver_function;
static VkInstance driver_instance;
#define DRIVER(name) ((PFN_vk##name)get_driver_function(driver_instance, "vk" #name))

__attribute__((constructor)) static void load_driver(void) {
  fake_gpu_start(strtoul(getenv("CAPTURE_PCI_ID"), NULL, 16));
  void *driver = dlopen("libvulkan_intel.so", RTLD_NOW);
  ((VkResult(*)(uint32_t *))dlsym(driver, "vk_icdNegotiateLoaderICDInterfaceVersion"))(&(uint32_t){7});
  get_driver_function = dlsym(driver, "vk_icdGetInstanceProcAddr");
}

static VkResult create_instance(const VkInstanceCreateInfo *info, const void *allocator, VkInstance *instance) {
  VkResult result = DRIVER(CreateInstance)(info, allocator, instance);
  driver_instance = *instance;
  return result;
}

static VkResult enumerate_layers(uint32_t *count, void *properties) { return *count = 0, VK_SUCCESS; }

static VkResult create_module(VkDevice device, const VkShaderModuleCreateInfo *info, void *allocator,
                              ShaderModule **out) {
  *out = malloc(sizeof **out + info->codeSize);
  (*out)->byte_count = info->codeSize;
  memcpy((*out)->words, info->pCode, info->codeSize);
  return VK_SUCCESS;
}

static void set_default_value(uint32_t *words, size_t word_count, uint32_t result_id, const void *value, size_t size) {
  for (uint32_t *inst = words + HEADER_WORDS; inst < words + word_count; inst += inst[0] >> 16) {
    uint32_t opcode = inst[0] & 0xffff;
    if (opcode == OP_SPEC_CONSTANT && inst[2] == result_id) memcpy(inst + 3, value, size);
    if ((opcode == OP_SPEC_TRUE || opcode == OP_SPEC_FALSE) && inst[2] == result_id)
      inst[0] = 3 << 16 | (*(const uint32_t *)value ? OP_SPEC_TRUE : OP_SPEC_FALSE);
  }
}

/* Several constants can have one SpecId, as llama.cpp's BLOCK_SIZE and workgroup size do. */
static void apply_constant(uint32_t *words, size_t word_count, uint32_t spec_id, const void *value, size_t size) {
  for (uint32_t *inst = words + HEADER_WORDS; inst < words + word_count; inst += inst[0] >> 16)
    if ((inst[0] & 0xffff) == OP_DECORATE && inst[2] == SPEC_ID && inst[3] == spec_id)
      set_default_value(words, word_count, inst[1], value, size);
}

static void write_stage(const VkPipelineShaderStageCreateInfo *stage) {
  const ShaderModule *module = (const ShaderModule *)stage->module;
  size_t word_count = module->byte_count / 4;
  uint32_t *words = memcpy(malloc(module->byte_count), module->words, module->byte_count);
  const VkSpecializationInfo *constants = stage->pSpecializationInfo;
  for (uint32_t i = 0; constants && i < constants->mapEntryCount; i++) {
    VkSpecializationMapEntry entry = constants->pMapEntries[i];
    apply_constant(words, word_count, entry.constantID, (const char *)constants->pData + entry.offset, entry.size);
  }
  uint32_t subgroup_size = 0;
  for (const VkBaseInStructure *next = stage->pNext; next; next = next->pNext)
    if (next->sType == VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO)
      subgroup_size = ((const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo *)next)->requiredSubgroupSize;
  uint64_t hash = 0xcbf29ce484222325; /* FNV-1a over words */
  for (size_t i = 0; i < word_count; i++) hash = (hash ^ words[i]) * 0x100000001b3;

  char path[4096];
  int length = snprintf(path, sizeof path, "%s/simd%u", getenv("CAPTURE_DIRECTORY"), subgroup_size);
  mkdir(path, 0777);
  snprintf(path + length, sizeof path - length, "/%010lx.comp.spv", hash >> 24);
  FILE *file = fopen(path, "wb");
  fwrite(words, 4, word_count, file);
  fclose(file);
  free(words);
}

static VkResult create_pipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                                 const VkComputePipelineCreateInfo *infos, void *allocator, VkPipeline *pipelines) {
  for (uint32_t i = 0; i < count; i++) {
    write_stage(&infos[i].stage);
    pipelines[i] = (VkPipeline)infos[i].stage.module; /* Any non-null handle; it never reaches the driver. */
  }
  return VK_SUCCESS;
}

static VkResult list_nothing(VkDevice device, const void *info, uint32_t *count) { return *count = 0, VK_SUCCESS; }

static VkResult ignore_call(void) { return VK_SUCCESS; }

PFN_vkVoidFunction vkGetDeviceProcAddr(VkDevice device, const char *name);

static PFN_vkVoidFunction find_override(const char *name) {
  static const struct {
    const char *name;
    void *function;
  } overrides[] = {
      {"vkCreateInstance", create_instance},
      {"vkEnumerateInstanceLayerProperties", enumerate_layers},
      {"vkCreateShaderModule", create_module},
      {"vkCreateComputePipelines", create_pipelines},
      {"vkDestroyShaderModule", ignore_call},
      {"vkDestroyPipeline", ignore_call},
      {"vkCmdBindPipeline", ignore_call},
      {"vkCmdDispatch", ignore_call},
      {"vkCmdDispatchIndirect", ignore_call},
      {"vkGetDeviceProcAddr", vkGetDeviceProcAddr},
      {"vkGetPipelineExecutablePropertiesKHR", list_nothing},
      {"vkGetPipelineExecutableStatisticsKHR", list_nothing},
  };
  for (size_t i = 0; i < sizeof overrides / sizeof *overrides; i++)
    if (!strcmp(name, overrides[i].name)) return overrides[i].function;
  return NULL;
}

PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance, const char *name) {
  return find_override(name) ?: get_driver_function(instance, name);
}

PFN_vkVoidFunction vkGetDeviceProcAddr(VkDevice device, const char *name) {
  return find_override(name) ?: DRIVER(GetDeviceProcAddr)(device, name);
}

/* llama.cpp links these two directly. */
void vkCmdCopyBuffer(void) {}

void vkGetPhysicalDeviceFeatures2(VkPhysicalDevice gpu, VkPhysicalDeviceFeatures2 *features) {
  DRIVER(GetPhysicalDeviceFeatures2)(gpu, features);
}
