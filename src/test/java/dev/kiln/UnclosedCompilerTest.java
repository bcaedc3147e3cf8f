package dev.kiln;

import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kiln.testing.Command;
import dev.kiln.testing.Corpus;
import dev.kiln.testing.NativeMemoryTracking;
import java.util.ArrayList;
import java.util.List;
import javax.management.JMException;
import org.junit.jupiter.api.Test;

class UnclosedCompilerTest {
  private static final int COMPILER_COUNT = 20;
  private static final int MAX_COLLECTION_COUNT = 200;

  @Test
  void freesNativeMemoryWhenCollected() {
    List<String> command = new ArrayList<>(Command.buildJavaCommand(ChildProcess.class));
    command.add(1, NativeMemoryTracking.JVM_OPTION);
    Command.run(command).assertSuccess();
  }

  static final class ChildProcess {
    private ChildProcess() {}

    static void main() throws JMException, InterruptedException {
      byte[] spirv = Corpus.readModule("pbr/forward.frag");
      CompileOptions options = CompileOptions.of(Gpu.TGL);
      try (Compiler retained = new Compiler()) {
        retained.compile(spirv, options);
        long limit = NativeMemoryTracking.getArenaBytes() + retained.memoryInUse() / 2;
        for (int i = 0; i < COMPILER_COUNT; i++) {
          new Compiler().compile(spirv, options);
        }
        for (int i = 0;
            i < MAX_COLLECTION_COUNT && NativeMemoryTracking.getArenaBytes() > limit;
            i++) {
          System.gc();
          Thread.sleep(20);
        }
        long actual = NativeMemoryTracking.getArenaBytes();
        assertTrue(actual <= limit, actual + " bytes are allocated, expected at most " + limit);
        assertTrue(retained.compile(spirv, options).verify().isEmpty());
      }
    }
  }
}
