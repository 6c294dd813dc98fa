#include "onnx/operators/operator.hpp"

#include <algorithm>
#include <unordered_map>

namespace jiffy::onnx {
namespace {

bool is_optional_letter(char letter) { return letter >= 'a'; }

}  // namespace

bool Operator::has_attribute(std::string_view attribute) const {
  for (std::string_view rest = attributes; !rest.empty();) {
    const std::string_view word = rest.substr(0, rest.find(' '));
    if (word == attribute) return true;
    rest.remove_prefix(std::min(word.size() + 1, rest.size()));
  }
  return false;
}

char Operator::role_of(std::size_t input) const {
  const char letter = inputs[inputs.ends_with('*') ? std::min(input, inputs.size() - 2) : input];
  return is_optional_letter(letter) ? static_cast<char>(letter - 'a' + 'A') : letter;
}

const Operator* find_operator(std::string_view name) {
  static const auto kByName = [] {
    std::unordered_map<std::string_view, const Operator*> all;
    for (const Operators family :
         {activation_operators(), attention_operators(), control_operators(),
          convolution_operators(), creation_operators(), elementwise_operators(),
          indexing_operators(), normalization_operators(), pooling_operators(), product_operators(),
          quantization_operators(), recurrent_operators(), reduction_operators(),
          resizing_operators(), sampling_operators(), selection_operators(), sequence_operators(),
          shape_operators(), signal_operators()}) {
      for (const Operator& op : family) all.emplace(op.name, &op);
    }
    return all;
  }();
  const auto found = kByName.find(name);
  return found == kByName.end() ? nullptr : found->second;
}

void check_node(const Node& node) {
  const std::string_view letters = node.op->inputs;
  in_context([&] { return fmt::format("{} {}", node.op->name, io::quote(node.name)); },
             [&] {
               if (!letters.ends_with('*') && node.inputs.size() > letters.size())
                 reject("it takes up to {} inputs, not {}", letters.size(), node.inputs.size());
               for (std::size_t at = 0; at < letters.size(); ++at) {
                 if (letters[at] == '*' || is_optional_letter(letters[at])) continue;
                 if (at >= node.inputs.size() || node.inputs[at].origin == Operand::Origin::absent)
                   reject("input {} is missing", at);
               }
               for (const Attribute& attribute : node.attributes) {
                 const std::string_view name = attribute.name;
                 if (name != "to" && !name.ends_with("dtype") && name != "output_datatype")
                   continue;
                 for (const std::int64_t code : attribute.integers) {
                   if (code != 0) dtype_for(code);
                 }
               }
             });
}

}  // namespace jiffy::onnx
