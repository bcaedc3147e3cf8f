package dev.kiln.tools.cli;

import dev.kiln.tools.batch.CompilerPool;
import dev.kiln.tools.batch.Input;
import java.util.List;

/** Prepares for {@code kiln compile} on other threads, while the main thread parses arguments. */
final class Preloader {
  private Preloader() {}

  static void startPreloading(CompilerPool pool, List<String> arguments) {
    Thread.Builder threads = Thread.ofPlatform().daemon().name("kiln-preload");
    // A source that is found in the cache needs no shaderc.
    if (arguments.stream().noneMatch(argument -> argument.startsWith("--cache"))
        && arguments.stream().anyMatch(Input::hasSourceExtension)) {
      threads.start(pool::preloadShaderc);
    }
    threads.start(pool::preloadCompiler);
  }
}
