/* Image types, formats, copies and samplers. */
#include "checks.h"

#define FORMAT(layout, type) \
  ((ze_image_format_t){ZE_IMAGE_FORMAT_LAYOUT_##layout, ZE_IMAGE_FORMAT_TYPE_##type, 0, 1, 2, 3})

static ze_image_handle_t create_image(ze_image_desc_t description) {
  ze_image_handle_t image;
  description.stype = ZE_STRUCTURE_TYPE_IMAGE_DESC;
  description.flags = ZE_IMAGE_FLAG_KERNEL_WRITE;
  CHECK(zeImageCreate(gpu.context, gpu.device, &description, &image));
  return image;
}

static ze_image_handle_t create_2d_image(ze_image_format_t format, uint32_t width, uint32_t height) {
  return create_image(
      (ze_image_desc_t){.type = ZE_IMAGE_TYPE_2D, .format = format, .width = width, .height = height, .depth = 1});
}

static ze_sampler_handle_t create_sampler(ze_sampler_address_mode_t mode, ze_sampler_filter_mode_t filter,
                                          bool is_normalized) {
  ze_sampler_desc_t description = {ZE_STRUCTURE_TYPE_SAMPLER_DESC, NULL, mode, filter, is_normalized};
  ze_sampler_handle_t sampler;
  CHECK(zeSamplerCreate(gpu.context, gpu.device, &description, &sampler));
  return sampler;
}

static void upload_image(ze_image_handle_t image, const void *texels) {
  CHECK(zeCommandListAppendImageCopyFromMemory(list, image, texels, NULL, NULL, 0, NULL));
  wait_for_list();
}

static void check_storage_image_and_two_samplers(void) {
  ze_image_handle_t image = create_2d_image(FORMAT(32_32_32_32, FLOAT), 32, 16);
  ze_kernel_handle_t store = load_kernel("store.comp.elf"), sample = load_kernel("sample.comp.elf");
  ze_sampler_handle_t linear = create_sampler(ZE_SAMPLER_ADDRESS_MODE_REPEAT, ZE_SAMPLER_FILTER_MODE_LINEAR, true);
  ze_sampler_handle_t nearest = create_sampler(ZE_SAMPLER_ADDRESS_MODE_CLAMP, ZE_SAMPLER_FILTER_MODE_NEAREST, true);
  SET_ARGUMENT(store, 0, image);
  run_kernel(store, 4, 2, 1);
  SET_ARGUMENT(sample, 0, results);
  SET_ARGUMENT(sample, 1, image);
  SET_ARGUMENT(sample, 2, linear);
  SET_ARGUMENT(sample, 3, image);
  SET_ARGUMENT(sample, 4, nearest);
  run_kernel(sample, 1, 1, 1);
  float expected[8] = {7.5f, 7.5f, 32, 16, 31, 8, 32, 16};
  for (int i = 0; i < 8; i++) EXPECT_EQUAL(expected[i], ((float *)results)[i]);
}

/* Each image is uploaded, copied to a second one and downloaded, and the kernel fetches one texel of the second. */
static void check_image_types(void) {
  enum { WIDTH = 5, HEIGHT = 3, SLICES = 2, MAX_TEXELS = WIDTH * HEIGHT * SLICES };
  static const struct {
    ze_image_type_t type;
    uint32_t height, depth, layers, fetched_index;
  } CASES[] = {{ZE_IMAGE_TYPE_1D, 1, 1, 0, 3},
               {ZE_IMAGE_TYPE_1DARRAY, 1, 1, SLICES, 8},
               {ZE_IMAGE_TYPE_2D, HEIGHT, 1, 0, 13},
               {ZE_IMAGE_TYPE_2DARRAY, HEIGHT, 1, SLICES, 28},
               {ZE_IMAGE_TYPE_3D, HEIGHT, SLICES, 0, 28}};
  ze_kernel_handle_t kernel = load_kernel("fetch.comp.elf");
  uint32_t *texels = allocate_host(MAX_TEXELS * 4), *downloaded = allocate_host(MAX_TEXELS * 4);
  for (unsigned i = 0; i < MAX_TEXELS; i++) texels[i] = 100 + i;
  SET_ARGUMENT(kernel, 0, results);
  for (unsigned i = 0; i < COUNT(CASES); i++) {
    ze_image_desc_t description = {.type = CASES[i].type,
                                   .format = FORMAT(32, UINT),
                                   .width = WIDTH,
                                   .height = CASES[i].height,
                                   .depth = CASES[i].depth,
                                   .arraylevels = CASES[i].layers};
    ze_image_handle_t source = create_image(description), destination = create_image(description);
    memset(downloaded, 0, MAX_TEXELS * 4);
    upload_image(source, texels);
    /* Without a region, the driver copies only the first layer between images. */
    ze_image_region_t region = {0, 0, 0, WIDTH, CASES[i].height, CASES[i].depth};
    if (CASES[i].layers) *(CASES[i].type == ZE_IMAGE_TYPE_1DARRAY ? &region.height : &region.depth) = CASES[i].layers;
    CHECK(zeCommandListAppendImageCopyRegion(list, destination, source, &region, &region, NULL, 0, NULL));
    CHECK(zeCommandListAppendBarrier(list, NULL, 0, NULL));
    CHECK(zeCommandListAppendImageCopyToMemory(list, downloaded, destination, NULL, NULL, 0, NULL));
    wait_for_list();
    unsigned texel_count = WIDTH * CASES[i].height * CASES[i].depth * (CASES[i].layers ?: 1);
    for (unsigned j = 0; j < MAX_TEXELS; j++) EXPECT_EQUAL(j < texel_count ? texels[j] : 0, downloaded[j]);
    SET_ARGUMENT(kernel, 1 + i, destination);
  }
  ze_image_handle_t mipmapped = create_image((ze_image_desc_t){
      .type = ZE_IMAGE_TYPE_2D, .format = FORMAT(32, UINT), .width = 8, .height = 8, .depth = 1, .miplevels = 3});
  SET_ARGUMENT(kernel, 6, mipmapped);
  run_kernel(kernel, 1, 1, 1);
  for (unsigned i = 0; i < COUNT(CASES); i++) EXPECT_EQUAL(texels[CASES[i].fetched_index], results[i]);
  EXPECT_EQUAL(3, results[5]);
}

static const float *sample_image(ze_kernel_handle_t kernel, ze_image_handle_t image, ze_sampler_handle_t sampler,
                                 float u, float v) {
  float coordinates[] = {u, v};
  SET_ARGUMENT(kernel, 0, results);
  SET_ARGUMENT(kernel, 1, image);
  SET_ARGUMENT(kernel, 2, sampler);
  SET_ARGUMENT(kernel, 3, coordinates);
  run_kernel(kernel, 1, 1, 1);
  return (float *)results;
}

/* The driver has a copy kernel for each texel size. */
static void check_formats(ze_kernel_handle_t kernel) {
  const struct {
    ze_image_format_t format;
    uint32_t texel[4];
    float expected[4];
  } CASES[] = {
      {FORMAT(8, UNORM), {0x33}, {0.2f, 0, 0, 1}},
      {FORMAT(8_8, SNORM), {0x817f}, {1, -1, 0, 1}},
      {FORMAT(8_8_8_8, UNORM), {0x003300ff}, {1, 0, 0.2f, 0}},
      {FORMAT(16_16, UNORM), {0xffff3333}, {0.2f, 1, 0, 1}},
      {FORMAT(10_10_10_2, UNORM), {0xc00ffc00}, {0, 1, 0, 1}},
      {FORMAT(11_11_10, FLOAT), {0x702003c0}, {1, 2, 0.5f, 1}},
      {FORMAT(16_16_16_16, FLOAT), {0x40003c00, 0x3800c000}, {1, 2, -2, 0.5f}},
      {FORMAT(32_32, FLOAT), {0x40000000, 0x40400000}, {2, 3, 0, 1}},
      {FORMAT(32_32_32_32, FLOAT), {0x40000000, 0x40400000, 0x40800000, 0x40a00000}, {2, 3, 4, 5}},
  };
  ze_sampler_handle_t sampler = create_sampler(ZE_SAMPLER_ADDRESS_MODE_CLAMP, ZE_SAMPLER_FILTER_MODE_NEAREST, true);
  for (unsigned i = 0; i < COUNT(CASES); i++) {
    ze_image_handle_t image = create_2d_image(CASES[i].format, 1, 1);
    upload_image(image, memcpy(allocate_host(16), CASES[i].texel, 16));
    const float *color = sample_image(kernel, image, sampler, 0.5f, 0.5f);
    for (int component = 0; component < 4; component++) EXPECT_EQUAL(CASES[i].expected[component], color[component]);
  }
}

static void check_address_modes(ze_kernel_handle_t kernel) {
  static const float TEXELS[] = {10, 20, 30, 40};
  static const struct {
    ze_sampler_address_mode_t mode;
    bool is_normalized;
    float u, expected;
  } CASES[] = {{ZE_SAMPLER_ADDRESS_MODE_REPEAT, true, 1.375f, 20},
               {ZE_SAMPLER_ADDRESS_MODE_MIRROR, true, 1.375f, 30},
               {ZE_SAMPLER_ADDRESS_MODE_CLAMP, true, 1.375f, 40},
               {ZE_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER, true, 1.375f, 0},
               {ZE_SAMPLER_ADDRESS_MODE_CLAMP, false, 2, 25}};
  ze_image_handle_t image = create_2d_image(FORMAT(32, FLOAT), COUNT(TEXELS), 1);
  upload_image(image, memcpy(allocate_host(sizeof TEXELS), TEXELS, sizeof TEXELS));
  for (unsigned i = 0; i < COUNT(CASES); i++) {
    ze_sampler_handle_t sampler = create_sampler(CASES[i].mode, ZE_SAMPLER_FILTER_MODE_LINEAR, CASES[i].is_normalized);
    EXPECT_EQUAL(CASES[i].expected, sample_image(kernel, image, sampler, CASES[i].u, 0.5f)[0]);
  }
}

void check_images(void) {
  ze_kernel_handle_t convert = load_kernel("convert.comp.elf");
  check_formats(convert);
  check_address_modes(convert);
  check_image_types();
  check_storage_image_and_two_samplers();
}
