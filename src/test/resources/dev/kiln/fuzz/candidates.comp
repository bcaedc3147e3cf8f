#version 460
#extension GL_EXT_ray_query : require
#extension GL_EXT_nonuniform_qualifier : require
layout(local_size_x = 16) in;
layout(binding = 0) uniform accelerationStructureEXT scenes[2];
layout(binding = 1) buffer Data { uvec2 address; vec4 results[]; };
rayQueryEXT queries[2];

void confirmHit(rayQueryEXT query, float t) {
  if (rayQueryGetIntersectionCandidateAABBOpaqueEXT(query)) {
    rayQueryGenerateIntersectionEXT(query, t);
  } else if (rayQueryGetIntersectionFrontFaceEXT(query, false)) {
    rayQueryConfirmIntersectionEXT(query);
  } else {
    rayQueryTerminateEXT(query);
  }
}

void main() {
  uint i = gl_LocalInvocationIndex & 1;
  rayQueryEXT query;
  rayQueryInitializeEXT(query, scenes[nonuniformEXT(i)], i, 0xff, results[i].xyz, 0, vec3(1), 9);
  rayQueryInitializeEXT(queries[i], accelerationStructureEXT(address), 4, 1, vec3(0), 0, vec3(1), 9);
  while (rayQueryProceedEXT(query)) {
    confirmHit(query, rayQueryGetRayTMinEXT(queries[1]));
  }
  results[i] = rayQueryGetIntersectionWorldToObjectEXT(query, true)[i].xyzz
      + rayQueryGetIntersectionBarycentricsEXT(query, true).xyxy
      + rayQueryGetIntersectionPrimitiveIndexEXT(queries[0], false);
}
