#include "reflect.h"

#include <spirv/unified1/spirv.h>
#include <stdlib.h>

enum { RUNTIME_ARRAY_LENGTH = 16 };

typedef struct {
  const uint32_t *definition;
  uint32_t set, binding, location;
  bool has_binding, has_location, buffer_block;
} Id;

static SpvOp get_opcode(const uint32_t *instruction) { return *instruction & SpvOpCodeMask; }

static VkShaderStageFlagBits get_stage(SpvExecutionModel model) {
  if (model <= SpvExecutionModelGLCompute) return 1u << model;
  if (model == SpvExecutionModelTaskEXT) return VK_SHADER_STAGE_TASK_BIT_EXT;
  return model == SpvExecutionModelMeshEXT ? VK_SHADER_STAGE_MESH_BIT_EXT : 0;
}

static VkDescriptorType get_descriptor_type(const Id *ids, uint32_t type, SpvStorageClass storage) {
  const uint32_t *t = ids[type].definition;
  if (storage == SpvStorageClassStorageBuffer || ids[type].buffer_block) return VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
  if (storage == SpvStorageClassUniform) return VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
  if (get_opcode(t) == SpvOpTypeSampler) return VK_DESCRIPTOR_TYPE_SAMPLER;
  if (get_opcode(t) == SpvOpTypeSampledImage)
    return ids[t[2]].definition[3] == SpvDimBuffer ? VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER
                                                   : VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
  if (get_opcode(t) != SpvOpTypeImage) return VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR;
  if (t[3] == SpvDimSubpassData) return VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT;
  bool writable = t[7] == 2;
  if (t[3] == SpvDimBuffer)
    return writable ? VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER : VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER;
  return writable ? VK_DESCRIPTOR_TYPE_STORAGE_IMAGE : VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE;
}

static bool add_variable(Module *m, const Id *ids, const uint32_t *variable) {
  const Id *id = &ids[variable[2]];
  SpvStorageClass storage = variable[3];
  uint32_t type = ids[variable[1]].definition[3], count = 1;
  for (const uint32_t *t;
       t = ids[type].definition, get_opcode(t) == SpvOpTypeArray || get_opcode(t) == SpvOpTypeRuntimeArray;
       type = t[2]) {
    const uint32_t *length = get_opcode(t) == SpvOpTypeArray ? ids[t[3]].definition : NULL;
    count *= length ? length[3] : RUNTIME_ARRAY_LENGTH;
  }
  m->push_constants |= storage == SpvStorageClassPushConstant;
  if (storage == SpvStorageClassOutput && id->has_location && id->location + count > m->color_outputs)
    m->color_outputs = id->location + count;
  if (!id->has_binding) return true;
  if (id->set >= MAX_SETS || m->binding_count[id->set] == MAX_BINDINGS) return false;

  VkDescriptorSetLayoutBinding *bindings = m->bindings[id->set];
  VkDescriptorType kind = get_descriptor_type(ids, type, storage);
  for (uint32_t i = 0; i < m->binding_count[id->set]; i++)
    if (bindings[i].binding == id->binding) { /* several views of one binding */
      if (bindings[i].descriptorType == kind) return true;
      bindings[i].descriptorType = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
      return kind <= VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE;
    }
  bindings[m->binding_count[id->set]++] = (VkDescriptorSetLayoutBinding){id->binding, kind, count, m->stage};
  if (id->set >= m->set_count) m->set_count = id->set + 1;
  return true;
}

bool reflect_module(Module *m) {
  if (m->bytes < 20 || m->words[0] != SpvMagicNumber) return false;
  Id *ids = calloc(m->words[3], sizeof *ids);
  bool ok = true;
  for (const uint32_t *w = m->words + 5, *end = m->words + m->bytes / 4; ok && w < end; w += *w >> 16) {
    SpvOp op = get_opcode(w);
    if (op == SpvOpFunction || *w >> 16 == 0) break;
    m->descriptor_heap |= op == SpvOpCapability && w[1] == SpvCapabilityDescriptorHeapEXT;
    if (op == SpvOpEntryPoint && !m->entry_point) {
      m->stage = get_stage(w[1]);
      m->entry_point = (const char *)&w[3];
    } else if (op == SpvOpDecorate) {
      Id *id = &ids[w[1]];
      if (w[2] == SpvDecorationDescriptorSet) id->set = w[3];
      if (w[2] == SpvDecorationBinding) id->binding = w[3], id->has_binding = true;
      if (w[2] == SpvDecorationLocation) id->location = w[3], id->has_location = true;
      if (w[2] == SpvDecorationBufferBlock) id->buffer_block = true;
    } else if ((op >= SpvOpTypeVoid && op <= SpvOpTypeFunction) || op == SpvOpTypeAccelerationStructureKHR ||
               op == SpvOpTypeRayQueryKHR || op == SpvOpTypeCooperativeMatrixKHR) {
      ids[w[1]].definition = w;
    } else if (op == SpvOpConstant || op == SpvOpSpecConstant) {
      ids[w[2]].definition = w;
    } else if (op == SpvOpVariable) {
      ok = add_variable(m, ids, w);
    }
  }
  free(ids);
  return ok && m->stage;
}
