package dev.kiln.link;

import dev.kiln.elf.StageState;
import dev.kiln.ir.ShaderException;
import dev.kiln.ir.ShaderInfo;
import java.util.Locale;

/** The rules for which stages may follow each other in a pipeline. */
final class StageOrder {
  private StageOrder() {}

  /** Throws unless {@code consumer} can be the next of the given stages after {@code producer}. */
  static void requireOrder(StageState.Kind producer, StageState.Kind consumer) {
    if (!canFollow(producer, consumer)) {
      throw ShaderException.ofLink(
          "a %s shader cannot follow a %s shader in a pipeline"
              .formatted(formatStage(consumer), formatStage(producer)));
    }
  }

  private static boolean canFollow(StageState.Kind producer, StageState.Kind consumer) {
    if (producer == StageState.Kind.TESS_CONTROL) {
      return consumer == StageState.Kind.TESS_EVALUATION;
    }
    if (producer == StageState.Kind.TASK) {
      return consumer == StageState.Kind.MESH;
    }
    if (consumer == StageState.Kind.FRAGMENT) {
      return producer.hasNextStage();
    }
    return producer.hasNextStage()
        && consumer.hasNextStage()
        && producer.hasWorkgroup() == consumer.hasWorkgroup()
        && producer.compareTo(consumer) < 0;
  }

  /**
   * Returns whether {@code consumer} reads exactly the vertices that {@code producer} writes. It
   * does not if a driver inserts a tessellation control stage between them, or if the rasterized
   * vertex stream is selected at draw time.
   */
  static boolean isDirectlyConnected(ShaderInfo producer, ShaderInfo consumer) {
    boolean lacksControlStage =
        consumer.stage == StageState.Kind.TESS_EVALUATION
            && producer.stage != StageState.Kind.TESS_CONTROL;
    return !lacksControlStage
        && !producer.stage.hasWorkgroup()
        && (producer.geometry.activeStreams & ~1) == 0;
  }

  /**
   * Returns whether {@code shader}, as the last stage, passes single vertices to the rasterizer.
   */
  static boolean feedsRasterizer(ShaderInfo shader) {
    return canFollow(shader.stage, StageState.Kind.FRAGMENT) && !shader.stage.hasWorkgroup();
  }

  static String formatStage(StageState.Kind stage) {
    return stage.name().toLowerCase(Locale.ROOT).replace("tess_", "tessellation ");
  }
}
