package dev.kiln.elf;

/** The API whose rules a SPIR-V module follows. */
public enum ClientApi {
  /** Vulkan: descriptor sets, and uniforms only in blocks. */
  VULKAN,

  /**
   * OpenGL: uniforms outside blocks, atomic counters, rectangle textures and a lower-left origin.
   * The metadata lists each {@link OpenGlResource}.
   */
  OPENGL
}
