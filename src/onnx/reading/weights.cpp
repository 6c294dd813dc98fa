#include "onnx/reading/weights.hpp"

#include <algorithm>
#include <cmath>

namespace jiffy::onnx {
namespace {

/// Calls `visit(before, inside)` for each name in single quotes, with the text since the last.
template <class Visit>
void each_quoted(std::string_view text, const Visit& visit) {
  while (true) {
    const std::size_t open = text.find('\'');
    const std::size_t close = text.find('\'', open + 1);
    if (open == std::string_view::npos || close == std::string_view::npos) return;
    visit(text.substr(0, open), text.substr(open + 1, close - open - 1));
    text.remove_prefix(close + 1);
  }
}

/// A batch norm may have been written out as arithmetic.
bool is_named_as_statistic(std::string_view name) {
  return std::ranges::any_of(
      std::array{"running_mean", "running_var", "moving_mean", "moving_variance"},
      [&](const char* part) { return name.find(part) != std::string_view::npos; });
}

/// As "head.scale" is, and what an exporter or an optimiser makes up is not.
bool is_named_as_attribute(std::string_view name) {
  return name.find_first_of("/:") == std::string_view::npos && !name.starts_with("val_") &&
         !name.starts_with("_v_") && !name.starts_with("_val_") &&
         name.find_first_not_of("_0123456789") != std::string_view::npos;
}

double largest_magnitude(const Tensor& x) {
  double largest = 0;
  for (const double element : x.to_vector<double>())
    largest = std::isnan(element) ? HUGE_VAL : std::max(largest, std::abs(element));
  return largest;
}

}  // namespace

WeightFinder::WeightFinder(const ModelMessage& model, const GraphMessage& graph)
    : is_from_pytorch_(model.producer == "pytorch") {
  const auto signature = graph.metadata.find("pkg.torch.export.ExportedProgram.graph_signature");
  if (signature == graph.metadata.end()) return;
  each_quoted(signature->second, [&](std::string_view before, std::string_view name) {
    declared_[name] = before.ends_with("PARAMETER target=") ? Standing::trained : Standing::frozen;
  });
  // What was computed from a parameter, such as its transpose, takes that one's place.
  for (const Bytes bytes : graph.value_info) {
    const ValueMessage value = parse_value(bytes);
    const auto sources = value.metadata.find("pkg.onnxscript.optimizer.folded_from");
    if (sources == value.metadata.end()) continue;
    Standing standing = Standing::constant;
    each_quoted(sources->second, [&](std::string_view /*before*/, std::string_view name) {
      const auto source = declared_.find(name);
      if (source != declared_.end()) standing = std::min(standing, source->second);
    });
    declared_.try_emplace(value.name, standing);
  }
}

Standing WeightFinder::standing_of(const Stored& stored, const Tensor& value, Roles roles) const {
  if (!stored.is_initializer || !is_floating(value.dtype())) return Standing::constant;
  if ((roles & kTrainedRoles) == 0)
    return (roles & kAsStatistic) != 0 ? Standing::frozen : Standing::constant;
  const auto declared = declared_.find(stored.name);
  if (declared != declared_.end()) return declared->second;
  if ((roles & kAsWeight) != 0) return Standing::trained;
  if (is_named_as_statistic(stored.name)) return Standing::frozen;

  constexpr double kLeastMask = 1e9;
  const double largest = largest_magnitude(value);
  if (largest >= kLeastMask) return Standing::constant;
  if (is_from_pytorch_ && declared_.empty() && is_named_as_attribute(stored.name))
    return Standing::trained;
  bool is_trained = value.size() > 1 || (value.ndim() > 0 && (roles & kAsBias) != 0);
  if ((roles & kAsData) == 0) is_trained = largest > 0;
  return is_trained ? Standing::trained : Standing::constant;
}

}  // namespace jiffy::onnx
