package dev.kiln.internal;

import dev.kiln.CompileException;
import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Gives this package and the tools access to package-private members of the public API, so that no
 * public signature contains an internal type. This is the JDK's {@code SharedSecrets} pattern: the
 * static initializer of {@link Compiler} installs the only implementation.
 */
public abstract class ApiAccess {
  private static volatile @Nullable ApiAccess instance;

  protected ApiAccess() {}

  public static void install(ApiAccess access) {
    instance = access;
  }

  public static ApiAccess get() {
    try {
      MethodHandles.lookup().ensureInitialized(Compiler.class);
    } catch (IllegalAccessException e) {
      throw new LinkageError("cannot initialize the public class Compiler", e);
    }
    return Objects.requireNonNull(instance);
  }

  public abstract PipelineOptions getPipelineOptions(CompileOptions options);

  /** Returns a copy of {@code options} with the changes in {@code optimizer}. */
  public abstract CompileOptions withOptimizer(CompileOptions options, OptimizerOptions optimizer);

  /**
   * Calls {@code action} with the pipeline of {@code compiler}, under the same memory limit,
   * timeout and error conversion as a compilation, and returns its result.
   *
   * @param spirv the module to load first, or null if {@code action} does not translate one
   * @param action runs phases. It must not retain the pipeline, and it is called a second time if
   *     memory allocated for earlier shaders caused the first call to exceed the limit
   * @throws CompileException if loading or {@code action} fails
   */
  public abstract <T> T runPhases(
      Compiler compiler,
      @Nullable MemorySegment spirv,
      PipelineOptions options,
      Function<CompilerPipeline, T> action);

  protected abstract CompileException createException(CompileException.Kind kind, String message);

  /** Converts {@code cause}, which a phase threw, to the public exception type. */
  protected abstract CompileException convertException(Throwable cause);
}
