#include "schedule/loops/cells.hpp"

#include <algorithm>
#include <utility>

namespace jiffy::schedule {

using kernel::Procedure;
using kernel::ValueId;

Cells::Cells(const Program& program, std::unordered_map<std::size_t, BufferUses> uses,
             ProcedureBuilder& builder)
    : program_(program), builder_(builder) {
  for (auto& [buffer, use] : uses) buffers_[buffer].uses = std::move(use);
}

bool Cells::is_written_in(const Buffer& buffer, const Region& region) {
  const auto write = std::ranges::lower_bound(buffer.uses.writes, region.first_step);
  return write != buffer.uses.writes.end() && *write <= region.last_step;
}

bool Cells::is_local_to(const Buffer& buffer, const Region& region) {
  return buffer.uses.first > region.first_step && buffer.uses.last <= region.last_step;
}

bool Cells::is_carried_by(const Buffer& buffer, const Region& region) {
  return region.repeats && !is_local_to(buffer, region) && is_written_in(buffer, region);
}

bool Cells::is_placeholder(const Element& element) const {
  const Procedure::Instruction& source = builder_[element.value];
  return source.op == Procedure::Op::variable && source.inputs[0] == Procedure::kNone;
}

bool Cells::is_loose(const Element& element) const {
  const Procedure::Instruction& source = builder_[element.value];
  return is_placeholder(element) || (source.count == 1 && (source.op == Procedure::Op::load ||
                                                           source.op == Procedure::Op::constant));
}

std::optional<Cells::Element> Cells::peek(const Place& place) const {
  const Buffer& buffer = buffers_.at(place.buffer);
  const auto formed = [&](const Element& element) {
    return is_loose(element) ? std::nullopt : std::optional(element);
  };
  if (!buffer.is_held()) {
    const auto known = remembered_.find(place);
    if (known == remembered_.end() || known->second.epoch != buffer.epoch) return std::nullopt;
    return formed(known->second.element);
  }
  for (std::size_t depth = regions_.size() - 1; depth > 0; --depth) {
    const Region& region = regions_[depth];
    const auto known = region.written.find(place);
    if (known != region.written.end()) return formed(known->second.element);
    if (is_carried_by(buffer, region)) break;
  }
  return std::nullopt;
}

ValueId Cells::load_from_memory(const Run& run, ValueId indices) {
  // A slice of a constant has a pointer of its own, from which its offset counts.
  const Procedure::Instruction& pointer = builder_[run.first.pointer];
  if (pointer.op == Procedure::Op::slot && pointer.literal == Program::kConstantsSlot) {
    const auto position = static_cast<std::size_t>(run.first.offset) / sizeof(Bits);
    return builder_.constant(run.dtype, program_.constants[position]);
  }
  const Buffer& buffer = buffers_.at(run.first.buffer);
  std::size_t depth = buffer.is_held() ? 0 : regions_.size() - 1;
  while (depth > 0 && !is_written_in(buffer, regions_[depth])) --depth;
  const bool gathers = indices != Procedure::kNone;
  const bool is_scalar = !gathers && (run.count == 1 || run.stride == 0);
  return builder_.pure({.op = gathers ? Procedure::Op::gather : Procedure::Op::load,
                        .dtype = run.dtype,
                        .count = static_cast<std::uint8_t>(is_scalar ? 1 : run.count),
                        .inputs = {run.first.pointer, indices, Procedure::kNone},
                        // Buffers take turns in the arena, so an address does not tell them apart.
                        .literal = run.first.buffer << 32 | buffer.version,
                        .offset = run.first.offset,
                        .stride = is_scalar ? 0 : run.stride},
                       depth);
}

Cells::Element Cells::held_element(const Place& place, DType dtype, std::size_t depth) {
  const Buffer& buffer = buffers_.at(place.buffer);
  for (; depth > 0; --depth) {
    Region& region = regions_[depth];
    const auto known = region.written.find(place);
    if (known != region.written.end()) return known->second.element;
    if (!is_carried_by(buffer, region)) continue;
    const auto [start, is_new] = region.starts.try_emplace(place);
    if (is_new) {
      start->second.element = {builder_.placeholder(depth, starts_.size())};
      starts_.push_back({place, dtype});
    }
    return start->second.element;
  }
  return {load_from_memory({place, dtype})};
}

Cells::Elements Cells::read(const Run& run) {
  const Buffer& buffer = buffers_.at(run.first.buffer);
  Elements elements;
  for (std::size_t at = 0; std::cmp_less(at, run.count); ++at) {
    if (buffer.is_held()) {
      elements.push_back(held_element(run[at], run.dtype, regions_.size() - 1));
      continue;
    }
    const auto known = remembered_.find(run[at]);
    const bool is_known = known != remembered_.end() && known->second.epoch == buffer.epoch;
    elements.push_back(is_known ? known->second.element
                                : Element{load_from_memory({run[at], run.dtype})});
  }
  return elements;
}

ValueId Cells::load(const Run& run) {
  bool is_in_memory = !buffers_.at(run.first.buffer).is_held();
  for (std::size_t at = 0; is_in_memory && std::cmp_less(at, run.count); ++at) {
    is_in_memory = !peek(run[at]);
  }
  return is_in_memory ? load_from_memory(run) : pack(read(run));
}

ValueId Cells::gather(const Run& run, ValueId indices) {
  if (builder_[indices].count > 1) return load_from_memory(run, indices);
  const ValueId pointer = builder_.effect({.op = Procedure::Op::locate,
                                           .inputs = {run.first.pointer, indices, Procedure::kNone},
                                           .literal = Procedure::kUnchecked,
                                           .stride = bytes_of(run.dtype)});
  return load({{run.first.buffer, pointer, run.first.offset}, run.dtype});
}

ValueId Cells::held_value(const Places& places, DType dtype, std::size_t depth) {
  Elements elements;
  for (const Place& place : places) elements.push_back(held_element(place, dtype, depth));
  return pack(std::move(elements));
}

ValueId Cells::variable_for(const Places& places, DType dtype, std::size_t depth) {
  Region& region = regions_[depth];
  if (const auto known = region.by_places.find(places); known != region.by_places.end()) {
    return known->second;
  }
  const ValueId first =
      builder_.ahead_of(depth, [&] { return held_value(places, dtype, depth - 1); });
  const ValueId variable = builder_.variable(depth, first, static_cast<int>(places.size()));
  region.variables.push_back({variable, places, dtype});
  region.by_places.emplace(places, variable);
  for (int lane = 0; const Place& place : places) {
    region.carried.try_emplace(place, Content{{variable, lane++}, dtype});
  }
  return variable;
}

ValueId Cells::pack(Elements elements) {
  const auto start_of = [&](const Element& element) {
    return starts_[builder_[element.value].literal];
  };
  const Element first = elements[0];
  if (std::ranges::count(elements, first) == std::ssize(elements)) elements.resize(1);
  if (is_placeholder(first)) {
    const std::size_t depth = builder_.depth_of(first.value);
    const Region& region = regions_[depth];
    Places places;
    for (const Element& element : elements) {
      if (!is_placeholder(element) || builder_.depth_of(element.value) != depth) break;
      places.push_back(start_of(element).place);
    }
    // Once a region is ending, a new variable must take new cells, or there might be no last one.
    const auto is_carried = [&](const Place& place) { return region.carried.contains(place); };
    if (places.size() == elements.size() &&
        (!region.is_ending || region.by_places.contains(places) ||
         std::ranges::none_of(places, is_carried))) {
      return variable_for(places, start_of(first).dtype, depth);
    }
  }
  for (Element& element : elements) {
    if (!is_placeholder(element)) continue;
    const std::size_t depth = builder_.depth_of(element.value);
    const auto [place, dtype] = start_of(element);
    const auto carried = regions_[depth].carried.find(place);
    element = carried == regions_[depth].carried.end()
                  ? Element{variable_for({place}, dtype, depth)}
                  : carried->second.element;
  }
  return builder_.pack(elements);
}

void Cells::store_to_memory(const Run& run, const Elements& elements) {
  const auto put = [&](const Place& place, const Elements& some) {
    const ValueId value = pack(some);
    builder_.effect({.op = Procedure::Op::store,
                     .dtype = run.dtype,
                     .count = static_cast<std::uint8_t>(some.size()),
                     .inputs = {place.pointer, value, Procedure::kNone},
                     .offset = place.offset,
                     .stride = some.size() == 1 ? 0 : run.stride});
  };
  // Scalars are quicker to store than to pack.
  const auto is_lone = [&](const Element& element) {
    return builder_[element.value].count == 1 && !is_placeholder(element);
  };
  if (std::ranges::all_of(elements, is_lone) &&
      builder_.merged_load(elements) == Procedure::kNone &&
      std::ranges::count(elements, elements[0]) < std::ssize(elements)) {
    for (std::size_t at = 0; at < elements.size(); ++at) put(run[at], {elements[at]});
  } else {
    put(run.first, elements);
  }
}

void Cells::write(const Run& run, const Elements& elements) {
  Buffer& buffer = buffers_.at(run.first.buffer);
  if (!buffer.is_held()) {
    store_to_memory(run, elements);
    ++buffer.version;
    if (std::exchange(buffer.last_pointer, run.first.pointer) != run.first.pointer) ++buffer.epoch;
  }
  Contents& contents = buffer.is_held() ? regions_.back().written : remembered_;
  for (std::size_t at = 0; at < elements.size(); ++at) {
    contents[run[at]] = {elements[at], run.dtype, buffer.epoch};
  }
}

void Cells::forget(std::size_t buffer) {
  Buffer& known = buffers_.at(buffer);
  if (known.is_held()) return;
  ++known.version;
  ++known.epoch;
}

void Cells::forget_written_in(const Region& region) {
  for (std::size_t step = region.first_step; step <= region.last_step; ++step) {
    for (const Use& use : program_.uses[step]) {
      if (is_written_in(buffers_.at(use.buffer), region)) forget(use.buffer);
    }
  }
}

void Cells::begin(std::size_t first_step, std::size_t last_step, std::int64_t turns,
                  ValueId guard) {
  builder_.begin(turns, guard);
  regions_.push_back({first_step, last_step, turns > 1});
  if (turns > 1) forget_written_in(regions_.back());
}

template <class IsWanted, class Action>
void Cells::for_each_group(const Contents& written, IsWanted is_wanted, Action action) {
  // So few are as well off on their own.
  constexpr std::size_t kFew = 6;
  std::vector<std::pair<Place, Content>> cells;
  for (const auto& cell : written) {
    if (is_wanted(cell.first)) cells.emplace_back(cell);
  }
  std::ranges::sort(cells, {}, &std::pair<Place, Content>::first);
  const auto is_one_of_many = [&](std::size_t at) {
    const auto own = std::ranges::equal_range(cells, cells[at].first.buffer, {},
                                              [](const auto& cell) { return cell.first.buffer; });
    return own.size() > kFew;
  };
  const auto follows_on = [&](std::size_t at) {
    const auto& [place, content] = cells[at];
    const Element& last = cells[at - 1].second.element;
    if (place != cells[at - 1].first + bytes_of(content.dtype)) return false;
    if (content.element == Element{last.value, last.lane + 1}) return true;
    return is_loose(last) && is_loose(content.element) && is_one_of_many(at);
  };
  for (std::size_t at = 0; at < cells.size();) {
    const DType dtype = cells[at].second.dtype;
    Places places{cells[at++].first};
    while (at < cells.size() && std::ssize(places) < builder_.lanes(bytes_of(dtype)) &&
           follows_on(at)) {
      places.push_back(cells[at++].first);
    }
    action(places, dtype);
  }
}

void Cells::end(ValueId guard) {
  const std::size_t depth = regions_.size() - 1;
  Region& region = regions_.back();
  region.is_ending = true;
  const auto outlasts = [&](const Place& place) {
    return !is_local_to(buffers_.at(place.buffer), region);
  };
  for_each_group(
      region.written,
      [&](const Place& place) { return outlasts(place) && !region.carried.contains(place); },
      [&](const Places& places, DType dtype) { variable_for(places, dtype, depth); });
  // NOLINTNEXTLINE(modernize-loop-convert): a next value may need further variables.
  for (std::size_t at = 0; at < region.variables.size(); ++at) {
    const auto [variable, places, dtype] = region.variables[at];
    builder_.assign(variable, held_value(places, dtype, depth));
  }
  builder_.end(guard);
  for (const auto& [place, content] : region.written) {
    if (outlasts(place)) regions_[depth - 1].written[place] = region.carried.at(place);
  }
  forget_written_in(region);
  regions_.pop_back();
}

void Cells::finish() {
  const Contents& written = regions_[0].written;
  for_each_group(
      written,
      [&](const Place& place) { return !buffers_.at(place.buffer).uses.ends_with_procedure; },
      [&](const Places& places, DType dtype) {
        Elements elements;
        for (const Place& place : places) elements.push_back(written.at(place).element);
        store_to_memory({places[0], dtype, static_cast<int>(places.size()), bytes_of(dtype)},
                        elements);
      });
}

}  // namespace jiffy::schedule
