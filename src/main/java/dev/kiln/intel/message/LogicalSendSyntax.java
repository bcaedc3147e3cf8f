package dev.kiln.intel.message;

import dev.kiln.intel.message.sampler.SamplerOp;
import dev.kiln.intel.message.send.HardwareAtomicOp;
import dev.kiln.intel.message.send.LogicalSend;
import dev.kiln.intel.mir.TargetOp;
import dev.kiln.ir.text.ImmediateFormat;
import java.util.ArrayList;
import java.util.List;

/**
 * The text form of a {@link LogicalSend}: its send info, and the parameter names that it implies.
 */
public final class LogicalSendSyntax {
  private static final List<String> COORDINATES = List.of("u", "v", "r");

  private LogicalSendSyntax() {}

  /** Returns the names of the parameters that precede the data of {@code op}. */
  public static List<String> getLeadingParameterNames(TargetOp op, int sendInfo) {
    List<String> names =
        new ArrayList<>(
            switch (op) {
              case SAMPLE -> SamplerOp.getParameterNames(sendInfo);
              case TYPED_READ, TYPED_WRITE, TYPED_ATOMIC -> getCoordinateNames(sendInfo);
              default ->
                  LogicalSend.space(sendInfo) == LogicalSend.SCRATCH
                      ? List.of("cell_offset", "lane_offset")
                      : List.of("address");
            });
    if ((op == TargetOp.UNTYPED_ATOMIC || op == TargetOp.TYPED_ATOMIC)
        && LogicalSend.operation(sendInfo) == HardwareAtomicOp.COMPARE_EXCHANGE.code()) {
      names.add("comparator");
    }
    return names;
  }

  private static List<String> getCoordinateNames(int sendInfo) {
    return LogicalSend.hasFlag(sendInfo, LogicalSend.MULTISAMPLED)
        ? List.of("u", "v", "r", "sample")
        : COORDINATES.subList(0, LogicalSend.coordinateCount(sendInfo));
  }

  public static ImmediateFormat createSamplerFormat() {
    return addFlags(
        new ImmediateFormat().addEnumConstants(LogicalSend.operation(-1), SamplerOp.values()));
  }

  public static ImmediateFormat createMemoryFormat(boolean isAtomic) {
    return addFlags(
        createOperationFormat(isAtomic)
            .addField(
                LogicalSend.ofMemory(1, 1), LogicalSend.space(-1), "surface global shared scratch")
            .addField(
                LogicalSend.ofMemory(0, 2),
                Integer.numberOfTrailingZeros(LogicalSend.elementBytes(-1)),
                "b8 b16 b32 b64"));
  }

  public static ImmediateFormat createImageFormat(boolean isAtomic) {
    return addFlags(createOperationFormat(isAtomic))
        .addNumber("coordinates", LogicalSend.ofImage(COORDINATES.size()));
  }

  private static ImmediateFormat createOperationFormat(boolean isAtomic) {
    ImmediateFormat format = new ImmediateFormat();
    return isAtomic
        ? format.addEnumConstants(LogicalSend.operation(-1), HardwareAtomicOp.values())
        : format;
  }

  private static ImmediateFormat addFlags(ImmediateFormat format) {
    return format.addFlags(
        LogicalSend.MULTISAMPLED,
        "multisampled bindless coherent volatile constant aligned oword_aligned packed_layer"
            + " parameters16 includes_helpers");
  }
}
