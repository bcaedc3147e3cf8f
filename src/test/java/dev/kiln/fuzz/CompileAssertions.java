package dev.kiln.fuzz;

import dev.kiln.CompileException;
import dev.kiln.CompiledShader;
import dev.kiln.Compiler;
import java.util.List;
import java.util.function.Function;

/** Assertions on the result of compiling an arbitrary input. */
final class CompileAssertions {
  /** Shared by all inputs, so that stale state from a failed compilation affects the next one. */
  private static final Compiler COMPILER = new Compiler();

  private CompileAssertions() {}

  /**
   * Asserts that {@code compilation} either returns code that the ISA validator accepts, or rejects
   * its input with a one-line message.
   */
  static synchronized void assertValidOrRejected(
      Function<Compiler, List<CompiledShader>> compilation) {
    try {
      for (CompiledShader shader : compilation.apply(COMPILER)) {
        List<String> violations = shader.verify();
        if (!violations.isEmpty()) {
          throw new AssertionError(violations.getFirst());
        }
      }
    } catch (CompileException e) {
      if (e.kind() == CompileException.Kind.INTERNAL) {
        throw e;
      }
      ErrorMessageAssertions.assertOneLine(e);
    }
  }
}
