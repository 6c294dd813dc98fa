#include "random_data.hpp"

#include <cmath>
#include <functional>
#include <numeric>

namespace bench {

void RandomData::add_normal(const jf::Shape& shape, double deviation) {
  std::normal_distribution<float> normal(0, static_cast<float>(deviation));
  std::vector<float> values(std::reduce(shape.begin(), shape.end(), 1UL, std::multiplies()));
  for (float& value : values) value = normal(engine);
  arrays[numbered(prefix, count++)] = jf::asarray(values, shape);
}

void RandomData::add_filled(std::int64_t size, float value) {
  arrays[numbered(prefix, count++)] =
      jf::asarray(std::vector(static_cast<std::size_t>(size), value), {size});
}

void RandomData::add_dense(const std::vector<std::int64_t>& widths, double gain) {
  for (std::size_t at = 0; at + 1 < widths.size(); ++at) {
    add_normal({widths[at], widths[at + 1]}, std::sqrt(gain / static_cast<double>(widths[at])));
    add_filled(widths[at + 1], 0);
  }
}

void RandomData::set_images(std::int64_t batches) {
  constexpr std::int64_t kBatchSize = 128;
  constexpr int kPixels = 784;
  constexpr int kClasses = 10;
  std::uniform_int_distribution<std::int32_t> classes(0, kClasses - 1);
  std::uniform_real_distribution<float> noise(0, 0.95F);
  std::vector<std::int32_t> labels(static_cast<std::size_t>(batches * kBatchSize));
  std::vector<float> images;
  images.reserve(labels.size() * kPixels);
  for (std::int32_t& label : labels) {
    label = classes(engine);
    for (int pixel = 0; pixel < kPixels; ++pixel) {
      images.push_back(noise(engine) + (pixel % kClasses == label ? 0.05F : 0));
    }
  }
  arrays["x"] = jf::asarray(images, {batches, kBatchSize, kPixels});
  arrays["y"] = jf::asarray(labels, {batches, kBatchSize});
}

}  // namespace bench
