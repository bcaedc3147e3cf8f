package dev.kiln.opengl;

import dev.kiln.opengl.SharedResource.Declaration;
import dev.kiln.spirv.grammar.Decoration;
import dev.kiln.spirv.grammar.StorageClass;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Links uniform blocks and shader storage blocks, and gives each a descriptor binding. */
final class BlockLinker {
  /** The number of OpenGL binding points for each kind of block. */
  private static final int BINDING_POINT_COUNT = 96;

  private static final int MAX_UNIFORM_BLOCK_SIZE = 1 << 27;

  private final List<BufferBlock> blocks = new ArrayList<>();
  private int uniformBindingCount;
  private int storageBindingCount;

  private BlockLinker() {}

  static List<BufferBlock> linkBlocks(
      Map<ModuleEditor, VariableUses> modules, boolean matchesNames) {
    BlockLinker linker = new BlockLinker();
    SharedResource.groupVariables(
            modules,
            declaration ->
                List.of(
                    isStorageBlock(declaration),
                    matchesNames
                        ? getStruct(declaration).name()
                        : declaration.getValue(Decoration.BINDING)),
            StorageClass.UNIFORM,
            StorageClass.STORAGE_BUFFER)
        .forEach(linker::addBlock);
    return List.copyOf(linker.blocks);
  }

  private static GlslType.Struct getStruct(Declaration declaration) {
    if (declaration.variable().type().stripArrays() instanceof GlslType.Struct struct) {
      return struct;
    }
    throw ProgramException.ofMalformedModule(
        "buffer variable " + declaration.variable().id() + " is not a block");
  }

  private static boolean isStorageBlock(Declaration declaration) {
    ModuleEditor module = declaration.module();
    int structId = module.globals().stripArrays(declaration.variable().typeId());
    return declaration.variable().storageClass() == StorageClass.STORAGE_BUFFER
        || module.annotations().hasDecoration(structId, Decoration.BUFFER_BLOCK);
  }

  private void addBlock(SharedResource resource) {
    Declaration first = resource.declarations().getFirst();
    boolean isStorage = isStorageBlock(first);
    GlslType.Struct struct = getStruct(first);
    int set = isStorage ? OpenGlProgram.STORAGE_BLOCK_SET : OpenGlProgram.UNIFORM_BLOCK_SET;
    int binding = isStorage ? storageBindingCount++ : uniformBindingCount++;
    int bindingPoint = resource.getValue(Decoration.BINDING);
    long size = measureSize(struct, 0, false);
    if (size
        > (isStorage ? Integer.MAX_VALUE - Std430Layout.BLOCK_ALIGNMENT : MAX_UNIFORM_BLOCK_SIZE)) {
      throw ProgramException.ofLink("block '" + struct.name() + "' has " + size + " bytes");
    }
    List<Uniform> members =
        listMembers(
            restoreBooleans(struct, first.module().header().listSourceExtensions()),
            !resource.name().isEmpty(),
            isStorage);
    List<String> names = new ArrayList<>();
    appendElementNames(struct.name(), resource.type(), names);
    for (int element = 0; element < names.size(); element++) {
      blocks.add(
          new BufferBlock(
              names.get(element),
              isStorage,
              set,
              binding,
              element,
              bindingPoint == Annotations.ABSENT ? 0 : bindingPoint + element,
              Std430Layout.alignUp((int) size, Std430Layout.BLOCK_ALIGNMENT),
              members));
    }
    for (Declaration declaration : resource.removeUnusedVariables()) {
      declaration.setDecoration(Decoration.DESCRIPTOR_SET, set);
      declaration.setDecoration(Decoration.BINDING, binding);
    }
  }

  private static void appendElementNames(String name, GlslType type, List<String> names) {
    if (type instanceof GlslType.Array array) {
      for (int i = 0; i < array.length(); i++) {
        appendElementNames(name + "[" + i + "]", array.element(), names);
      }
    } else if (names.size() < BINDING_POINT_COUNT) {
      names.add(name);
    } else {
      throw ProgramException.ofLink(
          "block '" + name + "' exceeds the " + BINDING_POINT_COUNT + " binding points");
    }
  }

  /** Restores the members that {@code marks} declare to be Boolean. */
  private static GlslType.Struct restoreBooleans(GlslType.Struct struct, Set<String> marks) {
    return new GlslType.Struct(
        struct.name(),
        struct.members().stream()
            .map(m ->
                new GlslType.Member(
                    m.name(),
                    restoreBooleans(
                        m.type(),
                        marks.contains(SourceMarks.formatBooleanMember(struct.name(), m.name())),
                        marks),
                    m.offset(),
                    m.matrixStride(),
                    m.isRowMajor()))
            .toList());
  }

  private static GlslType restoreBooleans(GlslType type, boolean isMarked, Set<String> marks) {
    return switch (type) {
      case GlslType.Struct struct -> restoreBooleans(struct, marks);
      case GlslType.Array(GlslType element, int length, int stride) ->
          new GlslType.Array(restoreBooleans(element, isMarked, marks), length, stride);
      case GlslType.Numeric numeric when isMarked && numeric.scalar() == GlslType.Scalar.UINT ->
          new GlslType.Numeric(GlslType.Scalar.BOOL, 1, numeric.rows());
      default -> type;
    };
  }

  private static List<Uniform> listMembers(
      GlslType.Struct struct, boolean hasInstanceName, boolean isStorage) {
    List<Uniform> members = new ArrayList<>();
    for (GlslType.Member member : struct.members()) {
      if (member.type().containsOpaque()) {
        throw ProgramException.ofUnsupported(
            "the sampler or image '" + member.name() + "' in a block is not supported");
      }
      GlslType.Member qualified =
          new GlslType.Member(
              hasInstanceName ? struct.name() + "." + member.name() : member.name(),
              member.type(),
              member.offset(),
              member.matrixStride(),
              member.isRowMajor());
      for (TypeLeaf leaf : TypeLeaf.flatten(qualified, isStorage)) {
        members.add(Uniform.of(leaf, Annotations.ABSENT, List.of()));
      }
    }
    return List.copyOf(members);
  }

  private static long measureSize(GlslType type, int matrixStride, boolean isRowMajor) {
    return switch (type) {
      case GlslType.Numeric(GlslType.Scalar scalar, int columns, int rows) ->
          columns == 1
              ? (long) rows * scalar.byteSize()
              : (long) matrixStride * (isRowMajor ? rows : columns);
      case GlslType.Array array -> (long) Math.max(array.length(), 1) * array.stride();
      case GlslType.Struct struct ->
          struct.members().stream()
              .mapToLong(m -> m.offset() + measureSize(m.type(), m.matrixStride(), m.isRowMajor()))
              .max()
              .orElse(0);
      case GlslType.Opaque _ -> 0;
    };
  }
}
