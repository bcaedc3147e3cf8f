package dev.kiln.tools.glsl;

import dev.kiln.elf.StageState;
import java.util.Arrays;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The stage that a source is written for. */
public enum SourceStage {
  VERTEX("vert", StageState.Kind.VERTEX),
  TESS_CONTROL("tesc", StageState.Kind.TESS_CONTROL),
  TESS_EVALUATION("tese", StageState.Kind.TESS_EVALUATION),
  GEOMETRY("geom", StageState.Kind.GEOMETRY),
  FRAGMENT("frag", StageState.Kind.FRAGMENT),
  COMPUTE("comp", StageState.Kind.COMPUTE),
  TASK("task", StageState.Kind.TASK),
  MESH("mesh", StageState.Kind.MESH),
  RAY_GENERATION("rgen", null),
  INTERSECTION("rint", null),
  ANY_HIT("rahit", null),
  CLOSEST_HIT("rchit", null),
  MISS("rmiss", null),
  CALLABLE("rcall", null);

  private final String extension;
  private final StageState.@Nullable Kind compilerStage;

  SourceStage(String extension, StageState.@Nullable Kind compilerStage) {
    this.extension = extension;
    this.compilerStage = compilerStage;
  }

  /** The file extension, such as {@code frag}. */
  public String extension() {
    return extension;
  }

  /** Returns the compiler's stage, or empty if sources of this stage compile only to SPIR-V. */
  public Optional<StageState.Kind> compilerStage() {
    return Optional.ofNullable(compilerStage);
  }

  /** Returns the stage {@code name}, such as frag, or throws {@link IllegalArgumentException}. */
  public static SourceStage parse(String name) {
    return ofExtension(name)
        .orElseThrow(() ->
            new IllegalArgumentException(
                "unknown stage '"
                    + name
                    + "'; expected vert, tesc, tese, geom, frag, comp, task or mesh"));
  }

  /** Returns the stage that the sections of VkScript and of piglit's tests call {@code name}. */
  public static Optional<SourceStage> ofSectionName(String name) {
    return Optional.ofNullable(
        switch (name) {
          case "vertex" -> VERTEX;
          case "tessellation control" -> TESS_CONTROL;
          case "tessellation evaluation" -> TESS_EVALUATION;
          case "geometry" -> GEOMETRY;
          case "fragment" -> FRAGMENT;
          case "compute" -> COMPUTE;
          default -> null;
        });
  }

  /** Returns the stage for a file {@code extension} such as {@code frag}. */
  public static Optional<SourceStage> ofExtension(String extension) {
    return Arrays.stream(values()).filter(stage -> stage.extension.equals(extension)).findFirst();
  }
}
