package dev.kiln.tools.cli;

import dev.kiln.tools.glsl.RegisterShift;
import dev.kiln.tools.glsl.RegisterType;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import picocli.CommandLine.Option;

/** DXC's options that map HLSL registers to bindings. Each list alternates shifts and spaces. */
final class RegisterShiftArguments {
  private static final String NUMBER = "\\d{1,9}";

  @Option(
      names = "-fvk-b-shift",
      arity = "2",
      paramLabel = "SHIFT SPACE",
      hideParamSyntax = true,
      description = "Bind HLSL register bN at SHIFT+N, in one space or 'all'; by default, 0.")
  private List<String> constantBufferShifts = new ArrayList<>();

  @Option(
      names = "-fvk-t-shift",
      arity = "2",
      paramLabel = "SHIFT SPACE",
      hideParamSyntax = true,
      description = "Bind HLSL register tN at SHIFT+N, in one space or 'all'; by default, 1000.")
  private List<String> resourceViewShifts = new ArrayList<>();

  @Option(
      names = "-fvk-u-shift",
      arity = "2",
      paramLabel = "SHIFT SPACE",
      hideParamSyntax = true,
      description = "Bind HLSL register uN at SHIFT+N, in one space or 'all'; by default, 2000.")
  private List<String> unorderedAccessShifts = new ArrayList<>();

  @Option(
      names = "-fvk-s-shift",
      arity = "2",
      paramLabel = "SHIFT SPACE",
      hideParamSyntax = true,
      description = "Bind HLSL register sN at SHIFT+N, in one space or 'all'; by default, 3000.")
  private List<String> samplerShifts = new ArrayList<>();

  List<RegisterShift> parseShifts() {
    return Stream.of(
            parseShifts(RegisterType.B, constantBufferShifts),
            parseShifts(RegisterType.T, resourceViewShifts),
            parseShifts(RegisterType.U, unorderedAccessShifts),
            parseShifts(RegisterType.S, samplerShifts))
        .flatMap(List::stream)
        .toList();
  }

  private static List<RegisterShift> parseShifts(RegisterType type, List<String> values) {
    return IntStream.range(0, values.size() / 2)
        .mapToObj(index -> parseShift(type, values.get(2 * index), values.get(2 * index + 1)))
        .toList();
  }

  private static RegisterShift parseShift(RegisterType type, String shift, String space) {
    if (!shift.matches(NUMBER) || !space.matches(NUMBER + "|all")) {
      throw new UsageException(
          "-fvk-%s-shift %s %s: expected a non-negative shift, then a register space or 'all'"
              .formatted(type.name().toLowerCase(Locale.ROOT), shift, space));
    }
    return new RegisterShift(
        type,
        Integer.parseInt(shift),
        space.equals("all") ? RegisterShift.ALL_SPACES : Integer.parseInt(space));
  }
}
