package dev.kiln.amber;

import dev.kiln.elf.Binding;
import dev.kiln.image.Format;
import dev.kiln.image.Image;
import dev.kiln.image.Sampler;
import dev.kiln.tools.exec.Descriptor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Parses the statements of an AmberScript pipeline that bind buffers and samplers. */
final class BindParser {
  private static final int MAX_HEAP_INDEX = 0xffff;
  private static final int WHOLE_BUFFER = -1;
  private static final int MAX_COLOR_LOCATION = 7;

  private final Tokenizer tokens;
  private final SymbolTable<Buffer> buffers;
  private final SymbolTable<Sampler> samplers;
  private final SymbolTable<Long> sceneAddresses;

  BindParser(
      Tokenizer tokens,
      SymbolTable<Buffer> buffers,
      SymbolTable<Sampler> samplers,
      SymbolTable<Long> sceneAddresses) {
    this.sceneAddresses = sceneAddresses;
    this.tokens = tokens;
    this.buffers = buffers;
    this.samplers = samplers;
  }

  void parseBind(ScriptPipeline pipeline) {
    if (tokens.accept("SAMPLER") || tokens.accept("SAMPLER_ARRAY")) {
      List<Supplier<Descriptor>> elements = new ArrayList<>();
      for (Sampler sampler : parseNamesUntil("DESCRIPTOR_SET", samplers)) {
        elements.add(() -> Descriptor.of(sampler));
      }
      pipeline.descriptors.put(parseBindingPoint(), elements);
    } else if (tokens.accept("BUFFER") || tokens.accept("BUFFER_ARRAY")) {
      List<Buffer> boundBuffers = parseNamesUntil("AS", buffers);
      tokens.expect("AS");
      parseBufferBinding(pipeline, boundBuffers, tokens.next("a binding type"));
    } else if (tokens.accept("ACCELERATION_STRUCTURE")) {
      Descriptor scene = Descriptor.ofScene(sceneAddresses.parseReference(tokens));
      pipeline.descriptors.put(parseBindingPoint(), List.of(() -> scene));
    } else {
      throw tokens.createSyntaxError(
          "BUFFER, BUFFER_ARRAY, SAMPLER, SAMPLER_ARRAY or ACCELERATION_STRUCTURE");
    }
  }

  void parseVertexData(ScriptPipeline pipeline) {
    Buffer buffer = buffers.parseReference(tokens);
    int location = tokens.parseCountAfter("LOCATION");
    Format format = null;
    int offset = 0;
    int stride = 0;
    boolean perInstance = false;
    while (tokens.hasNext()) {
      if (tokens.accept("RATE")) {
        perInstance = tokens.accept("instance");
        if (!perInstance) {
          tokens.expect("vertex");
        }
      } else if (tokens.accept("FORMAT")) {
        format = ElementType.parseFormat(tokens);
      } else if (tokens.accept("STRIDE")) {
        stride = tokens.parseInteger("a stride", 1, Integer.MAX_VALUE);
      } else {
        offset = tokens.parseCountAfter("OFFSET");
      }
    }
    int defaultStride = format == null ? buffer.type.stride() : format.bytes();
    pipeline.inputs.put(
        location,
        new ScriptPipeline.VertexInput(
            buffer,
            format == null ? buffer.type.requireFormat() : format,
            offset,
            stride == 0 ? defaultStride : stride,
            perInstance));
  }

  private void parseBufferBinding(ScriptPipeline pipeline, List<Buffer> boundBuffers, String kind) {
    Buffer first = boundBuffers.getFirst();
    switch (kind) {
      case "color" -> {
        tokens.expect("LOCATION");
        int location = tokens.parseInteger("a location", 0, MAX_COLOR_LOCATION);
        pipeline.colors.put(
            location, new ScriptPipeline.ColorAttachment(first, parseBaseLevel(first)));
      }
      case "depth_stencil" -> pipeline.depthStencil = first;
      case "resolve" -> pipeline.resolves.add(first);
      case "push_constant" -> pipeline.pushConstants = first;
      case "addressable" -> pipeline.addressable = first;
      case "uniform", "storage", "uniform_dynamic", "storage_dynamic" ->
          pipeline.descriptors.put(parseBindingPoint(), parseRanges(boundBuffers));
      case "uniform_texel_buffer", "storage_texel_buffer" ->
          pipeline.descriptors.put(
              parseBindingPoint(),
              createSuppliers(
                  boundBuffers,
                  buffer ->
                      Descriptor.of(Image.buffer(buffer.type.requireFormat(), buffer.getData()))));
      case "storage_image", "sampled_image" -> bindImages(pipeline, boundBuffers, null);
      case "combined_image_sampler" -> {
        tokens.expect("SAMPLER");
        bindImages(pipeline, boundBuffers, samplers.parseReference(tokens));
      }
      default -> throw new ScriptException("unknown binding type '" + kind + "'");
    }
  }

  private void bindImages(
      ScriptPipeline pipeline, List<Buffer> boundBuffers, @Nullable Sampler sampler) {
    ScriptPipeline.BindingPoint bindingPoint = parseBindingPoint();
    int level = parseBaseLevel(boundBuffers.getFirst());
    pipeline.descriptors.put(
        bindingPoint,
        createSuppliers(
            boundBuffers, buffer -> new Descriptor(null, buffer.createImageView(level), sampler)));
  }

  /** Parses the buffer ranges. Dynamic offsets are added to the descriptor offsets. */
  private List<Supplier<Descriptor>> parseRanges(List<Buffer> boundBuffers) {
    int[] dynamic = parseIntegersAfter("OFFSET", boundBuffers.size(), 0);
    int[] offsets = parseIntegersAfter("DESCRIPTOR_OFFSET", boundBuffers.size(), 0);
    int[] sizes = parseIntegersAfter("DESCRIPTOR_RANGE", boundBuffers.size(), WHOLE_BUFFER);
    return IntStream.range(0, boundBuffers.size())
        .<Supplier<Descriptor>>mapToObj(i ->
            () -> Descriptor.of(boundBuffers.get(i).sliceRange(dynamic[i] + offsets[i], sizes[i])))
        .toList();
  }

  private int[] parseIntegersAfter(String keyword, int count, int defaultValue) {
    boolean isPresent = tokens.accept(keyword);
    int[] numbers = new int[count];
    Arrays.setAll(
        numbers,
        _ ->
            isPresent
                ? tokens.parseInteger("a number of bytes", defaultValue, Integer.MAX_VALUE / 2)
                : defaultValue);
    return numbers;
  }

  private int parseBaseLevel(Buffer buffer) {
    return tokens.accept("BASE_MIP_LEVEL")
        ? tokens.parseInteger("a level", 0, buffer.levelCount - 1)
        : 0;
  }

  private ScriptPipeline.BindingPoint parseBindingPoint() {
    tokens.expect("DESCRIPTOR_SET");
    boolean isResourceHeap = tokens.accept("resource_heap");
    if (!isResourceHeap && !tokens.accept("sampler_heap")) {
      return new ScriptPipeline.BindingPoint(
          tokens.parseCount("a set"), tokens.parseCountAfter("BINDING"));
    }
    int heap = isResourceHeap ? Binding.RESOURCE_HEAP : Binding.SAMPLER_HEAP;
    if (tokens.accept("DATA")) {
      return new ScriptPipeline.BindingPoint(heap, Binding.HEAP_DATA);
    }
    tokens.expect("INDEX");
    return new ScriptPipeline.BindingPoint(
        heap, 1 + tokens.parseInteger("an index", 0, MAX_HEAP_INDEX));
  }

  private <T> List<T> parseNamesUntil(String keyword, SymbolTable<T> names) {
    List<T> list = new ArrayList<>();
    do {
      list.add(names.parseReference(tokens));
    } while (tokens.hasNext() && !tokens.peek().equals(keyword));
    return list;
  }

  private static List<Supplier<Descriptor>> createSuppliers(
      List<Buffer> boundBuffers, Function<Buffer, Descriptor> descriptor) {
    return boundBuffers.stream()
        .<Supplier<Descriptor>>map(buffer -> () -> descriptor.apply(buffer))
        .toList();
  }
}
