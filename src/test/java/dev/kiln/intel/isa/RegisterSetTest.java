package dev.kiln.intel.isa;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.kiln.intel.device.DeviceInfo;
import java.util.Random;
import org.junit.jupiter.api.Test;

class RegisterSetTest {
  private static final int REGISTER_COUNT = DeviceInfo.MAX_REGISTER_COUNT;

  @Test
  void findsExactlyTheRangeStartsWhereBlockFits() {
    Random random = new Random(1);
    for (int iteration = 0; iteration < 2000; iteration++) {
      RegisterSet free = new RegisterSet();
      free.addRange(0, REGISTER_COUNT);
      for (int allocatedCount = random.nextInt(30); allocatedCount > 0; allocatedCount--) {
        free.remove(random.nextInt(REGISTER_COUNT));
      }
      int length = 1 + random.nextInt(32);
      int limit = 100 + random.nextInt(REGISTER_COUNT - 99);
      RegisterSet rangeStarts = new RegisterSet();
      rangeStarts.setToRangeStarts(free, length, limit);
      for (int first = 0; first < REGISTER_COUNT; first++) {
        boolean fits = first + length <= limit;
        for (int i = 0; fits && i < length; i++) {
          fits = free.contains(first + i);
        }
        assertEquals(fits, rangeStarts.contains(first), "length " + length + " at r" + first);
      }
    }
  }

  @Test
  void prefersUnpairedRegisterForSingleAllocation() {
    RegisterSet free = new RegisterSet();
    free.addRange(0, REGISTER_COUNT);
    free.remove(70);
    free.preferUnpaired();
    assertEquals(71, free.findNext(0));
    assertEquals(71, free.findLast());
  }
}
