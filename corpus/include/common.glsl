float luminance(vec3 color) { return dot(color, vec3(0.2126, 0.7152, 0.0722)); }

uint scramble(uint x) {
  x = (x ^ (x >> 15)) * 0x9e3779b1u;
  x = (x ^ (x >> 13)) * 0x85ebca77u;
  return x ^ (x >> 16);
}

float random(inout uint state) {
  state = scramble(state + 1u);
  return float(state >> 8) / 16777216.0;
}

vec2 foldOctahedron(vec2 p) {
  return (1.0 - abs(p.yx)) * mix(vec2(-1.0), vec2(1.0), greaterThanEqual(p, vec2(0.0)));
}

vec2 encodeNormal(vec3 n) {
  n /= abs(n.x) + abs(n.y) + abs(n.z);
  return n.z >= 0.0 ? n.xy : foldOctahedron(n.xy);
}

vec3 decodeNormal(vec2 p) {
  float z = 1.0 - abs(p.x) - abs(p.y);
  return normalize(vec3(z >= 0.0 ? p : foldOctahedron(p), z));
}

mat3 frameAround(vec3 n) {
  vec3 t = normalize(cross(abs(n.z) < 0.99 ? vec3(0, 0, 1) : vec3(1, 0, 0), n));
  return mat3(t, cross(n, t), n);
}
