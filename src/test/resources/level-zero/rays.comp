#version 460
#extension GL_EXT_ray_query : require
layout(local_size_x = 48) in;
layout(binding = 0) uniform accelerationStructureEXT scene;
layout(binding = 1) writeonly buffer Results { uint results[]; };

void main() {
  uint i = gl_LocalInvocationIndex;
  rayQueryEXT query;
  rayQueryInitializeEXT(query, scene, 0, 0xff, vec3(i + 0.25, 1, 0), 0, vec3(0, 0, 1), 100);
  rayQueryProceedEXT(query);
  bool hasHit = rayQueryGetIntersectionTypeEXT(query, true) != gl_RayQueryCommittedIntersectionNoneEXT;
  results[i] = hasHit ? uint(rayQueryGetIntersectionTEXT(query, true)) : 1000;
}
