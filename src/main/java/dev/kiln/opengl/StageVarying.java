package dev.kiln.opengl;

import dev.kiln.elf.StageState;
import dev.kiln.ir.VaryingSlot;
import dev.kiln.spirv.grammar.Decoration;
import dev.kiln.spirv.grammar.StorageClass;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** An input or output of one stage that needs a location. */
record StageVarying(ModuleEditor module, GlobalVariable variable, boolean isUsed) {
  static List<StageVarying> listVaryings(ModuleEditor module, int storageClass) {
    VariableUses uses = new VariableUses(module);
    return module.listVariables(storageClass).stream()
        .map(variable -> new StageVarying(module, variable, uses.isUsed(variable)))
        .filter(varying -> !varying.hasDecoration(Decoration.BUILT_IN))
        .toList();
  }

  boolean isBlock() {
    return module.annotations().hasDecoration(getInnermostTypeId(), Decoration.BLOCK);
  }

  /** The name that the other stage's varying must have. */
  String getMatchingName() {
    if (isBlock()) {
      return variable.type().stripArrays().toString();
    }
    if (module.stage() != StageState.Kind.FRAGMENT) {
      return variable.name();
    }
    return switch (variable.name()) {
      case "gl_Color" -> "gl_FrontColor";
      case "gl_SecondaryColor" -> "gl_FrontSecondaryColor";
      default -> variable.name();
    };
  }

  /** Returns whether this is a varying of the compatibility profile, such as gl_TexCoord. */
  boolean isPredefined() {
    return variable.name().startsWith("gl_");
  }

  boolean isPatch() {
    return hasDecoration(Decoration.PATCH);
  }

  /** The type for one vertex. */
  GlslType getVertexType() {
    boolean isArrayed =
        switch (module.stage()) {
          case TESS_CONTROL -> true;
          case TESS_EVALUATION, GEOMETRY -> variable.storageClass() == StorageClass.INPUT;
          default -> false;
        };
    return isArrayed && !isPatch() && variable.type() instanceof GlslType.Array array
        ? array.element()
        : variable.type();
  }

  /** Returns whether the variable, or any member of its block, has {@code decoration}. */
  boolean hasDecoration(int decoration) {
    return getValue(decoration) != Annotations.ABSENT;
  }

  /** Returns the operand of {@code decoration} on the variable, or else on a member. */
  int getValue(int decoration) {
    return LongStream.concat(LongStream.of(variable.id()), listMemberTargets())
        .mapToInt(target -> module.annotations().getValue(target, decoration))
        .filter(value -> value != Annotations.ABSENT)
        .findFirst()
        .orElse(Annotations.ABSENT);
  }

  /** The components that the varying takes in each of its locations; 4 if it cannot share them. */
  int countPackableComponents() {
    return variable.type().stripArrays() instanceof GlslType.Numeric type
            && type.columns() == 1
            && type.scalar().byteSize() == Integer.BYTES
        ? type.rows()
        : VaryingSlot.COMPONENT_COUNT;
  }

  /** Returns a value that is equal for varyings that may share a location. */
  Object describeInterpolation() {
    return List.of(
        variable.type().stripArrays() instanceof GlslType.Numeric type ? type.scalar() : "",
        IntStream.of(
                Decoration.FLAT,
                Decoration.NO_PERSPECTIVE,
                Decoration.CENTROID,
                Decoration.SAMPLE,
                Decoration.PATCH,
                Decoration.STREAM)
            .mapToObj(this::getValue)
            .toList());
  }

  int getComponent() {
    return module.annotations().getValueOrZero(variable.id(), Decoration.COMPONENT);
  }

  void setLocation(int location, int component) {
    module.annotations().setDecoration(variable.id(), Decoration.LOCATION, location);
    if (component != 0) {
      module.annotations().setDecoration(variable.id(), Decoration.COMPONENT, component);
    }
  }

  /** Reserves the locations that the source specifies. */
  void reserveLocations(LocationAllocator allocator) {
    if (!isBlock() || !(getVertexType() instanceof GlslType.Struct block)) {
      allocator.reserveRange(
          getMatchingName(), getValue(Decoration.LOCATION), getVertexType().countSlots());
      return;
    }
    int location = getValue(Decoration.LOCATION);
    for (int i = 0; i < block.members().size(); i++) {
      GlslType.Member member = block.members().get(i);
      long target = Annotations.getMemberTarget(getInnermostTypeId(), i);
      int explicit = module.annotations().getValue(target, Decoration.LOCATION);
      location = explicit == Annotations.ABSENT ? location : explicit;
      allocator.reserveRange(member.name(), location, member.type().countSlots());
      location += member.type().countSlots();
    }
  }

  private int getInnermostTypeId() {
    return module.globals().stripArrays(variable.typeId());
  }

  private LongStream listMemberTargets() {
    int count = variable.type().stripArrays() instanceof GlslType.Struct s ? s.members().size() : 0;
    return IntStream.range(0, count)
        .mapToLong(i -> Annotations.getMemberTarget(getInnermostTypeId(), i));
  }
}
