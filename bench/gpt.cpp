// A two-layer transformer takes 50 steps of AdamW at predicting the next token.

#include <cstdint>
#include <random>
#include <vector>

#include "parameters.hpp"
#include "random_data.hpp"
#include "training.hpp"

namespace bench {
namespace {

constexpr int kBlocks = 2;
constexpr std::int64_t kHeads = 4;

struct Gpt {
  jf::nn::Embedding tokens;
  jf::Tensor positions;
  std::vector<jf::nn::TransformerEncoderLayer> blocks;
  jf::nn::LayerNorm norm;
  jf::nn::Linear head;
  JIFFY_FIELDS(tokens, positions, blocks, norm, head);

  jf::Tensor operator()(const jf::Tensor& text) const {
    jf::Tensor x = tokens(text) + positions;
    for (const auto& block : blocks) x = block(x, {.is_causal = true});
    return head(norm(x));
  }
};

Arrays make_gpt() {
  constexpr std::int64_t kWidth = 64;
  constexpr std::int64_t kContext = 64;
  constexpr std::int32_t kVocabulary = 65;
  constexpr std::int64_t kBatches = 50;
  constexpr std::int64_t kBatchSize = 16;
  RandomData data;
  const auto add_norm = [&] {
    data.add_filled(kWidth, 1);
    data.add_filled(kWidth, 0);
  };
  const auto add_linear = [&](std::int64_t inputs, std::int64_t outputs) {
    data.add_normal({inputs, outputs}, 0.02);
    data.add_filled(outputs, 0);
  };
  data.add_normal({kVocabulary, kWidth}, 0.02);
  data.add_normal({kContext, kWidth}, 0.02);
  for (int block = 0; block < kBlocks; ++block) {
    add_norm();
    add_linear(kWidth, 3 * kWidth);
    add_linear(kWidth, kWidth);
    add_norm();
    add_linear(kWidth, 4 * kWidth);
    add_linear(4 * kWidth, kWidth);
  }
  add_norm();
  add_linear(kWidth, kVocabulary);
  std::uniform_int_distribution<std::int32_t> vocabulary(0, kVocabulary - 1);
  for (const char* name : {"x", "y"}) {
    std::vector<std::int32_t> text(kBatches * kBatchSize * kContext);
    for (std::int32_t& token : text) token = vocabulary(data.engine);
    data.arrays[name] = jf::asarray(text, {kBatches, kBatchSize, kContext});
  }
  return data.arrays;
}

jf::nn::TransformerEncoderLayer read_block(Parameters& parameters) {
  jf::nn::TransformerEncoderLayer block;
  block.norm_first = true;
  block.activation = jf::nn::gelu;
  block.norm1 = parameters.layer_norm();
  const jf::nn::Linear projection = parameters.linear();
  block.self_attn.in_proj_weight = projection.weight;
  block.self_attn.in_proj_bias = projection.bias;
  block.self_attn.out_proj = parameters.linear();
  block.self_attn.num_heads = kHeads;
  block.self_attn.batch_first = true;
  block.norm2 = parameters.layer_norm();
  block.linear1 = parameters.linear();
  block.linear2 = parameters.linear();
  return block;
}

Gpt read_gpt(const Arrays& data) {
  Parameters parameters(data);
  Gpt model;
  model.tokens.weight = parameters.next();
  model.positions = parameters.next();
  for (int block = 0; block < kBlocks; ++block) model.blocks.push_back(read_block(parameters));
  model.norm = parameters.layer_norm();
  model.head = parameters.linear();
  return model;
}

jf::Tensor gpt_loss(const Gpt& model, const jf::Tensor& x, const jf::Tensor& y) {
  return jf::nn::cross_entropy(model(x), y, {.axis = -1});
}

Figures measure_gpt(const Arrays& data, const Settings& settings) {
  const Gpt model = read_gpt(data);
  const jf::optim::AdamW adamw(model, {.rate = 1e-3, .weight_decay = 0.01});
  return Training(model, adamw, gpt_loss, data, 50).measure(settings);
}

}  // namespace

Workload gpt_workload() { return {"gpt", make_gpt, measure_gpt}; }

}  // namespace bench
