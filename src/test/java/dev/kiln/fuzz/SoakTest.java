package dev.kiln.fuzz;

import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.testing.Command;
import dev.kiln.testing.NativeMemoryTracking;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class SoakTest {
  private static final int COMPILE_COUNT = Integer.getInteger("kiln.compiles", 20_000);

  @Test
  void keepsMemoryAndOutputConstantAcrossReuse() {
    List<String> command = new ArrayList<>(Command.buildJavaCommand(Soak.class, COMPILE_COUNT));
    command.add(1, NativeMemoryTracking.JVM_OPTION);
    command.remove("-XX:TieredStopAtLevel=1");
    String report = Command.run(command).assertSuccess().out();
    System.out.print(report);
    assertTrue(report.startsWith("compiles=" + COMPILE_COUNT), report);
  }
}
