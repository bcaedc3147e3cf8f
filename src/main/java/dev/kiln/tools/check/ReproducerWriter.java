package dev.kiln.tools.check;

import dev.kiln.CompiledShader;
import dev.kiln.elf.Binding;
import dev.kiln.elf.Specialization;
import dev.kiln.image.Image;
import dev.kiln.image.ImageViewType;
import dev.kiln.image.Sampler;
import dev.kiln.state.SubgroupControl;
import dev.kiln.tools.exec.Descriptor;
import dev.kiln.tools.exec.DispatchSize;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.interpreter.ShaderInfoSnapshot;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;

/**
 * Writes a compute test case as a self-contained AmberScript: the module, its inputs, and the
 * interpreter's results as expectations.
 */
final class ReproducerWriter {
  private static final int MODULE_BYTES_PER_LINE = 32;
  private static final int DWORDS_PER_LINE = 16;

  private record BindingKey(int set, int binding) {}

  private final StringBuilder declarations = new StringBuilder();
  private final StringBuilder pipeline = new StringBuilder();
  private final StringBuilder setupCommands = new StringBuilder();
  private final StringBuilder resultCommands = new StringBuilder();
  private final IdentityHashMap<ByteBuffer, String> bufferNames = new IdentityHashMap<>();
  private final IdentityHashMap<ByteBuffer, String> imageNames = new IdentityHashMap<>();
  private final Map<Sampler, String> samplerNames = new HashMap<>();
  private final TestResources.Instance inputs;
  private final AddressRange heap;

  private ReproducerWriter(TestCase testCase) {
    inputs = testCase.createInputs();
    heap = AddressRange.ofMappings(inputs.bindings().getMappings());
  }

  /** Returns the script of {@code testCase}, whose latest run was of {@code compiled}. */
  static String formatScript(ShaderUnderTest shader, CompiledShader compiled, TestCase testCase) {
    var writer = new ReproducerWriter(testCase);
    writer.writeShader(shader.spirv, compiled);
    writer.writeBindings(shader.reference.info().resources);
    writer.writeExpectations(testCase);
    DispatchSize size = testCase.dispatchSize();
    return writer.declarations
        + "PIPELINE compute pipeline\n"
        + writer.pipeline
        + "END\n"
        + writer.setupCommands
        + "RUN pipeline "
        + size.x()
        + " "
        + size.y()
        + " "
        + size.z()
        + "\n"
        + writer.resultCommands;
  }

  private void writeShader(byte[] spirv, CompiledShader compiled) {
    Specialization state = Objects.requireNonNull(compiled.metadata().specialization());
    if (state.robustAccess()) {
      appendLine(declarations, "DEVICE_FEATURE robustBufferAccess");
    }
    appendLine(declarations, "SHADER compute shader SPIRV-HEX");
    HexFormat hex = HexFormat.ofDelimiter(" ").withPrefix("0x");
    for (int start = 0; start < spirv.length; start += MODULE_BYTES_PER_LINE) {
      int end = Math.min(spirv.length, start + MODULE_BYTES_PER_LINE);
      appendLine(declarations, hex.formatHex(spirv, start, end));
    }
    appendLine(declarations, "END");
    appendLine(
        pipeline,
        "  ATTACH shader ENTRY_POINT \"" + compiled.entryPoint().name() + "\"",
        state.constants().stream()
            .map(c -> "SPECIALIZE " + c.id() + " AS uint64 0x" + Long.toHexString(c.bits()))
            .toArray());
    SubgroupControl subgroups = state.subgroups();
    appendLine(pipeline, "  SUBGROUP shader");
    appendLine(pipeline, "    FULLY_POPULATED", subgroups.requireFull() ? "on" : "off");
    appendLine(pipeline, "    VARYING_SIZE", subgroups.allowVaryingSize() ? "on" : "off");
    if (subgroups.requiredSize() != 0) {
      appendLine(pipeline, "    REQUIRED_SIZE", subgroups.requiredSize());
    }
    appendLine(pipeline, "  END");
  }

  private void writeBindings(List<ShaderInfoSnapshot.Resource> resources) {
    ResourceBindings bindings = inputs.bindings();
    appendLine(
        pipeline, "  BIND BUFFER", declareBuffer(bindings.pushConstants()), "AS push_constant");
    for (ByteBuffer memory : bindings.getMappings().values()) {
      appendLine(pipeline, "  BIND BUFFER", declareBuffer(memory), "AS addressable");
    }
    resources.stream()
        .collect(
            Collectors.groupingBy(
                resource -> new BindingKey(resource.set(), resource.binding()),
                LinkedHashMap::new,
                Collectors.mapping(ShaderInfoSnapshot.Resource::kind, Collectors.toList())))
        .forEach((key, kinds) ->
            writeBinding(key, kinds, bindings.getDescriptors(key.set, key.binding)));
  }

  private void writeBinding(BindingKey key, List<Binding.Kind> kinds, List<Descriptor> elements) {
    Binding.Kind kind =
        kinds.stream()
            .filter(other -> other != Binding.Kind.SAMPLER)
            .findFirst()
            .orElse(Binding.Kind.SAMPLER);
    List<String> names = new ArrayList<>();
    List<Integer> ranges = new ArrayList<>();
    for (Descriptor element : elements) {
      if (kind == Binding.Kind.SAMPLER) {
        names.add(declareSampler(element));
      } else if (element.memory() != null) {
        names.add(declareBuffer(element.memory()));
        ranges.add(element.memory().limit());
      } else {
        names.add(declareImage(Objects.requireNonNull(element.image()), kind));
      }
    }
    String type =
        switch (kind) {
          case SAMPLER -> "";
          case UNIFORM_BUFFER -> " AS uniform";
          case STORAGE_BUFFER -> " AS storage";
          default ->
              kinds.contains(Binding.Kind.SAMPLER)
                  ? " AS combined_image_sampler SAMPLER " + declareSampler(elements.getFirst())
                  : " AS " + formatKeyword(kind);
        };
    appendLine(
        pipeline,
        (kind == Binding.Kind.SAMPLER ? "  BIND SAMPLER" : "  BIND BUFFER")
            + (names.size() > 1 ? "_ARRAY" : ""),
        String.join(" ", names) + type,
        "DESCRIPTOR_SET",
        key.set,
        "BINDING",
        key.binding
            + (ranges.isEmpty()
                ? ""
                : ranges.stream()
                    .map(String::valueOf)
                    .collect(Collectors.joining(" ", " DESCRIPTOR_RANGE ", ""))));
  }

  /** Declares {@code memory} as dwords, padded to a multiple of 8 bytes, and returns its name. */
  private String declareBuffer(ByteBuffer memory) {
    String existing = bufferNames.get(memory);
    if (existing != null) {
      return existing;
    }
    String name = "buffer" + bufferNames.size();
    bufferNames.put(memory, name);
    declarations.append("BUFFER ").append(name).append(" DATA_TYPE uint32 DATA");
    for (int offset = 0; offset < getPaddedSize(memory); offset += Integer.BYTES) {
      declarations
          .append(offset / Integer.BYTES % DWORDS_PER_LINE == 0 ? "\n0x" : " 0x")
          .append(Integer.toHexString(offset < memory.limit() ? memory.getInt(offset) : 0));
      if (heap.hasPointerAt(memory, offset)) {
        long heapOffset = memory.getLong(offset) - heap.start();
        appendLine(setupCommands, "WRITE_ADDRESS", name, "IDX", offset, "OFFSET", heapOffset);
      }
    }
    appendLine(declarations, "\nEND");
    return name;
  }

  /** An image is copied from and to a buffer of dwords, which preserves the bits of each texel. */
  private String declareImage(Image image, Binding.Kind kind) {
    String existing = imageNames.get(image.data());
    if (existing != null) {
      return existing;
    }
    String name = "image" + imageNames.size();
    imageNames.put(image.data(), name);
    if (image.shape() == ImageViewType.BUFFER) {
      appendLine(
          declarations,
          "BUFFER",
          name,
          "DATA_TYPE",
          image.format(),
          "SIZE",
          image.width(),
          "FILL 0");
    } else {
      appendLine(
          declarations,
          "IMAGE " + name + " FORMAT " + image.format(),
          formatDimension(image.shape()),
          "WIDTH " + image.width() + " HEIGHT " + image.height() + " DEPTH " + image.slices());
    }
    // The 1x1 placeholder of an image that is never accessed has no contents.
    if (getPaddedSize(image.data()) == image.data().limit()) {
      String buffer = declareBuffer(image.data());
      appendLine(setupCommands, "COPY", buffer, "TO", name);
      if (DescriptorType.isStorageImage(kind)) {
        appendLine(resultCommands, "COPY", name, "TO", buffer);
      }
    }
    return name;
  }

  private String declareSampler(Descriptor descriptor) {
    Sampler sampler = Objects.requireNonNull(descriptor.sampler());
    return samplerNames.computeIfAbsent(
        sampler,
        _ -> {
          String name = "sampler" + samplerNames.size();
          appendLine(
              declarations,
              "SAMPLER " + name,
              "MAG_FILTER " + formatKeyword(sampler.magnification()),
              "MIN_FILTER " + formatKeyword(sampler.minification()),
              "ADDRESS_MODE_U " + formatKeyword(sampler.addressModes().get(0)),
              "ADDRESS_MODE_V " + formatKeyword(sampler.addressModes().get(1)),
              "ADDRESS_MODE_W " + formatKeyword(sampler.addressModes().get(2)),
              "COMPARE_OP " + formatKeyword(sampler.comparison()));
          return name;
        });
  }

  private void writeExpectations(TestCase testCase) {
    inputs
        .memory()
        .forEach((region, initial) -> {
          String name = bufferNames.get(initial);
          if (name != null) {
            var writer = new ExpectationWriter(name, getPaddedSize(initial), heap);
            testCase.visitResults(region, initial, writer);
            writer.appendTo(declarations, resultCommands, region);
          }
        });
  }

  private static String formatDimension(ImageViewType type) {
    return switch (type) {
      case BUFFER, LINE -> "DIM_1D";
      case LINE_ARRAY -> "DIM_1D_ARRAY";
      case PLANE -> "DIM_2D";
      case PLANE_ARRAY, CUBE, CUBE_ARRAY -> "DIM_2D_ARRAY";
      case VOLUME -> "DIM_3D";
    };
  }

  private static String formatKeyword(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT);
  }

  private static int getPaddedSize(ByteBuffer memory) {
    return Math.ceilDiv(memory.limit(), Long.BYTES) * Long.BYTES;
  }

  /** Appends {@code first} and {@code tokens}, separated by spaces, as one line. */
  static void appendLine(StringBuilder text, String first, Object... tokens) {
    text.append(first);
    for (Object token : tokens) {
      text.append(' ').append(token);
    }
    text.append('\n');
  }
}
