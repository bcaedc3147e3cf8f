// The shader of RayWorkload, which defines the addresses and RAY_COUNT, and lists the fields of a hit.
#extension GL_EXT_ray_query : require
#extension GL_EXT_ray_tracing_position_fetch : require
#extension GL_KHR_shader_subgroup_basic : require

struct Ray { vec3 origin; float minDistance; vec3 direction; float maxDistance; uint flags; uint mask; };
struct Hit {
  float type, t, primitive, geometry, instance, customIndex, recordOffset;
  vec2 barycentrics;
  float isFrontFace;
  vec3 objectOrigin, objectDirection;
  mat4x3 objectToWorld, worldToObject;
  vec3 vertices[3];
};
struct Result {
  Hit closest, candidate, afterCommit;
  float hasHit, commitCount, isBoxOpaque, minDistance, flags;
  vec3 origin, direction;
};
layout(buffer_reference, scalar) buffer Rays { Ray all[]; };
layout(buffer_reference, scalar) buffer Results { Result all[]; };
uint64_t rayAddress = RAY_ADDRESS, resultAddress = RESULT_ADDRESS;
#define RESULT Results(resultAddress).all[ray]

#define READ_HIT(hit, committed) \
  hit.type = float(rayQueryGetIntersectionTypeEXT(q, committed)); \
  hit.t = rayQueryGetIntersectionTEXT(q, committed); \
  hit.primitive = float(rayQueryGetIntersectionPrimitiveIndexEXT(q, committed)); \
  hit.geometry = float(rayQueryGetIntersectionGeometryIndexEXT(q, committed)); \
  hit.instance = float(rayQueryGetIntersectionInstanceIdEXT(q, committed)); \
  hit.customIndex = float(rayQueryGetIntersectionInstanceCustomIndexEXT(q, committed)); \
  hit.recordOffset = float(rayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetEXT(q, committed)); \
  hit.barycentrics = rayQueryGetIntersectionBarycentricsEXT(q, committed); \
  hit.isFrontFace = float(rayQueryGetIntersectionFrontFaceEXT(q, committed)); \
  hit.objectOrigin = rayQueryGetIntersectionObjectRayOriginEXT(q, committed); \
  hit.objectDirection = rayQueryGetIntersectionObjectRayDirectionEXT(q, committed); \
  hit.objectToWorld = rayQueryGetIntersectionObjectToWorldEXT(q, committed); \
  hit.worldToObject = rayQueryGetIntersectionWorldToObjectEXT(q, committed); \
  { vec3 v[3]; rayQueryGetIntersectionTriangleVertexPositionsEXT(q, committed, v); hit.vertices = v; }

void initializeQuery(rayQueryEXT q, uint ray) {
  Ray r = Rays(rayAddress).all[ray];
  rayQueryInitializeEXT(q, SCENE, r.flags, r.mask, r.origin, r.minDistance, r.direction, r.maxDistance);
}

// Returns the distance to the sphere in the candidate box, or -1.
float intersectSphere(rayQueryEXT q) {
  int primitive = rayQueryGetIntersectionPrimitiveIndexEXT(q, false);
  vec3 center = vec3(primitive % 4, primitive / 4, rayQueryGetIntersectionGeometryIndexEXT(q, false)) - 1.5;
  vec3 toCenter = center - rayQueryGetIntersectionObjectRayOriginEXT(q, false);
  vec3 direction = rayQueryGetIntersectionObjectRayDirectionEXT(q, false);
  float nearest = dot(toCenter, direction) / dot(direction, direction);
  vec3 offset = toCenter - nearest * direction;
  float squaredDepth = (0.2 - dot(offset, offset)) / dot(direction, direction);
  return squaredDepth < 0 ? -1 : nearest - sqrt(squaredDepth);
}

// Commits the spheres, and the triangles whose index is not a multiple of 3.
void processCandidate(rayQueryEXT q, uint ray) {
  bool isTriangle = rayQueryGetIntersectionTypeEXT(q, false) == gl_RayQueryCandidateIntersectionTriangleEXT;
  float t = isTriangle ? 0 : intersectSphere(q);
  if (isTriangle ? rayQueryGetIntersectionPrimitiveIndexEXT(q, false) % 3 == 0
                 : t < rayQueryGetRayTMinEXT(q) || t > rayQueryGetIntersectionTEXT(q, true)) {
    return;
  }
  READ_HIT(RESULT.candidate, false)
  if (isTriangle) {
    rayQueryConfirmIntersectionEXT(q);
  } else {
    RESULT.isBoxOpaque = float(rayQueryGetIntersectionCandidateAABBOpaqueEXT(q));
    rayQueryGenerateIntersectionEXT(q, t);
  }
  RESULT.commitCount += 1;
  READ_HIT(RESULT.afterCommit, true)
}

void writeResult(rayQueryEXT q, uint ray) {
  RESULT.hasHit = float(rayQueryGetIntersectionTypeEXT(q, true) != gl_RayQueryCommittedIntersectionNoneEXT);
  if (READS_MISSES || RESULT.hasHit != 0) {
    READ_HIT(RESULT.closest, true)
  }
  RESULT.minDistance = rayQueryGetRayTMinEXT(q);
  RESULT.flags = float(rayQueryGetRayFlagsEXT(q));
  RESULT.origin = rayQueryGetWorldRayOriginEXT(q);
  RESULT.direction = rayQueryGetWorldRayDirectionEXT(q);
}

void traceRay(uint ray) {
  rayQueryEXT q;
  initializeQuery(q, ray);
  while (rayQueryProceedEXT(q)) processCandidate(q, ray);
  writeResult(q, ray);
}
