package dev.kiln.amber;

import dev.kiln.elf.Binding;
import dev.kiln.image.Format;
import dev.kiln.image.Image;
import dev.kiln.image.ImageViewType;
import dev.kiln.image.TexelConversions;
import dev.kiln.tools.exec.Descriptor;
import dev.kiln.tools.exec.DispatchSize;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.exec.graphics.Draw;
import dev.kiln.tools.exec.graphics.FixedFunctionState;
import dev.kiln.tools.exec.graphics.Framebuffer;
import dev.kiln.tools.exec.graphics.PipelineShaders;
import dev.kiln.tools.exec.graphics.Renderer;
import dev.kiln.tools.exec.graphics.ShadingRateState;
import dev.kiln.tools.glsl.SourceStage;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A pipeline of a script: its bound resources and the commands that use it. */
final class ScriptPipeline {
  private static final int DEFAULT_SIZE = 250;

  /** A shader and its stage options. */
  record AttachedShader(ShaderSource shader, CompileOptionsFactory.StageConfig entry) {}

  /** A color attachment. */
  record ColorAttachment(Buffer buffer, int level) {}

  /** A descriptor set index and binding number; or a heap, and the index of a descriptor plus 1. */
  record BindingPoint(int set, int binding) {}

  /** A vertex input; the offset and stride are in bytes. */
  record VertexInput(Buffer buffer, Format format, int offset, int stride, boolean perInstance) {
    VertexInput(Buffer buffer) {
      this(buffer, buffer.type.requireFormat(), 0, buffer.type.stride(), false);
    }
  }

  final Map<SourceStage, AttachedShader> shaders = new EnumMap<>(SourceStage.class);

  /** Descriptors are created for each command, when the buffer sizes are final. */
  final Map<BindingPoint, List<Supplier<Descriptor>>> descriptors = new HashMap<>();

  final Map<Integer, VertexInput> inputs = new TreeMap<>();
  final Map<Integer, ColorAttachment> colors = new TreeMap<>();
  final List<Buffer> resolves = new ArrayList<>();
  final FixedFunctionState state = new FixedFunctionState();
  @Nullable Buffer depthStencil;
  @Nullable Buffer pushConstants;
  @Nullable Buffer addressable;
  @Nullable Buffer indices;
  boolean restartsPrimitives;
  boolean hasSubgroupControl;
  int width = DEFAULT_SIZE;
  int height = DEFAULT_SIZE;
  float[] clearColor = new float[4];
  float clearDepth = 1;
  int clearStencil;

  private final Script script;

  ScriptPipeline(Script script) {
    this.script = script;
  }

  /** Resizes every attachment to the framebuffer size. */
  void resizeAttachments() {
    colors.values().forEach(target -> resizeAttachment(target.buffer(), target.level()));
    resolves.forEach(buffer -> resizeAttachment(buffer, 0));
    if (depthStencil != null) {
      resizeAttachment(depthStencil, 0);
    }
  }

  /**
   * Runs workgroups of the compute shader, or draws them if the pipeline has a task or mesh shader.
   */
  void dispatch(DispatchSize dispatchSize) {
    if (shaders.containsKey(SourceStage.TASK) || shaders.containsKey(SourceStage.MESH)) {
      render(renderer -> renderer.drawMeshTasks(dispatchSize));
      return;
    }
    AttachedShader attached = shaders.get(SourceStage.COMPUTE);
    if (attached == null || !(loadShader(attached) instanceof ExecutableShader.Compute compute)) {
      throw new ScriptException("the pipeline has no compute shader");
    }
    compute.dispatch(createBindings(), dispatchSize);
  }

  void clearAttachments() {
    Framebuffer framebuffer = createFramebuffer();
    framebuffer.colors().values().forEach(image -> image.fill(TexelConversions.toBits(clearColor)));
    Image image = framebuffer.depthStencil();
    if (image != null) {
      int first = image.format().hasDepth() ? Float.floatToRawIntBits(clearDepth) : clearStencil;
      image.fill(new int[] {first, clearStencil, 0, 0});
    }
    resolveAttachments(framebuffer);
  }

  void draw(Draw draw) {
    render(renderer -> renderer.draw(draw));
  }

  private void render(Consumer<Renderer> command) {
    List<ExecutableShader> loadedShaders =
        shaders.values().stream()
            .filter(attached -> attached.entry().stage() != SourceStage.COMPUTE)
            .map(this::loadShader)
            .toList();
    Framebuffer framebuffer = createFramebuffer();
    state.allowsAnyDepth = script.allowsAnyDepth();
    command.accept(
        new Renderer(PipelineShaders.of(loadedShaders), createBindings(), state, framebuffer));
    resolveAttachments(framebuffer);
  }

  private ExecutableShader loadShader(AttachedShader attached) {
    int targets = colors.keySet().stream().mapToInt(location -> 1 << location).sum();
    var config =
        new CompileOptionsFactory.PipelineConfig(
            createFramebuffer().sampleCount(),
            targets,
            script.isRobust(),
            hasSubgroupControl,
            !state.shadingRate.equals(ShadingRateState.DEFAULT),
            shaders.containsKey(SourceStage.MESH));
    return script.loadShader(attached.shader(), attached.entry(), config);
  }

  private ResourceBindings createBindings() {
    var bindings = new ResourceBindings();
    descriptors.forEach((point, suppliers) -> {
      List<Descriptor> elements = suppliers.stream().map(Supplier::get).toList();
      if (Binding.isHeapView(point.set(), point.binding())) {
        bindings.writeHeap(point.set(), point.binding() - 1, elements);
      } else {
        bindings.bind(point.set(), point.binding(), elements);
      }
    });
    script.scenes.forEach(bindings::mapScene);
    if (addressable != null) {
      bindings.mapMemory(script.optionsFactory.getMappedAddress(), addressable.getData());
    }
    if (pushConstants != null) {
      ByteBuffer data = pushConstants.getData();
      if (data.limit() > ResourceBindings.PUSH_CONSTANT_BYTES) {
        throw new ScriptException(
            "push constants have %d bytes, but the limit is %d"
                .formatted(data.limit(), ResourceBindings.PUSH_CONSTANT_BYTES));
      }
      bindings.pushConstants().put(0, data, 0, data.limit());
    }
    return bindings;
  }

  private Framebuffer createFramebuffer() {
    Map<Integer, Image> images = new TreeMap<>();
    colors.forEach((location, target) ->
        images.put(location, target.buffer().createImageView(target.level())));
    return new Framebuffer(
        width, height, images, depthStencil == null ? null : depthStencil.createImageView(0));
  }

  private void resolveAttachments(Framebuffer framebuffer) {
    List<Image> multisampled =
        framebuffer.colors().values().stream().filter(image -> image.samples() > 1).toList();
    for (int i = 0; i < Math.min(multisampled.size(), resolves.size()); i++) {
      Framebuffer.resolveSamples(multisampled.get(i), resolves.get(i).createImageView(0));
    }
  }

  private void resizeAttachment(Buffer buffer, int level) {
    if (buffer.type.requireFormat().isWide()) {
      throw new ScriptException(
          buffer.name + " has 64-bit channels, so it cannot be an attachment");
    }
    buffer.viewType = ImageViewType.PLANE;
    buffer.width = width << level;
    buffer.height = height << level;
    buffer.reserveImage();
  }
}
