package dev.kiln.tools.glsl;

/** The values of GLSL's built-in limit constants that differ from glslang's defaults. */
final class OpenGlLimits {
  /** In glslang's configuration syntax. The interface limits follow from the 32 locations. */
  static final String TEXT =
      """
      MaxLights 8 MaxClipPlanes 8 MaxTextureUnits 8 MaxTextureCoords 8 MaxDrawBuffers 8
      MaxVertexAttribs 32 MaxVaryingFloats 128 MaxVaryingComponents 128 MaxVaryingVectors 32
      MaxVertexOutputVectors 32 MaxFragmentInputVectors 32 MaxVertexOutputComponents 128
      MaxGeometryInputComponents 128 MaxGeometryVaryingComponents 128 MaxTessPatchComponents 120
      MaxVertexUniformComponents 16384 MaxFragmentUniformComponents 16384
      MaxGeometryUniformComponents 16384 MaxComputeUniformComponents 16384
      MaxTessControlUniformComponents 16384 MaxTessEvaluationUniformComponents 16384
      MaxVertexUniformVectors 4096 MaxFragmentUniformVectors 4096
      MaxCombinedTextureImageUnits 192 MaxImageUnits 32 MaxComputeImageUniforms 32
      MaxVertexImageUniforms 32 MaxTessControlImageUniforms 32 MaxTessEvaluationImageUniforms 32
      MaxGeometryImageUniforms 32 MaxFragmentImageUniforms 32 MaxCombinedImageUniforms 192
      MaxVertexAtomicCounters 4096 MaxTessControlAtomicCounters 4096
      MaxTessEvaluationAtomicCounters 4096 MaxGeometryAtomicCounters 4096
      MaxFragmentAtomicCounters 4096 MaxComputeAtomicCounters 4096 MaxCombinedAtomicCounters 4096
      MaxVertexAtomicCounterBuffers 16 MaxTessControlAtomicCounterBuffers 16
      MaxTessEvaluationAtomicCounterBuffers 16 MaxGeometryAtomicCounterBuffers 16
      MaxFragmentAtomicCounterBuffers 16 MaxComputeAtomicCounterBuffers 16
      MaxCombinedAtomicCounterBuffers 16 MaxAtomicCounterBindings 16
      MaxComputeWorkGroupSizeZ 1024 MaxSamples 16
      """;

  private OpenGlLimits() {}
}
