package dev.kiln.tools.piglit;

import dev.kiln.opengl.OpenGlProgram;
import dev.kiln.tools.exec.DispatchSize;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.exec.graphics.Draw;
import dev.kiln.tools.exec.graphics.FixedFunctionState;
import dev.kiln.tools.exec.graphics.Renderer;
import dev.kiln.tools.exec.graphics.VertexAttribute;
import java.util.List;

/** The OpenGL state of one test. Each part adds the commands that change it. */
final class TestContext {
  final VertexData vertexData = new VertexData();

  private final TestProgram program;
  private final TextureUnits textures = new TextureUnits();
  private final BufferBindings buffers = new BufferBindings();
  private final Framebuffers framebuffers;
  private final CompatibilityState compatibility;
  private final RasterSettings raster;
  private final UniformCommands uniforms;

  TestContext(Requirements requirements, TestProgram program) {
    this.program = program;
    framebuffers = new Framebuffers(requirements.windowWidth, requirements.windowHeight, textures);
    compatibility = new CompatibilityState(framebuffers);
    raster = new RasterSettings(requirements, program);
    uniforms = new UniformCommands(program, requirements.ignoresMissingUniforms);
  }

  CommandTable createCommandTable() {
    var table = new CommandTable();
    program.addCommands(table);
    buffers.addCommands(table);
    framebuffers.addCommands(table);
    compatibility.addCommands(table);
    raster.addCommands(table);
    uniforms.addCommands(table);
    textures.addCommands(table);
    new TexturePatterns(textures).addCommands(table);
    new PixelProbes(framebuffers).addCommands(table);
    new ProgramQueries(program, uniforms).addCommands(table);
    new DrawCommands(this, framebuffers, vertexData).addCommands(table);
    return table;
  }

  OpenGlProgram getProgram() {
    return program.getVariant().program();
  }

  void dispatch(DispatchSize size) {
    TestProgram.Variant variant = program.getVariant();
    if (!(variant.shaders().getLast() instanceof ExecutableShader.Compute shader)) {
      throw new ShaderTestException("the program has no compute shader");
    }
    shader.dispatch(createBindings(variant), size);
  }

  /**
   * Executes {@code draw}. An attribute for which it has no array has its current value.
   *
   * @param patchSize the vertex count of a patch, or 0 for the current one
   */
  void draw(Draw draw, int patchSize) {
    TestProgram.Variant variant = program.getVariant();
    List<VertexAttribute> attributes = compatibility.createCurrentAttributes(variant.program());
    attributes.addAll(draw.attributes());
    FixedFunctionState state = raster.state;
    int currentPatchSize = state.patchSize;
    state.patchSize = patchSize == 0 ? currentPatchSize : patchSize;
    new Renderer(
            raster.createPipeline(variant.shaders()),
            createBindings(variant),
            state,
            framebuffers.createDrawFramebuffer(state.depthStencil.depthTestEnabled))
        .draw(
            new Draw(
                draw.topology(),
                attributes,
                draw.indexRanges(),
                draw.baseVertex(),
                draw.firstInstance(),
                draw.instanceCount()));
    state.patchSize = currentPatchSize;
  }

  private ResourceBindings createBindings(TestProgram.Variant variant) {
    var bindings = new ResourceBindings();
    compatibility.writeUniforms(variant.program(), variant.uniforms());
    variant.uniforms().bindDescriptors(buffers, textures, bindings);
    return bindings;
  }
}
