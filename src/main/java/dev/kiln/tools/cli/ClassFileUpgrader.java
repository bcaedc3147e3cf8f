package dev.kiln.tools.cli;

import java.io.IOException;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassFileVersion;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeTransform;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/**
 * Copies picocli's jar for the launcher's AOT cache. The cache excludes Java 5 class files, which
 * have no stack maps, along with every class that implements one of their interfaces.
 */
final class ClassFileUpgrader {
  private static final ClassFileVersion VERSION = ClassFileVersion.of(ClassFile.JAVA_8_VERSION, 0);

  /** Rebuilding a method's body generates its stack map. */
  private static final ClassTransform UPGRADE =
      ClassTransform.transformingMethodBodies(CodeTransform.ACCEPT_ALL)
          .andThen((builder, element) ->
              builder.with(element instanceof ClassFileVersion ? VERSION : element));

  private ClassFileUpgrader() {}

  /** Takes the jar, which must be on the class path, and its copy as {@code arguments}. */
  public static void main(String[] arguments) throws IOException {
    ClassFile classFiles = ClassFile.of(ClassFile.StackMapsOption.GENERATE_STACK_MAPS);
    Path copy = Files.copy(Path.of(arguments[0]), Path.of(arguments[1]));
    try (FileSystem jar = FileSystems.newFileSystem(copy);
        Stream<Path> files = Files.walk(jar.getPath("picocli"))) {
      for (Path file : files.filter(path -> path.toString().endsWith(".class")).toList()) {
        Files.write(file, classFiles.transformClass(classFiles.parse(file), UPGRADE));
      }
    }
  }
}
