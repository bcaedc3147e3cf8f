package dev.kiln.opengl;

import dev.kiln.elf.StageState;
import dev.kiln.opengl.GlslType.Numeric;
import dev.kiln.spirv.grammar.BuiltIn;
import dev.kiln.spirv.grammar.Capability;
import dev.kiln.spirv.grammar.Decoration;
import dev.kiln.spirv.grammar.GlslStd450;
import dev.kiln.spirv.grammar.SpirvOpcode;
import dev.kiln.spirv.grammar.StorageClass;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** Adds the code that implements a {@link ProgramState}. */
final class FixedFunctionLowering {
  private static final int CLIP_PLANE_COUNT = 8;
  private static final List<String> COLORS = List.of("Color", "SecondaryColor");

  private final ModuleEditor module;
  private final Annotations annotations;
  private final ProgramState state;
  private final VariableUses uses;
  private final List<Consumer<CodeBuilder>> outputUpdates = new ArrayList<>();

  FixedFunctionLowering(ModuleEditor module, ProgramState state) {
    this.module = module;
    annotations = module.annotations();
    this.state = state;
    uses = new VariableUses(module);
  }

  /** Lowers the last stage before rasterization. */
  void lowerVertexOutputs() {
    if (state.clampsVertexColors()) {
      for (String color : COLORS) {
        findWrittenOutput("gl_Front" + color).ifPresent(this::clampColor);
        findWrittenOutput("gl_Back" + color).ifPresent(this::clampColor);
      }
    }
    if (state.clipPlaneMask() != 0 && findWrittenOutput("gl_ClipDistance").isEmpty()) {
      findWrittenOutput("gl_ClipVertex")
          .or(() -> findWrittenOutput("gl_Position"))
          .ifPresent(this::computeClipDistances);
    }
    insertOutputUpdates();
  }

  /** Lowers a fragment shader. */
  void lowerFragmentShader() {
    for (String color : COLORS) {
      module
          .findVariable(StorageClass.INPUT, "gl_" + color)
          .filter(uses::isUsed)
          .ifPresent(input -> lowerColorInput(input, "gl_Back" + color));
    }
    findWrittenOutput("gl_FragColor").ifPresent(this::broadcastColor);
    insertOutputUpdates();
  }

  private Optional<GlobalVariable> findWrittenOutput(String name) {
    return module.findVariable(StorageClass.OUTPUT, name).filter(uses::isWritten);
  }

  private void clampColor(GlobalVariable color) {
    int zero = module.globals().declareFloats(0, 0, 0, 0);
    int one = module.globals().declareFloats(1, 1, 1, 1);
    outputUpdates.add(builder ->
        builder.emitStore(
            builder.emitExtended(
                GlslStd450.FClamp, Numeric.VEC4, builder.emitLoad(color), zero, one),
            color));
  }

  private void computeClipDistances(GlobalVariable vertex) {
    module
        .findVariable(StorageClass.OUTPUT, "gl_ClipDistance")
        .ifPresent(unwritten -> {
          PointerRedirector redirector = new PointerRedirector(module);
          redirector.makePrivate(unwritten);
          redirector.rewriteCode();
        });
    int count = Integer.SIZE - Integer.numberOfLeadingZeros(state.clipPlaneMask());
    GlobalVariable distances =
        module.addVariable(
            "gl_ClipDistance", StorageClass.OUTPUT, new GlslType.Array(Numeric.FLOAT, count, 0));
    annotations.setDecoration(distances.id(), Decoration.BUILT_IN, BuiltIn.ClipDistance.number);
    module.header().addCapability(Capability.ClipDistance);
    GlobalVariable planes =
        module.addVariable(
            "gl_ClipPlane",
            StorageClass.UNIFORM_CONSTANT,
            new GlslType.Array(Numeric.VEC4, CLIP_PLANE_COUNT, 0));
    outputUpdates.add(builder -> {
      int position = builder.emitLoad(vertex);
      for (int i = 0; i < count; i++) {
        int distance =
            (state.clipPlaneMask() >> i & 1) == 0
                ? module.globals().declareFloats(0)
                : builder.emitValue(
                    SpirvOpcode.OpDot, Numeric.FLOAT, position, builder.emitLoad(planes, i));
        builder.emitStore(distance, distances, i);
      }
    });
  }

  private void lowerColorInput(GlobalVariable color, String backName) {
    boolean hasQualifier =
        annotations.hasDecoration(color.id(), Decoration.NO_PERSPECTIVE)
            || module.header().hasSourceExtension(SourceMarks.formatSmoothInput(color.name()));
    if (state.flatShading() && !hasQualifier) {
      annotations.setDecoration(color.id(), Decoration.FLAT);
    }
    if (!state.twoSidedColor()) {
      return;
    }
    GlobalVariable front = module.addVariable(color.name(), StorageClass.INPUT, Numeric.VEC4);
    GlobalVariable back = module.addVariable(backName, StorageClass.INPUT, Numeric.VEC4);
    annotations.copyDecorations(color.id(), front.id());
    annotations.copyDecorations(color.id(), back.id());
    GlobalVariable facing =
        module
            .findBuiltIn(StorageClass.INPUT, BuiltIn.FrontFacing.number)
            .orElseGet(
                () -> module.addVariable("gl_FrontFacing", StorageClass.INPUT, Numeric.BOOL));
    annotations.setDecoration(facing.id(), Decoration.BUILT_IN, BuiltIn.FrontFacing.number);
    PointerRedirector redirector = new PointerRedirector(module);
    GlobalVariable selected = redirector.makePrivate(color);
    redirector.rewriteCode();
    module.wrapEntryPoint(
        builder -> builder.emitStore(emitSelection(builder, facing, front, back), selected),
        _ -> {});
  }

  private static int emitSelection(
      CodeBuilder builder, GlobalVariable facing, GlobalVariable front, GlobalVariable back) {
    int isFront = builder.emitLoad(facing);
    int condition =
        builder.emitValue(
            SpirvOpcode.OpCompositeConstruct,
            new Numeric(GlslType.Scalar.BOOL, 1, 4),
            isFront,
            isFront,
            isFront,
            isFront);
    return builder.emitValue(
        SpirvOpcode.OpSelect,
        Numeric.VEC4,
        condition,
        builder.emitLoad(front),
        builder.emitLoad(back));
  }

  private void broadcastColor(GlobalVariable color) {
    for (int location = 1; location < state.drawBufferCount(); location++) {
      GlobalVariable copy = module.addVariable(color.name(), StorageClass.OUTPUT, Numeric.VEC4);
      annotations.setDecoration(copy.id(), Decoration.LOCATION, location);
      outputUpdates.add(builder -> builder.emitStore(builder.emitLoad(color), copy));
    }
  }

  /** Inserts the updates wherever the stage emits its outputs. */
  private void insertOutputUpdates() {
    if (outputUpdates.isEmpty()) {
      return;
    }
    Consumer<CodeBuilder> updates = builder -> outputUpdates.forEach(u -> u.accept(builder));
    if (module.stage() != StageState.Kind.GEOMETRY) {
      module.wrapEntryPoint(_ -> {}, updates);
      return;
    }
    module.rewriteCode((cursor, builder) -> {
      if (cursor.opcode() == SpirvOpcode.OpEmitVertex
          || cursor.opcode() == SpirvOpcode.OpEmitStreamVertex) {
        updates.accept(builder);
      }
      builder.copyInstruction(cursor);
    });
  }
}
