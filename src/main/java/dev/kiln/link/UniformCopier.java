package dev.kiln.link;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.elf.Binding;
import dev.kiln.ir.Ir;
import dev.kiln.ir.MemoryAccessFlags;
import dev.kiln.ir.Op;
import dev.kiln.ir.ResourceTable;
import dev.kiln.ir.ShaderInfo;
import dev.kiln.ir.Type;
import dev.kiln.ir.build.IrBuilder;
import dev.kiln.ir.build.Shader;

/**
 * Repeats a stage's load of a uniform buffer or of the push constants in a later stage. Arithmetic
 * on uniforms is not copied, because the later stage usually has more invocations.
 */
final class UniformCopier {
  private final Shader shader;

  UniformCopier(Shader shader) {
    this.shader = shader;
  }

  /**
   * Returns whether {@code value} is a dword that {@code producer} always loads from one address.
   */
  boolean canCopy(LinkedStage producer, int value) {
    Ir ir = producer.ir();
    int load = findLoad(ir, value);
    if (ir.op(load) != Op.LOAD_INVARIANT
        || !ir.isConstant(ir.src1(load))
        || ir.region(load) != NONE
        || (producer.isRobust && !shader.isRobust())) {
      return false;
    }
    int space = MemoryAccessFlags.space(ir.immediate(load, 0));
    return space == MemoryAccessFlags.PUSH
        || (space == MemoryAccessFlags.UNIFORM
            && producer.info().resources.isKnownDescriptor(ir, ir.src0(load)));
  }

  /** Emits the load {@code value} of {@code producer} in the shader that is being built. */
  int emitCopy(LinkedStage producer, int value) {
    Ir ir = producer.ir();
    IrBuilder builder = shader.builder();
    int load = findLoad(ir, value);
    int component = load == value ? 0 : ir.immediate(value, 0);
    int offset = (int) ir.constantBits(ir.src1(load)) + component * Integer.BYTES;
    int access = ir.immediate(load, 0);
    if (component != 0) {
      int alignment = Integer.lowestOneBit(component * Integer.BYTES);
      access =
          MemoryAccessFlags.withAlignment(
              access, Math.min(MemoryAccessFlags.alignment(access), alignment));
    }
    int base = NONE;
    if (MemoryAccessFlags.space(access) == MemoryAccessFlags.PUSH) {
      ShaderInfo info = shader.info();
      info.pushConstantBytes = Math.max(info.pushConstantBytes, producer.info().pushConstantBytes);
    } else {
      base = emitResource(producer, ir.src0(load));
    }
    return builder.emitTyped(Op.LOAD_INVARIANT, Type.B32, base, builder.getInt32(offset), access);
  }

  private static int findLoad(Ir ir, int value) {
    return ir.op(value) == Op.COMPONENT ? ir.src0(value) : value;
  }

  private int emitResource(LinkedStage producer, int resource) {
    Ir ir = producer.ir();
    IrBuilder builder = shader.builder();
    int element = ir.src0(resource);
    return builder.emit(
        Op.RESOURCE,
        element == NONE ? NONE : builder.getInt32((int) ir.constantBits(element)),
        getOrAddEntry(producer.info().resources, ir.immediate(resource, 0)));
  }

  private int getOrAddEntry(ResourceTable source, int sourceEntry) {
    ResourceTable resources = shader.info().resources;
    int set = source.descriptorSet(sourceEntry);
    int binding = source.binding(sourceEntry);
    int count = source.descriptorCount(sourceEntry);
    for (int entry = 0; entry < resources.size(); entry++) {
      if (resources.kind(entry) == Binding.Kind.UNIFORM_BUFFER
          && resources.descriptorSet(entry) == set
          && resources.binding(entry) == binding
          && resources.descriptorCount(entry) == count) {
        return entry;
      }
    }
    return resources.add(Binding.Kind.UNIFORM_BUFFER, set, binding, count, 0);
  }
}
