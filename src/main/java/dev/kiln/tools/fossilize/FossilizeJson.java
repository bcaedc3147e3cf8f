package dev.kiln.tools.fossilize;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import com.google.gson.JsonParseException;
import dev.kiln.tools.io.ErrorMessages;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Fossilize's JSON schema, whose names are those of the Vulkan structures. Absent members are null.
 */
final class FossilizeJson {
  private static final Gson GSON = new Gson();

  private FossilizeJson() {}

  /** A payload's JSON. Each of its maps has one member, named by the entry's hash. */
  record Document(
      @Nullable Features physicalDeviceFeatures,
      @Nullable Map<String, ShaderModule> shaderModules,
      @Nullable Map<String, RenderPass> renderPasses,
      @Nullable Map<String, RenderPass> renderPasses2,
      @Nullable Map<String, Pipeline> graphicsPipelines,
      @Nullable Map<String, Pipeline> computePipelines) {
    /** The JSON ends at a NUL if binary data follows it. */
    static Document parse(FossilizeDatabase.Entry entry, byte[] payload) throws IOException {
      try {
        return requireMember(
            GSON.fromJson(new String(payload, 0, findTextLength(payload), UTF_8), Document.class),
            "content");
      } catch (JsonParseException | NumberFormatException e) {
        throw entry.createCorruptionException("is not Fossilize's JSON");
      }
    }

    static int findTextLength(byte[] payload) {
      int length = 0;
      while (length < payload.length && payload[length] != 0) {
        length++;
      }
      return length;
    }
  }

  record Features(int robustBufferAccess, @Nullable List<Extension> pNext) {}

  record ShaderModule(long codeSize, int varintOffset, int varintSize, @Nullable String code) {}

  record RenderPass(@Nullable List<Subpass> subpasses) {}

  record Subpass(@Nullable List<Attachment> colorAttachments) {}

  record Attachment(long attachment) {}

  /** A compute pipeline uses {@code stage}; a graphics pipeline uses the remaining components. */
  record Pipeline(
      @Nullable ShaderStage stage,
      @Nullable List<ShaderStage> stages,
      @Nullable String renderPass,
      int subpass,
      @Nullable Multisample multisampleState,
      @Nullable Rasterization rasterizationState,
      @Nullable Patches tessellationState,
      @Nullable Blending colorBlendState,
      @Nullable Dynamic dynamicState,
      @Nullable List<Extension> pNext) {}

  record ShaderStage(
      int flags,
      int stage,
      @Nullable String module,
      @Nullable String name,
      @Nullable Specialization specializationInfo,
      @Nullable List<Extension> pNext) {}

  record Specialization(@Nullable String data, @Nullable List<MapEntry> mapEntries) {}

  record MapEntry(long constantID, int offset, int size) {}

  record Multisample(
      int rasterizationSamples,
      int sampleShadingEnable,
      double minSampleShading,
      int alphaToCoverageEnable) {}

  record Rasterization(@Nullable List<Extension> pNext) {}

  record Extent(int width, int height) {}

  record Patches(int patchControlPoints) {}

  record Blending() {}

  record Dynamic(@Nullable List<Integer> dynamicState) {}

  /** Any structure of a pNext chain. {@code sType} determines which components are valid. */
  record Extension(
      int sType,
      int requiredSubgroupSize,
      int storageBuffers,
      int uniformBuffers,
      int images,
      int nullDescriptor,
      int robustImageAccess,
      int robustImageAccess2,
      long flags,
      int conservativeRasterizationMode,
      @Nullable Extent fragmentSize,
      @Nullable List<Integer> combinerOps,
      @Nullable List<Long> colorAttachmentLocations,
      @Nullable List<Long> colorAttachmentFormats) {}

  static <T> T requireMember(@Nullable T member, String name) throws IOException {
    if (member == null) {
      throw new IOException("the archive is missing the " + ErrorMessages.replaceControls(name));
    }
    return member;
  }

  static <T> T requireSingleEntry(@Nullable Map<String, T> members, String name)
      throws IOException {
    return requireMember(
        members == null || members.size() != 1 ? null : members.values().iterator().next(), name);
  }

  static Optional<Extension> findExtension(@Nullable List<Extension> chain, int type) {
    return getElements(chain).stream().filter(structure -> structure.sType() == type).findFirst();
  }

  /** Returns {@code list}, or an empty list if it is null. Rejects null elements. */
  static <T> List<T> getElements(@Nullable List<T> list) {
    if (list != null && list.contains(null)) {
      throw new IllegalArgumentException("a list in the archive has an element without a value");
    }
    return list == null ? List.of() : list;
  }
}
