package dev.kiln.intel;

import dev.kiln.intel.message.LogicalSendSyntax;
import dev.kiln.intel.mir.TargetOp;
import dev.kiln.intel.stage.common.PushDataReader;
import dev.kiln.intel.stage.fragment.FragmentOpFormats;
import dev.kiln.ir.Op;
import dev.kiln.ir.TargetOpSyntax;
import dev.kiln.ir.text.ImmediateFormat;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * The text form of {@link TargetOp}. Immediate formats are created on first use, so that a compile
 * that prints no IR does not load them. Not thread-safe.
 */
public final class IntelOpSyntax implements TargetOpSyntax {
  private final Map<TargetOp.Immediate, ImmediateFormat> formats = new HashMap<>();

  @Override
  public List<String> getMnemonics() {
    return Arrays.stream(TargetOp.values()).map(op -> op.name().toLowerCase(Locale.ROOT)).toList();
  }

  @Override
  public Op getOpcode(int code) {
    return TargetOp.ofCode(code).opcode();
  }

  @Override
  public int getFixedOperandCount(int code) {
    return TargetOp.ofCode(code).getFixedOperandNames().size();
  }

  @Override
  public List<String> getOperandNames(int code, int immediate) {
    TargetOp op = TargetOp.ofCode(code);
    List<String> names = new ArrayList<>(op.getFixedOperandNames());
    if (op.isLogicalSend()) {
      names.addAll(LogicalSendSyntax.getLeadingParameterNames(op, immediate));
    }
    names.addAll(op.getVariadicOperandNames());
    return names;
  }

  @Override
  public String formatImmediate(int code, int immediate) {
    return getFormat(code).formatImmediate(immediate);
  }

  @Override
  public int parseImmediate(int code, String text) {
    return getFormat(code).parseImmediate(text);
  }

  private ImmediateFormat getFormat(int code) {
    return formats.computeIfAbsent(
        TargetOp.ofCode(code).immediateKind(), IntelOpSyntax::createFormat);
  }

  private static ImmediateFormat createFormat(TargetOp.Immediate kind) {
    return switch (kind) {
      case NONE -> new ImmediateFormat();
      case BYTE_OFFSET -> new ImmediateFormat().addNumber("offset", -1);
      case DWORD_OFFSET -> new ImmediateFormat().addNumber("dword", -1);
      case REGISTER -> new ImmediateFormat().addNumber("register", -1);
      case FIRST_VERTEX -> new ImmediateFormat().addNumber("first_vertex", -1);
      case AXIS -> new ImmediateFormat().addField(1, -1, "x y z");
      case KILL_MODE -> new ImmediateFormat().addField(1, -1, "demote terminate");
      case PUSH_LOCATION -> PushDataReader.createLocationFormat();
      case FRAGMENT_FIELD -> FragmentOpFormats.createFieldFormat();
      case PLANE -> FragmentOpFormats.createPlaneFormat();
      case RENDER_TARGET -> FragmentOpFormats.createRenderTargetFormat();
      case SAMPLER_SEND -> LogicalSendSyntax.createSamplerFormat();
      case MEMORY_SEND -> LogicalSendSyntax.createMemoryFormat(false);
      case MEMORY_ATOMIC_SEND -> LogicalSendSyntax.createMemoryFormat(true);
      case IMAGE_SEND -> LogicalSendSyntax.createImageFormat(false);
      case IMAGE_ATOMIC_SEND -> LogicalSendSyntax.createImageFormat(true);
    };
  }
}
