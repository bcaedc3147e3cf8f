package dev.kiln.tools.exec.graphics;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.elf.Tessellation;
import dev.kiln.elf.Tessellation.Domain;
import dev.kiln.elf.Tessellation.Spacing;
import dev.kiln.image.TexelConversions;
import dev.kiln.tools.exec.BuiltInVariable;
import dev.kiln.tools.exec.Point;
import dev.kiln.tools.exec.Varyings;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class TessellatorTest {
  private static Tessellator tessellatePatch(Domain domain, Spacing spacing, float... levels) {
    return new Tessellator(
        new Tessellation(domain, spacing, Tessellation.Winding.CLOCKWISE, false, 0),
        new Varyings()
            .set(
                BuiltInVariable.TESS_LEVEL_OUTER, TexelConversions.toBits(Arrays.copyOf(levels, 4)))
            .set(BuiltInVariable.TESS_LEVEL_INNER, TexelConversions.toBits(levels[4], levels[5])));
  }

  @ParameterizedTest
  @EnumSource(names = {"EQUAL", "FRACTIONAL_EVEN", "FRACTIONAL_ODD"})
  void tilesDomainWithClockwiseTriangles(Spacing spacing) {
    var random = new Random(1);
    for (int iteration = 0; iteration < 200; iteration++) {
      float[] levels = new float[6];
      for (int i = 0; i < levels.length; i++) {
        levels[i] = random.nextBoolean() ? 1 : random.nextFloat(0.5f, 9);
      }
      Domain domain = iteration % 2 == 0 ? Domain.QUADS : Domain.TRIANGLES;
      Tessellator result = tessellatePatch(domain, spacing, levels);
      List<Point> points =
          result.getCoordinates().stream().map(c -> new Point(c[0], c[1])).toList();
      double doubledArea = 0;
      for (List<Integer> triangle : result.getPrimitives()) {
        double area = SampleCoverage.computeSignedArea(triangle.stream().map(points::get).toList());
        assertTrue(area > -1e-4, Arrays.toString(levels));
        doubledArea += area;
      }
      assertEquals(domain == Domain.QUADS ? 2 : 1, doubledArea, 1e-3, Arrays.toString(levels));
    }
  }

  @Test
  void generatesSpecifiedPrimitiveCounts() {
    assertEquals(
        13,
        tessellatePatch(Domain.TRIANGLES, Spacing.EQUAL, 3, 3, 3, 0, 3, 0).getPrimitives().size());
    assertEquals(
        19,
        tessellatePatch(Domain.TRIANGLES, Spacing.EQUAL, 4, 4, 4, 0, 4, 0).getCoordinates().size());
    assertEquals(
        12, tessellatePatch(Domain.QUADS, Spacing.EQUAL, 2, 3, 2, 3, 3, 2).getPrimitives().size());
    assertEquals(
        6,
        tessellatePatch(Domain.ISOLINES, Spacing.FRACTIONAL_ODD, 2, 2, 0, 0, 0, 0)
            .getPrimitives()
            .size());
    assertEquals(
        0, tessellatePatch(Domain.QUADS, Spacing.EQUAL, 1, 0, 1, 1, 1, 1).getPrimitives().size());
  }
}
