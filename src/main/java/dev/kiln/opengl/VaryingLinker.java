package dev.kiln.opengl;

import static java.util.stream.Collectors.toSet;

import dev.kiln.elf.StageState;
import dev.kiln.ir.VaryingSlot;
import dev.kiln.spirv.grammar.Decoration;
import dev.kiln.spirv.grammar.StorageClass;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Matches the outputs of one GLSL stage with the inputs of the next, and assigns locations. */
final class VaryingLinker {
  private final LocationAllocator vertexLocations =
      new LocationAllocator("varying", VaryingSlot.LOCATION_COUNT);
  private final LocationAllocator patchLocations =
      new LocationAllocator("patch varying", VaryingSlot.LOCATION_COUNT);

  /** The first free component, counted from location 0, for each class of packed varyings. */
  private final Map<List<Object>, Integer> freeComponents = new HashMap<>();

  /** Whether varyings share locations, which is necessary only if there are too many. */
  private final boolean packsComponents;

  private VaryingLinker(List<StageVarying> varyings) {
    packsComponents =
        varyings.stream().mapToLong(varying -> varying.getVertexType().countSlots()).sum()
            > VaryingSlot.LOCATION_COUNT;
  }

  /**
   * Assigns locations to an interface whose other side is in another program. They follow the order
   * of the names, so two stages that declare the same varyings match.
   */
  static void assignOpenInterface(ModuleEditor module, int storageClass) {
    List<StageVarying> varyings = StageVarying.listVaryings(module, storageClass);
    VaryingLinker linker = new VaryingLinker(varyings);
    linker.reserveExplicitLocations(varyings);
    varyings.stream()
        .filter(varying -> !varying.hasDecoration(Decoration.LOCATION))
        .sorted(
            Comparator.comparing(StageVarying::isPredefined)
                .thenComparing(StageVarying::getMatchingName))
        .forEach(varying -> linker.assignLocation(List.of(varying)));
  }

  /** Unless {@code allowsUnmatchedInputs}, each input that is used needs an output. */
  static void linkInterface(
      ModuleEditor producer, ModuleEditor consumer, boolean allowsUnmatchedInputs) {
    List<StageVarying> outputs = StageVarying.listVaryings(producer, StorageClass.OUTPUT);
    List<StageVarying> inputs = new ArrayList<>();
    for (StageVarying input : StageVarying.listVaryings(consumer, StorageClass.INPUT)) {
      if (input.isUsed()) {
        inputs.add(input);
      } else {
        consumer.removeVariable(input.variable());
      }
    }
    VaryingLinker linker = new VaryingLinker(inputs);
    linker.reserveExplicitLocations(outputs);
    if (!allowsUnmatchedInputs) {
      linker.checkExplicitInputs(inputs, outputs, producer);
    }
    linker.reserveExplicitLocations(inputs);
    Map<String, StageVarying> outputsByName = new HashMap<>();
    outputs.forEach(output -> outputsByName.put(output.getMatchingName(), output));
    PointerRedirector unmatchedInputs = new PointerRedirector(consumer);
    for (StageVarying input : inputs) {
      if (input.hasDecoration(Decoration.LOCATION)) {
        continue;
      }
      StageVarying output = outputsByName.get(input.getMatchingName());
      if (output != null) {
        linker.linkVaryings(output, input);
      } else if (input.isPredefined() || allowsUnmatchedInputs) {
        unmatchedInputs.makePrivate(input.variable());
      } else {
        throw rejectInput(input, producer);
      }
    }
    unmatchedInputs.rewriteCode();
    linker.removeUnreadOutputs(producer, outputs);
  }

  /**
   * An input that has a location needs an output of its shape there. Where blocks are involved, it
   * is enough that some output covers the location.
   */
  private void checkExplicitInputs(
      List<StageVarying> inputs, List<StageVarying> outputs, ModuleEditor producer) {
    Set<Object> shapes = outputs.stream().map(VaryingLinker::describeShape).collect(toSet());
    boolean hasBlocks = outputs.stream().anyMatch(StageVarying::isBlock);
    for (StageVarying input : inputs) {
      int location = input.getValue(Decoration.LOCATION);
      if (location != Annotations.ABSENT
          && ((hasBlocks || input.isBlock())
              ? getAllocator(input).isFree(location)
              : !shapes.contains(describeShape(input)))) {
        throw rejectInput(input, producer);
      }
    }
  }

  private static Object describeShape(StageVarying varying) {
    return List.of(
        varying.isPatch(),
        varying.getValue(Decoration.LOCATION),
        varying.getComponent(),
        varying.getVertexType().countSlots());
  }

  private static ProgramException rejectInput(StageVarying input, ModuleEditor producer) {
    return ProgramException.ofLink(
        "input '%s' of the %s stage is not an output of the %s stage"
            .formatted(input.getMatchingName(), input.module().stage(), producer.stage()));
  }

  private void reserveExplicitLocations(List<StageVarying> varyings) {
    varyings.stream()
        .filter(varying -> varying.hasDecoration(Decoration.LOCATION))
        .forEach(varying -> varying.reserveLocations(getAllocator(varying)));
  }

  private void linkVaryings(StageVarying output, StageVarying input) {
    ProgramRules.checkVaryings(output, input);
    if (output.hasDecoration(Decoration.LOCATION)) {
      input.setLocation(output.getValue(Decoration.LOCATION), output.getComponent());
      return;
    }
    assignLocation(List.of(output, input));
    int outputCount = output.getVertexType().countSlots();
    int missingCount = input.getVertexType().countSlots() - outputCount;
    if (missingCount > 0 && input.isPredefined()) {
      declareUnwrittenOutput(output, outputCount, missingCount);
    }
  }

  /** Extends {@code output}, a gl_TexCoord that is implicitly shorter than the next stage's. */
  private static void declareUnwrittenOutput(StageVarying output, int firstElement, int count) {
    GlslType type = new GlslType.Array(GlslType.Numeric.VEC4, count, 0);
    if (output.module().stage() == StageState.Kind.TESS_CONTROL) {
      type = new GlslType.Array(type, ((GlslType.Array) output.variable().type()).length(), 0);
    }
    GlobalVariable variable = output.module().addVariable("", StorageClass.OUTPUT, type);
    new StageVarying(output.module(), variable, false)
        .setLocation(output.getValue(Decoration.LOCATION) + firstElement, 0);
  }

  /** Tessellation control outputs remain, because other invocations can read them. */
  private void removeUnreadOutputs(ModuleEditor producer, List<StageVarying> outputs) {
    PointerRedirector redirector = new PointerRedirector(producer);
    for (StageVarying output : outputs) {
      if (output.hasDecoration(Decoration.LOCATION)) {
        continue;
      }
      boolean isCaptured = output.hasDecoration(Decoration.OFFSET);
      if (isCaptured || (output.isUsed() && producer.stage() == StageState.Kind.TESS_CONTROL)) {
        assignLocation(List.of(output));
      } else if (output.isUsed()) {
        redirector.makePrivate(output.variable());
      } else {
        producer.removeVariable(output.variable());
      }
    }
    redirector.rewriteCode();
  }

  /** Gives one location to all {@code ends}, whose implicitly sized arrays may differ. */
  private void assignLocation(List<StageVarying> ends) {
    int count = ends.stream().mapToInt(end -> end.getVertexType().countSlots()).max().orElseThrow();
    StageVarying first = ends.getFirst();
    int width = packsComponents ? first.countPackableComponents() : VaryingSlot.COMPONENT_COUNT;
    List<Object> packingClass = List.of(count, ends.getLast().describeInterpolation());
    int free = freeComponents.getOrDefault(packingClass, 0);
    int usedCount = free % VaryingSlot.COMPONENT_COUNT;
    boolean fits = usedCount > 0 && usedCount + width <= VaryingSlot.COMPONENT_COUNT;
    int location =
        fits
            ? free / VaryingSlot.COMPONENT_COUNT
            : getAllocator(first).allocateRange(first.getMatchingName(), count);
    int component = fits ? usedCount : 0;
    if (width < VaryingSlot.COMPONENT_COUNT) {
      freeComponents.put(packingClass, location * VaryingSlot.COMPONENT_COUNT + component + width);
    }
    ends.forEach(end -> end.setLocation(location, component));
  }

  private LocationAllocator getAllocator(StageVarying varying) {
    return varying.isPatch() ? patchLocations : vertexLocations;
  }
}
