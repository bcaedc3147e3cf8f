package dev.kiln.elf;

import static dev.kiln.elf.ZeKernel.ABSENT;

import dev.kiln.elf.ZeKernel.Argument;
import dev.kiln.elf.ZeKernel.InlineSampler;
import dev.kiln.elf.ZeKernel.MemoryBuffer;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.snakeyaml.engine.v2.api.Load;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;
import org.snakeyaml.engine.v2.parser.Parser;
import org.snakeyaml.engine.v2.parser.ParserImpl;
import org.snakeyaml.engine.v2.scanner.StreamReader;

/** Parses the YAML of a {@code .ze_info} section into records. */
final class ZeInfoReader {
  private static final LoadSettings SETTINGS = LoadSettings.builder().build();
  private static final int MAX_DEPTH = 32;

  private ZeInfoReader() {}

  /** The kernels that {@code section} describes, by name. */
  static Map<String, ZeKernel> read(ByteBuffer section) {
    Map<String, ZeKernel> kernels = new HashMap<>();
    for (YamlMapping kernel : parseYaml(section).getMappings("kernels")) {
      kernels.put(kernel.getString("name"), parseKernel(kernel));
    }
    return kernels;
  }

  private static YamlMapping parseYaml(ByteBuffer section) {
    String text = StandardCharsets.UTF_8.decode(section.duplicate()).toString();
    try {
      validateDepthAndAliases(text);
      return YamlMapping.of(new Load(SETTINGS).loadFromString(text), "the top level");
    } catch (YamlEngineException e) {
      throw new ElfException(".ze_info is not valid YAML", e);
    }
  }

  /**
   * Rejects deep nesting, which overflows the YAML library's recursion, and aliases, which allow
   * exponential expansion.
   */
  private static void validateDepthAndAliases(String text) {
    int depth = 0;
    Parser events = new ParserImpl(SETTINGS, new StreamReader(SETTINGS, text));
    while (events.hasNext()) {
      switch (events.next().getEventId()) {
        case MappingStart, SequenceStart -> depth++;
        case MappingEnd, SequenceEnd -> depth--;
        case Alias -> throw new ElfException(".ze_info has a YAML alias");
        default -> {}
      }
      if (depth > MAX_DEPTH) {
        throw new ElfException(".ze_info exceeds the maximum nesting depth of " + MAX_DEPTH);
      }
    }
  }

  private static ZeKernel parseKernel(YamlMapping kernel) {
    YamlMapping environment = kernel.getMapping("execution_env");
    int simdWidth = environment.getInt("simd_size", 0);
    if (!List.of(1, 8, 16, 32).contains(simdWidth)) {
      throw new ElfException(".ze_info has simd_size " + simdWidth + "; expected 1, 8, 16 or 32");
    }
    Map<Integer, Integer> tableIndices = new HashMap<>();
    for (YamlMapping entry : kernel.getMappings("binding_table_indices")) {
      tableIndices.put(entry.getInt("arg_index", 0), entry.getInt("bti_value", 0));
    }
    return new ZeKernel(
        simdWidth,
        environment.getInt("grf_count", 0),
        environment.getInt("slm_size", 0),
        environment.getInt("barrier_count", 0),
        environment.getWorkgroupSize("required_work_group_size"),
        kernel.getMappings("per_thread_payload_arguments").stream()
            .mapToInt(argument -> argument.getInt("size", 0))
            .sum(),
        environment.getInt("inline_data_payload_size", 0),
        environment.getInt("offset_to_skip_per_thread_data_load", 0),
        kernel.getMappings("payload_arguments").stream()
            .map(a -> parseArgument(a, tableIndices))
            .toList(),
        kernel.getMappings("per_thread_memory_buffers").stream()
            .map(ZeInfoReader::parseMemoryBuffer)
            .toList(),
        kernel.getMappings("inline_samplers").stream()
            .map(ZeInfoReader::parseInlineSampler)
            .toList());
  }

  private static Argument parseArgument(YamlMapping argument, Map<Integer, Integer> tableIndices) {
    String type = argument.getString("arg_type");
    int index = argument.getInt("arg_index", ABSENT);
    return new Argument(
        type,
        argument.getInt("offset", 0),
        argument.getInt("size", 0),
        index,
        argument.getString("addrmode"),
        argument.getString("addrspace"),
        argument.getInt("source_offset", 0),
        type.equals("arg_bypointer")
            ? tableIndices.getOrDefault(index, ABSENT)
            : argument.getInt("bti_value", ABSENT),
        argument.getInt("sampler_index", ABSENT),
        argument.getInt("slm_alignment", 0));
  }

  private static MemoryBuffer parseMemoryBuffer(YamlMapping buffer) {
    return new MemoryBuffer(
        buffer.getString("type"),
        buffer.getString("usage"),
        buffer.getInt("size", 0),
        buffer.getInt("slot", 0),
        buffer.getBoolean("is_simt_thread"));
  }

  private static InlineSampler parseInlineSampler(YamlMapping sampler) {
    return new InlineSampler(
        sampler.getInt("sampler_index", 0),
        sampler.getString("addrmode"),
        sampler.getString("filtermode"),
        sampler.getBoolean("normalized"));
  }

  /** A YAML mapping whose accessors name the key when its value has the wrong type. */
  private record YamlMapping(Map<?, ?> entries) {
    static YamlMapping of(@Nullable Object value, String key) {
      if (value instanceof Map<?, ?> map) {
        return new YamlMapping(map);
      }
      throw createTypeError(key, "a mapping");
    }

    YamlMapping getMapping(String key) {
      return of(entries.get(key), key);
    }

    List<YamlMapping> getMappings(String key) {
      return switch (entries.get(key)) {
        case null -> List.of();
        case List<?> list -> list.stream().map(value -> of(value, key)).toList();
        default -> throw createTypeError(key, "a list");
      };
    }

    int getInt(String key, int defaultValue) {
      return switch (entries.get(key)) {
        case null -> defaultValue;
        case Integer number when number >= ABSENT -> number;
        default -> throw createTypeError(key, "a size or an index");
      };
    }

    WorkgroupSize getWorkgroupSize(String key) {
      return switch (entries.get(key)) {
        case null -> new WorkgroupSize(0, 0, 0);
        case List<?> list
            when list.size() == 3
                && list.get(0) instanceof Integer x
                && list.get(1) instanceof Integer y
                && list.get(2) instanceof Integer z ->
            new WorkgroupSize(x, y, z);
        default -> throw createTypeError(key, "three numbers");
      };
    }

    String getString(String key) {
      return switch (entries.get(key)) {
        case null -> "";
        case String text -> text;
        default -> throw createTypeError(key, "a name");
      };
    }

    boolean getBoolean(String key) {
      return Boolean.TRUE.equals(entries.get(key));
    }

    private static ElfException createTypeError(String key, String expected) {
      return new ElfException(".ze_info: expected " + expected + " at " + key);
    }
  }
}
