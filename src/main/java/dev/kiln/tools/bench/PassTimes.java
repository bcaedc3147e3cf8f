package dev.kiln.tools.bench;

import it.unimi.dsi.fastutil.objects.Object2LongOpenHashMap;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongSupplier;

/** The time of each pass in one iteration: that between its notification and the previous one. */
final class PassTimes {
  private final Object2LongOpenHashMap<String> nanos = new Object2LongOpenHashMap<>();
  private final List<String> passOrder;
  private final LongSupplier clock;
  private final List<String> passesOfShader = new ArrayList<>();
  private long lastTimestamp;

  /** Inserts each pass that is missing from {@code passOrder} after those that preceded it. */
  PassTimes(LongSupplier clock, List<String> passOrder) {
    this.clock = clock;
    this.passOrder = passOrder;
  }

  void startTimer() {
    passesOfShader.clear();
    lastTimestamp = clock.getAsLong();
  }

  void recordPass(String pass) {
    long now = clock.getAsLong();
    if (!nanos.containsKey(pass) && !passOrder.contains(pass)) {
      passOrder.add(
          passesOfShader.stream().mapToInt(passOrder::indexOf).max().orElse(-1) + 1, pass);
    }
    nanos.addTo(pass, now - lastTimestamp);
    passesOfShader.add(pass);
    lastTimestamp = now;
  }

  long getNanos(String pass) {
    return nanos.getLong(pass);
  }
}
