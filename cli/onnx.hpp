#pragma once

#include <string>

#include "arguments.hpp"
#include "jiffy/transform/export.hpp"

// The commands, for a model in ONNX's format.

namespace jiffy::cli {

/// What `jiffy info MODEL` prints.
std::string describe_onnx(const std::string& path);
void predict_onnx(const PredictArguments& arguments);
CCode export_onnx(const ExportArguments& arguments, const std::string& name);

}  // namespace jiffy::cli
