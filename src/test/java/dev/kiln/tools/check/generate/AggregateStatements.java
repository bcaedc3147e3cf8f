package dev.kiln.tools.check.generate;

import static dev.kiln.tools.check.generate.Statement.ofBlock;
import static dev.kiln.tools.check.generate.Statement.ofLine;
import static dev.kiln.tools.check.generate.Statement.ofRequired;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Generates copies and element accesses of structs and arrays in private, shared, uniform and
 * buffer memory, and loads from a constant table. Most strides are not powers of two. An invocation
 * writes only its own element of shared and buffer memory.
 */
final class AggregateStatements {
  private static final String DECLARATIONS =
      """
      struct Item { uint key; uint parts[PART_COUNT]; EXTRA_MEMBER };
      struct Record { uint tag; Item items[ITEM_COUNT]; };
      layout(binding = 5) buffer Records { Record records[]; };
      layout(binding = 6) readonly buffer InputRecords { Record inputRecords[]; };
      layout(binding = 7) uniform UniformRecord { Record uniformRecord; };
      Record record0, record1;
      uint readItem(Item items[ITEM_COUNT], uint i) { return items[i].key + items[i].parts[1]; }
      Record replaceKey(Record r, uint i, uint x) { r.items[i].key = x; return r; }
      uint writeCopy(Record r, uint i, uint j) { r.items[i].key += 7u; return r.items[j].key; }
      uint writeSources(Record r, uint i, uint j) {
        record0.items[i].key += 3u; records[id].items[i].key ^= 5u; return r.items[j].key;
      }
      void swapItems(inout Record r, uint i, uint j) {
        Item t = r.items[i]; r.items[i] = r.items[j]; r.items[j] = t;
      }
      uint hashRecord(Record r) {
        uint hash = r.tag;
        for (uint i = 0u; i < ITEM_COUNT; i++) {
          hash = hash * 31u + r.items[i].key EXTRA_TERM;
          for (uint j = 0u; j < PART_COUNT; j++) hash = hash * 31u + r.items[i].parts[j];
        }
        return hash;
      }\
      """;
  private static final String SHARED_RECORD = "sharedRecords[gl_LocalInvocationIndex]";
  private static final int INPUT_RECORD_COUNT = 5;

  private final RandomChoices random;
  private final ExpressionGenerator expressions;
  private final IndexExpressions indices;
  private final boolean hasSharedMemory;
  private final int partCount;
  private final int itemCount;
  private final int tableLength;
  private final boolean hasVectorMember;

  /** The writable records in scope. */
  private final List<String> records =
      new ArrayList<>(List.of("record0", "record1", "records[id]"));

  AggregateStatements(
      RandomChoices random,
      ExpressionGenerator expressions,
      IndexExpressions indices,
      StageTemplate stage) {
    this.random = random;
    this.expressions = expressions;
    this.indices = indices;
    hasSharedMemory = stage.hasWorkgroup();
    partCount = random.nextOneIn(2) ? 2 : random.nextIntInclusive(3, 6);
    itemCount =
        random.nextOneIn(8) ? random.nextIntInclusive(9, 18) : random.nextIntInclusive(2, 4);
    tableLength = random.nextIntInclusive(3, 20);
    hasVectorMember = itemCount <= 4 && random.nextOneIn(4);
    if (hasSharedMemory) {
      records.add(SHARED_RECORD);
    }
  }

  List<Statement> generateDeclarations() {
    String types =
        DECLARATIONS
            .replace("PART_COUNT", partCount + "u")
            .replace("ITEM_COUNT", itemCount + "u")
            .replace("EXTRA_MEMBER", hasVectorMember ? "uvec3 triple;" : "")
            .replace("EXTRA_TERM", hasVectorMember ? "+ r.items[i].triple[i % 3u]" : "");
    int valueCount = random.nextOneIn(2) ? 2 : 100;
    String entries =
        IntStream.range(0, tableLength)
            .mapToObj(_ ->
                "uvec3(%d, %d, %d)"
                    .formatted(
                        random.nextInt(valueCount),
                        random.nextInt(valueCount),
                        random.nextInt(valueCount)))
            .collect(Collectors.joining(", "));
    return List.of(
        ofRequired(types),
        ofRequired(hasSharedMemory ? "shared Record sharedRecords[gl_WorkGroupSize.x];" : ""),
        ofRequired("const uvec3 triples[] = uvec3[](" + entries + ");"));
  }

  Statement generateInitialization() {
    return ofRequired(
        "record0 = inputRecords[id]; record1 = uniformRecord;"
            + (hasSharedMemory ? " " + SHARED_RECORD + " = inputRecords[id + 1u];" : ""));
  }

  /** Generates a uint expression that depends on each record that is not in a buffer. */
  String generateHash() {
    return "hashRecord(record0) + 3u * hashRecord(record1)"
        + (hasSharedMemory ? " + 5u * hashRecord(" + SHARED_RECORD + ")" : "");
  }

  /**
   * Generates one statement.
   *
   * @param variable a writable uint
   * @param nestedBody generates the statements that run while a local copy is in scope
   */
  Statement generateStatement(String variable, Supplier<List<Statement>> nestedBody) {
    return switch (random.nextInt(8)) {
      case 0, 1 -> generateLocalCopy(variable, nestedBody);
      case 2 -> ofLine(generateAssignment());
      case 3 -> ofLine(generateCall(variable));
      case 4 -> ofLine(generateStore(random.chooseElement(records)));
      case 5 -> ofLine(variable + " += " + generateScalar(chooseSource()) + ";");
      case 6 ->
          ofLine(
              "%s += triples[%s].%s;"
                  .formatted(
                      variable,
                      indices.generateIndex(tableLength),
                      random.chooseElement("x", "y", "z")));
      default ->
          ofLine(
              indices.generateAdjacentAccesses(
                  generateItem(random.chooseElement(records)) + ".parts[$i]", partCount, variable));
    };
  }

  private Statement generateLocalCopy(String variable, Supplier<List<Statement>> nestedBody) {
    String source = chooseSource();
    String copy = "copy" + records.size();
    List<Statement> body = new ArrayList<>();
    if (records.contains(source) && !random.nextOneIn(3)) {
      body.add(ofLine(generateStore(source)));
    }
    if (random.nextOneIn(3)) {
      body.add(ofLine(generateStore(copy)));
    }
    records.add(copy);
    if (random.nextOneIn(2)) {
      body.addAll(nestedBody.get());
    }
    records.removeLast();
    body.add(ofLine(variable + " += " + generateScalar(copy) + ";"));
    if (random.nextOneIn(3)) {
      body.add(ofLine(random.chooseElement(records) + " = " + copy + ";"));
    }
    return ofBlock("{ Record " + copy + " = " + source + ";", body, "}");
  }

  private String generateAssignment() {
    String destination = random.chooseElement(records);
    String source = chooseSource();
    return switch (random.nextInt(4)) {
      case 0 -> destination + " = " + source + ";";
      case 1 -> destination + ".items = " + source + ".items;";
      case 2 -> generateItem(destination) + " = " + generateItem(source) + ";";
      default -> generateItem(destination) + ".parts = " + generateItem(source) + ".parts;";
    };
  }

  private String generateCall(String variable) {
    String call =
        random.chooseElement(
            "%1$s += readItem(%3$s.items, %4$s);",
            "%2$s = replaceKey(%3$s, %4$s, %1$s);",
            "%1$s += writeCopy(%3$s, %4$s, %5$s);",
            "%1$s += writeSources(%3$s, %4$s, %5$s);",
            "swapItems(%2$s, %4$s, %5$s);");
    return call.formatted(
        variable,
        random.chooseElement(records),
        chooseSource(),
        "uint(" + indices.generateIndex(itemCount) + ")",
        "uint(" + indices.generateIndex(itemCount) + ")");
  }

  private String generateStore(String record) {
    return generateScalar(record)
        + " = "
        + expressions.generateValue(GlslScalarType.UINT, false)
        + ";";
  }

  private String chooseSource() {
    return switch (random.nextInt(6)) {
      case 0 -> "uniformRecord";
      case 1 -> "inputRecords[" + indices.generateIndex(INPUT_RECORD_COUNT) + "]";
      default -> random.chooseElement(records);
    };
  }

  private String generateItem(String record) {
    return record + ".items[" + indices.generateIndex(itemCount) + "]";
  }

  private String generateScalar(String record) {
    return switch (random.nextInt(6)) {
      case 0 -> record + ".tag";
      case 1, 2 -> generateItem(record) + ".parts[" + indices.generateIndex(partCount) + "]";
      case 3 -> generateItem(record) + (hasVectorMember ? ".triple.z" : ".parts[1]");
      default -> generateItem(record) + ".key";
    };
  }
}
