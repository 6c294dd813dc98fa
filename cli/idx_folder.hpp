#pragma once

#include <string>

#include "dataset.hpp"

namespace jiffy::cli {

/// A folder laid out as MNIST's is: images and labels, to train on and to test on.
Dataset read_idx_folder(const std::string& folder);

}  // namespace jiffy::cli
