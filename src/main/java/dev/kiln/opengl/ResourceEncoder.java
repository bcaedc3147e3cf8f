package dev.kiln.opengl;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kiln.elf.OpenGlResource;
import dev.kiln.elf.OpenGlResource.Kind;
import dev.kiln.elf.StageState;
import dev.kiln.spirv.grammar.Decoration;
import dev.kiln.spirv.grammar.StorageClass;
import dev.kiln.spirv.reader.EmbeddedResources;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Encodes the resources of a program as {@link EmbeddedResources}: the word count of the rows, the
 * rows of {@link OpenGlResource}, and their data. Every stage lists the whole program, because
 * linking may move a uniform's use to a later stage.
 */
final class ResourceEncoder {
  private static final int MAX_WORDS_PER_STRING = 1 << 14;
  private static final int DIGIT_BITS = 4;

  private final IntArrayList rows = new IntArrayList();
  private final ByteArrayOutputStream data = new ByteArrayOutputStream();

  private ResourceEncoder() {}

  /**
   * Returns the strings to embed in each stage of {@code program}, from {@code first} to {@code
   * last}.
   */
  static List<String> encodeResources(
      OpenGlProgram program, ModuleEditor first, ModuleEditor last) {
    ResourceEncoder encoder = new ResourceEncoder();
    if (program.defaultBlockSize() > 0) {
      encoder.addBlock(
          new BufferBlock(
              "",
              false,
              OpenGlProgram.DEFAULT_BLOCK_SET,
              0,
              0,
              0,
              program.defaultBlockSize(),
              List.of()));
    }
    program
        .uniforms()
        .forEach(u -> encoder.addUniform(Kind.UNIFORM, u, OpenGlProgram.DEFAULT_BLOCK_SET, 0));
    program.opaqueUniforms().forEach(encoder::addOpaqueUniform);
    program.atomicCounters().forEach(encoder::addCounter);
    program.blocks().forEach(encoder::addBlock);
    program.attributes().forEach(v -> encoder.addVariable(Kind.ATTRIBUTE, v, v.slot()));
    program.fragmentOutputs().forEach(v -> encoder.addVariable(Kind.FRAGMENT_OUTPUT, v, v.index()));
    if (first.stage() != StageState.Kind.VERTEX) {
      StageVarying.listVaryings(first, StorageClass.INPUT)
          .forEach(v -> encoder.addVarying(Kind.VARYING_INPUT, v));
    }
    if (last.stage() != StageState.Kind.FRAGMENT) {
      StageVarying.listVaryings(last, StorageClass.OUTPUT)
          .forEach(v -> encoder.addVarying(Kind.VARYING_OUTPUT, v));
    }
    return encoder.formatStrings();
  }

  private void addUniform(Kind kind, Uniform uniform, int set, int binding) {
    addIdentity(kind, uniform.name(), uniform.type(), uniform.arrayLength(), uniform.location());
    addDescriptor(set, binding, 0);
    addLayout(
        uniform.offset(), 0, uniform.arrayStride(), uniform.matrixStride(), uniform.isRowMajor());
    addInitialValue(uniform.initializer());
  }

  private void addOpaqueUniform(OpaqueUniform uniform) {
    Kind kind = uniform.type().isSampler() ? Kind.SAMPLER : Kind.IMAGE;
    addIdentity(kind, uniform.name(), uniform.type(), uniform.arrayLength(), uniform.location());
    addDescriptor(uniform.set(), uniform.binding(), uniform.firstElement());
    addLayout(0, 0, 0, 0, false);
    addInitialValue(
        IntStream.range(0, uniform.unit() < 0 ? 0 : Math.max(uniform.arrayLength(), 1))
            .mapToObj(element -> (long) uniform.getInitialUnit(element))
            .toList());
  }

  private void addCounter(AtomicCounter counter) {
    addIdentity(Kind.ATOMIC_COUNTER, counter.name(), "atomic_uint", counter.arrayLength(), -1);
    addDescriptor(OpenGlProgram.ATOMIC_COUNTER_SET, counter.binding(), 0);
    addLayout(counter.offset(), 0, counter.arrayLength() == 0 ? 0 : Integer.BYTES, 0, false);
    addInitialValue(List.of());
  }

  private void addBlock(BufferBlock block) {
    addIdentity(
        block.isStorage() ? Kind.STORAGE_BLOCK : Kind.UNIFORM_BLOCK, block.name(), "", 0, -1);
    addDescriptor(block.set(), block.binding(), block.element());
    addLayout(0, block.size(), 0, 0, false);
    addInitialValue(block.bindingPoint() == 0 ? List.of() : List.of((long) block.bindingPoint()));
    if (block.element() == 0) {
      block.members().forEach(m -> addUniform(Kind.BLOCK_MEMBER, m, block.set(), block.binding()));
    }
  }

  private void addVariable(Kind kind, InterfaceVariable variable, int index) {
    addIdentity(
        kind, variable.name(), variable.type(), variable.arrayLength(), variable.location());
    addDescriptor(0, 0, index);
    addLayout(variable.component() * Integer.BYTES, 0, 0, 0, false);
    addInitialValue(List.of());
  }

  private void addVarying(Kind kind, StageVarying varying) {
    GlslType type = varying.getVertexType();
    addIdentity(
        kind,
        varying.getMatchingName(),
        type instanceof GlslType.Array array ? array.element() : type,
        type instanceof GlslType.Array array ? array.length() : 0,
        varying.getValue(Decoration.LOCATION));
    addDescriptor(0, 0, varying.isPatch() ? 1 : 0);
    addLayout(varying.getComponent() * Integer.BYTES, 0, 0, 0, false);
    addInitialValue(List.of());
  }

  private void addIdentity(Kind kind, String name, Object type, int arrayLength, int location) {
    rows.add(kind.code());
    addRange(name.getBytes(UTF_8));
    addRange(type.toString().getBytes(UTF_8));
    addWords(arrayLength, location);
  }

  private void addDescriptor(int set, int binding, int index) {
    addWords(set, binding, index);
  }

  private void addLayout(
      int offset, int size, int arrayStride, int matrixStride, boolean isRowMajor) {
    addWords(offset, size, arrayStride, matrixStride, isRowMajor ? 1 : 0);
  }

  private void addInitialValue(List<Long> scalars) {
    ByteBuffer bytes =
        ByteBuffer.allocate(scalars.size() * Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
    scalars.forEach(bytes::putLong);
    addRange(bytes.array());
  }

  private void addRange(byte[] bytes) {
    addWords(data.size(), bytes.length);
    data.writeBytes(bytes);
  }

  private void addWords(int... words) {
    rows.addElements(rows.size(), words);
  }

  private List<String> formatStrings() {
    data.writeBytes(new byte[-data.size() & (Integer.BYTES - 1)]);
    rows.add(0, rows.size());
    addWords(Words.fromBytes(data.toByteArray()));
    List<String> strings = new ArrayList<>();
    for (int start = 0; start < rows.size(); start += MAX_WORDS_PER_STRING) {
      StringBuilder text = new StringBuilder(EmbeddedResources.PREFIX);
      for (int i = start; i < Math.min(start + MAX_WORDS_PER_STRING, rows.size()); i++) {
        for (int shift = 0; shift < Integer.SIZE; shift += DIGIT_BITS) {
          text.append((char) (EmbeddedResources.FIRST_DIGIT | (rows.getInt(i) >>> shift & 0xf)));
        }
      }
      strings.add(text.toString());
    }
    return strings;
  }
}
