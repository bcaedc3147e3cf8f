package dev.kiln.internal;

import dev.kiln.CompileException;
import dev.kiln.EntryPoint;
import dev.kiln.spirv.SpirvTranslator;
import java.util.List;
import java.util.stream.IntStream;

/** Finds entry points in the module that a translator has loaded. */
final class EntryPointSelector {
  private EntryPointSelector() {}

  static List<EntryPoint> listEntryPoints(SpirvTranslator module) {
    return IntStream.range(0, module.entryPointCount())
        .mapToObj(index ->
            new EntryPoint(module.getEntryPointName(index), module.getEntryPointStage(index)))
        .toList();
  }

  /** Returns the index of the one entry point that matches {@code options}. */
  static int selectEntryPoint(SpirvTranslator module, PipelineOptions options) {
    int selectedIndex = -1;
    for (int index = 0; index < module.entryPointCount(); index++) {
      if (matchesOptions(module, index, options)) {
        if (selectedIndex >= 0) {
          throw createSelectionError(module, "multiple entry points match");
        }
        selectedIndex = index;
      }
    }
    if (selectedIndex < 0) {
      String name = options.entryName();
      if (name != null) {
        module.rejectUnsupportedEntryPoint(name);
      }
      throw createSelectionError(
          module,
          options.entryName() == null
              ? "no entry point to compile"
              : "no entry point matches '" + options.entryName() + "'");
    }
    return selectedIndex;
  }

  private static boolean matchesOptions(
      SpirvTranslator module, int index, PipelineOptions options) {
    String name = options.entryName();
    return (name == null || module.hasEntryPointName(index, name))
        && (options.entryStage() == null
            || options.entryStage() == module.getEntryPointStage(index));
  }

  private static CompileException createSelectionError(SpirvTranslator module, String message) {
    List<String> names =
        IntStream.range(0, module.entryPointCount()).mapToObj(module::getEntryPointName).toList();
    return ApiAccess.get()
        .createException(
            CompileException.Kind.ENTRY_POINT,
            message + "; the module's entry points are " + names);
  }
}
