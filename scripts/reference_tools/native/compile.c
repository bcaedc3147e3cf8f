/* Compiles SPIR-V files with Mesa's Intel Vulkan driver.
 *
 *   compile DRIVER.so PCI_ID THREADS < on each line one path, or a pipeline's paths between tabs
 *
 * Prints "first path <tab> ok|failed <tab> microseconds" for each. Only the driver's compile call is timed.
 * Several stages are linked into a complete pipeline, with the same fixed state as a single stage.
 * Compute, vertex and fragment shaders are built as pipelines with ordinary fixed state (one sample,
 * RGBA8 targets); the other stages as unlinked shader objects. A shader in a directory named simdN
 * is compiled with a required subgroup size of N, unless N is 0. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "reflect.h"

enum { MAX_STAGES = 5, VERTEX_ATTRIBUTES = 16 };

void fake_gpu_start(unsigned pci_id);

static PFN_vkGetInstanceProcAddr lookup;
static VkInstance instance;
static VkDevice device;
#define VK(name) ((PFN_vk##name)lookup(instance, "vk" #name))
#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name

static void require(bool ok, const char *action) {
  if (!ok) fprintf(stderr, "cannot %s\n", action), exit(2);
}

static void open_device(const char *driver_path) {
  void *driver = dlopen(driver_path, RTLD_NOW);
  require(driver, "load the driver");
  uint32_t loader_version = 7, count = 1;
  ((VkResult(*)(uint32_t *))dlsym(driver, "vk_icdNegotiateLoaderICDInterfaceVersion"))(&loader_version);
  lookup = dlsym(driver, "vk_icdGetInstanceProcAddr");
  VkApplicationInfo app = {TYPE(APPLICATION_INFO), .apiVersion = VK_API_VERSION_1_3};
  require(!VK(CreateInstance)(&(VkInstanceCreateInfo){TYPE(INSTANCE_CREATE_INFO), .pApplicationInfo = &app}, NULL,
                              &instance),
          "create an instance");
  VkPhysicalDevice gpu;
  require(VK(EnumeratePhysicalDevices)(instance, &count, &gpu) >= 0 && count, "find the fake GPU");

  VkPhysicalDeviceShaderObjectFeaturesEXT objects = {TYPE(PHYSICAL_DEVICE_SHADER_OBJECT_FEATURES_EXT)};
  VkPhysicalDeviceGraphicsPipelineLibraryFeaturesEXT libraries = {
      TYPE(PHYSICAL_DEVICE_GRAPHICS_PIPELINE_LIBRARY_FEATURES_EXT), &objects};
  VkPhysicalDeviceVulkan13Features v13 = {TYPE(PHYSICAL_DEVICE_VULKAN_1_3_FEATURES), &libraries};
  VkPhysicalDeviceVulkan12Features v12 = {TYPE(PHYSICAL_DEVICE_VULKAN_1_2_FEATURES), &v13};
  VkPhysicalDeviceFeatures2 features = {TYPE(PHYSICAL_DEVICE_FEATURES_2), &v12};
  VK(GetPhysicalDeviceFeatures2)(gpu, &features);
  features.features.robustBufferAccess = v13.robustImageAccess = VK_FALSE;
  v12.bufferDeviceAddressCaptureReplay = VK_FALSE;

  const char *extensions[] = {"VK_EXT_shader_object", "VK_EXT_graphics_pipeline_library", "VK_KHR_pipeline_library"};
  VkDeviceQueueCreateInfo queue = {TYPE(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1, .pQueuePriorities = &(float){1}};
  VkDeviceCreateInfo info = {TYPE(DEVICE_CREATE_INFO),   &features,
                             .queueCreateInfoCount = 1,  .pQueueCreateInfos = &queue,
                             .enabledExtensionCount = 3, .ppEnabledExtensionNames = extensions};
  require(!VK(CreateDevice)(gpu, &info, NULL, &device), "create a device");
}

/* Returns the flags of a pipeline, followed by `next`, if it uses descriptor heaps; otherwise `next`. */
static const void *add_heap_flag(const Module *m, VkPipelineCreateFlags2CreateInfo *out, VkPipelineCreateFlags flags,
                                 const void *next) {
  *out = (VkPipelineCreateFlags2CreateInfo){TYPE(PIPELINE_CREATE_FLAGS_2_CREATE_INFO), next,
                                            flags | VK_PIPELINE_CREATE_2_DESCRIPTOR_HEAP_BIT_EXT};
  return m->descriptor_heap ? out : next;
}

/* Maps each descriptor set of a shader that uses heaps to its own range of them. */
static void map_sets_to_heaps(VkDescriptorSetAndBindingMappingEXT mappings[MAX_SETS]) {
  for (uint32_t set = 0; set < MAX_SETS; set++)
    mappings[set] = (VkDescriptorSetAndBindingMappingEXT){
        TYPE(DESCRIPTOR_SET_AND_BINDING_MAPPING_EXT),
        .descriptorSet = set,
        .bindingCount = MAX_BINDINGS,
        .resourceMask = VK_SPIRV_RESOURCE_TYPE_ALL_EXT,
        .source = VK_DESCRIPTOR_MAPPING_SOURCE_HEAP_WITH_CONSTANT_OFFSET_EXT,
        .sourceData.constantOffset = {set * MAX_BINDINGS * 64, 64, NULL, set * MAX_BINDINGS * 32, 32}};
}

/* Creates a library for one stage, or a complete pipeline for several. `m` describes the last stage. */
static VkResult create_graphics_pipeline(const Module *m, const VkPipelineShaderStageCreateInfo *stages,
                                         uint32_t stage_count, VkPipelineLayout layout, VkPipeline *out) {
  bool fragment = m->stage == VK_SHADER_STAGE_FRAGMENT_BIT, tessellates = false;
  for (uint32_t i = 0; i < stage_count; i++) tessellates |= stages[i].stage == VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT;
  uint32_t targets = fragment && m->color_outputs <= 8 ? m->color_outputs : 0;
  VkFormat formats[8];
  VkPipelineColorBlendAttachmentState blend[8];
  for (int i = 0; i < 8; i++)
    formats[i] = VK_FORMAT_R8G8B8A8_UNORM, blend[i] = (VkPipelineColorBlendAttachmentState){.colorWriteMask = 0xf};
  VkPipelineRenderingCreateInfo rendering = {TYPE(PIPELINE_RENDERING_CREATE_INFO), .colorAttachmentCount = targets,
                                             .pColorAttachmentFormats = formats,
                                             .depthAttachmentFormat = VK_FORMAT_D32_SFLOAT};
  VkGraphicsPipelineLibraryCreateInfoEXT part = {
      TYPE(GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT), &rendering,
      fragment ? VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT |
                     VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT
               : VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT};
  VkGraphicsPipelineCreateInfo info = {
      TYPE(GRAPHICS_PIPELINE_CREATE_INFO),
      &part,
      VK_PIPELINE_CREATE_LIBRARY_BIT_KHR,
      stage_count,
      stages,
      .layout = layout,
      .pViewportState =
          &(VkPipelineViewportStateCreateInfo){TYPE(PIPELINE_VIEWPORT_STATE_CREATE_INFO), .viewportCount = 1,
                                               .pViewports = &(VkViewport){0, 0, 64, 64, 0, 1}, .scissorCount = 1,
                                               .pScissors = &(VkRect2D){.extent = {64, 64}}},
      .pRasterizationState =
          &(VkPipelineRasterizationStateCreateInfo){TYPE(PIPELINE_RASTERIZATION_STATE_CREATE_INFO), .lineWidth = 1},
      .pMultisampleState = &(VkPipelineMultisampleStateCreateInfo){TYPE(PIPELINE_MULTISAMPLE_STATE_CREATE_INFO),
                                                                   .rasterizationSamples = 1},
      .pDepthStencilState = &(VkPipelineDepthStencilStateCreateInfo){TYPE(PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO)},
      .pColorBlendState = &(VkPipelineColorBlendStateCreateInfo){TYPE(PIPELINE_COLOR_BLEND_STATE_CREATE_INFO),
                                                                 .attachmentCount = targets, .pAttachments = blend}};
  VkVertexInputAttributeDescription attributes[VERTEX_ATTRIBUTES];
  for (uint32_t i = 0; i < VERTEX_ATTRIBUTES; i++)
    attributes[i] = (VkVertexInputAttributeDescription){i, 0, VK_FORMAT_R32G32B32A32_SFLOAT, 16 * i};
  VkVertexInputBindingDescription vertex_buffer = {.stride = 16 * VERTEX_ATTRIBUTES};
  VkPipelineVertexInputStateCreateInfo vertex_input = {
      TYPE(PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO), .vertexBindingDescriptionCount = 1,
      .pVertexBindingDescriptions = &vertex_buffer, .vertexAttributeDescriptionCount = VERTEX_ATTRIBUTES,
      .pVertexAttributeDescriptions = attributes};
  VkPipelineInputAssemblyStateCreateInfo assembly = {
      TYPE(PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO),
      .topology = tessellates ? VK_PRIMITIVE_TOPOLOGY_PATCH_LIST : VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
  VkPipelineTessellationStateCreateInfo tessellation = {TYPE(PIPELINE_TESSELLATION_STATE_CREATE_INFO)};
  /* Kiln also leaves the patch size and the topology to the draw. */
  VkDynamicState dynamic_states[] = {VK_DYNAMIC_STATE_PATCH_CONTROL_POINTS_EXT, VK_DYNAMIC_STATE_PRIMITIVE_TOPOLOGY};
  VkPipelineDynamicStateCreateInfo dynamic = {TYPE(PIPELINE_DYNAMIC_STATE_CREATE_INFO), .dynamicStateCount = 2,
                                              .pDynamicStates = dynamic_states};
  if (stage_count > 1) {
    info.pNext = &rendering, info.flags = 0, info.pDynamicState = &dynamic;
    info.pVertexInputState = &vertex_input, info.pInputAssemblyState = &assembly;
    info.pTessellationState = &tessellation;
  }
  VkPipelineFragmentShadingRateStateCreateInfoKHR rate = {TYPE(PIPELINE_FRAGMENT_SHADING_RATE_STATE_CREATE_INFO_KHR),
                                                          info.pNext, .fragmentSize = {2, 2}};
  VkPipelineCreateFlags2CreateInfo flags;
  info.pNext = add_heap_flag(m, &flags, info.flags, m->coarse ? &rate : info.pNext);
  return VK(CreateGraphicsPipelines)(device, NULL, 1, &info, NULL, out);
}

static double get_microseconds(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return t.tv_sec * 1e6 + t.tv_nsec / 1e3;
}

/* `m` has the descriptors of all stages, and otherwise describes the last. */
static bool compile_stages(const Module *m, const VkPipelineShaderStageCreateInfo *stages, uint32_t stage_count,
                           double *elapsed_us) {
  VkDescriptorSetLayout sets[MAX_SETS];
  for (uint32_t i = 0; i < m->set_count; i++) VK(CreateDescriptorSetLayout)
  (device,
   &(VkDescriptorSetLayoutCreateInfo){TYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO), .bindingCount = m->binding_count[i],
                                      .pBindings = m->bindings[i]},
   NULL, &sets[i]);
  VkPushConstantRange push = {stage_count > 1 ? VK_SHADER_STAGE_ALL : m->stage, 0, 256};
  VkPipelineLayout layout;
  VK(CreatePipelineLayout)
  (device,
   &(VkPipelineLayoutCreateInfo){TYPE(PIPELINE_LAYOUT_CREATE_INFO), .setLayoutCount = m->set_count, .pSetLayouts = sets,
                                 .pushConstantRangeCount = m->push_constants, .pPushConstantRanges = &push},
   NULL, &layout);
  VkPipelineLayout pipeline_layout = m->descriptor_heap ? NULL : layout;
  VkPipelineCreateFlags2CreateInfo flags;
  VkPipeline pipeline = NULL;
  VkShaderEXT shader = NULL;
  VkResult result;

  double start = get_microseconds();
  if (m->stage == VK_SHADER_STAGE_COMPUTE_BIT)
    result = VK(CreateComputePipelines)(
        device, NULL, 1,
        &(VkComputePipelineCreateInfo){TYPE(COMPUTE_PIPELINE_CREATE_INFO), add_heap_flag(m, &flags, 0, NULL),
                                       .stage = *stages, .layout = pipeline_layout},
        NULL, &pipeline);
  else if (stage_count > 1 || m->stage & (VK_SHADER_STAGE_VERTEX_BIT | VK_SHADER_STAGE_FRAGMENT_BIT))
    result = create_graphics_pipeline(m, stages, stage_count, pipeline_layout, &pipeline);
  else
    result = VK(CreateShadersEXT)(
        device, 1,
        &(VkShaderCreateInfoEXT){TYPE(SHADER_CREATE_INFO_EXT), .stage = m->stage,
                                 .codeType = VK_SHADER_CODE_TYPE_SPIRV_EXT, .codeSize = m->bytes, .pCode = m->words,
                                 .pName = m->entry_point, .setLayoutCount = m->set_count, .pSetLayouts = sets,
                                 .pushConstantRangeCount = m->push_constants, .pPushConstantRanges = &push},
        NULL, &shader);
  *elapsed_us = get_microseconds() - start;

  if (pipeline) VK(DestroyPipeline)(device, pipeline, NULL);
  if (shader) VK(DestroyShaderEXT)(device, shader, NULL);
  VK(DestroyPipelineLayout)(device, layout, NULL);
  for (uint32_t i = 0; i < m->set_count; i++) VK(DestroyDescriptorSetLayout)(device, sets[i], NULL);
  return result == VK_SUCCESS;
}

/* Reads the module at `path` into `m`, which keeps the descriptors of earlier stages. */
static bool read_module(const char *path, Module *m) {
  FILE *file = fopen(path, "rb");
  require(file, "open an input");
  fseek(file, 0, SEEK_END);
  void *words = malloc(m->bytes = ftell(file));
  rewind(file);
  m->words = words, m->entry_point = NULL, m->color_outputs = 0;
  bool ok = fread(words, 1, m->bytes, file) == m->bytes && reflect_module(m);
  fclose(file);
  return ok;
}

static void *run_worker(void *unused) {
  for (char line[MAX_STAGES * 4096]; fgets(line, sizeof line, stdin);) {
    Module *m = calloc(1, sizeof *m);
    const char *width_directory = strstr(line, "/simd");
    VkPipelineShaderStageRequiredSubgroupSizeCreateInfo required = {
        TYPE(PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO),
        .requiredSubgroupSize = width_directory ? atoi(width_directory + strlen("/simd")) : 0};
    m->coarse = strstr(line, "/coarse/");
    VkDescriptorSetAndBindingMappingEXT mappings[MAX_SETS];
    map_sets_to_heaps(mappings);
    VkShaderDescriptorSetAndBindingMappingInfoEXT heap_mapping = {
        TYPE(SHADER_DESCRIPTOR_SET_AND_BINDING_MAPPING_INFO_EXT), required.requiredSubgroupSize ? &required : NULL,
        MAX_SETS, mappings};
    VkShaderModuleCreateInfo code[MAX_STAGES];
    VkPipelineShaderStageCreateInfo stages[MAX_STAGES];
    uint32_t count = 0;
    bool ok = true;
    for (char *rest, *path = strtok_r(line, "\t\n", &rest); path; path = strtok_r(NULL, "\t\n", &rest), count++) {
      require(count < MAX_STAGES, "link more than 5 stages");
      ok &= read_module(path, m);
      code[count] = (VkShaderModuleCreateInfo){TYPE(SHADER_MODULE_CREATE_INFO),
                                               m->descriptor_heap ? &heap_mapping : heap_mapping.pNext,
                                               .codeSize = m->bytes, .pCode = m->words};
      stages[count] = (VkPipelineShaderStageCreateInfo){TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO), &code[count],
                                                        .stage = m->stage, .pName = m->entry_point};
    }
    for (uint32_t set = 0; count > 1 && set < m->set_count; set++)
      for (uint32_t i = 0; i < m->binding_count[set]; i++) m->bindings[set][i].stageFlags = VK_SHADER_STAGE_ALL;
    fprintf(stderr, "@@ %s\n", line); /* separates the driver's listings */
    fflush(stderr);
    double elapsed_us = 0;
    ok = ok && compile_stages(m, stages, count, &elapsed_us);
    fflush(stderr);
    printf("%s\t%s\t%.0f\n", line, ok ? "ok" : "failed", elapsed_us);
    fflush(stdout);
    while (count > 0) free((void *)code[--count].pCode);
    free(m);
  }
  return NULL;
}

int main(int argc, char **argv) {
  /* The driver writes its listings a few bytes at a time. */
  static char log_buffer[1 << 16];
  setvbuf(stderr, log_buffer, _IOFBF, sizeof log_buffer);
  require(argc == 4, "run: expected DRIVER.so PCI_ID THREADS");
  fake_gpu_start(strtoul(argv[2], NULL, 16));
  open_device(argv[1]);
  int threads = atoi(argv[3]);
  pthread_t workers[threads];
  for (int i = 0; i < threads; i++) pthread_create(&workers[i], NULL, run_worker, NULL);
  for (int i = 0; i < threads; i++) pthread_join(workers[i], NULL);
}
