package dev.kiln.bench;

import dev.kiln.CompileException;
import dev.kiln.CompileOptions;
import dev.kiln.Compiler;
import dev.kiln.EntryPoint;
import dev.kiln.Gpu;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Every entry point of the SPIR-V modules in a directory tree, loaded into memory. */
record ShaderSet(List<Shader> shaders) {
  private static final Pattern SUBGROUP_DIRECTORY = Pattern.compile("/simd(8|16|32)/[^/]*$");

  record Shader(Path path, MemorySegment spirv, CompileOptions options, int instructionCount) {}

  static ShaderSet readDirectory(String directory, String target) throws IOException {
    CompileOptions options = CompileOptions.of(Gpu.valueOf(target.toUpperCase(Locale.ROOT)));
    List<Shader> shaders = new ArrayList<>();
    try (Stream<Path> files = Files.walk(Path.of(directory));
        Compiler compiler = new Compiler()) {
      for (Path path : files.filter(file -> file.toString().endsWith(".spv")).sorted().toList()) {
        MemorySegment spirv = MemorySegment.ofArray(Files.readAllBytes(path));
        try {
          for (EntryPoint entry : compiler.load(spirv)) {
            CompileOptions entryOptions = applySubgroupSize(options, path).withEntry(entry);
            int instructionCount =
                compiler.compile(spirv, entryOptions).statistics().instructions();
            shaders.add(new Shader(path, spirv, entryOptions, instructionCount));
          }
        } catch (CompileException e) {
          System.err.println("not compiled: " + path + ": " + e.getMessage());
        }
      }
    }
    return new ShaderSet(shaders);
  }

  /**
   * A directory named {@code simdN} has the shaders that require subgroup size N, unless N is 0.
   */
  static CompileOptions applySubgroupSize(CompileOptions options, Path shader) {
    Matcher matcher = SUBGROUP_DIRECTORY.matcher(shader.toString());
    return matcher.find() ? options.withSubgroupSize(Integer.parseInt(matcher.group(1))) : options;
  }

  /** Allocates a buffer that is large enough for any shader's ELF file. */
  static MemorySegment allocateOutputBuffer() {
    return Arena.ofAuto().allocate(32 << 20);
  }

  /** Compiles each shader once and returns the bytes written. */
  long compileAll(Compiler compiler, MemorySegment output) {
    long bytes = 0;
    for (int i = 0; i < shaders.size(); i++) {
      bytes += compiler.compileInto(shaders.get(i).spirv(), shaders.get(i).options(), output);
    }
    return bytes;
  }
}
