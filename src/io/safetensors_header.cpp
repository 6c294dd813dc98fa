#include "io/safetensors_header.hpp"

#include <algorithm>
#include <istream>
#include <nlohmann/json.hpp>
#include <span>
#include <streambuf>
#include <utility>

namespace jiffy::io {
namespace {

constexpr int kDeepestHeader = 8;
/// The fields that the format defines hold at most 38.
constexpr int kMostValuesForTensor = 1000;

/// A part of a file, read a block at a time.
class FilePart : public std::streambuf {
 public:
  FilePart(const InputFile& file, std::uint64_t offset, std::uint64_t size)
      : file_(&file), offset_(offset), end_(offset + size) {}

 protected:
  int_type underflow() override {
    block_.resize(std::min<std::uint64_t>(end_ - offset_, 1 << 16));
    if (block_.empty()) return traits_type::eof();
    file_->read_at(offset_, std::as_writable_bytes(std::span(block_)));
    offset_ += block_.size();
    setg(block_.data(), block_.data(), block_.data() + block_.size());
    return traits_type::to_int_type(block_.front());
  }

 private:
  const InputFile* file_;
  std::uint64_t offset_;
  std::uint64_t end_;
  std::string block_;
};

/// Values at depth 1 are tensors or the metadata, at 2 their fields, and at 3 the lists' items.
class HeaderEvents : public nlohmann::json_sax<nlohmann::json> {
 public:
  HeaderEvents(const std::string& path, const HeaderHandlers& handlers)
      : path_(&path), handlers_(&handlers) {}

  bool null() override { return (depth_ == 1 && is_metadata()) || scalar(); }
  bool boolean(bool /*value*/) override { return scalar(); }
  bool number_integer(std::int64_t /*value*/) override { return scalar(); }
  bool number_float(double /*value*/, const std::string& /*text*/) override { return scalar(); }
  bool binary(binary_t& /*value*/) override { return scalar(); }

  bool number_unsigned(std::uint64_t value) override {
    if (sizes_ == nullptr || !std::in_range<std::int64_t>(value)) return scalar();
    count_value();
    (*sizes_)->push_back(static_cast<std::int64_t>(value));
    return true;
  }

  bool string(std::string& value) override {
    if (depth_ == 2 && is_metadata()) {
      handlers_->on_metadata(field_, std::move(value));
      return true;
    }
    if (depth_ == 2 && field_ == "dtype") fields_.dtype = std::move(value);
    return scalar();
  }

  bool key(std::string& name) override {
    if (depth_ == 1) {
      name_ = std::move(name);
      field_.clear();
      fields_ = {};
      values_ = 0;
    } else if (depth_ == 2) {
      field_ = std::move(name);
    }
    return true;
  }

  bool start_object(std::size_t /*size*/) override {
    if (depth_ > 1) other_value();
    return enter();
  }

  bool start_array(std::size_t /*size*/) override {
    other_value();
    if (depth_ == 2 && field_ == "shape") sizes_ = &fields_.shape;
    if (depth_ == 2 && field_ == "data_offsets") sizes_ = &fields_.data_offsets;
    if (sizes_ != nullptr) sizes_->emplace();
    return enter();
  }

  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    refuse_as_not_an_object();
  }

 private:
  [[noreturn]] void refuse_as_not_an_object() const {
    refuse(*path_, "not a safetensors file: the header is not a JSON object");
  }

  bool is_metadata() const { return name_ == kMetadataKey; }

  void count_value() {
    if (++values_ <= kMostValuesForTensor) return;
    refuse(*path_, "the header has over {} values for tensor {}", kMostValuesForTensor,
           quote(name_));
  }

  /// Any value but a size in a list, or the text of metadata.
  void other_value() {
    if (depth_ == 0) refuse_as_not_an_object();
    if (is_metadata() && depth_ == 1) refuse(*path_, "the metadata is not a JSON object");
    if (is_metadata()) refuse(*path_, "the metadata's {} is not text", quote(field_));
    if (sizes_ != nullptr) std::exchange(sizes_, nullptr)->reset();
    count_value();
  }

  bool scalar() {
    other_value();
    return end_value();
  }

  bool enter() {
    if (++depth_ > kDeepestHeader) refuse(*path_, "the header nests over {} deep", kDeepestHeader);
    return true;
  }

  bool leave() {
    --depth_;
    sizes_ = nullptr;
    return end_value();
  }

  bool end_value() {
    if (depth_ == 1 && !is_metadata()) handlers_->on_tensor(name_, fields_);
    return true;
  }

  const std::string* path_;
  const HeaderHandlers* handlers_;
  int depth_ = 0;
  /// The keys at depths 1 and 2.
  std::string name_;
  std::string field_;
  TensorFields fields_;
  int values_ = 0;
  /// The one of `fields_` whose list is being read, while that has held only sizes.
  std::optional<std::vector<std::int64_t>>* sizes_ = nullptr;
};

}  // namespace

void parse_safetensors_header(const InputFile& file, std::uint64_t offset, std::uint64_t size,
                              const HeaderHandlers& handlers) {
  FilePart part(file, offset, size);
  std::istream stream(&part);
  HeaderEvents events(file.path(), handlers);
  nlohmann::json::sax_parse(stream, &events);
}

}  // namespace jiffy::io
