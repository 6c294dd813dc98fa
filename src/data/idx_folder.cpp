#include "data/idx_folder.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <set>
#include <string_view>
#include <vector>

#include "jiffy/io/idx.hpp"

namespace jiffy::data {
namespace {

namespace fs = std::filesystem;

/// The names of a folder's files, but for hidden ones and gzipped copies of others.
std::set<std::string> list_files(const std::string& folder) {
  std::error_code error;
  const fs::directory_iterator entries(folder, error);
  if (error) throw Error(fmt::format("{}: cannot open: {}", folder, error.message()));
  std::set<std::string> names;
  for (const fs::directory_entry& entry : entries) {
    const std::string name = entry.path().filename();
    if (!name.starts_with('.') && !entry.is_directory(error)) names.insert(name);
  }
  for (const std::string& name : names) names.erase(name + ".gz");
  return names;
}

/// The one file whose name holds "idx", the kind ("images" or "labels"), and the split's name.
std::string find_file(const std::string& folder, const std::set<std::string>& names, bool training,
                      std::string_view kind) {
  std::vector<std::string> matches;
  for (const std::string& name : names) {
    const auto has = [&](std::string_view part) { return name.find(part) != std::string::npos; };
    if (has("idx") && has(kind) && (training ? has("train") : has("t10k") || has("test"))) {
      matches.push_back(name);
    }
  }
  if (matches.empty()) {
    throw Error(fmt::format("{}: the folder has no file like {}-{}-idx{}-ubyte, gzipped or not",
                            folder, training ? "train" : "t10k", kind, kind == "images" ? 3 : 1));
  }
  if (matches.size() > 1) {
    throw Error(fmt::format("{}: either {} or {} could be the {} {}; keep one set in a folder",
                            folder, matches[0], matches[1], training ? "training" : "test", kind));
  }
  return fs::path(folder) / matches.front();
}

struct IdxFiles {
  std::string images;
  std::string labels;
};

Examples read_split(const IdxFiles& files) {
  const Tensor labels = io::read_idx(files.labels);
  if (labels.ndim() != 1 || !is_integer(labels.dtype())) {
    throw Error(fmt::format("{}: labels must be one list of integers, not {}{}", files.labels,
                            to_string(labels.dtype()), to_string(labels.shape())));
  }
  const Tensor images = io::read_idx(files.images);
  if (images.ndim() < 2 || images.size() == 0) {
    throw Error(
        fmt::format("{}: shape {} holds no images", files.images, to_string(images.shape())));
  }
  if (images.shape(0) != labels.size()) {
    throw Error(fmt::format("{}: there are {} labels, but {} has {} images", files.labels,
                            labels.size(), files.images, images.shape(0)));
  }
  return {.x = images, .y = labels};
}

}  // namespace

IdxSets read_idx_folder(const std::string& folder) {
  const std::set<std::string> names = list_files(folder);
  const auto find_split = [&](bool training) {
    return IdxFiles{.images = find_file(folder, names, training, "images"),
                    .labels = find_file(folder, names, training, "labels")};
  };
  const IdxFiles train_files = find_split(true);
  const IdxFiles test_files = find_split(false);
  IdxSets sets{.train = read_split(train_files), .test = read_split(test_files)};
  const Shape item = sets.train.x(0).shape();
  if (const Shape other = sets.test.x(0).shape(); other != item) {
    throw Error(fmt::format("{}: each image is {}, but those in {} are {}", test_files.images,
                            to_string(other), train_files.images, to_string(item)));
  }
  return sets;
}

std::string find_test_images(const std::string& folder) {
  return find_file(folder, list_files(folder), false, "images");
}

}  // namespace jiffy::data
