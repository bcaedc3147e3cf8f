package dev.kiln.elf;

import java.util.List;

/**
 * The state of a vertex shader.
 *
 * @param elements the vertex elements, in order; there is at least one
 * @param read the range of the packed elements that is pushed, one component per register
 * @param outputs the outputs, which overwrite the same URB entry
 */
public record VertexState(List<VertexElement> elements, UrbRead read, Outputs outputs)
    implements StageState {
  /** Copies the list. */
  public VertexState {
    elements = List.copyOf(elements);
  }

  @Override
  public Kind kind() {
    return Kind.VERTEX;
  }
}
