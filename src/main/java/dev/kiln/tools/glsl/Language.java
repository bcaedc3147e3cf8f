package dev.kiln.tools.glsl;

/** The languages that shader text may be written in. */
public enum Language {
  GLSL,
  HLSL,
  /** SPIR-V in the syntax of spirv-as. */
  ASSEMBLY,
  /** The shaders of an OpenGL program, as {@link GlslShader} encodes them. */
  OPENGL_PROGRAM
}
