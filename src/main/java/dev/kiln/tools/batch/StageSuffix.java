package dev.kiln.tools.batch;

import dev.kiln.tools.glsl.SourceStage;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The conventional stage suffixes of file names: BlitPS.hlsl, a.vs.hlsl and a_frag.glsl. */
final class StageSuffix {
  private static final Pattern SEPARATED = Pattern.compile("[._-](\\p{Alpha}+)$");

  /** A name in upper case, such as PHYSICS, has no suffix. */
  private static final Pattern CAMEL_CASE = Pattern.compile("^[^a-z]*+[a-z].*([A-Z]S)$");

  private StageSuffix() {}

  /** Returns the stage that {@code stem}, a file name without its extension, suggests. */
  static Optional<SourceStage> findStage(String stem) {
    return findStage(SEPARATED.matcher(stem)).or(() -> findStage(CAMEL_CASE.matcher(stem)));
  }

  private static Optional<SourceStage> findStage(Matcher suffix) {
    return Optional.ofNullable(
        switch (suffix.find() ? suffix.group(1).toLowerCase(Locale.ROOT) : "") {
          case "vs", "vert" -> SourceStage.VERTEX;
          case "hs", "tcs", "tesc" -> SourceStage.TESS_CONTROL;
          case "ds", "tes", "tese" -> SourceStage.TESS_EVALUATION;
          case "gs", "geom" -> SourceStage.GEOMETRY;
          case "ps", "fs", "frag" -> SourceStage.FRAGMENT;
          case "cs", "comp" -> SourceStage.COMPUTE;
          case "as", "task" -> SourceStage.TASK;
          case "ms", "mesh" -> SourceStage.MESH;
          default -> null;
        });
  }
}
