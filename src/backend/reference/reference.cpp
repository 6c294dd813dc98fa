#include "backend/reference/reference.hpp"

#include <cstring>
#include <vector>

#include "backend/reference/interpreter.hpp"
#include "base/float_mode.hpp"

namespace jiffy::reference {
namespace {

class Interpreted : public runtime::Executable {
 public:
  explicit Interpreted(graph::Computation computation) : computation_(std::move(computation)) {}

  void run(std::span<std::byte* const> arguments) const override {
    const FloatMode mode;
    const graph::Graph& graph = computation_.graph;
    std::vector<Array> inputs;
    for (const graph::NodeId id : graph.parameters()) {
      const std::size_t at = inputs.size();
      const Array& input = inputs.emplace_back(element_count(graph.shape(id)), graph.dtype(id));
      copy_to_row_major(input.data(), arguments[at], graph.shape(id), computation_.strides[at],
                        input.dtype());
    }
    std::size_t next = inputs.size();
    for (const Array& output : interpret(graph, inputs)) {
      if (output.bytes() > 0) std::memcpy(arguments[next], output.data(), output.bytes());
      ++next;
    }
  }

 private:
  graph::Computation computation_;
};

}  // namespace

const runtime::Backend kBackend{
    .name = "reference",
    .availability = [] { return runtime::Availability{true, "a plain interpreter, for any CPU"}; },
    .compile = [](const graph::Computation& computation,
                  const Options& /*options*/) -> std::unique_ptr<runtime::Executable> {
      return std::make_unique<Interpreted>(computation);
    },
};

}  // namespace jiffy::reference
