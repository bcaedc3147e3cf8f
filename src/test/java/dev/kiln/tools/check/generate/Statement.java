package dev.kiln.tools.check.generate;

import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A line, or a block with its body. Removing a statement that is not {@code required} leaves valid
 * GLSL.
 */
public record Statement(String head, List<Statement> body, String tail, boolean required) {
  static Statement ofLine(String text) {
    return new Statement(text, List.of(), "", false);
  }

  static Statement ofRequired(String text) {
    return new Statement(text, List.of(), "", true);
  }

  static Statement ofBlock(String head, List<Statement> body, String tail) {
    return new Statement(head, body, tail, false);
  }

  static Statement ofRequired(String head, List<Statement> body, String tail) {
    return new Statement(head, body, tail, true);
  }

  public String formatSource() {
    String inner = body.stream().map(Statement::formatSource).collect(Collectors.joining());
    return head.indent(0) + (head.isEmpty() ? inner : inner.indent(2)) + tail.indent(0);
  }

  /** Removes statements, outermost first, while {@code stillFails} accepts the source text. */
  public Statement reduceWhile(java.util.function.Predicate<String> stillFails) {
    Statement smallest = this;
    for (boolean shrank = true; shrank; ) {
      shrank = false;
      for (Statement statement : smallest.streamRemovable().toList()) {
        Statement candidate = smallest.removeStatement(statement);
        if (!candidate.equals(smallest) && stillFails.test(candidate.formatSource())) {
          smallest = candidate;
          shrank = true;
        }
      }
    }
    return smallest;
  }

  private Stream<Statement> streamRemovable() {
    return Stream.concat(
        body.stream().filter(statement -> !statement.required),
        body.stream().flatMap(Statement::streamRemovable));
  }

  private Statement removeStatement(Statement statement) {
    return new Statement(
        head,
        body.stream()
            .filter(inner -> !inner.equals(statement))
            .map(inner -> inner.removeStatement(statement))
            .toList(),
        tail,
        required);
  }
}
