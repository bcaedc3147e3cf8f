package dev.kiln;

import dev.kiln.internal.ApiAccess;
import dev.kiln.internal.CompilerPipeline;
import dev.kiln.internal.OptimizerOptions;
import dev.kiln.internal.PipelineOptions;
import java.lang.foreign.MemorySegment;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Forwards each method of {@link ApiAccess} to a package-private member of the public API. */
final class ApiAccessImpl extends ApiAccess {
  @Override
  public PipelineOptions getPipelineOptions(CompileOptions options) {
    return options.pipelineOptions();
  }

  @Override
  public CompileOptions withOptimizer(CompileOptions options, OptimizerOptions optimizer) {
    return options.withOptimizer(optimizer);
  }

  @Override
  public <T> T runPhases(
      Compiler compiler,
      @Nullable MemorySegment spirv,
      PipelineOptions options,
      Function<CompilerPipeline, T> action) {
    return compiler.runPhases(spirv, options, action);
  }

  @Override
  protected CompileException createException(CompileException.Kind kind, String message) {
    return new CompileException(kind, message);
  }

  @Override
  protected CompileException convertException(Throwable cause) {
    return CompileException.of(cause);
  }
}
