package dev.kiln.intel.mir;

import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.device.DeviceTable;
import dev.kiln.ir.Ir;
import dev.kiln.ir.build.Shader;
import dev.kiln.memory.ColumnArena;
import dev.kiln.pass.analysis.DivergenceAnalysis;

/** The state that is shared by the instruction selectors. Each compiler has one instance. */
public final class SelectionContext {
  public final ColumnArena arena;
  public final Shader shader;
  public final TargetRewriter rewriter;
  public final MachineBuilder machine;
  public final DivergenceAnalysis divergence;
  public final UseKindAnalysis uses;
  public final ValueLocations values;
  public final SourceModifierMatcher modifiers;
  public final FlagMaterializer conditions;

  /** The target hardware, which is set before lowering. */
  public DeviceInfo device = DeviceTable.DEFAULT;

  public SelectionContext(ColumnArena arena, Shader shader) {
    this.arena = arena;
    this.shader = shader;
    rewriter = new TargetRewriter(arena, shader);
    machine = new MachineBuilder(arena);
    divergence = new DivergenceAnalysis(arena);
    uses = new UseKindAnalysis(arena);
    values = new ValueLocations(arena, shader, machine, divergence, uses);
    modifiers = new SourceModifierMatcher(shader, values);
    conditions = new FlagMaterializer(arena, shader, machine, values, modifiers, uses);
  }

  /** Returns the IR that is being selected. */
  public Ir ir() {
    return shader.ir();
  }
}
