package dev.kiln.tools.cli;

import dev.kiln.Gpu;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Parses {@code --target}: a name, or a PCI ID such as 0x9a49, 9a49 or 8086:9a49. */
final class GpuConverter implements ITypeConverter<Gpu> {
  @Override
  public Gpu convert(String text) {
    for (Gpu gpu : Gpu.values()) {
      if (gpu.name().equalsIgnoreCase(text)) {
        return gpu;
      }
    }
    Matcher id = Pattern.compile("(?i)(?:0x|8086:)?(\\p{XDigit}{4})").matcher(text);
    if (!id.matches()) {
      String names =
          Arrays.stream(Gpu.values()).map(Gpu::shortName).collect(Collectors.joining(", "));
      throw new TypeConversionException("'" + text + "' is not a PCI ID or one of " + names);
    }
    return Gpu.ofPciId(HexFormat.fromHexDigits(id.group(1)))
        .orElseThrow(() ->
            new TypeConversionException(
                "the GPU with PCI ID " + text + " is not supported; see 'kiln targets --pci-ids'"));
  }
}
