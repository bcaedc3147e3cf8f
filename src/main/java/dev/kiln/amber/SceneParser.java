package dev.kiln.amber;

import dev.kiln.tools.exec.scene.AffineTransform;
import dev.kiln.tools.exec.scene.Geometry;
import dev.kiln.tools.exec.scene.Scene;
import dev.kiln.tools.exec.scene.Vector3;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Parses the ACCELERATION_STRUCTURE statement of AmberScript. */
final class SceneParser {
  private static final long FIRST_ADDRESS = 0x1000_0000_0000L;
  private static final long ADDRESS_SPACING = 1L << 32;
  private static final int MAX_INDEX = (1 << 24) - 1;
  private static final int FULL_MASK = 0xff;
  private static final int COLUMN_COUNT = 4;

  private static final int OPAQUE_GEOMETRY = 1;
  private static final Map<String, Integer> GEOMETRY_FLAGS =
      Map.of("OPAQUE", OPAQUE_GEOMETRY, "NO_DUPLICATE_ANY_HIT", 2);

  /** The flags of opacity micromaps have no effect, because a script cannot declare one. */
  private static final Map<String, Integer> INSTANCE_FLAGS =
      Map.of(
          "TRIANGLE_FACING_CULL_DISABLE", Scene.Instance.DISABLE_FACE_CULLING,
          "TRIANGLE_FLIP_FACING", Scene.Instance.FLIP_FACING,
          "FORCE_OPAQUE", Scene.Instance.FORCE_OPAQUE,
          "FORCE_NO_OPAQUE", Scene.Instance.FORCE_NON_OPAQUE,
          "FORCE_OPACITY_MICROMAP_2_STATE", 0,
          "DISABLE_OPACITY_MICROMAPS", 0);

  private final Tokenizer tokens;
  private final Script script;
  private final SymbolTable<List<Geometry>> bottomLevels =
      new SymbolTable<>("bottom-level acceleration structure");

  SceneParser(Tokenizer tokens, Script script) {
    this.tokens = tokens;
    this.script = script;
  }

  void parseAccelerationStructure() {
    boolean isTopLevel = tokens.accept("TOP_LEVEL");
    if (!isTopLevel) {
      tokens.expect("BOTTOM_LEVEL");
    }
    String name = tokens.next("an acceleration structure's name");
    if (isTopLevel) {
      List<Scene.Instance> instances = new ArrayList<>();
      while (tokens.continueBlock()) {
        instances.add(parseInstance());
      }
      long address = FIRST_ADDRESS + script.scenes.size() * ADDRESS_SPACING;
      script.scenes.put(script.sceneAddresses.declare(name, address), new Scene(instances));
    } else {
      List<Geometry> geometries = new ArrayList<>();
      while (tokens.continueBlock()) {
        geometries.add(parseGeometry());
      }
      bottomLevels.declare(name, geometries);
    }
  }

  private Geometry parseGeometry() {
    tokens.expect("GEOMETRY");
    boolean isProcedural = tokens.accept("AABBS");
    if (!isProcedural) {
      tokens.expect("TRIANGLES");
    }
    int flags = 0;
    List<Float> coordinates = new ArrayList<>();
    while (tokens.continueBlock()) {
      if (tokens.accept("FLAGS")) {
        flags |= parseFlags(GEOMETRY_FLAGS);
      } else {
        coordinates.add(parseCoordinate());
      }
    }
    int primitiveSize = (isProcedural ? 2 : 3) * Vector3.AXIS_COUNT;
    if (coordinates.size() % primitiveSize != 0) {
      throw new ScriptException(
          "the geometry has %d coordinates, but each primitive needs %d"
              .formatted(coordinates.size(), primitiveSize));
    }
    List<Vector3> points = new ArrayList<>();
    for (int i = 0; i < coordinates.size(); i += Vector3.AXIS_COUNT) {
      points.add(new Vector3(coordinates.get(i), coordinates.get(i + 1), coordinates.get(i + 2)));
    }
    return new Geometry(isProcedural, (flags & OPAQUE_GEOMETRY) != 0, points);
  }

  private Scene.Instance parseInstance() {
    boolean hasOptions = !tokens.accept("BLAS_INSTANCE");
    tokens.expect(hasOptions ? "BOTTOM_LEVEL_INSTANCE" : "USE");
    List<Geometry> geometries = bottomLevels.parseReference(tokens);
    AffineTransform transform = AffineTransform.IDENTITY;
    int index = 0;
    int mask = FULL_MASK;
    int offset = 0;
    int flags = 0;
    while (hasOptions && tokens.continueBlock()) {
      String option = tokens.next("an option");
      switch (option) {
        case "INDEX" -> index = tokens.parseInteger("an index", 0, MAX_INDEX);
        case "OFFSET" -> offset = tokens.parseInteger("an offset", 0, MAX_INDEX);
        case "MASK" -> mask = tokens.parseInteger("a mask", 0, FULL_MASK);
        case "FLAGS" -> flags = parseFlags(INSTANCE_FLAGS);
        case "TRANSFORM" -> transform = parseTransform();
        default -> throw new ScriptException("unknown instance option '" + option + "'");
      }
    }
    return new Scene.Instance(geometries, transform, index, mask, offset, flags);
  }

  /** The flags are on the rest of the line or, if that is empty, in a block. */
  private int parseFlags(Map<String, Integer> names) {
    boolean isBlock = !tokens.hasNext();
    int flags = 0;
    while (isBlock ? tokens.continueBlock() : tokens.hasNext()) {
      if (tokens.isAtLiteral()) {
        flags |= tokens.parseInteger("flags", 0, FULL_MASK);
      } else {
        String name = tokens.next("a flag");
        Integer flag = names.get(name);
        if (flag == null) {
          throw new ScriptException("unknown flag '" + name + "'");
        }
        flags |= flag;
      }
    }
    return flags;
  }

  private AffineTransform parseTransform() {
    List<Float> elements = new ArrayList<>();
    while (tokens.continueBlock()) {
      elements.add(parseCoordinate());
    }
    if (elements.size() != COLUMN_COUNT * Vector3.AXIS_COUNT) {
      throw new ScriptException("the transform has " + elements.size() + " elements, expected 12");
    }
    var transform =
        new AffineTransform(
            getColumn(elements, 0),
            getColumn(elements, 1),
            getColumn(elements, 2),
            getColumn(elements, 3));
    if (transform.computeDeterminant() == 0) {
      throw new ScriptException("the transform is not invertible");
    }
    return transform;
  }

  private static Vector3 getColumn(List<Float> rowMajorElements, int column) {
    return Vector3.of(row -> rowMajorElements.get(row * COLUMN_COUNT + column));
  }

  private float parseCoordinate() {
    float coordinate = tokens.parseFloat();
    if (!Float.isFinite(coordinate)) {
      throw new ScriptException("the coordinate " + coordinate + " is not finite");
    }
    return coordinate;
  }
}
