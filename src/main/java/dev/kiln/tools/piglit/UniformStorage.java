package dev.kiln.tools.piglit;

import dev.kiln.opengl.AtomicCounter;
import dev.kiln.opengl.BufferBlock;
import dev.kiln.opengl.GlslType.Scalar;
import dev.kiln.opengl.OpaqueUniform;
import dev.kiln.opengl.OpenGlProgram;
import dev.kiln.opengl.Uniform;
import dev.kiln.tools.exec.Descriptor;
import dev.kiln.tools.exec.ResourceBindings;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** The values of a program's uniforms: its default block, uniform buffers and sampler units. */
final class UniformStorage {
  /** A name and its last subscript. */
  private static final Pattern ELEMENT_NAME = Pattern.compile("(.*)\\[(\\d{1,9})]");

  /** A uniform and, for each element of its block's array, the buffer that stores it. */
  private record Member(Uniform uniform, List<ByteBuffer> buffers) {}

  private final OpenGlProgram program;
  private final ByteBuffer defaultBlock;
  private final IdentityHashMap<BufferBlock, ByteBuffer> blockBuffers = new IdentityHashMap<>();
  private final Map<String, Member> members = new HashMap<>();
  private final IdentityHashMap<OpaqueUniform, int[]> units = new IdentityHashMap<>();

  UniformStorage(OpenGlProgram program) {
    this.program = program;
    defaultBlock = ByteBuffer.wrap(program.createDefaultBlock()).order(ByteOrder.LITTLE_ENDIAN);
    for (Uniform uniform : program.uniforms()) {
      members.put(uniform.name(), new Member(uniform, List.of(defaultBlock)));
    }
    for (BufferBlock block : program.blocks()) {
      if (!block.isStorage()) {
        ByteBuffer buffer = ResourceBindings.allocateMemory(block.size());
        blockBuffers.put(block, buffer);
        for (Uniform uniform : block.members()) {
          members
              .computeIfAbsent(uniform.name(), _ -> new Member(uniform, new ArrayList<>()))
              .buffers()
              .add(buffer);
        }
      }
    }
    for (OpaqueUniform uniform : program.opaqueUniforms()) {
      int length = Math.max(uniform.arrayLength(), 1);
      units.put(uniform, IntStream.range(0, length).map(uniform::getInitialUnit).toArray());
    }
  }

  /**
   * Sets the uniform {@code name} and returns true, if the program has it.
   *
   * @param blockElement the element of the array of blocks, if the uniform is a member of one
   */
  boolean setByName(String name, int blockElement, UniformValue value) {
    if (setElement(name, 0, blockElement, value)) {
      return true;
    }
    Matcher element = ELEMENT_NAME.matcher(name);
    return element.matches()
        && setElement(element.group(1), Integer.parseInt(element.group(2)), blockElement, value);
  }

  /** As in OpenGL, a location that no uniform has is ignored. */
  void setByLocation(int location, UniformValue value) {
    for (Uniform uniform : program.uniforms()) {
      if (isInArray(location - uniform.location(), uniform.arrayLength())) {
        writeElement(uniform, location - uniform.location(), defaultBlock, value);
      }
    }
    for (OpaqueUniform uniform : program.opaqueUniforms()) {
      if (isInArray(location - uniform.location(), uniform.arrayLength())) {
        getUnits(uniform)[location - uniform.location()] = (int) value.bits()[0];
      }
    }
  }

  /** Returns the buffer of the uniform block at {@code bindingPoint}. */
  ByteBuffer getBlockBuffer(int bindingPoint) {
    return program.blocks().stream()
        .filter(block -> !block.isStorage() && block.bindingPoint() == bindingPoint)
        .map(blockBuffers::get)
        .findFirst()
        .orElseThrow(() -> new ShaderTestException("no uniform block has binding " + bindingPoint));
  }

  /** Adds every descriptor of the program to {@code bindings}. */
  void bindDescriptors(BufferBindings buffers, TextureUnits textures, ResourceBindings bindings) {
    bindings.bind(OpenGlProgram.DEFAULT_BLOCK_SET, 0, Descriptor.of(defaultBlock));
    for (BufferBlock block : program.blocks()) {
      ByteBuffer buffer = blockBuffers.get(block);
      bindElement(
          bindings,
          block.set(),
          block.binding(),
          block.element(),
          Descriptor.of(buffer != null ? buffer : buffers.getStorageBuffer(block.bindingPoint())));
    }
    for (AtomicCounter counter : program.atomicCounters()) {
      bindings.bind(
          OpenGlProgram.ATOMIC_COUNTER_SET,
          counter.binding(),
          Descriptor.of(buffers.getCounterBuffer(counter.binding())));
    }
    for (OpaqueUniform uniform : program.opaqueUniforms()) {
      int[] elementUnits = getUnits(uniform);
      for (int i = 0; i < elementUnits.length; i++) {
        bindElement(
            bindings,
            uniform.set(),
            uniform.binding(),
            uniform.firstElement() + i,
            textures.createDescriptor(uniform.type(), elementUnits[i]));
      }
    }
  }

  /** Earlier elements that are still unbound, which the program does not use, receive a copy. */
  private static void bindElement(
      ResourceBindings bindings, int set, int binding, int element, Descriptor descriptor) {
    List<Descriptor> elements = new ArrayList<>(bindings.getDescriptors(set, binding));
    while (elements.size() <= element) {
      elements.add(descriptor);
    }
    elements.set(element, descriptor);
    bindings.bind(set, binding, elements);
  }

  private boolean setElement(String name, int element, int blockElement, UniformValue value) {
    Member member = members.get(name);
    if (member != null && isInArray(element, member.uniform().arrayLength())) {
      int bufferIndex = member.uniform().location() < 0 ? blockElement : 0;
      if (bufferIndex >= member.buffers().size()) {
        throw new ShaderTestException("the block of " + name + " has no element " + blockElement);
      }
      writeElement(member.uniform(), element, member.buffers().get(bufferIndex), value);
      return true;
    }
    for (OpaqueUniform uniform : program.opaqueUniforms()) {
      if (uniform.name().equals(name) && isInArray(element, uniform.arrayLength())) {
        getUnits(uniform)[element] = (int) value.bits()[0];
        return true;
      }
    }
    return false;
  }

  /** As in OpenGL, a value of another type leaves a uniform of the default block unchanged. */
  private static void writeElement(
      Uniform uniform, int element, ByteBuffer buffer, UniformValue value) {
    boolean isInBlock = uniform.location() < 0;
    UniformValue converted =
        uniform.type().scalar() == Scalar.BOOL && !isInBlock ? value.toBooleans() : value;
    if (isInBlock || converted.type().equals(uniform.type())) {
      converted.writeTo(
          buffer,
          uniform.offset() + element * uniform.arrayStride(),
          uniform.matrixStride(),
          uniform.isRowMajor());
    }
  }

  private int[] getUnits(OpaqueUniform uniform) {
    return Objects.requireNonNull(units.get(uniform));
  }

  private static boolean isInArray(int element, int arrayLength) {
    return element >= 0 && element < Math.max(arrayLength, 1);
  }
}
