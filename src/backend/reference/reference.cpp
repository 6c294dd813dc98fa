#include "backend/reference/reference.hpp"

#include <cstring>
#include <vector>

#include "backend/reference/interpreter.hpp"
#include "base/fail.hpp"
#include "base/float_mode.hpp"
#include "graph/print.hpp"
#include "graph/subnormals.hpp"
#include "runtime/outline.hpp"

namespace jiffy::reference {
namespace {

class Interpreted : public runtime::Executable {
 public:
  Interpreted(graph::Computation computation, bool checks_nan)
      : computation_(std::move(computation)),
        checks_nan_(checks_nan),
        keeps_subnormals_(graph::keeps_subnormals(computation_.graph)) {}

  void run(std::span<const runtime::Argument> arguments,
           runtime::Stopwatch* stopwatch) const override {
    const FloatMode mode(keeps_subnormals_);
    const graph::Graph& graph = computation_.graph;
    std::vector<Array> inputs;
    for (const graph::NodeId id : graph.parameters()) {
      const std::size_t at = inputs.size();
      const Array& input = inputs.emplace_back(element_count(graph.shape(id)), graph.dtype(id));
      copy_to_row_major(input.data(), arguments[at].on_host(), graph.shape(id),
                        computation_.strides[at], input.dtype());
      runtime::count_copied(static_cast<std::int64_t>(input.bytes()));
    }
    const std::vector<Array> outputs = interpret(graph, inputs, {checks_nan_, stopwatch});
    for (const Array& output : outputs) {
      if (output.nan_source) fail("check_nan: {}", *output.nan_source);
    }
    std::size_t next = inputs.size();
    for (const Array& output : outputs) {
      if (output.bytes() > 0) std::memcpy(arguments[next].on_host(), output.data(), output.bytes());
      runtime::count_copied(static_cast<std::int64_t>(output.bytes()));
      ++next;
    }
  }

 private:
  graph::Computation computation_;
  bool checks_nan_;
  bool keeps_subnormals_;
};

std::unique_ptr<runtime::Executable> compile(const graph::Computation& computation,
                                             const Options& options, runtime::Journal& journal) {
  journal.add_listing(Listing::graphviz, [&] { return graph::to_graphviz(computation.graph); });
  journal.add_detail([&] { journal.outline = runtime::outline_of(computation); });
  return std::make_unique<Interpreted>(computation, options.check_nan.value_or(false));
}

}  // namespace

const runtime::Backend kBackend{
    .name = "reference",
    .availability = [] { return runtime::Availability{true, "a plain interpreter, for any CPU"}; },
    .compile = compile,
};

}  // namespace jiffy::reference
