package dev.kiln.tools.fossilize;

import dev.kiln.CompileOptions;
import dev.kiln.EntryPoint;
import dev.kiln.elf.ClientApi;
import dev.kiln.state.SubgroupControl;
import dev.kiln.tools.fossilize.FossilizeJson.Document;
import dev.kiln.tools.io.ByteSource;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Base64;
import java.util.Map;

/**
 * One stage of a recorded pipeline. Its module stays in the archive until it is compiled.
 *
 * @param constants the bits of specialization constants, in the order of their ids
 * @param lacksFragmentShader whether the pipeline is complete without a fragment shader
 */
record PipelineStage(
    FossilizeDatabase.Entry module,
    EntryPoint entry,
    Map<Integer, Long> constants,
    StaticPipelineState state,
    SubgroupControl subgroups,
    boolean robust,
    boolean lacksFragmentShader)
    implements ByteSource {
  private static final int VARINT_BITS = 7;
  private static final int VARINT_MASK = (1 << VARINT_BITS) - 1;

  @Override
  public long size() {
    return module.payloadBytes();
  }

  @Override
  public String computeIdentity() {
    return toString();
  }

  @Override
  public CompileOptions adaptOptions(CompileOptions baseOptions) {
    CompileOptions options =
        baseOptions
            .withClientApi(ClientApi.VULKAN)
            .withEntry(entry)
            .withState(state.applyTo(baseOptions.state()));
    for (Map.Entry<Integer, Long> constant : constants.entrySet()) {
      options = options.withConstantBits(constant.getKey(), constant.getValue());
    }
    options = robust ? options.withRobustAccess(true) : options;
    return options.withSubgroups(subgroups).withLastStage(lacksFragmentShader);
  }

  @Override
  public byte[] read() throws IOException {
    byte[] payload = module.readPayload();
    FossilizeJson.ShaderModule stored =
        FossilizeJson.requireSingleEntry(
            Document.parse(module, payload).shaderModules(), "shader module");
    if (stored.code() != null) {
      try {
        return Base64.getDecoder().decode(stored.code());
      } catch (IllegalArgumentException e) {
        throw module.createCorruptionException("has code that is not Base64");
      }
    }
    long start = Document.findTextLength(payload) + 1L + stored.varintOffset();
    if (stored.varintOffset() < 0
        || stored.varintSize() < 0
        || start + stored.varintSize() > payload.length) {
      throw module.createCorruptionException(
          "has "
              + stored.varintSize()
              + " bytes of code at offset "
              + start
              + ", but its payload has "
              + payload.length);
    }
    return decodeVarints(
        ByteBuffer.wrap(payload, (int) start, stored.varintSize()),
        ByteSource.checkSize(stored.codeSize()));
  }

  /**
   * Each word is stored seven bits to a byte, low bits first, with the top bit set if more follow.
   */
  private byte[] decodeVarints(ByteBuffer varints, int byteCount) throws IOException {
    if (byteCount / Integer.BYTES > varints.remaining()) {
      throw module.createCorruptionException(
          "declares "
              + byteCount
              + " bytes of code, but has only "
              + varints.remaining()
              + " encoded bytes");
    }
    ByteBuffer words = ByteBuffer.allocate(byteCount).order(ByteOrder.LITTLE_ENDIAN);
    int word = 0;
    int shift = 0;
    while (varints.hasRemaining() && words.remaining() >= Integer.BYTES && shift < Integer.SIZE) {
      byte next = varints.get();
      word |= (next & VARINT_MASK) << shift;
      shift += VARINT_BITS;
      if (next >= 0) {
        words.putInt(word);
        word = 0;
        shift = 0;
      }
    }
    if (varints.hasRemaining() || words.hasRemaining()) {
      throw module.createCorruptionException(
          "has code that does not decode to the declared " + byteCount + " bytes");
    }
    return words.array();
  }
}
