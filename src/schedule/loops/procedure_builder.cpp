#include "schedule/loops/procedure_builder.hpp"

#include <algorithm>
#include <bit>

#include "base/hash.hpp"

namespace jiffy::schedule {

using kernel::ValueId;

int ProcedureBuilder::lanes(std::int64_t bytes) const {
  return static_cast<int>(
      std::max<std::int64_t>(vector_bytes_ / std::max<std::int64_t>(bytes, 4), 1));
}

ProcedureBuilder::Elements ProcedureBuilder::elements_of(ValueId value, int count) const {
  Elements elements;
  const bool is_scalar = instructions_[value].count == 1;
  for (int lane = 0; lane < count; ++lane) elements.push_back({value, is_scalar ? 0 : lane});
  return elements;
}

ValueId ProcedureBuilder::append(const Instruction& instruction, Placing placing) {
  instructions_.push_back(instruction);
  placings_.push_back(placing);
  return static_cast<ValueId>(instructions_.size() - 1);
}

ProcedureBuilder::Placing ProcedureBuilder::end_of(std::size_t depth) const {
  const bool is_innermost = depth + 1 == open_.size();
  return {open_[depth], is_innermost ? static_cast<std::uint32_t>(2 * instructions_.size() + 1)
                                     : 2 * regions_[open_[depth + 1]].start};
}

ValueId& ProcedureBuilder::entry_for(const Instruction& instruction) {
  const auto probe = [&](const Instruction& key) -> ValueId& {
    const std::uint64_t hash =
        mix_all(mix(mix(mix(key.literal, key.offset), key.op), key.fn), key.inputs);
    const std::size_t mask = table_.size() - 1;
    std::size_t at = hash & mask;
    for (; table_[at] != kNone; at = (at + 1) & mask) {
      Instruction known = instructions_[table_[at]];
      known.step = key.step;
      if (known == key) break;
    }
    return table_[at];
  };
  if (2 * instructions_.size() >= table_.size()) {
    for (const ValueId id : std::exchange(table_, std::vector(4 * table_.size(), kNone))) {
      if (id != kNone) probe(instructions_[id]) = id;
    }
  }
  return probe(instruction);
}

bool ProcedureBuilder::is_in_scope(ValueId id) const {
  return id != kNone && regions_[placings_[id].region].is_open && depth_of(id) <= depth_;
}

ValueId ProcedureBuilder::pure(const Instruction& instruction, std::size_t least_depth) {
  ValueId& entry = entry_for(instruction);
  if (is_in_scope(entry)) return entry;
  std::size_t depth = least_depth;
  for (const ValueId input : instruction.inputs) {
    if (input != kNone) depth = std::max(depth, depth_of(input));
  }
  // It leaves a branch only on its way out of a loop. But a load may be put ahead of any region.
  while (instruction.op != Op::slot && depth < depth_ && !regions_[open_[depth + 1]].repeats)
    ++depth;
  return entry = append(instruction, end_of(depth));
}

ValueId ProcedureBuilder::effect(Instruction instruction) {
  if (instruction.op == Op::store) {
    instruction.inputs[1] = filling(instruction.inputs[1], instruction.count);
  }
  if (instruction.op != Op::locate) return append(instruction, end_of(depth_));
  // An index that has passed a check will pass it again.
  ValueId& entry = entry_for(instruction);
  return is_in_scope(entry) ? entry : entry = append(instruction, end_of(depth_));
}

ValueId ProcedureBuilder::placeholder(std::size_t depth, Bits literal) {
  return append({.op = Op::variable, .literal = literal}, end_of(depth));
}

// Where any value has 64 bits, those of 32 use only half a vector, so a scalar that has been
// computed is not known to fill more.
ValueId ProcedureBuilder::filling(ValueId value, int count) {
  const Instruction& source = instructions_[value];
  const bool is_full =
      source.op == Op::constant || source.op == Op::load || source.op == Op::permute;
  return source.count > 1 || count <= lanes(8) || is_full ? value : permuted(value, 0, 1);
}

ValueId ProcedureBuilder::permuted(ValueId value, Bits pattern, int count) {
  return pure({.op = Op::permute,
               .dtype = instructions_[value].dtype,
               .count = static_cast<std::uint8_t>(count),
               .inputs = {value, kNone, kNone},
               .literal = pattern});
}

ValueId ProcedureBuilder::apply(Instruction instruction) {
  auto& inputs = instruction.inputs;
  const auto is_scalar = [&](ValueId id) { return id == kNone || instructions_[id].count == 1; };
  if (std::ranges::all_of(inputs, is_scalar)) instruction.count = 1;
  for (ValueId& input : inputs) {
    if (input != kNone) input = filling(input, instruction.count);
  }
  return pure(instruction);
}

ValueId ProcedureBuilder::map(graph::Fn fn, DType dtype, int count, ValueId a, ValueId b,
                              ValueId c) {
  return apply({Op::map, fn, dtype, static_cast<std::uint8_t>(count), {a, b, c}});
}

ValueId ProcedureBuilder::merged_load(const Elements& elements) {
  Instruction merged = instructions_[elements[0].value];
  if (merged.op != Op::load || merged.count != 1 || elements.size() < 2) return kNone;
  const std::int64_t stride = instructions_[elements[1].value].offset - merged.offset;
  Instruction expected = merged;
  Placing latest = placings_[elements[0].value];
  for (const Element& element : elements) {
    if (instructions_[element.value] != expected) return kNone;
    expected.offset += stride;
    if (placings_[element.value].rank > latest.rank) latest = placings_[element.value];
  }
  if (stride == 0) return kNone;
  merged.count = static_cast<std::uint8_t>(elements.size());
  merged.stride = stride;
  // It takes their place, since the memory may have been written or reused since.
  ValueId& entry = entry_for(merged);
  return is_in_scope(entry) ? entry : entry = append(merged, latest);
}

ValueId ProcedureBuilder::pack(const Elements& elements) {
  if (const ValueId load = merged_load(elements); load != kNone) return load;
  const auto count = static_cast<int>(elements.size());
  SmallVector<ValueId, 16> sources;
  for (const Element& element : elements) {
    if (std::ranges::count(sources, element.value) == 0) sources.push_back(element.value);
  }
  // What is known soonest is blended first.
  std::ranges::sort(sources, {}, [&](ValueId id) { return std::pair(placings_[id].rank, id); });

  ValueId packed = kNone;
  for (ValueId source : sources) {
    Bits taken = 0;
    Bits pattern = 0;
    Bits lanes_used = 0;
    bool is_in_place = true;
    int last = 0;
    for (int at = 0; const Element& element : elements) {
      if (element.value == source) {
        taken |= Bits{1} << at;
        pattern |= static_cast<Bits>(element.lane) << 4 * at;
        lanes_used |= Bits{1} << element.lane;
        is_in_place = is_in_place && element.lane == at;
        last = at;
      }
      ++at;
    }
    if (instructions_[source].count == 1) {
      if (sources.size() > 1) source = filling(source, last + 1);
    } else if (std::has_single_bit(lanes_used) && (!is_in_place || count == 1)) {
      const auto lane = static_cast<Bits>(std::countr_zero(lanes_used));
      source = permuted(source, lane * 0x1111'1111'1111'1111, 1);
    } else if (!is_in_place) {
      source = permuted(source, pattern, count);
    }
    packed = packed == kNone ? source
                             : pure({.op = Op::blend,
                                     .dtype = instructions_[source].dtype,
                                     .count = static_cast<std::uint8_t>(count),
                                     .inputs = {source, packed, kNone},
                                     .literal = taken});
  }
  return packed;
}

ValueId ProcedureBuilder::across_lanes(graph::Fn fn, ValueId value, int count) {
  const DType dtype = instructions_[value].dtype;
  for (int apart = count / 2; apart > 0; apart /= 2) {
    Bits pattern = 0;
    for (int lane = 0; lane < 16; ++lane) pattern |= static_cast<Bits>(lane ^ apart) << 4 * lane;
    const ValueId other = instructions_[value].count == 1 ? value : permuted(value, pattern, count);
    value = map(fn, dtype, apart == 1 ? 1 : count, other, value);
  }
  return value;
}

void ProcedureBuilder::begin(std::int64_t turns, ValueId guard) {
  const ValueId start =
      effect({.op = Op::begin, .inputs = {guard, kNone, kNone}, .literal = to_bits(turns)});
  open_.push_back(static_cast<std::uint32_t>(regions_.size()));
  regions_.push_back({.depth = ++depth_, .repeats = turns > 1, .start = start});
}

void ProcedureBuilder::end(ValueId guard) {
  Region& region = regions_[open_.back()];
  for (const auto& [variable, next] : region.assignments) {
    append({.op = Op::assign, .inputs = {variable, next, kNone}}, end_of(depth_));
  }
  effect({.op = Op::end, .inputs = {guard, kNone, kNone}});
  region.is_open = false;
  open_.pop_back();
  --depth_;
  for (const ValueId variable : region.variables) placings_[variable].region = open_.back();
}

ValueId ProcedureBuilder::variable(std::size_t depth, ValueId first, int count) {
  first = ahead_of(depth, [&] { return filling(first, count); });
  const Instruction instruction{.op = Op::variable,
                                .dtype = instructions_[first].dtype,
                                .count = static_cast<std::uint8_t>(count),
                                .inputs = {first, kNone, kNone}};
  return regions_[open_[depth]].variables.emplace_back(
      append(instruction, {open_[depth], end_of(depth - 1).rank}));
}

ValueId ProcedureBuilder::walk(std::size_t depth, ValueId pointer, std::int64_t offset,
                               std::int64_t stride) {
  const Instruction instruction{.op = Op::walk,
                                .inputs = {pointer, kNone, kNone},
                                .literal = open_[depth],
                                .offset = offset,
                                .stride = stride};
  ValueId& entry = entry_for(instruction);
  if (entry == kNone) entry = append(instruction, {open_[depth], end_of(depth - 1).rank});
  return entry;
}

void ProcedureBuilder::assign(ValueId variable, ValueId next) {
  if (next == variable) return;
  next = filling(next, instructions_[variable].count);
  regions_[open_.back()].assignments.emplace_back(variable, next);
}

std::vector<bool> ProcedureBuilder::find_needed() const {
  std::vector<ValueId> assignments(instructions_.size(), kNone);
  std::vector<ValueId> pending;
  for (ValueId id = 0; id < instructions_.size(); ++id) {
    const Instruction& instruction = instructions_[id];
    if (instruction.op == Op::assign) assignments[instruction.inputs[0]] = id;
    if (instruction.has_effects()) pending.push_back(id);
  }
  std::vector<bool> needed(instructions_.size());
  while (!pending.empty()) {
    const ValueId id = pending.back();
    pending.pop_back();
    if (needed[id]) continue;
    needed[id] = true;
    for (const ValueId input : instructions_[id].inputs) {
      if (input != kNone) pending.push_back(input);
    }
    if (assignments[id] != kNone) pending.push_back(assignments[id]);
  }
  return needed;
}

std::vector<ProcedureBuilder::Instruction> ProcedureBuilder::finish() && {
  const std::vector<bool> needed = find_needed();
  std::vector<ValueId> order;
  for (ValueId id = 0; id < instructions_.size(); ++id) {
    if (needed[id]) order.push_back(id);
  }
  std::ranges::stable_sort(order, {}, [&](ValueId id) { return placings_[id].rank; });
  return kernel::in_order(instructions_, order);
}

}  // namespace jiffy::schedule
