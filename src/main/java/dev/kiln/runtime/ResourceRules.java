package dev.kiln.runtime;

import dev.kiln.CompiledShader;
import dev.kiln.Gpu;
import dev.kiln.elf.Binding;
import dev.kiln.elf.ComputeState;
import dev.kiln.elf.Metadata;
import dev.kiln.image.ImageViewType;
import dev.kiln.image.Sampler;
import dev.kiln.runtime.DeviceException.Kind;
import dev.kiln.runtime.backend.DeviceLimits;
import dev.kiln.runtime.backend.ImageLayout;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/**
 * Rejects the shaders, images and samplers that Level Zero cannot express. The simulator applies
 * the same rules, so that a program that runs on it also runs on a GPU.
 */
final class ResourceRules {
  private static final Pattern IMAGE_FORMATS =
      Pattern.compile(
          "R(8|16|32)(G\\1(B\\1A\\1)?)?_(UINT|SINT|UNORM|SNORM|SFLOAT)|A2B10G10R10_(UNORM|UINT)_PACK32|B10G11R11_UFLOAT_PACK32");

  private ResourceRules() {}

  static ComputeState checkShader(CompiledShader shader, Gpu gpu) {
    if (!gpu.canRun(shader.device())) {
      List<String> targets =
          Arrays.stream(Gpu.values())
              .filter(target -> target.canRun(shader.device()))
              .map(Gpu::shortName)
              .toList();
      throw new DeviceException(
          Kind.WRONG_GPU,
          "the shader was compiled for %s, but the device is %s"
              .formatted(targets, gpu.shortName()));
    }
    Metadata metadata = shader.metadata();
    if (!(metadata.stage() instanceof ComputeState state)) {
      throw new DeviceException(
          Kind.UNSUPPORTED,
          "the shader's stage is "
              + metadata.stage().kind()
              + ", but only compute shaders can be loaded");
    }
    if (metadata.execution().rayStackSets() > 0) {
      throw new DeviceException(
          Kind.UNSUPPORTED,
          "ray queries are not supported, because the runtime cannot build acceleration"
              + " structures");
    }
    for (Binding binding : metadata.bindings()) {
      if (binding.bindless()) {
        throw new DeviceException(
            Kind.UNSUPPORTED,
            ("bindless descriptors are not supported: %s is bindless, because the shader has a"
                 + " runtime-sized descriptor array, more than 240 buffers and images, or more than"
                 + " 16 samplers")
                .formatted(formatBinding(binding)));
      }
    }
    return state;
  }

  static String formatBinding(Binding binding) {
    return "the %s at set %d, binding %d"
        .formatted(
            binding.kind().name().toLowerCase(Locale.ROOT).replace('_', ' '),
            binding.set(),
            binding.binding());
  }

  static void checkWorkgroupSize(int x, int y, int z, DeviceDescription device) {
    if (x < 1 || y < 1 || z < 1) {
      throw new IllegalArgumentException(
          "the workgroup size %d x %d x %d must be positive".formatted(x, y, z));
    }
    if ((double) x * y * z > device.maxWorkgroupInvocations()) {
      throw new DeviceException(
          Kind.WORKGROUP_TOO_LARGE,
          "the workgroup size is %d x %d x %d, but %s allows at most %d invocations"
              .formatted(x, y, z, device.name(), device.maxWorkgroupInvocations()));
    }
  }

  static void checkImage(ImageLayout layout, DeviceLimits limits) {
    ImageViewType type = layout.type();
    if (type.isCube()) {
      throw new DeviceException(
          Kind.UNSUPPORTED, "cube images are not supported; bind a storage cube as a PLANE_ARRAY");
    }
    if (!IMAGE_FORMATS.matcher(layout.format().name()).matches()) {
      throw new DeviceException(
          Kind.UNSUPPORTED, "the image format " + layout.format() + " is not supported");
    }
    int maxExtent =
        type == ImageViewType.VOLUME ? limits.maxVolumeExtent() : limits.maxImageExtent();
    checkExtent(type, "width", layout.width(), maxExtent);
    checkExtent(type, "height", layout.height(), type.axes() > 1 ? maxExtent : 1);
    checkExtent(
        type,
        "depthOrLayers",
        layout.depthOrLayers(),
        type.isArray() ? limits.maxLayerCount() : type.axes() > 2 ? maxExtent : 1);
  }

  private static void checkExtent(ImageViewType type, String name, int extent, int maxExtent) {
    if (extent < 1 || extent > maxExtent) {
      String message =
          "%s is %d, but must be from 1 to %d for the image type %s"
              .formatted(name, extent, maxExtent, type);
      throw extent < 1 || maxExtent == 1
          ? new IllegalArgumentException(message)
          : new DeviceException(Kind.UNSUPPORTED, message);
    }
  }

  static void checkSampler(Sampler sampler) {
    Sampler.AddressMode mode = sampler.addressModes().getFirst();
    if (sampler.magnification() != sampler.minification()) {
      throw createSamplerException("different magnification and minification filters");
    }
    if (sampler.addressModes().stream().anyMatch(axisMode -> axisMode != mode)) {
      throw createSamplerException("different address modes " + sampler.addressModes());
    }
    if (mode == Sampler.AddressMode.MIRROR_CLAMP_TO_EDGE) {
      throw createSamplerException("the address mode " + mode);
    }
    if (mode == Sampler.AddressMode.CLAMP_TO_BORDER
        && sampler.border() != Sampler.Border.TRANSPARENT_BLACK) {
      throw createSamplerException("the border color " + sampler.border());
    }
  }

  private static DeviceException createSamplerException(String feature) {
    return new DeviceException(Kind.UNSUPPORTED, "a sampler with " + feature + " is not supported");
  }
}
