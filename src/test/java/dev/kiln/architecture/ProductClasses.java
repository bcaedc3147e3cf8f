package dev.kiln.architecture;

import dev.kiln.Compiler;
import java.io.IOException;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The compiled classes of src/main. */
final class ProductClasses {
  private ProductClasses() {}

  static List<ClassModel> parseClassFiles() throws IOException, URISyntaxException {
    Path root = Path.of(Compiler.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    List<ClassModel> classes = new ArrayList<>();
    try (Stream<Path> files = Files.walk(root.resolve("dev"))) {
      for (Path file : files.filter(path -> path.toString().endsWith(".class")).toList()) {
        String source = root.relativize(file).toString().replaceFirst("(\\$.*)?\\.class$", ".java");
        if (!Files.exists(Path.of("src/test/java", source))
            && !Files.exists(Path.of("src/jmh/java", source))) {
          classes.add(ClassFile.of().parse(file));
        }
      }
    }
    return classes;
  }

  /** Parses any class, such as a test's example of a violation. */
  static ClassModel parseClass(Class<?> type) throws IOException {
    try (var bytes = type.getResourceAsStream("/" + type.getName().replace('.', '/') + ".class")) {
      return ClassFile.of().parse(bytes.readAllBytes());
    }
  }
}
