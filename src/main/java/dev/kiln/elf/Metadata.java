package dev.kiln.elf;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All the state that a driver programs for one of Kiln's shaders.
 *
 * @param execution the execution environment
 * @param push the layout of the push data
 * @param bindings the table index or bindless base of each descriptor that the code uses
 * @param stage the stage-specific state
 * @param statistics the static code statistics
 * @param specialization the state that the code was compiled for; null if it is unknown, as in a
 *     file of format version 1
 * @param varyingLayout the packing of the varyings; null unless the stage was linked with another
 * @param openGlResources the resources of the whole OpenGL program; null if there are none, as for
 *     Vulkan
 */
public record Metadata(
    Execution execution,
    PushLayout push,
    List<Binding> bindings,
    StageState stage,
    Statistics statistics,
    @Nullable Specialization specialization,
    @Nullable VaryingLayout varyingLayout,
    @Nullable List<OpenGlResource> openGlResources) {
  /** Copies the list. */
  public Metadata {
    bindings = List.copyOf(bindings);
  }
}
