#include "schedule/builder.hpp"

#include <algorithm>

namespace jiffy::schedule {

Builder::Builder(std::size_t argument_count, const Target& target, const Policy& policy)
    : target_(target), policy_(policy) {
  for (std::size_t slot = 0; slot < Program::kFirstArgumentSlot + argument_count; ++slot) {
    slots_.push_back({-1, slot});
  }
  program_.first_temporary = slots_.size();
}

void Builder::explain(Origin origin) {
  origin.first_step = scopes_.back().steps.size();
  scopes_.back().origins.push_back(std::move(origin));
}

void Builder::count_fusion(std::size_t inlined, std::size_t fused) {
  program_.inlined += inlined;
  program_.fused += fused;
}

Address Builder::temporary(std::int64_t bytes) {
  slots_.push_back({bytes, slots_.size(), scopes_.back().is_private});
  return {slots_.size() - 1};
}

Location Builder::temporary(Dims shape, DType dtype) {
  return {temporary(element_count(shape) * bytes_of(dtype)), row_major(shape)};
}

Address Builder::constant(Bits value) {
  program_.constants.push_back(value);
  return {Program::kConstantsSlot, (std::ssize(program_.constants) - 1) * bytes_of(uint64)};
}

int Builder::threads() const {
  if (is_in_parallel_loop() || target_.threads <= 1) return 1;
  return target_.count_cpus == nullptr ? target_.threads
                                       : std::min(target_.threads, target_.count_cpus());
}

void Builder::launch(Call call, bool is_inlined) {
  const std::uint64_t hash = call.kernel.hash();
  auto [known, end] = kernels_by_hash_.equal_range(hash);
  while (known != end && program_.kernels[known->second] != call.kernel) ++known;
  if (known == end) {
    known = kernels_by_hash_.emplace(hash, program_.kernels.size());
    program_.kernels.push_back(std::move(call.kernel));
  }
  append(Launch{known->second, program_.arguments.size(),
                program_.kernels[known->second].copied_bytes(), is_inlined});
  program_.arguments.insert(program_.arguments.end(), call.arguments.begin(), call.arguments.end());
}

Location Builder::locate(const Location& array, graph::Check check, DType dtype,
                         const Address& index, std::size_t axis) {
  const bool is_by_turn = index == scopes_.back().counter;
  Location slice = array;
  if (check.width == 0) slice.strides = without_axes(array.strides, axis_bit(axis));
  if (check.width == 1) slice.strides[axis] = 0;
  if (!is_by_turn || scopes_.back().turns > 1) {
    slice.address = {slots_.size()};
    slots_.push_back({-1, slots_[array.address.slot].owner});
    append(Locate{slice.address.slot, array.address, index, std::move(check),
                  array.strides[axis] * bytes_of(dtype), is_by_turn});
  }
  return slice;
}

void Builder::shuffle(Shuffle step) {
  if (target_.gpu != nullptr) {
    step.scratch = temporary((step.combine ? 3 : 1) * step.count * bytes_of(int64));
  }
  append(std::move(step));
}

void Builder::sort(Sort step) {
  const std::int64_t words = step.length * (target_.gpu == nullptr ? 2 : 3 * step.rows);
  step.scratch = temporary(words * bytes_of(int64));
  append(step);
}

void Builder::open(Loop& step, std::span<const Address> invariants) {
  const bool was_private = scopes_.back().is_private;
  // Temporaries that are arguments cannot be private.
  step.parallel = step.parallel && !was_private && target_.temporary_bytes == nullptr &&
                  (target_.has_runner || target_.gpu != nullptr);
  scopes_.push_back({.turns = step.count,
                     .invariants = {invariants.begin(), invariants.end()},
                     .is_private = was_private || step.parallel,
                     .is_guarded = step.guard || is_in_guarded_loop(),
                     .repeats_serially =
                         step.is_by_threads ||
                         (!step.parallel && (step.count > 1 || scopes_.back().repeats_serially))});
  step.counter = temporary(sizeof(std::int64_t));
  scopes_.back().counter = step.counter;
}

void Builder::close(Loop step) {
  Scope body = std::move(scopes_.back());
  scopes_.pop_back();
  Scope& outer = scopes_.back();
  step.length = body.steps.size();
  if (step.length == 0 && step.count == 1) return;
  append(step);
  for (Origin& origin : body.origins) {
    origin.first_step += outer.steps.size();
    outer.origins.push_back(std::move(origin));
  }
  std::ranges::move(body.steps, std::back_inserter(outer.steps));
}

std::span<const Builder::Scope> Builder::unchanging(const Address& address) const {
  const auto leaves_alone = [&](const Scope& scope) {
    return scope.turns > 1 &&
           std::ranges::count(scope.invariants, address.slot, &Address::slot) > 0;
  };
  return {std::ranges::find_if_not(scopes_.rbegin(), scopes_.rend(), leaves_alone).base(),
          scopes_.end()};
}

double Builder::repeats(const Address& address) const {
  double count = 1;
  for (const Scope& scope : unchanging(address)) count *= static_cast<double>(scope.turns);
  return count;
}

template <class Function>
void Builder::for_each_address(Step& step, Function function) {
  if (auto* loop = std::get_if<Loop>(&step)) {
    function(loop->counter);
    if (loop->guard) function(*loop->guard);
  } else if (auto* shuffle = std::get_if<Shuffle>(&step)) {
    for (auto* line : {&shuffle->array, &shuffle->list, &shuffle->indices}) function(line->first);
    if (shuffle->scratch) function(*shuffle->scratch);
  } else if (auto* sort = std::get_if<Sort>(&step)) {
    for (Address* address : {&sort->keys, &sort->order, &sort->scratch}) function(*address);
  } else if (auto* observe = std::get_if<Observe>(&step)) {
    for (Address& address : observe->addresses) function(address);
  } else if (auto* locate = std::get_if<Locate>(&step)) {
    function(locate->base);
    function(locate->index);
  } else {
    const Launch& launch = std::get<Launch>(step);
    const std::size_t count = program_.kernels[launch.kernel].accesses.size();
    for (Address& address : std::span(program_.arguments).subspan(launch.first_argument, count)) {
      function(address);
    }
  }
}

ArenaPlan Builder::plan_memory(bool is_private) {
  Lifetimes lifetimes(slots_.size());
  for (Step& step : program_.steps) {
    const auto* loop = std::get_if<Loop>(&step);
    lifetimes.next_step(loop == nullptr ? 0 : loop->length);
    for_each_address(step, [&](const Address& address) {
      const std::size_t owner = slots_[address.slot].owner;
      const Slot& slot = slots_[owner];
      if (slot.bytes >= 0 && slot.is_private == is_private) lifetimes.use(owner, slot.bytes);
    });
  }
  return plan_arena(lifetimes.buffers());
}

Program Builder::finish() && {
  program_.steps = std::move(scopes_[0].steps);
  program_.origins = std::move(scopes_[0].origins);
  const ArenaPlan plan = plan_memory(false);
  const ArenaPlan private_plan =
      std::ranges::any_of(slots_, &Slot::is_private) ? plan_memory(true) : ArenaPlan{};

  std::vector<Address> placed(slots_.size());
  for (std::size_t at = 0; at < slots_.size(); ++at) {
    const auto [bytes, owner, is_private, is_read_only] = slots_[at];
    if (is_private) {
      placed[at] = {Program::kPrivateSlot, private_plan.offsets[at]};
    } else if (bytes >= 0 && target_.temporary_bytes == nullptr) {
      placed[at] = {Program::kArenaSlot, plan.offsets[at]};
    } else if (owner == at) {
      placed[at] = {program_.slot_count++};
      if (bytes >= 0) target_.temporary_bytes->push_back(bytes);
    }
  }
  for (std::size_t at = 0; at < slots_.size(); ++at) {
    if (slots_[at].owner != at) placed[at] = {program_.slot_count++};
  }
  const auto repeats = [](const Step& step) {
    return std::holds_alternative<Loop>(step) || std::holds_alternative<Shuffle>(step);
  };
  const bool lists_uses = policy_.explains || std::ranges::any_of(program_.steps, repeats);
  if (lists_uses) program_.uses.reserve(program_.steps.size());
  for (Step& step : program_.steps) {
    if (lists_uses) program_.uses.emplace_back();
    for_each_address(step, [&](Address& address) {
      const std::size_t buffer = slots_[address.slot].owner;
      address = placed[address.slot] + address.offset;
      if (lists_uses) program_.uses.back().push_back({address, buffer});
    });
    if (auto* locate = std::get_if<Locate>(&step)) locate->slot = placed[locate->slot].slot;
  }
  program_.arena_bytes = plan.bytes;
  program_.private_bytes = private_plan.bytes;
  return std::move(program_);
}

}  // namespace jiffy::schedule
