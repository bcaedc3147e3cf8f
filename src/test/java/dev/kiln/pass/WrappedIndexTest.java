package dev.kiln.pass;

import dev.kiln.amber.AmberAssertions;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.Objects;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Indices that are in bounds although the terms of their byte offsets wrap. */
class WrappedIndexTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "index-adjacent-across-sign-bit.amber",
        "index-biased-store.amber",
        "index-exact-divide-5-constant-12.amber",
        "index-table-wrapped-bias.amber",
        "index-wrapped-row.amber"
      })
  void accessesTheIndexedElement(String name) throws IOException {
    try (InputStream script = Objects.requireNonNull(getClass().getResourceAsStream(name))) {
      AmberAssertions.assertPassesOnAllTargets(
          new String(script.readAllBytes(), StandardCharsets.UTF_8));
    }
  }
}
