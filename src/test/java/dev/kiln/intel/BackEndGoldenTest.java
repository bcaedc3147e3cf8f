package dev.kiln.intel;

import dev.kiln.Gpu;
import dev.kiln.intel.device.DeviceInfo;
import dev.kiln.intel.device.DeviceTable;
import dev.kiln.ir.PassObserver;
import dev.kiln.ir.build.IrValidatingObserver;
import dev.kiln.ir.build.Shader;
import dev.kiln.ir.text.IrParser;
import dev.kiln.memory.ColumnArena;
import dev.kiln.pass.Optimizer;
import dev.kiln.state.PipelineState;
import dev.kiln.state.SubgroupControl;
import dev.kiln.testing.GoldenFiles;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Compiles the IR of each case in {@code src/test/resources/backend} and compares the listings. The
 * options of a case are {@code after=PASS[,PASS]}, {@code targets=TARGET[,TARGET]} and {@code
 * simd=WIDTH}. Targets with the same listing share one copy of it. See {@link GoldenFiles}.
 */
class BackEndGoldenTest {
  static List<Path> listFiles() throws IOException {
    return GoldenFiles.listFiles(Path.of("src/test/resources/backend"));
  }

  @ParameterizedTest
  @MethodSource("listFiles")
  void matchesGoldenListing(Path file) throws IOException {
    GoldenFiles.assertCasesMatch(file, BackEndGoldenTest::runCase);
  }

  private static String runCase(List<String> optionList, String ir) {
    Map<String, String> options =
        optionList.stream()
            .map(option -> option.split("=", 2))
            .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1]));
    int simd = Integer.parseInt(options.getOrDefault("simd", "16"));
    StringBuilder output = new StringBuilder();
    for (String pass : options.getOrDefault("after", "emit").split(",", -1)) {
      Map<String, List<String>> targetsByListing = new LinkedHashMap<>();
      for (String target : options.getOrDefault("targets", "tgl,dg2,lnl").split(",", -1)) {
        Gpu gpu = Gpu.valueOf(target.toUpperCase(Locale.ROOT));
        String listing = compile(ir, DeviceTable.findDevice(gpu.architecture()), simd, pass);
        targetsByListing.computeIfAbsent(listing, _ -> new ArrayList<>()).add(target);
      }
      targetsByListing.forEach((listing, targets) ->
          output.append("// %s after %s\n%s".formatted(String.join(", ", targets), pass, listing)));
    }
    return output.toString();
  }

  /** Returns the listing after {@code pass}, with the column padding removed. */
  private static String compile(String ir, DeviceInfo device, int simd, String pass) {
    try (ColumnArena arena = new ColumnArena()) {
      Shader shader = new Shader(arena);
      // The back end supplies the syntax of its operations.
      var backEnd = new BackEnd(arena, shader);
      IrParser.parse(ir, shader);
      shader.setLowering(TargetLowering.computeRequiredOptions(device));
      var options =
          new BackEndOptions(
              device, simd, 0, false, PipelineState.DEFAULT, SubgroupControl.DEFAULT);
      var optimizer = new Optimizer(arena, shader);
      optimizer.setObserver(new IrValidatingObserver(shader, PassObserver.NONE));
      backEnd.lower(options);
      optimizer.runLatePasses();
      Map<String, String> listingsByPass = new HashMap<>();
      backEnd.generate(
          options,
          true,
          name -> listingsByPass.put(name, backEnd.getDumper().createPrinter().formatListing()),
          arena.newByteColumn());
      return Objects.requireNonNull(listingsByPass.get(pass), "pass " + pass + " did not run")
          .replaceAll("(?m)^ +| +$", "")
          .replaceAll(" +", " ");
    }
  }
}
