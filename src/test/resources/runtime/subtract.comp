#version 460
// The source of the subtract-v1 files, which have metadata version 1.
layout(binding = 0) buffer Result { int result; };
layout(binding = 1) buffer Source { int source; };
layout(push_constant) uniform Push { int subtrahend; };
void main() { result = source - subtrahend; }
