package dev.kiln.link;

import dev.kiln.ir.InterfaceDeclarations;
import dev.kiln.ir.Ir;
import dev.kiln.ir.ShaderInfo;
import dev.kiln.ir.build.Shader;
import dev.kiln.ir.build.ShaderSnapshot;
import dev.kiln.memory.ColumnArena;

/** The state of one stage of the pipeline that is being linked. */
final class LinkedStage {
  final InterfaceDeclarations inputs = new InterfaceDeclarations();
  final InterfaceDeclarations outputs = new InterfaceDeclarations();

  /** The optimized shader. It and its outputs are saved only if those outputs can be linked. */
  final ShaderSnapshot snapshot;

  final OutputAnalysis outputValues = new OutputAnalysis();

  /** The packing of the outputs, which is assigned when the next stage is resumed. */
  final VaryingMap outputMap = new VaryingMap();

  /** False if the outputs keep their declared addresses. */
  boolean hasLinkedOutputs;

  boolean isRobust;

  private final Shader shader;

  LinkedStage(ColumnArena arena, Shader shader) {
    this.shader = shader;
    snapshot = new ShaderSnapshot(arena, shader);
  }

  /** Saves the current shader and analyzes its outputs. */
  void save() {
    snapshot.save();
    isRobust = shader.isRobust();
    outputValues.analyze(ir(), info(), outputs);
  }

  Ir ir() {
    return snapshot.ir();
  }

  ShaderInfo info() {
    return snapshot.info();
  }
}
