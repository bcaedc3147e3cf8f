package dev.kiln.tools.interpreter;

import dev.kiln.image.Image;
import dev.kiln.image.ImageViewType;
import dev.kiln.image.SampledImage;
import dev.kiln.image.Sampler;
import dev.kiln.ir.TextureOperands;
import dev.kiln.ir.Type;
import dev.kiln.tools.exec.Descriptor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/** Executes texture instructions. Filtered lookups are delegated to {@link SampleEvaluator}. */
public final class TextureExecutor {
  static final int TEXEL_COMPONENT_COUNT = 4;

  private final Subgroup subgroup;

  TextureExecutor(Subgroup subgroup) {
    this.subgroup = subgroup;
  }

  /** Returns the view type that the {@link TextureOperands} immediate {@code texture} requires. */
  public static ImageViewType getViewType(int texture) {
    boolean arrayed = TextureOperands.hasFlag(texture, TextureOperands.ARRAYED);
    return switch (TextureOperands.dimension(texture)) {
      case TextureOperands.DIM_1D -> arrayed ? ImageViewType.LINE_ARRAY : ImageViewType.LINE;
      case TextureOperands.DIM_2D -> arrayed ? ImageViewType.PLANE_ARRAY : ImageViewType.PLANE;
      case TextureOperands.DIM_3D -> ImageViewType.VOLUME;
      case TextureOperands.DIM_CUBE -> arrayed ? ImageViewType.CUBE_ARRAY : ImageViewType.CUBE;
      default -> ImageViewType.BUFFER;
    };
  }

  void executeInstruction(InstructionSnapshot inst, int lane) {
    int texture = inst.immediate(0);
    Descriptor descriptor =
        subgroup.group.descriptors.findDescriptor(
            subgroup.readOperand(inst, TextureOperands.IMAGE, lane));
    Image image = descriptor == null ? null : descriptor.image();
    List<LaneValue> values = List.of();
    if (image != null && image.isNull()) {
      values = readNullDescriptor(texture);
    } else if (image != null) {
      checkViewType(subgroup, inst, image);
      values = evaluateInstruction(inst, lane, image);
    }
    setTexelResult(subgroup, inst, lane, values);
  }

  static void checkViewType(Subgroup subgroup, InstructionSnapshot inst, Image image) {
    if (image.shape() != getViewType(inst.immediate(0))) {
      subgroup.tracker.reportUndefinedBehavior(
          "an image of type " + image.shape() + " is also accessed with another view type");
    }
  }

  /** Components beyond {@code values} are unknown, except for the residency code, which is 0. */
  static void setTexelResult(
      Subgroup subgroup, InstructionSnapshot inst, int lane, List<LaneValue> values) {
    for (int component = 0; component < Type.componentCount(inst.type()); component++) {
      LaneValue defaultValue =
          component == TEXEL_COMPONENT_COUNT ? LaneValue.ZERO : LaneValue.UNKNOWN;
      subgroup.setResult(
          inst, component, lane, component < values.size() ? values.get(component) : defaultValue);
    }
  }

  /** Size queries return 0, and so do reads, except that Vulkan allows an alpha of 0 or 1. */
  private static List<LaneValue> readNullDescriptor(int texture) {
    return switch (TextureOperands.kind(texture)) {
      case TextureOperands.QUERY_SIZE, TextureOperands.QUERY_SAMPLES ->
          Collections.nCopies(TEXEL_COMPONENT_COUNT, LaneValue.ZERO);
      case TextureOperands.QUERY_LEVEL, TextureOperands.GATHER -> List.of();
      default -> Collections.nCopies(TEXEL_COMPONENT_COUNT - 1, LaneValue.ZERO);
    };
  }

  private List<LaneValue> evaluateInstruction(InstructionSnapshot inst, int lane, Image image) {
    return switch (TextureOperands.kind(inst.immediate(0))) {
      case TextureOperands.QUERY_SAMPLES -> List.of(LaneValue.of(image.samples()));
      case TextureOperands.QUERY_SIZE ->
          querySize(image, subgroup.readOperand(inst, TextureOperands.LEVEL, lane));
      case TextureOperands.FETCH -> fetchTexel(inst, lane, image);
      default -> {
        Descriptor descriptor =
            subgroup.group.descriptors.findDescriptor(
                subgroup.readOperand(inst, TextureOperands.SAMPLER, lane));
        Sampler sampler = descriptor == null ? null : descriptor.sampler();
        yield sampler == null
            ? List.of()
            : new SampleEvaluator(subgroup, inst, lane, new SampledImage(image, sampler))
                .evaluateLookup();
      }
    };
  }

  private static List<LaneValue> querySize(Image image, LaneValue level) {
    List<LaneValue> values = new ArrayList<>();
    for (int extent : image.size(level.asInt())) {
      values.add(
          LaneValue.of(extent).withDefinedness(level.isExact() && level.bits() < image.levels()));
    }
    values.add(LaneValue.of(image.levels()));
    return values;
  }

  private List<LaneValue> fetchTexel(InstructionSnapshot inst, int lane, Image image) {
    LaneValue level = subgroup.readOperand(inst, TextureOperands.LEVEL, lane);
    boolean isDefined = level.isExact();
    int[] coordinates = new int[3];
    for (int axis = 0; axis < coordinates.length; axis++) {
      LaneValue coordinate = subgroup.readOperand(inst, TextureOperands.COORDINATES + axis, lane);
      LaneValue offset = subgroup.readOperand(inst, TextureOperands.OFFSETS + axis, lane);
      coordinates[axis] = coordinate.asInt() + offset.asInt();
      isDefined &= coordinate.isExact() && offset.isExact();
    }
    boolean multisampled = TextureOperands.hasFlag(inst.immediate(0), TextureOperands.MULTISAMPLED);
    int mip = multisampled ? 0 : level.asInt();
    int sample = multisampled ? level.asInt() : 0;
    long errorBound =
        ErrorBound.ofExactness(isDefined && image.offsetOf(coordinates, mip, sample) >= 0);
    return Arrays.stream(image.read(coordinates, mip, sample), 0, TEXEL_COMPONENT_COUNT)
        .mapToObj(dword -> LaneValue.of(dword, errorBound))
        .toList();
  }
}
