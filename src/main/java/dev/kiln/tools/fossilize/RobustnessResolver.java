package dev.kiln.tools.fossilize;

import static dev.kiln.tools.fossilize.FossilizeJson.findExtension;

import dev.kiln.tools.fossilize.FossilizeDatabase.Entry;
import dev.kiln.tools.fossilize.FossilizeDatabase.Tag;
import dev.kiln.tools.fossilize.FossilizeJson.Document;
import dev.kiln.tools.fossilize.FossilizeJson.Extension;
import dev.kiln.tools.fossilize.FossilizeJson.Pipeline;
import dev.kiln.tools.fossilize.FossilizeJson.ShaderStage;
import java.io.IOException;

/** Derives from an archive's device features and pipelines which stages need robust access. */
final class RobustnessResolver {
  private static final int ROBUSTNESS_INFO = 1000068000;
  private static final int ROBUSTNESS_DEVICE_DEFAULT = 0;
  private static final int ROBUSTNESS_DISABLED = 1;

  private boolean deviceIsRobust;
  private boolean deviceHasRobustImages;
  private boolean deviceHasNullDescriptors;

  RobustnessResolver(FossilizeDatabase database) throws IOException {
    for (Entry application : database.getEntries(Tag.APPLICATION).values()) {
      FossilizeJson.Features features =
          Document.parse(application, application.readPayload()).physicalDeviceFeatures();
      if (features != null) {
        addFeatures(application, features);
      }
    }
  }

  private void addFeatures(Entry application, FossilizeJson.Features features) throws IOException {
    if (features.pNext() != null && features.pNext().contains(null)) {
      throw application.createCorruptionException(
          "has an element without a value in its feature list");
    }
    deviceIsRobust |= features.robustBufferAccess() != 0;
    for (Extension extension : FossilizeJson.getElements(features.pNext())) {
      deviceHasRobustImages |=
          extension.robustImageAccess() != 0 || extension.robustImageAccess2() != 0;
      deviceHasNullDescriptors |= extension.nullDescriptor() != 0;
    }
  }

  boolean needsRobustAccess(Pipeline pipeline, ShaderStage stage) {
    // Only robust code has the buffer size checks that a null descriptor requires.
    return deviceHasNullDescriptors || isRobust(pipeline, stage);
  }

  private boolean isRobust(Pipeline pipeline, ShaderStage stage) {
    return findExtension(stage.pNext(), ROBUSTNESS_INFO)
        .or(() -> findExtension(pipeline.pNext(), ROBUSTNESS_INFO))
        .map(info ->
            isRobust(info.storageBuffers(), deviceIsRobust)
                || isRobust(info.uniformBuffers(), deviceIsRobust)
                || isRobust(info.images(), deviceHasRobustImages))
        .orElse(deviceIsRobust || deviceHasRobustImages);
  }

  private static boolean isRobust(int behavior, boolean deviceDefault) {
    return behavior == ROBUSTNESS_DEVICE_DEFAULT ? deviceDefault : behavior != ROBUSTNESS_DISABLED;
  }
}
