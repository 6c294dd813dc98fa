#include "jiffy/onnx/onnx.hpp"

#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>

#include "harness/input.hpp"

namespace jf = jiffy;

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  // The only file in its folder is itself, which external data may then name.
  const std::string path = jf::fuzz::file_holding("model.onnx", jf::fuzz::text_of(data, size));
  try {
    const jf::onnx::Model model = jf::onnx::load(path);
    for (const jf::onnx::Port& port : model.description().inputs) type_of(port);
    for (const jf::Tensor& leaf : jf::tree::leaves(model)) leaf.to_bytes();
  } catch (const jf::Error& error) {
    const std::string_view message = error.what();
    if (message.starts_with(path + ": ") && message.find('\n') == std::string_view::npos) return 0;
    std::fprintf(stderr, "%s\n", error.what());
    std::abort();
  }
  return 0;
}
