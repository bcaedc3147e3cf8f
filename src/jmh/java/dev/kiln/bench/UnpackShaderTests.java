package dev.kiln.bench;

import dev.kiln.opengl.StageModule;
import dev.kiln.tools.glsl.SourceCompiler;
import dev.kiln.tools.glsl.SourceStage;
import dev.kiln.tools.opengl.ShaderTestCompiler;
import dev.kiln.tools.opengl.ShaderTestFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * {@code UnpackShaderTests DIRECTORY OUTPUT_DIRECTORY} writes each stage of the OpenGL programs in
 * a directory as Vulkan SPIR-V, so that Mesa's Vulkan driver and Kiln compile the same input.
 */
public final class UnpackShaderTests {
  private static final String EXTENSION = ".shader_test";

  private UnpackShaderTests() {}

  public static void main(String[] arguments) throws IOException {
    Path directory = Path.of(arguments[0]);
    Path outputDirectory = Files.createDirectories(Path.of(arguments[1]));
    try (Stream<Path> files = Files.walk(directory);
        SourceCompiler sourceCompiler = new SourceCompiler()) {
      ShaderTestCompiler compiler = new ShaderTestCompiler(sourceCompiler);
      for (Path file : files.filter(path -> path.toString().endsWith(EXTENSION)).toList()) {
        String stem =
            directory.relativize(file).toString().replace(EXTENSION, "").replace('/', '_');
        for (StageModule module : compiler.compileProgram(ShaderTestFile.read(file)).stages()) {
          Files.write(
              outputDirectory.resolve(stem + "." + findExtension(module) + ".spv"), module.spirv());
        }
      }
    }
  }

  private static String findExtension(StageModule module) {
    return Stream.of(SourceStage.values())
        .filter(stage -> stage.compilerStage().equals(Optional.of(module.stage())))
        .findFirst()
        .orElseThrow()
        .extension();
  }
}
