package dev.kiln.opengl;

import java.util.List;

/**
 * A linked OpenGL program: SPIR-V in Vulkan's dialect for each stage, and the resources that the
 * stages use. Compatibility state is in uniforms and attributes that have their built-in names.
 *
 * @param stages in pipeline order
 * @param defaultBlockSize the size in bytes of the uniform buffer that holds {@code uniforms}
 */
public record OpenGlProgram(
    List<StageModule> stages,
    int defaultBlockSize,
    List<Uniform> uniforms,
    List<OpaqueUniform> opaqueUniforms,
    List<AtomicCounter> atomicCounters,
    List<BufferBlock> blocks,
    List<InterfaceVariable> attributes,
    List<InterfaceVariable> fragmentOutputs) {
  /** The descriptor set of the default uniform block, whose binding is 0. */
  public static final int DEFAULT_BLOCK_SET = 0;

  public static final int UNIFORM_BLOCK_SET = 1;
  public static final int STORAGE_BLOCK_SET = 2;
  public static final int SAMPLER_SET = 3;
  public static final int IMAGE_SET = 4;
  public static final int ATOMIC_COUNTER_SET = 5;

  OpenGlProgram withStages(List<StageModule> stages) {
    return new OpenGlProgram(
        stages,
        defaultBlockSize,
        uniforms,
        opaqueUniforms,
        atomicCounters,
        blocks,
        attributes,
        fragmentOutputs);
  }

  /** Returns the initial content of the default uniform block. */
  public byte[] createDefaultBlock() {
    byte[] block = new byte[defaultBlockSize];
    for (Uniform uniform : uniforms) {
      for (int i = 0; i < uniform.initializer().size(); i++) {
        long bits = uniform.initializer().get(i);
        for (int j = 0; j < uniform.type().scalar().byteSize(); j++) {
          block[uniform.getScalarOffset(i) + j] = (byte) (bits >>> (j * Byte.SIZE));
        }
      }
    }
    return block;
  }
}
