#include <cstdio>
#include <cstdlib>
#include <string>

#include "harness/input.hpp"
#include "jiffy/base/options.hpp"
#include "jiffy/data/model_file.hpp"
#include "jiffy/ops/creation.hpp"

namespace {

namespace jf = jiffy;

/// The only error that a loaded model may give is that huge weights overflow.
void use(const jf::data::TableModel& model) {
  // Interpreting one row is quicker than compiling for it.
  const jf::ScopedOptions scope({.backend = "reference"});
  const jf::Tensor row =
      jf::zeros({1, model.encoder.inputs.empty() ? model.encoder.width() : model.encoder.shape[0]});
  try {
    jf::io::to_csv(model.to_table(model.predict(row)));
  } catch (const jf::Error& error) {
    if (std::string(error.what()).find("too far outside") != std::string::npos) return;
    std::fprintf(stderr, "%s\n", error.what());
    std::abort();
  }
}

}  // namespace

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  jf::data::TableModel model;
  try {
    const jf::TensorFile file(
        jf::fuzz::file_holding("model.safetensors", jf::fuzz::text_of(data, size)));
    model = jf::data::load_model(file);
    jf::data::load_training_record(file);
  } catch (const jf::Error&) {
    return 0;
  }
  use(model);
  return 0;
}
