package dev.kiln.tools.shaderc;

import dev.kiln.tools.glsl.Language;
import dev.kiln.tools.glsl.RegisterShift;
import dev.kiln.tools.glsl.RegisterType;
import dev.kiln.tools.glsl.SourceOptions;
import dev.kiln.tools.glsl.SourceStage;
import dev.kiln.tools.glsl.TargetEnvironment;
import java.nio.file.FileSystem;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A request to compile one source.
 *
 * @param archive the zip archive that contains {@code file}, or empty
 * @param text the source to compile under the name {@code file}, or null to read the file
 */
public record SourceCompileRequest(
    String archive, String file, @Nullable String text, SourceOptions options) {
  /** Encodes only the options, in a deterministic order. */
  public List<String> encodeOptions() {
    List<String> fields = new ArrayList<>();
    fields.add(options.language().name());
    fields.add(Objects.toString(options.stage(), ""));
    fields.add(String.valueOf(options.environment().vulkanMinor()));
    fields.add(String.valueOf(options.environment().spirvMinor()));
    fields.add(options.entry());
    fields.add(String.valueOf(options.hasLineInfo()));
    fields.add(String.valueOf(options.registerShifts().size()));
    for (RegisterShift shift : options.registerShifts()) {
      fields.addAll(
          List.of(
              shift.type().name(), String.valueOf(shift.shift()), String.valueOf(shift.space())));
    }
    fields.add(String.valueOf(options.includeDirectories().size()));
    options.includeDirectories().forEach(directory -> fields.add(directory.toString()));
    fields.add(String.valueOf(options.forcedIncludes().size()));
    options.forcedIncludes().forEach(file -> fields.add(file.toString()));
    new TreeMap<>(options.macros()).forEach((name, value) -> fields.addAll(List.of(name, value)));
    return fields;
  }

  List<String> encodeFields() {
    Stream<String> origin =
        Stream.of(archive, file, String.valueOf(text != null), Objects.toString(text, ""));
    return Stream.concat(origin, encodeOptions().stream()).toList();
  }

  static SourceCompileRequest decodeFields(List<String> fields, FileSystem fileSystem) {
    Iterator<String> iterator = fields.iterator();
    String archive = iterator.next();
    String file = iterator.next();
    boolean hasText = Boolean.parseBoolean(iterator.next());
    String text = iterator.next();
    Language language = Language.valueOf(iterator.next());
    String stageName = iterator.next();
    SourceStage stage = stageName.isEmpty() ? null : SourceStage.valueOf(stageName);
    TargetEnvironment environment =
        new TargetEnvironment(Integer.parseInt(iterator.next()), Integer.parseInt(iterator.next()));
    String entry = iterator.next();
    boolean lines = Boolean.parseBoolean(iterator.next());
    List<RegisterShift> shifts = new ArrayList<>();
    for (int remaining = Integer.parseInt(iterator.next()); remaining > 0; remaining--) {
      shifts.add(
          new RegisterShift(
              RegisterType.valueOf(iterator.next()),
              Integer.parseInt(iterator.next()),
              Integer.parseInt(iterator.next())));
    }
    List<Path> directories = decodePaths(iterator, fileSystem);
    List<Path> forcedIncludes = decodePaths(iterator, fileSystem);
    Map<String, String> macros = new HashMap<>();
    while (iterator.hasNext()) {
      macros.put(iterator.next(), iterator.next());
    }
    return new SourceCompileRequest(
        archive,
        file,
        hasText ? text : null,
        new SourceOptions(
            language,
            stage,
            environment,
            entry,
            directories,
            macros,
            lines,
            shifts,
            forcedIncludes));
  }

  private static List<Path> decodePaths(Iterator<String> fields, FileSystem fileSystem) {
    List<Path> paths = new ArrayList<>();
    for (int remaining = Integer.parseInt(fields.next()); remaining > 0; remaining--) {
      paths.add(fileSystem.getPath(fields.next()));
    }
    return paths;
  }
}
