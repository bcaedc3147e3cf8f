package dev.kiln.tools.interpreter;

import dev.kiln.ir.InterpolationMode;
import dev.kiln.ir.Ir;
import dev.kiln.ir.Op;
import dev.kiln.ir.SystemValue;
import dev.kiln.ir.VaryingSlot;
import dev.kiln.ir.build.Shader;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A snapshot of a shader between two passes, which any number of interpreters may share. */
public final class IrSnapshot {
  private final InstructionSnapshot[] instructions;
  private final ShaderInfoSnapshot info;
  private final List<List<InstructionSnapshot>> phis;
  private final ValueSlotAllocator slotAllocator;

  public IrSnapshot(Shader shader) {
    Ir ir = shader.ir();
    instructions = new InstructionSnapshot[ir.size()];
    Arrays.setAll(instructions, index -> new InstructionSnapshot(ir, index));
    info = new ShaderInfoSnapshot(shader.info(), shader.isRobust());
    phis =
        instructions().stream()
            .map(inst ->
                inst.op().isControl() ? findPhis(inst.index()) : List.<InstructionSnapshot>of())
            .toList();
    slotAllocator = new ValueSlotAllocator(instructions, this::getPhisAfter);
  }

  public int size() {
    return instructions.length;
  }

  public InstructionSnapshot instruction(int index) {
    return instructions[index];
  }

  public List<InstructionSnapshot> instructions() {
    return Arrays.asList(instructions);
  }

  /** Returns whether {@code other} has the same instructions. */
  public boolean hasSameInstructions(IrSnapshot other) {
    return Arrays.equals(
        instructions, other.instructions, (left, right) -> left.isEquivalentTo(right) ? 0 : 1);
  }

  /** Returns whether this fragment shader uses nothing that needs a shading rate of 1x1. */
  public boolean allowsCoarsePixels() {
    return !info.runsPerSample
        && !info.hasInterlock
        && instructions().stream().noneMatch(IrSnapshot::needsSinglePixel);
  }

  private static boolean needsSinglePixel(InstructionSnapshot inst) {
    return switch (inst.op()) {
      case SYSTEM_VALUE ->
          inst.immediate(0) == SystemValue.SAMPLE_MASK.code()
              || inst.immediate(0) == SystemValue.FULLY_COVERED.code();
      case BARYCENTRIC ->
          InterpolationMode.location(inst.immediate(0)) == InterpolationMode.AT_SAMPLE;
      case STORE_OUTPUT ->
          switch (VaryingSlot.slot(inst.immediate(0))) {
            case VaryingSlot.SAMPLE_MASK, VaryingSlot.DEPTH, VaryingSlot.STENCIL -> true;
            default -> false;
          };
      default -> false;
    };
  }

  public ShaderInfoSnapshot info() {
    return info;
  }

  ValueSlotAllocator slotAllocator() {
    return slotAllocator;
  }

  /** Returns the phis that follow an END_IF, LOOP or END_LOOP. */
  List<InstructionSnapshot> getPhisAfter(int controlInst) {
    return phis.get(controlInst);
  }

  private List<InstructionSnapshot> findPhis(int controlInst) {
    List<InstructionSnapshot> found = new ArrayList<>();
    for (int next = controlInst + 1; next < instructions.length; next++) {
      Op op = instructions[next].op();
      if (op.isPhi()) {
        found.add(instructions[next]);
      } else if (!op.isLiteral()) {
        break;
      }
    }
    return found;
  }
}
