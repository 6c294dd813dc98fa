#include "transform/derivatives/bundled_sweep.hpp"

#include <unordered_map>

#include "jiffy/ops/creation.hpp"
#include "tensor/expansion.hpp"
#include "tensor/record.hpp"
#include "transform/derivatives/activity.hpp"

namespace jiffy::detail {
namespace {

/// Beyond this, a tape is less likely to come again, and its key and graph would crowd the cache.
constexpr std::size_t kMaxBundledNodes = 4096;

constexpr std::size_t kNoPlace = Activity::kNoSlot;

/// What a sweep can see: the active nodes, and the others that those read. Each has a *place* in
/// `nodes`. An active one's is its slot, and the others follow in the order that they are read.
class SweptNodes {
 public:
  SweptNodes(const Tape& tape, const Activity& activity)
      : tape_(tape), slots_(activity.slot_count()) {
    nodes.resize(slots_, nullptr);
    key.add(std::ssize(tape.inputs()));
    for (const Tape::Input& input : tape.inputs()) {
      Node& node = node_of(input.tensor);
      const std::size_t slot = input.varies ? activity.slot_of(node) : kNoPlace;
      if (slot != kNoPlace) nodes[slot] = &node;
      add_place(slot);
      key.add(node);
    }
    for (std::size_t slot = 0; slot < slots_; ++slot) {
      if (Node* node = activity.computed_node(slot)) add(*node, slot, activity);
    }
  }

  /// Sweeps a copy of the tape, in which nothing has a value that a rule could look at. The notes
  /// give each input's position among the outputs, and then the place of each argument.
  Expansion trace() const {
    Trace forward(Trace::Kind::jit);
    Tape tape;
    const std::vector<Tensor> copies = copied(forward, tape);
    Trace backward(Trace::Kind::sealed_body);
    const Tensor& scalar = copies[slots_ - 1];
    const Tensor seed = ones({}, scalar.dtype());
    std::vector<Tensor> outputs;
    std::vector<std::size_t> notes;
    for (const Tensor& gradient : tape.pull_back({&scalar, 1}, {&seed, 1})) {
      notes.push_back(gradient.has_value() ? outputs.size() : kNoPlace);
      if (gradient.has_value()) outputs.push_back(gradient);
    }
    std::unordered_map<const Node*, std::size_t> places;
    for (std::size_t place = 0; place < copies.size(); ++place)
      places.emplace(TensorAccess::node(copies[place]), place);
    Recording recording = backward.finish(outputs);
    // A rule's own tables stay. A number that is no place stands for the next of those.
    std::erase_if(recording.captured, [&](const Tensor& x) {
      const auto found = places.find(&node_of(x));
      notes.push_back(found == places.end() ? kNoPlace : found->second);
      return found != places.end();
    });
    Expansion expansion(std::move(recording));
    expansion.notes = std::move(notes);
    return expansion;
  }

  SmallVector<Node*, 128> nodes;
  ExpansionKey key{&kMaxBundledNodes};
  bool has_bodies = false;

 private:
  void add_place(std::size_t place) {
    places_.push_back(place);
    key.add(static_cast<std::int64_t>(place));
  }

  void add(Node& node, std::size_t slot, const Activity& activity) {
    const graph::Primitive& primitive = node.primitive;
    has_bodies = has_bodies || has_body(primitive.op);
    nodes[slot] = &node;
    add_place(slot);
    key.add(std::ssize(node.inputs) << 24 | static_cast<int>(primitive.op) << 16 |
            static_cast<int>(primitive.fn) << 8 | (primitive.is_auxiliary ? 1 : 0));
    key.add(node);
    key.add(primitive.attributes);
    for (Node* input : node.inputs) {
      const std::size_t known = activity.slot_of(*input);
      add_place(known == kNoPlace ? nodes.size() : known);
      if (known != kNoPlace) continue;
      key.add(*input);
      nodes.push_back(input);
    }
  }

  std::vector<Tensor> copied(Trace& trace, Tape& tape) const {
    const auto stand_in = [&](const Node& node) {
      return trace.input(node.shape, node.dtype, node.weak);
    };
    std::vector<Tensor> copies(nodes.size());
    for (std::size_t place = slots_; place < nodes.size(); ++place)
      copies[place] = stand_in(*nodes[place]);
    const std::size_t* next = places_.begin();
    for (const Tape::Input& input : tape_.inputs()) {
      const std::size_t place = *next++;
      const Tensor watched = tape.watch(stand_in(node_of(input.tensor)), place == kNoPlace);
      if (place != kNoPlace) copies[place] = watched;
    }
    while (next != places_.end()) {
      const std::size_t place = *next++;
      const Node& node = *nodes[place];
      std::vector<Tensor> operands(node.inputs.size());
      for (Tensor& operand : operands) operand = copies[*next++];
      copies[place] = record(node.primitive, operands, node.shape, node.dtype, node.weak);
    }
    return copies;
  }

  const Tape& tape_;
  std::size_t slots_;
  /// Those of the tape's inputs; and then of each computed node, followed by its operands'.
  SmallVector<std::size_t, 256> places_;
};

}  // namespace

std::optional<std::vector<Tensor>> pull_back_as_bundle(const Tape& tape, const Tensor& scalar) {
  if (Trace::innermost_id() != 0 || NodeTape::depth() > 1 ||
      NodeTape::has_opened_since(tape.start()) || NodeTape::size() > kMaxBundledNodes) {
    return std::nullopt;
  }
  const Activity activity(tape, {&scalar, 1});
  if (activity.slot_of(node_of(scalar)) == kNoPlace) return std::nullopt;
  const SweptNodes swept(tape, activity);
  if (swept.has_bodies) return std::nullopt;
  const auto expansion = expansion_for(swept.key, [&] { return swept.trace(); });

  const std::span notes(expansion->notes);
  SmallVector<Node*, 16> arguments;
  for (auto table = expansion->tables.begin();
       const std::size_t place : notes.subspan(tape.inputs().size()))
    arguments.push_back(place == kNoPlace ? (table++)->get() : swept.nodes[place]);
  const OutsideDerivatives outside;
  const StageScope stage(graph::Stage::backward);
  const graph::Composite attributes{.name = "gradient", .arguments = arguments.size()};
  const Tensor node = record_with_body(
      {.op = graph::Op::composite, .attributes = attributes.encode(), .body = expansion->body},
      Operands(arguments));
  std::vector<Tensor> gradients;
  gradients.reserve(tape.inputs().size());
  for (const std::size_t position : notes.first(tape.inputs().size())) {
    gradients.push_back(
        position == kNoPlace ? Tensor() : result_of_expansion(node, *expansion->body, position));
  }
  return gradients;
}

}  // namespace jiffy::detail
