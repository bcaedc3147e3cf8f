package dev.kiln.amber;

import java.util.ArrayList;
import java.util.List;

/** Parses the STRUCT statements of AmberScript and computes their layouts. */
final class StructParser {
  private static final int MAX_STRUCT_BYTES = 1 << 20;
  private static final int MAX_STRUCT_SCALARS = 1 << 12;

  /** The std430 and std140 layouts of a struct. */
  private record Struct(ElementType std430, ElementType std140) {}

  /** A struct member. A negative offset or stride selects the default of the layout rules. */
  private record Member(String type, int offset, int matrixStride) {}

  private final SymbolTable<Struct> structs = new SymbolTable<>("struct");
  private final Tokenizer tokens;

  StructParser(Tokenizer tokens) {
    this.tokens = tokens;
  }

  void parseStruct() {
    String name = tokens.next("a struct's name");
    int stride =
        tokens.accept("STRIDE") ? tokens.parseInteger("a stride", 1, MAX_STRUCT_BYTES) : -1;
    tokens.endStatement();
    List<Member> members = new ArrayList<>();
    while (tokens.continueBlock()) {
      members.add(parseMember());
    }
    if (members.isEmpty()) {
      throw new ScriptException(name + " has no members");
    }
    structs.declare(
        name,
        new Struct(computeLayout(members, stride, false), computeLayout(members, stride, true)));
  }

  private Member parseMember() {
    String type = tokens.next("a member's type");
    tokens.next("a member's name");
    int offset = -1;
    int matrixStride = -1;
    while (tokens.hasNext()) {
      if (tokens.accept("OFFSET")) {
        offset = tokens.parseInteger("an offset", 0, MAX_STRUCT_BYTES);
      } else if (tokens.accept("MATRIX_STRIDE")) {
        matrixStride = tokens.parseInteger("a stride", 1, MAX_STRUCT_BYTES);
      } else {
        tokens.parseCountAfter("ARRAY_STRIDE"); // Ignored: an array member has only one element.
      }
    }
    return new Member(type, offset, matrixStride);
  }

  private ElementType computeLayout(List<Member> members, int stride, boolean std140) {
    List<ElementField> fields = new ArrayList<>();
    int size = 0;
    int alignment = 1;
    for (Member member : members) {
      ElementType type = resolveType(member.type(), std140);
      int start =
          member.offset() >= 0
              ? member.offset()
              : Math.ceilDiv(size, type.alignment()) * type.alignment();
      // The alignment of a matrix equals its default column stride.
      int extraColumnStride =
          member.matrixStride() < 0 ? 0 : member.matrixStride() - type.alignment();
      size = Math.max(size, checkStructSize(start + type.size()));
      for (ElementField field : type.fields()) {
        long shift = start + (long) (field.offset() / type.alignment()) * extraColumnStride;
        size = Math.max(size, checkStructSize(shift + field.endOffset()));
        fields.add(field.withAddedOffset((int) shift));
      }
      if (fields.size() > Math.min(size, MAX_STRUCT_SCALARS)) {
        throw new ScriptException(
            "struct members overlap or contain more than " + MAX_STRUCT_SCALARS + " scalars");
      }
      alignment = Math.max(alignment, type.alignment());
    }
    if (stride >= 0 && stride < size) {
      throw new ScriptException("struct size " + size + " exceeds STRIDE " + stride);
    }
    ElementType defaultLayout =
        new ElementType(fields, size, alignment, null).withAggregateAlignment(std140);
    return stride < 0
        ? new ElementType(fields, defaultLayout.stride(), defaultLayout.alignment(), null)
        : new ElementType(fields, stride, Math.min(alignment, Integer.lowestOneBit(stride)), null);
  }

  private static int checkStructSize(long bytes) {
    if (bytes > MAX_STRUCT_BYTES) {
      throw new ScriptException(
          "struct size " + bytes + " exceeds the limit of " + MAX_STRUCT_BYTES + " bytes");
    }
    return (int) bytes;
  }

  /** Returns the declared struct, data type or format called {@code name}. */
  ElementType resolveType(String name, boolean std140) {
    if (structs.contains(name)) {
      return std140 ? structs.get(name).std140() : structs.get(name).std430();
    }
    return ElementType.ofAmber(name, std140);
  }
}
