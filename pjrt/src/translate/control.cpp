// Calls, branches, loops and callbacks; and what is left of collectives and sharding on one device.

#include <algorithm>
#include <cmath>
#include <functional>
#include <tuple>
#include <utility>

#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/transform/control_flow.hpp"
#include "jiffy/transform/scan.hpp"
#include "translate/arrays.hpp"
#include "translate/translator.hpp"

namespace jiffy::pjrt {
namespace {

/// An index that is out of range takes the last branch.
Tensors choose_branch(const Call& call) {
  const std::vector<Region>& regions = call.operation.regions;
  const Tensor& index = call[0];
  const auto last = std::ssize(regions) - 1;
  const auto branch = [&](const Region& region) { return [&] { return call.run(region, {}); }; };
  if (const std::optional<double> known = last == 0 ? 0 : primitives::known_value(index)) {
    const bool is_listed = *known >= 0 && *known < static_cast<double>(last);
    return branch(is_listed ? regions[static_cast<std::size_t>(*known)] : regions.back())();
  }
  if (last == 1) return cond(index != 0, branch(regions[1]), branch(regions[0]));
  std::vector<std::function<Tensors()>> branches;
  branches.reserve(regions.size());
  for (const Region& region : regions) branches.emplace_back(branch(region));
  return switch_(where(index < 0, last, index), branches);
}

/// A `while`. The carries that its body passes on unchanged are not carried, so that work on them
/// alone is hoisted; and if it counts to a known limit, it is a `scan`.
class WhileLoop {
 public:
  explicit WhileLoop(const Call& call) : call_(call), test_(call.region(0)), body_(call.region(1)) {
    if (test_.operations.empty() || body_.operations.empty() ||
        returned(body_).size() != call.operands.size()) {
      throw Error("its regions do not suit its operands");
    }
    for (std::size_t at = 0; at < call.operands.size(); ++at) {
      if (!is_invariant(at)) carried_.push_back(at);
    }
  }

  Tensors run() const {
    const auto step = [&](const Tensors& carries) {
      return only_carried(call_.run(body_, with_invariants(carries)));
    };
    const Tensors initial = only_carried(call_.operands);
    const std::optional<std::int64_t> turns = count_turns();
    if (turns == 0) return call_.operands;
    if (turns == 1) return with_invariants(step(initial));
    if (turns) {
      const auto turn = [&](const Tensors& carries, std::tuple<> none) {
        return std::pair(step(carries), none);
      };
      return with_invariants(scan(turn, initial, std::tuple(), {.length = turns}).first);
    }
    const auto proceeds = [&](const Tensors& carries) {
      return call_.run(test_, with_invariants(carries)).at(0);
    };
    return with_invariants(while_loop(proceeds, step, initial));
  }

 private:
  static const std::vector<ValueId>& returned(const Region& region) {
    return region.operations.back().operands;
  }

  bool is_invariant(std::size_t at) const { return returned(body_)[at] == body_.first + at; }

  Tensors only_carried(const Tensors& all) const {
    Tensors carries;
    carries.reserve(carried_.size());
    for (const std::size_t at : carried_) carries.push_back(all[at]);
    return carries;
  }

  Tensors with_invariants(const Tensors& carries) const {
    Tensors all = call_.operands;
    for (std::size_t next = 0; const std::size_t at : carried_) all[at] = carries[next++];
    return all;
  }

  /// The operation of this name that gives a value within a region, or null.
  const Operation* source_of(const Region& region, ValueId id, std::string_view name) const {
    const auto found = std::ranges::find_if(region.operations, [&](const Operation& each) {
      return each.first_result == id && !each.results.empty();
    });
    return found != region.operations.end() && call_.name_of(*found) == name ? &*found : nullptr;
  }

  static std::optional<std::int64_t> known_integer(const Tensor& x) {
    constexpr double kExactBelow = 0x1p53;
    const std::optional<double> value = primitives::known_value(x);
    if (!value || !is_integer(x.dtype()) || std::abs(*value) >= kExactBelow) return std::nullopt;
    return static_cast<std::int64_t>(*value);
  }

  /// A value of one of the regions, if it is the same known integer on every turn.
  std::optional<std::int64_t> known_in(const Region& region, ValueId id) const {
    if (id < region.first) return known_integer(call_.frame[id]);
    if (const std::size_t at = id - region.first; at < call_.operands.size())
      return is_invariant(at) ? known_integer(call_[at]) : std::nullopt;
    const Operation* source = source_of(region, id, "constant_v1");
    if (source == nullptr) return std::nullopt;
    return known_integer(constant_of({call_.translator, call_.frame, *source, {}}));
  }

  std::optional<std::int64_t> count_turns() const {
    constexpr std::int64_t kLess = 5;
    const Operation* test = source_of(test_, returned(test_).at(0), "compare_v1");
    if (test == nullptr || test->attributes.size() != 2 || test->attributes[1]->number != kLess)
      return std::nullopt;
    // Anything else in the condition could be a callback.
    for (const Operation& each : std::span(test_.operations).first(test_.operations.size() - 1)) {
      if (&each != test && call_.name_of(each) != "constant_v1") return std::nullopt;
    }
    const std::size_t counter = test->operands.at(0) - test_.first;
    if (counter >= call_.operands.size()) return std::nullopt;
    const Operation* next = source_of(body_, returned(body_)[counter], "add_v1");
    if (next == nullptr || next->operands.at(0) != body_.first + counter ||
        known_in(body_, next->operands.at(1)) != 1) {
      return std::nullopt;
    }
    const std::optional<std::int64_t> start = known_integer(call_[counter]);
    const std::optional<std::int64_t> limit = known_in(test_, test->operands.at(1));
    if (!start || !limit) return std::nullopt;
    return std::max<std::int64_t>(*limit - *start, 0);
  }

  const Call& call_;
  const Region& test_;
  const Region& body_;
  std::vector<std::size_t> carried_;
};

Tensors composite(const Call& call) {
  const auto [settings, decomposition, name, version] = call.attributes<4>();
  return call.translator.call(decomposition->text, call.operands);
}

/// A token that waits for all of these.
Tensors after_all(const Call& call) {
  Tensor token = ones({}, bool_);
  for (const Tensor& each : call.operands) token &= each;
  return {token};
}

Tensors callback(const Call& call) {
  std::vector<ArrayType> results;
  results.reserve(call.operation.results.size());
  for (const Type* type : call.operation.results) results.push_back(array_type(*type));
  return primitives::call_host(call.translator.callbacks()(call.setting("number")), call.operands,
                               results, call.setting("has_effects") != 0);
}

/// A device that is not sent to gets zeros.
Tensors collective_permute(const Call& call) {
  const auto [channel, pairs] = call.attributes<2>();
  return {pairs->integers().empty() ? zeros_like(call[0]) : call[0]};
}

Tensors first_device(const Call& /*call*/) { return {zeros({}, uint32)}; }

constexpr auto kControlRules = std::to_array<Rule>({
    {"after_all_v1", after_all},
    {"call_v1",
     [](const Call& call) { return call.translator.call(call.attribute().text, call.operands); }},
    {"case_v1", choose_branch},
    {"composite_v2", composite},
    {"create_token_v1", after_all},
    {"optimization_barrier_v1", pass_on},
    {"while_v1", [](const Call& call) { return WhileLoop(call).run(); }},
    {"jiffy.callback", callback},

    {"all_gather_v2", pass_on},
    {"all_reduce_v2", pass_on},
    {"all_to_all_v2", pass_on},
    {"collective_broadcast_v1", pass_on},
    {"collective_broadcast_v2", pass_on},
    {"collective_permute_v1", collective_permute},
    {"partition_id_v1", first_device},
    {"reduce_scatter_v1", pass_on},
    {"replica_id_v1", first_device},
    {"builtin.unrealized_conversion_cast", pass_on},
    {"sdy.manual_computation",
     [](const Call& call) { return call.run(call.region(), call.operands); }},
    {"sdy.reshard", pass_on},
    {"sdy.sharding_constraint", pass_on},
    {"sdy.sharding_group", [](const Call& /*call*/) { return Tensors(); }},
    {"LayoutConstraint", pass_on},
    {"Sharding", pass_on},
    {"annotate_device_placement", pass_on},
});

}  // namespace

std::span<const Rule> control_rules() { return kControlRules; }

}  // namespace jiffy::pjrt
