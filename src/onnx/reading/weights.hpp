#pragma once

#include <cstdint>
#include <map>
#include <string_view>

#include "onnx/reading/linking.hpp"
#include "onnx/reading/uses.hpp"

namespace jiffy::onnx {

/// What becomes of a stored tensor. The first two are in the model's tree.
enum class Standing : std::uint8_t { trained, frozen, constant };

/// Tells weights from constants, which a file stores alike.
class WeightFinder {
 public:
  WeightFinder(const ModelMessage& model, const GraphMessage& graph);

  Standing standing_of(const Stored& stored, const Tensor& value, Roles roles) const;

 private:
  bool is_from_pytorch_;
  /// What PyTorch's newer exporter has said.
  std::map<std::string_view, Standing> declared_;
};

}  // namespace jiffy::onnx
