package dev.kiln.tools.glsl;

/** The types of HLSL register, each of which Direct3D numbers from 0. */
public enum RegisterType {
  /** Constant buffers. */
  B(0),
  /** Shader resource views: textures and read-only buffers. */
  T(1000),
  /** Unordered access views: writable images and buffers. */
  U(2000),
  /** Samplers. */
  S(3000);

  /** The binding of register 0 unless a {@link RegisterShift} applies. */
  final int defaultShift;

  RegisterType(int defaultShift) {
    this.defaultShift = defaultShift;
  }
}
