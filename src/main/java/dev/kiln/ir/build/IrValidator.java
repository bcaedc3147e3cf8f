package dev.kiln.ir.build;

import static dev.kiln.ir.Ir.NONE;

import dev.kiln.ir.Ir;
import dev.kiln.ir.MemoryAccessFlags;
import dev.kiln.ir.Op;
import dev.kiln.ir.OpSignature;
import dev.kiln.ir.RayQueryField;
import dev.kiln.ir.ShaderInfo;
import dev.kiln.ir.SystemValue;
import dev.kiln.ir.Type;
import dev.kiln.ir.VaryingSlot;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;

/**
 * Validates the IR: regions are nested, phis follow their markers, operands are visible and types
 * match. It recomputes everything that the builder recorded, and does not run in a normal
 * compilation.
 */
public final class IrValidator {
  /** Thrown when the IR violates an invariant. */
  public static final class InvalidIrException extends IllegalStateException {
    private static final long serialVersionUID = 1L;

    private final int inst;
    private final String reason;

    InvalidIrException(int inst, Op op, String reason) {
      super("invalid IR at %" + inst + " (" + op.mnemonic() + "): " + reason);
      this.inst = inst;
      this.reason = reason;
    }

    public int inst() {
      return inst;
    }

    public String reason() {
      return reason;
    }
  }

  private static final int AXIS_COUNT = 3;

  private final Ir ir;
  // The region header of each instruction, and the end marker of each region header.
  private final int[] regionHeaders;
  private final int[] regionEnds;
  // For each LOOP, its BREAKs.
  private final Map<Integer, List<Integer>> breaks = new HashMap<>();
  private int inst;

  private IrValidator(Ir ir) {
    this.ir = ir;
    regionHeaders = new int[ir.size()];
    regionEnds = new int[ir.size()];
  }

  /** Throws {@link InvalidIrException} at the first violation in {@code ir}. */
  public static void validate(Ir ir) {
    IrValidator validator = new IrValidator(ir);
    validator.checkRegions();
    validator.checkInstructions();
  }

  /** Validates {@code ir}, and also checks that it refers only to what {@code info} declares. */
  public static void validate(Ir ir, ShaderInfo info) {
    IrValidator validator = new IrValidator(ir);
    validator.checkRegions();
    validator.checkInstructions();
    validator.checkDeclarations(info);
  }

  private void checkDeclarations(ShaderInfo info) {
    for (inst = Ir.FIRST; inst < ir.size(); inst++) {
      switch (ir.op(inst)) {
        case RESOURCE -> requireInRange(ir.src1(inst), info.resources.size(), "resource");
        case SYSTEM_VALUE -> checkSystemValue();
        case LOAD, LOAD_INVARIANT, STORE, ATOMIC -> checkAccess(info);
        case RAY_QUERY_INITIALIZE,
            RAY_QUERY_PROCEED,
            RAY_QUERY_COMMIT,
            RAY_QUERY_TERMINATE,
            RAY_QUERY_GET ->
            checkRayQuery(info);
        default -> {}
      }
    }
  }

  private void checkSystemValue() {
    requireInRange(ir.src0(inst), SystemValue.values().length, "system value");
    SystemValue value = SystemValue.ofCode(ir.src0(inst));
    int type = value.type();
    require(ir.type(inst) == type, () -> "invalid result type " + Type.formatType(ir.type(inst)));
    int componentCount =
        switch (value) {
          case LOCAL_ID, GLOBAL_ID, WORKGROUP_ID, WORKGROUP_COUNT, WORKGROUP_SIZE -> AXIS_COUNT;
          default -> VaryingSlot.COMPONENT_COUNT;
        };
    requireInRange(ir.src1(inst), componentCount, "component");
  }

  private void checkAccess(ShaderInfo info) {
    boolean isStore = ir.op(inst) == Op.STORE;
    require(!isStore || ir.operandCount(inst) > Op.FIRST_DATA_OPERAND, () -> "no data operand");
    require(
        Type.byteSize(ir.type(isStore ? ir.operand(inst, Op.FIRST_DATA_OPERAND) : inst)) > 0,
        () -> "the accessed type must have at least 8 bits");
    if (MemoryAccessFlags.space(ir.immediate(inst, 0)) == MemoryAccessFlags.PRIVATE) {
      int array = ir.operand(inst, 0);
      require(
          isStore || ir.op(inst) == Op.LOAD,
          () -> "only load and store can access a private array");
      requireInRange(
          ir.isConstant(array) ? ir.constantBits(array) : -1,
          info.privateArrays.size(),
          "private array");
    }
  }

  private void checkRayQuery(ShaderInfo info) {
    requireInRange(ir.immediate(inst, 0), info.rayQueries.size(), "ray query");
    if (ir.op(inst) == Op.RAY_QUERY_GET) {
      int field = ir.immediate(inst, 1);
      require(RayQueryField.isValid(field), () -> "invalid field " + field);
      require(
          ir.type(inst) == RayQueryField.decodeField(field).type(),
          () -> "invalid result type " + Type.formatType(ir.type(inst)));
    }
  }

  private void requireInRange(long index, int count, String description) {
    require(
        index >= 0 && index < count,
        () -> "%s %d is out of range [0, %d)".formatted(description, index, count));
  }

  private void checkRegions() {
    Deque<Integer> loops = new ArrayDeque<>();
    int region = NONE;
    for (inst = Ir.FIRST; inst < ir.size(); inst++) {
      Op op = ir.op(inst);
      if (op.endsRegion()) {
        checkRegionEnd(op, region);
        regionEnds[region] = inst;
        region = regionHeaders[region];
      }
      regionHeaders[inst] = op.isLiteral() ? NONE : region;
      require(
          ir.region(inst) == regionHeaders[inst],
          () ->
              "the recorded region is %" + ir.region(inst) + ", expected %" + regionHeaders[inst]);
      switch (op) {
        case IF, ELSE -> region = inst;
        case LOOP -> {
          region = inst;
          loops.push(inst);
          breaks.put(inst, new ArrayList<>());
        }
        case END_LOOP -> loops.pop();
        case BREAK -> {
          require(
              !loops.isEmpty() && ir.loopOf(inst) == loops.peek(),
              () -> "its loop %" + ir.loopOf(inst) + " is not the innermost open loop");
          List<Integer> earlierBreaks = getBreaks(ir.loopOf(inst));
          require(
              ir.breakIndex(inst) == earlierBreaks.size(),
              () ->
                  "the break index is "
                      + ir.breakIndex(inst)
                      + ", expected "
                      + earlierBreaks.size());
          earlierBreaks.add(inst);
        }
        default -> {}
      }
    }
    inst = region;
    require(region == NONE, () -> "the region has no end marker");
    regionEnds[NONE] = ir.size();
  }

  private void checkRegionEnd(Op op, int region) {
    Op headerOp = ir.op(region);
    require(
        switch (op) {
          case ELSE ->
              headerOp == Op.IF && ir.regionHeader(inst) == region && ir.elseOf(region) == inst;
          case END_IF ->
              headerOp == Op.ELSE
                  && ir.regionHeader(inst) == ir.regionHeader(region)
                  && ir.endOfIf(ir.regionHeader(inst)) == inst;
          default ->
              headerOp == Op.LOOP
                  && ir.regionHeader(inst) == region
                  && ir.endOfLoop(region) == inst
                  && ir.breakCount(region) == getBreaks(region).size();
        },
        () -> "does not match the open region %" + region);
  }

  private void checkInstructions() {
    int marker = NONE;
    for (inst = Ir.FIRST; inst < ir.size(); inst++) {
      Op op = ir.op(inst);
      if (op.isPhi()) {
        checkPhi(op, marker);
        continue;
      }
      if (!op.isLiteral()) {
        marker = inst;
      }
      for (int i = 0; i < ir.operandCount(inst); i++) {
        if (ir.operand(inst, i) != NONE || !OpSignature.isOptional(op, i)) {
          checkVisible(i, inst);
        }
      }
      String typeError = OpSignature.findTypeError(ir, inst);
      if (typeError != null) {
        throw new InvalidIrException(inst, op, typeError);
      }
    }
  }

  private void checkPhi(Op op, int marker) {
    Op expected = op == Op.IF_PHI ? Op.END_IF : op == Op.LOOP_PHI ? Op.LOOP : Op.END_LOOP;
    require(ir.op(marker) == expected, () -> "does not follow " + expected.mnemonic());
    require(
        ir.regionHeaderOfPhi(inst) == (op == Op.LOOP_PHI ? marker : ir.regionHeader(marker)),
        () ->
            "the recorded region header %"
                + ir.regionHeaderOfPhi(inst)
                + " does not match the marker %"
                + marker);
    require(
        Type.componentCount(ir.type(inst)) == 1,
        () -> "has the vector type " + Type.formatType(ir.type(inst)) + ", expected a scalar");
    if (op == Op.IF_PHI) {
      checkIncoming(0, ir.elseOf(ir.regionHeader(marker)));
      checkIncoming(1, marker);
    } else if (op == Op.LOOP_PHI) {
      checkIncoming(0, marker);
      checkIncoming(1, ir.endOfLoop(marker));
    } else {
      List<Integer> exits = getBreaks(ir.regionHeader(marker));
      require(
          ir.operandCount(inst) == exits.size(),
          () ->
              "the operand count is "
                  + ir.operandCount(inst)
                  + ", but the break count is "
                  + exits.size());
      for (int i = 0; i < exits.size(); i++) {
        checkIncoming(i, exits.get(i));
      }
    }
  }

  private void checkIncoming(int index, int edge) {
    int value = ir.operand(inst, index);
    boolean isEarlierConstant = value > NONE && value < inst && ir.op(value).isLiteral();
    if (!isEarlierConstant) {
      checkVisible(index, edge);
    }
    require(
        ir.type(value) == ir.type(inst),
        () ->
            "operand %d has type %s, expected %s"
                .formatted(index, Type.formatType(ir.type(value)), Type.formatType(ir.type(inst))));
  }

  private void checkVisible(int index, int useInst) {
    int value = ir.operand(inst, index);
    require(value != NONE, () -> "operand " + index + " is missing");
    if (value < NONE || value >= useInst || regionEnds[regionHeaders[value]] < useInst) {
      throw new InvalidIrException(
          inst, ir.op(inst), "operand " + index + " is not visible at this use");
    }
    require(ir.type(value) != Type.VOID, () -> "operand " + index + " has type void");
  }

  private List<Integer> getBreaks(int loop) {
    return Objects.requireNonNull(breaks.get(loop));
  }

  private void require(boolean condition, Supplier<String> reason) {
    if (!condition) {
      throw new InvalidIrException(inst, ir.op(inst), reason.get());
    }
  }
}
