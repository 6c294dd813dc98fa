#pragma once

#include <string>

#include "jiffy/data/examples.hpp"

// A folder laid out as MNIST's is: images and labels, to train on and to test on.

namespace jiffy::data {

struct IdxSets {
  Examples train;
  Examples test;
};

IdxSets read_idx_folder(const std::string& folder);

/// The path of the folder's test images.
std::string find_test_images(const std::string& folder);

}  // namespace jiffy::data
