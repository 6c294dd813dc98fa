#pragma once

#include "jiffy/data/table_model.hpp"

namespace jiffy::data {

/// Throws unless the network fits between the encoder and the target. `source` starts the message.
void check_model(const std::string& source, const TableModel& model);

/// The network's outputs for the encoder's values. This and `decode` can be traced.
Tensor outputs_of(const TableModel& model, const Tensor& values);

Predictions decode(const Target& target, const Tensor& outputs);

}  // namespace jiffy::data
