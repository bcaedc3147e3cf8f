package dev.kiln.ir.text;

import dev.kiln.ir.AtomicOp;
import dev.kiln.ir.BarrierFlags;
import dev.kiln.ir.FloatControls;
import dev.kiln.ir.InstructionFlags;
import dev.kiln.ir.InterpolationMode;
import dev.kiln.ir.LoopHint;
import dev.kiln.ir.MatrixTile;
import dev.kiln.ir.MemoryAccessFlags;
import dev.kiln.ir.Op;
import dev.kiln.ir.RayQueryField;
import dev.kiln.ir.SystemValue;
import dev.kiln.ir.TextureOperands;
import dev.kiln.ir.Type;
import dev.kiln.ir.VaryingSlot;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;

/**
 * The keywords that represent an immediate in the text form, joined by {@code |}. Each keyword
 * names a value of a bit field; a numeric field is written as {@code name=value}, and any other
 * bits as a number.
 */
public final class ImmediateFormat {
  private record Keyword(String text, int value, int mask) {}

  private record NumericField(String name, int mask) {
    int getShift() {
      return Integer.numberOfTrailingZeros(mask);
    }
  }

  private static final ImmediateFormat NUMBER = new ImmediateFormat();
  private static final ImmediateFormat ACCESS = createAccessFormat();
  private static final ImmediateFormat TEXTURE = createTextureFormat();
  private static final ImmediateFormat SLOT = createSlotFormat();
  private static final ImmediateFormat ATOMIC =
      new ImmediateFormat().addEnumConstants(-1, AtomicOp.values());
  private static final ImmediateFormat OPCODE =
      new ImmediateFormat().addEnumConstants(-1, Op.values());
  private static final ImmediateFormat SYSTEM_VALUE =
      new ImmediateFormat().addEnumConstants(-1, SystemValue.values());
  private static final ImmediateFormat BARRIER =
      new ImmediateFormat()
          .addFlags(
              BarrierFlags.WAIT,
              "wait acquire release buffers shared images outputs workgroup device");
  private static final ImmediateFormat INTERPOLATION =
      new ImmediateFormat()
          .addField(1, InterpolationMode.LINEAR - 1, "center centroid sample at_sample at_offset")
          .addFlags(InterpolationMode.LINEAR, "linear");

  private static final ImmediateFormat RAY_QUERY_FIELD =
      new ImmediateFormat()
          .addEnumConstants(RayQueryField.FIELD_MASK, RayQueryField.values())
          .addFlags(RayQueryField.COMMITTED, "committed")
          .addNumber("component", RayQueryField.COMPONENT_MASK);
  private static final ImmediateFormat MATRIX_TILE =
      new ImmediateFormat()
          .addField(
              MatrixTile.of(1, 0, 0), MatrixTile.MAX_SOURCE, "a_half a_bfloat a_signed a_unsigned")
          .addField(
              MatrixTile.of(0, 1, 0), MatrixTile.MAX_SOURCE, "b_half b_bfloat b_signed b_unsigned")
          .addNumber("columns", MatrixTile.of(0, 0, MatrixTile.columnCount(-1)));
  static final ImmediateFormat LOOP_HINT =
      new ImmediateFormat().addFlags(LoopHint.UNROLL, "unroll dont_unroll unroll_if_small");
  static final ImmediateFormat FLAGS =
      new ImmediateFormat()
          .addFlags(
              InstructionFlags.EXACT,
              "exact keep_specials non_uniform no_wrap per_lane invariant volatile");
  static final ImmediateFormat FLOAT_CONTROLS = createFloatControlsFormat();

  private final List<Keyword> keywords = new ArrayList<>();
  private final List<NumericField> numericFields = new ArrayList<>();

  static ImmediateFormat of(Op op, int index) {
    return switch (op) {
      case LOAD, LOAD_INVARIANT, STORE -> ACCESS;
      case ATOMIC -> index == 0 ? ACCESS : ATOMIC;
      case TEXTURE, TEXTURE_IMPLICIT, IMAGE_LOAD, IMAGE_STORE -> index == 0 ? TEXTURE : ACCESS;
      case IMAGE_ATOMIC -> index == 0 ? TEXTURE : ATOMIC;
      case REDUCE, INCLUSIVE_SCAN, EXCLUSIVE_SCAN -> index == 0 ? OPCODE : NUMBER;
      case SYSTEM_VALUE -> index == 0 ? SYSTEM_VALUE : NUMBER;
      case LOAD_INPUT, LOAD_OUTPUT, STORE_OUTPUT, INTERPOLATE -> SLOT;
      case RAY_QUERY_GET -> index == 0 ? NUMBER : RAY_QUERY_FIELD;
      case BARRIER -> BARRIER;
      case MATRIX_MULTIPLY_ADD -> MATRIX_TILE;
      case BARYCENTRIC -> INTERPOLATION;
      default -> NUMBER;
    };
  }

  public String formatImmediate(int immediate) {
    StringJoiner text = new StringJoiner("|");
    int printedMask = 0;
    for (Keyword keyword : keywords) {
      if ((immediate & keyword.mask()) == keyword.value()) {
        text.add(keyword.text());
        printedMask |= keyword.mask();
      }
    }
    for (NumericField field : numericFields) {
      if ((field.mask() & printedMask) == 0) {
        text.add(field.name() + "=" + ((immediate & field.mask()) >> field.getShift()));
        printedMask |= field.mask();
      }
    }
    int remainingBits = immediate & ~printedMask;
    return remainingBits != 0 || text.length() == 0
        ? text.add(Integer.toString(remainingBits)).toString()
        : text.toString();
  }

  public int parseImmediate(String text) {
    int immediate = 0;
    for (String token : text.split("\\|", -1)) {
      immediate |= token.matches("-?\\d+") ? Integer.parseInt(token) : parseKeywordOrField(token);
    }
    return immediate;
  }

  private int parseKeywordOrField(String token) {
    for (Keyword keyword : keywords) {
      if (keyword.text().equals(token)) {
        return keyword.value();
      }
    }
    for (NumericField field : numericFields) {
      if (token.startsWith(field.name() + "=")) {
        int value = Integer.parseInt(token.substring(field.name().length() + 1));
        int bits = (value << field.getShift()) & field.mask();
        if (bits >> field.getShift() != value) {
          throw new IllegalArgumentException(
              "%s is %d, which does not fit in %d bits"
                  .formatted(field.name(), value, Integer.bitCount(field.mask())));
        }
        return bits;
      }
    }
    throw new IllegalArgumentException("unknown immediate keyword '" + token + "'");
  }

  private static ImmediateFormat createAccessFormat() {
    ImmediateFormat format =
        new ImmediateFormat()
            .addField(
                1,
                MemoryAccessFlags.space(-1),
                "uniform storage global push shared constant private task_payload");
    int alignmentMask = MemoryAccessFlags.withAlignment(0, MemoryAccessFlags.alignment(-1));
    for (int alignment = 1; alignment <= MemoryAccessFlags.alignment(-1); alignment *= 2) {
      format.keywords.add(
          new Keyword(
              "align" + alignment, MemoryAccessFlags.withAlignment(0, alignment), alignmentMask));
    }
    int variableMask =
        MemoryAccessFlags.withSharedVariable(0, MemoryAccessFlags.MAX_SHARED_VARIABLE);
    for (int variable = 1; variable <= MemoryAccessFlags.MAX_SHARED_VARIABLE; variable++) {
      format.keywords.add(
          new Keyword(
              "variable" + variable,
              MemoryAccessFlags.withSharedVariable(0, variable),
              variableMask));
    }
    return format.addFlags(MemoryAccessFlags.VOLATILE, "volatile coherent restrict");
  }

  private static ImmediateFormat createTextureFormat() {
    ImmediateFormat format =
        new ImmediateFormat()
            .addField(
                1,
                TextureOperands.kind(-1),
                "sample sample_level sample_gradient fetch gather query_level query_size"
                    + " query_samples storage")
            .addField(
                TextureOperands.of(0, 1, 0), TextureOperands.dimension(-1), "1d 2d 3d cube buffer");
    for (int component = 1; component <= TextureOperands.gatheredComponent(-1); component++) {
      format.keywords.add(
          new Keyword(
              "component" + component,
              TextureOperands.of(0, 0, component),
              TextureOperands.of(0, 0, TextureOperands.gatheredComponent(-1))));
    }
    return format.addFlags(TextureOperands.ARRAYED, "arrayed multisampled sparse integer");
  }

  private static ImmediateFormat createSlotFormat() {
    StringBuilder names = new StringBuilder();
    for (int slot = 0; slot < VaryingSlot.POSITION; slot++) {
      names
          .append(
              slot < VaryingSlot.PATCH ? "location" + slot : "patch" + (slot - VaryingSlot.PATCH))
          .append(' ');
    }
    names.append(
        "position point_size distances0 distances1 layer viewport primitive_id shading_rate");
    names.append(" tess_level_outer tess_level_inner depth stencil sample_mask second_color");
    names.append(" primitive_indices cull_primitive");
    return new ImmediateFormat()
        .addField(VaryingSlot.COMPONENT_COUNT, -1, names.toString())
        .addField(1, VaryingSlot.COMPONENT_COUNT - 1, "x y z w");
  }

  private static ImmediateFormat createFloatControlsFormat() {
    ImmediateFormat format = new ImmediateFormat();
    for (int type = Type.B16; type <= Type.B64; type++) {
      String modes =
          "preserve_denormals# flush_denormals# preserve_specials# round_to_even# round_to_zero#";
      format.addFlags(
          FloatControls.withMode(0, type, FloatControls.PRESERVE_DENORMALS),
          modes.replace("#", "_" + Type.bitSize(type)));
    }
    return format;
  }

  /** Names the values 0, 1, 2 and so on of a field whose lowest bit is {@code unit}. */
  public ImmediateFormat addField(int unit, int maxValue, String names) {
    int value = 0;
    for (String name : names.split(" ", -1)) {
      keywords.add(new Keyword(name, value++ * unit, maxValue * unit));
    }
    return this;
  }

  /** Names consecutive bits. */
  public ImmediateFormat addFlags(int firstBit, String names) {
    int bit = firstBit;
    for (String name : names.split(" ", -1)) {
      keywords.add(new Keyword(name, bit, bit));
      bit <<= 1;
    }
    return this;
  }

  /**
   * Adds the keyword {@code text} for immediates whose bits in {@code mask} equal {@code value}.
   */
  public ImmediateFormat addKeyword(String text, int value, int mask) {
    keywords.add(new Keyword(text, value, mask));
    return this;
  }

  /**
   * Adds a numeric field in the contiguous bits of {@code mask}. A keyword that overlaps it takes
   * precedence.
   */
  public ImmediateFormat addNumber(String name, int mask) {
    numericFields.add(new NumericField(name, mask));
    return this;
  }

  /** Names the values of the low bits in {@code mask} after {@code constants}, in lowercase. */
  public ImmediateFormat addEnumConstants(int mask, Enum<?>[] constants) {
    return addField(
        1,
        mask,
        String.join(" ", Arrays.stream(constants).map(Enum::name).toList())
            .toLowerCase(Locale.ROOT));
  }
}
