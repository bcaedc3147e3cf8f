package dev.kiln.tools.batch;

import com.google.gson.JsonElement;
import com.google.gson.JsonParseException;
import com.google.gson.JsonParser;
import com.google.gson.Strictness;
import com.google.gson.stream.JsonReader;
import com.google.gson.stream.JsonToken;
import dev.kiln.CompileOptions;
import dev.kiln.Gpu;
import dev.kiln.tools.glsl.SourceStage;
import dev.kiln.tools.io.ByteSource;
import dev.kiln.tools.io.ErrorMessages;
import java.io.IOException;
import java.io.StringReader;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parses a manifest: a JSON list of inputs, each with its own options. */
final class ManifestParser {
  private static final Pattern ERROR_POSITION = Pattern.compile(" at line \\d+ column \\d+");

  private final Path manifest;
  private final List<Input> inputs = new ArrayList<>();
  private final Map<Path, Integer> numbersByOutput = new HashMap<>();

  private ManifestParser(Path manifest) {
    this.manifest = manifest;
  }

  /** Returns an input for each entry. The message of an exception names the invalid entry. */
  static List<Input> parseManifest(Path manifest) throws IOException {
    ManifestParser parser = new ManifestParser(manifest);
    JsonReader json = new JsonReader(new StringReader(TextFile.read(manifest)));
    json.setStrictness(Strictness.STRICT);
    try {
      parser.parseEntries(json);
    } catch (IllegalArgumentException e) {
      throw new IOException(ErrorMessages.replaceControls(manifest + ": " + e.getMessage()), e);
    } catch (IOException | JsonParseException e) {
      Matcher position = ERROR_POSITION.matcher(String.valueOf(e.getMessage()));
      throw new IOException(
          manifest
              + ": invalid JSON"
              + (position.find() ? position.group() : "")
              + " (comments, trailing commas and single backslashes are not allowed)",
          e);
    }
    return parser.inputs;
  }

  private void parseEntries(JsonReader json) throws IOException {
    if (json.peek() != JsonToken.BEGIN_ARRAY) {
      throw new IllegalArgumentException("a manifest must be a JSON list of entries");
    }
    json.beginArray();
    for (int number = 1; json.hasNext(); number++) {
      Map<String, JsonElement> members = new LinkedHashMap<>();
      try {
        readMembers(json, members);
        inputs.add(parseEntry(number, new ManifestObject("", members)));
      } catch (IllegalArgumentException e) {
        JsonElement name = members.getOrDefault("output", members.get("input"));
        String label =
            name != null && name.isJsonPrimitive() ? " (" + name.getAsString() + ")" : "";
        throw new IllegalArgumentException("entry " + number + label + ": " + e.getMessage(), e);
      }
    }
    json.endArray();
    // In strict mode, this rejects any text after the list.
    var _ = json.peek();
  }

  private static void readMembers(JsonReader json, Map<String, JsonElement> members)
      throws IOException {
    if (json.peek() != JsonToken.BEGIN_OBJECT) {
      throw new IllegalArgumentException("an entry must be an object with the key 'input'");
    }
    json.beginObject();
    while (json.hasNext()) {
      String key = json.nextName();
      if (members.put(key, JsonParser.parseReader(json)) != null) {
        throw new IllegalArgumentException("duplicate key '" + key + "'");
      }
    }
    json.endObject();
  }

  private Input parseEntry(int number, ManifestObject members) {
    String inputName = members.getString("input").orElse("");
    ManifestEntry entry =
        new ManifestEntry(
            manifest,
            number,
            members
                .getString("output")
                .map(this::parseOutput)
                .orElseGet(() -> getDefaultOutput(inputName)),
            members.getString("stage").map(SourceStage::parse).orElse(null),
            members.getString("entry").orElse(null),
            members.getObject("macros").toTextMap(),
            members.getStrings("includeDirectories").stream().map(this::resolvePath).toList(),
            members.getStrings("forcedIncludes").stream().map(this::resolveFile).toList(),
            parseConstants(members.getObject("constants")),
            members.getObject("state"));
    Path pipeline = members.getString("pipeline").map(this::parsePipeline).orElse(null);
    members.rejectUnknownKeys();
    // Applying the entry validates its constants and state.
    entry.applyTo(CompileOptions.of(Gpu.TGL));
    entry.state().rejectUnknownKeys();
    if (inputName.isEmpty()) {
      throw new IllegalArgumentException("'input' is missing or empty");
    }
    Path file = resolveFile(inputName);
    Input input = new Input(file, file.getFileName(), ByteSource.of(file), entry, pipeline);
    checkInput(input, entry);
    return input;
  }

  private void checkInput(Input input, ManifestEntry entry) {
    if (input.isZip() || input.isFossilize()) {
      throw new IllegalArgumentException("'input' is an archive, but must be one shader");
    }
    if (!input.isSource() && !(entry.macros().isEmpty() && entry.forcedIncludes().isEmpty())) {
      throw new IllegalArgumentException(
          "'macros' and 'forcedIncludes' need a source, but "
              + input.path()
              + " is read as SPIR-V");
    }
    Integer other = numbersByOutput.putIfAbsent(entry.outputStem(), entry.number());
    if (other != null) {
      throw new IllegalArgumentException(
          "entry " + other + " has the same output; give each entry its own 'output'");
    }
  }

  private static Map<Integer, String> parseConstants(ManifestObject constants) {
    Map<Integer, String> valuesById = new TreeMap<>();
    constants
        .toTextMap()
        .forEach((id, value) -> {
          if (!id.matches("\\d{1,9}")) {
            throw new IllegalArgumentException(
                "'constants' has the key '" + id + "', which is not a numeric constant ID");
          }
          valuesById.put(Integer.parseInt(id), value);
        });
    return valuesById;
  }

  /** The name is encoded, so that distinct names are distinct paths below the manifest. */
  private Path parsePipeline(String name) {
    if (name.isEmpty()) {
      throw new IllegalArgumentException("'pipeline' is empty");
    }
    return manifest.resolve(URLEncoder.encode(name, StandardCharsets.UTF_8));
  }

  private Path parseOutput(String name) {
    Path output = parsePath(name).normalize();
    if (!isNestedPath(output)) {
      throw new IllegalArgumentException(
          "'output' must be a relative path inside the output directory");
    }
    String fileName = output.getFileName().toString();
    for (OutputFormat format : OutputFormat.values()) {
      int stemLength = fileName.length() - format.extension().length();
      if (stemLength > 0 && fileName.endsWith(format.extension())) {
        return output.resolveSibling(fileName.substring(0, stemLength));
      }
    }
    return output;
  }

  /** An input outside the manifest's directory contributes only its file name. */
  private Path getDefaultOutput(String inputName) {
    Path path = parsePath(inputName).normalize();
    Path name = isNestedPath(path) || path.getFileName() == null ? path : path.getFileName();
    return name.getFileName() == null ? name : new Input(name, name).getOutputStem();
  }

  private static boolean isNestedPath(Path path) {
    return !path.isAbsolute() && !path.startsWith("..") && !path.toString().isEmpty();
  }

  private Path resolveFile(String name) {
    Path file = resolvePath(name);
    if (!Files.isRegularFile(file)) {
      throw new IllegalArgumentException(file + ": no such file");
    }
    return file;
  }

  private Path resolvePath(String name) {
    return manifest.resolveSibling(parsePath(name));
  }

  private Path parsePath(String name) {
    try {
      TextFile.requireDecoded(name, "");
    } catch (IOException e) {
      throw new IllegalArgumentException(e.getMessage(), e);
    }
    return manifest.getFileSystem().getPath(name.replace('\\', '/'));
  }
}
