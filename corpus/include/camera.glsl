layout(set = 0, binding = 0) uniform Camera {
  mat4 view, projection, viewProjection, inverseViewProjection, inverseProjection;
  vec3 position;
  float time;
  vec2 viewport;
  float near, far;
} camera;

vec3 unproject(mat4 inverseMatrix, vec2 uv, float depth) {
  vec4 point = inverseMatrix * vec4(uv * 2.0 - 1.0, depth, 1.0);
  return point.xyz / point.w;
}
