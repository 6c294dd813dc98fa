#include "io/npz.hpp"

#include <map>
#include <nlohmann/json.hpp>
#include <string_view>
#include <vector>

#include "io/npy.hpp"
#include "io/zip.hpp"

namespace jiffy::io {
namespace {

constexpr std::string_view kMemberSuffix = ".npy";

std::string member_place(const std::string& path, const std::string& member) {
  return path + ": member " + quote(member);
}

class NpzReader : public detail::TensorReader {
 public:
  explicit NpzReader(const std::string& path) : TensorReader(path) {
    const std::vector<ZipMember> members = read_zip_directory(file);
    for (const ZipMember& member : members) {
      // macOS adds a file of attributes for each file that it zips.
      if (member.name.ends_with(kMemberSuffix) && !member.name.starts_with("__MACOSX/")) {
        add(member);
      }
    }
    if (entries.empty() && !members.empty()) {
      refuse(path, "not an .npz file: it holds {}, but no .npy file", quote(members.front().name));
    }
  }

  Tensor read(const std::string& name) const override {
    const auto& [member, layout] = arrays_.at(name);
    ZipMemberStream stream(file, member);
    std::vector<std::byte> prologue(layout.data_start);
    stream.read(prologue);
    return read_npy_elements(layout.header,
                             [&](std::span<std::byte> bytes) { stream.read(bytes); });
  }

 private:
  struct Array {
    ZipMember member;
    NpyLayout layout;
  };

  void add(const ZipMember& member) {
    const std::string name = member.name.substr(0, member.name.size() - kMemberSuffix.size());
    if (entries.contains(name)) refuse(file.path(), "two members are named {}", quote(member.name));
    try {
      ZipMemberStream stream(file, member);
      const NpyLayout layout = read_npy_layout(
          file.path(), member.size, [&](std::span<std::byte> bytes) { stream.read(bytes); });
      entries[name] = layout.header.entry;
      arrays_[name] = {.member = member, .layout = layout};
    } catch (const Error& error) {
      if (error.kind() == Error::Kind::file) throw;
      // The other members are none the worse for it.
      const std::string cause = std::string(error.what()).substr(file.path().size());
      entries[name] = {.obstacle = "cannot be read" + cause};
    }
  }

  std::map<std::string, Array> arrays_;
};

bool can_name_a_member(const std::string& name) {
  constexpr std::size_t kLongestName = 65'535;
  try {
    // Python cannot open an archive in which a name is not UTF-8, and neither can JSON hold one.
    nlohmann::json(name).dump();
  } catch (const nlohmann::json::type_error&) {
    return false;
  }
  return name.size() <= kLongestName && name.find('\0') == std::string::npos;
}

}  // namespace

std::unique_ptr<detail::TensorReader> open_npz(const std::string& path) {
  return std::make_unique<NpzReader>(path);
}

void write_npz(const std::string& path, const Tensors& tensors, bool compress) {
  ZipWriter archive(path);
  for (const auto& [name, tensor] : tensors) {
    const std::string member = name + std::string(kMemberSuffix);
    if (!can_name_a_member(member)) {
      refuse(path, "the name {} must be UTF-8, with no NUL, and under 64 KiB", quote(name));
    }
    const std::string prologue = npy_prologue(member_place(path, member), tensor);
    archive.add(member, {std::as_bytes(std::span(prologue)), tensor.to_bytes()}, compress);
  }
  archive.commit();
}

}  // namespace jiffy::io
