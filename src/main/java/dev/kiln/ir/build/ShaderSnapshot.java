package dev.kiln.ir.build;

import dev.kiln.ir.Ir;
import dev.kiln.ir.ShaderInfo;
import dev.kiln.memory.ColumnArena;

/** A copy of a shader before its late rewrite, which passes do not modify. */
public final class ShaderSnapshot {
  private final Shader shader;
  private final ShaderInfo info;
  private final Ir ir;
  private boolean wasSimplified;

  public ShaderSnapshot(ColumnArena arena, Shader shader) {
    this.shader = shader;
    info = new ShaderInfo(arena);
    ir = new Ir(arena);
  }

  public ShaderInfo info() {
    return info;
  }

  public Ir ir() {
    return ir;
  }

  public void save() {
    info.copyFrom(shader.info());
    ir.copyFrom(shader.ir());
    wasSimplified = shader.isSimplified();
  }

  public void restore() {
    shader.info().copyFrom(info);
    shader.rebuild(0).ir().copyFrom(ir);
    shader.commitVerbatim(wasSimplified, false);
  }
}
