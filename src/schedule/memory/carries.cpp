#include "schedule/memory/carries.hpp"

#include "schedule/fusion/layout.hpp"
#include "schedule/tiling/tiling.hpp"

namespace jiffy::schedule {
namespace {

/// Alternating takes a few small steps each turn, and one more copy after the loop.
constexpr double kLeastAlternatingBytes = 2048;
constexpr std::int64_t kLeastAlternatingTurns = 3;

}  // namespace

Carries::Carries(const graph::Graph& body, const graph::Scan& loop,
                 std::span<const Location> results, Builder& builder)
    : loop_(loop), builder_(builder) {
  for (std::size_t at = 0; at < loop.carries; ++at) {
    const graph::NodeId id = body.parameters()[at];
    Carry& carry =
        carries_.emplace_back(Shape(body.shape(id)), body.dtype(id), results[at], results[at]);
    const Strides strides = carried_strides(body, loop, at, builder.target());
    if (carry.result.address.slot == Program::kNullSlot || !is_row_major(carry.shape, strides)) {
      carry.place = {builder.temporary(reach_of(carry.shape, strides, carry.dtype).bytes), strides};
    }
  }
}

Boundary Carries::boundary() const {
  Boundary boundary;
  for (const Carry& carry : carries_) {
    boundary.state.push_back(boundary.parameters.size());
    boundary.parameters.push_back(carry.place);
    boundary.outputs.push_back(carry.place);
  }
  return boundary;
}

void Carries::enter(std::span<const Location> inputs, const Storage& body_storage) {
  const Target& target = builder_.target();
  const bool may_alternate = target.gpu == nullptr && loop_.length >= kLeastAlternatingTurns;
  for (std::size_t at = 0; at < carries_.size(); ++at) {
    Carry& carry = carries_[at];
    const std::int64_t bytes = reach_of(carry.shape, carry.place.strides, carry.dtype).bytes;
    const bool is_large =
        static_cast<double>(bytes) >= kLeastAlternatingBytes * target.overhead_scale;
    if (may_alternate && is_large && body_storage.is_written_too_soon(at)) {
      carry.apart = round_up(bytes, kCacheLine) / bytes_of(carry.dtype);
      carry.place.address = builder_.temporary(round_up(bytes, kCacheLine) + bytes);
      if (!sides_) sides_ = builder_.temporary(Shape{2}, int64);
    }
    launch_copy(carry.place, inputs[at], carry.shape, carry.dtype, builder_);
  }
  for (std::int64_t side = 0; sides_ && side < 2; ++side) {
    launch_copy({sides_->address + side * bytes_of(int64), {}},
                {builder_.constant(to_bits(side)), {}}, {}, int64, builder_);
  }
}

Location Carries::place_on(const Carry& carry, std::int64_t side) {
  Location both{carry.place.address, {carry.apart}};
  both.strides.append(carry.place.strides);
  return builder_.locate(both, {2}, carry.dtype, sides_->address + side * bytes_of(int64));
}

void Carries::begin_turn(Boundary& boundary) {
  for (std::size_t at = 0; at < carries_.size(); ++at) {
    if (carries_[at].apart == 0) continue;
    boundary.parameters[at] = place_on(carries_[at], 0);
    boundary.outputs[at] = place_on(carries_[at], 1);
  }
}

void Carries::end_turn() {
  if (sides_)
    launch_copy(*sides_, {builder_.constant(1), {0}}, Shape{2}, int64, builder_,
                graph::Fn::bit_xor);
}

void Carries::leave() {
  for (const Carry& carry : carries_) {
    if (carry.result.address.slot == Program::kNullSlot) continue;
    launch_copy(carry.result, carry.apart == 0 ? carry.place : place_on(carry, 0), carry.shape,
                carry.dtype, builder_);
  }
}

}  // namespace jiffy::schedule
