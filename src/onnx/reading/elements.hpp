#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "onnx/reading/messages.hpp"

namespace jiffy::onnx {

/// Reads tensors' elements, wherever they lie.
class ElementReader {
 public:
  /// External data must be within the folder of `model`, the path of a file of `size` bytes.
  ElementReader(std::optional<std::string> model, std::uint64_t size)
      : model_(std::move(model)), stored_bytes_(size) {}

  /// Tensors may share their bytes, so it throws once they are far more than the files hold.
  Tensor read(const TensorMessage& message);
  std::uint64_t bytes_read() const { return bytes_read_; }

 private:
  Tensor read_external(const TensorMessage& message, DType dtype);
  void count(const TensorMessage& message, DType dtype, std::uint64_t found);

  std::optional<std::string> model_;
  std::set<std::filesystem::path> files_;
  std::uint64_t stored_bytes_;
  std::uint64_t bytes_read_ = 0;
};

}  // namespace jiffy::onnx
