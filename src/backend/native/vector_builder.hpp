#pragma once

#include <array>
#include <optional>
#include <vector>

#include "backend/native/vector_code.hpp"
#include "graph/fn.hpp"

namespace jiffy::native {

/// Appends vector instructions, and builds each elementwise primitive from them for every dtype.
/// Integers narrower than their lanes are kept sign- or zero-extended.
class VectorBuilder {
 public:
  /// Empties `code`, whose memory it reuses.
  explicit VectorBuilder(Code& code);

  Lane lane(Value value) const { return code_.values[value].lane; }

  /// Appends an instruction, with a new value of this type as its result.
  Value emit(VectorInstruction instruction, Lane result);
  /// An operation whose result is like its last operand.
  Value emit(VectorOp op, Value a, Value b = kNoValue, Value c = kNoValue);
  /// Makes the value just computed the accumulator's new one.
  void assign(Value accumulator, Value value);

  /// A constant with `first + step * i` in lane `i`, as integers.
  Value constant(Lane type, Bits first, std::int64_t step = 0);
  Value constant(DType dtype, Bits value);

  /// `instruction` gives the place; its `memory` is the dtype.
  Value load(VectorInstruction instruction);
  /// Likewise, at these int64 indices; or at those that another load would bring.
  Value gather(VectorInstruction instruction, Value indices);
  Value gather(VectorInstruction instruction, const VectorInstruction& indices);
  void store(VectorInstruction instruction, Value value);
  void prefetch(Cursor cursor, std::int64_t offset);

  /// `operand` is the dtype of the last input. Only the first `count` lanes matter; if that is 1,
  /// they are all alike or the others are unused.
  Value apply(graph::Fn fn, DType operand, DType result, std::array<Value, 3> inputs, int count);
  /// The inputs are those of `kernel::Kind::patch`.
  Value patch(graph::Fn fn, DType dtype, std::array<Value, 3> inputs, int count);
  /// `value` in the first `count` lanes, and `otherwise` in the rest.
  Value first_lanes(int count, Value value, Value otherwise);

  // These three give bools in 32-bit lanes. The first two are as in `kernel::Procedure`.
  Value permute(DType dtype, Value value, Bits pattern);
  Value blend(DType dtype, Bits lanes, Value a, Value b);
  Value copy_of(DType dtype, Value value);

 private:
  Value from_memory(VectorOp op, VectorInstruction instruction);
  Value add_constant(Lane type, const Constant& bytes);
  Value zero(Lane lane) { return constant(lane, 0); }
  Value ones(Lane lane) { return constant(lane, ~Bits{0}); }
  Value sign_bit(Lane lane) { return constant(lane, Bits{1} << (8 * bytes_of(lane) - 1)); }
  Value invert(Value value) { return emit(VectorOp::bit_xor, ones(lane(value)), value); }
  /// The constant's value, if it is one.
  std::optional<double> known_float(Value value) const;

  Value number(Lane type, double value);

  Value change_lane(Value value, Lane to);
  Value reinterpret(Value value, Lane as);
  Value compare(VectorOp op, Value a, Value b);
  Value select(Value mask, Value a, Value b);
  Value wrap(Value value, DType dtype);
  Value integer_less(DType dtype, Value a, Value b);
  Value wide_product(Value a, Value b);
  Value float_extreme(VectorOp op, Value a, Value b);
  Value through_helper(VectorOp op, graph::ScalarFunction function, std::array<Value, 3> inputs,
                       int count, Lane result);

  Value integer_to_float(DType from, Lane to, Value x);
  Value wide_integer_to_double(DType from, Value x);
  Value float_to_integer(DType to, Value x);
  Value double_to_wide_integer(Value x);

  // Each gives nothing where there are no instructions for it.
  std::optional<Value> convert(DType from, DType to, Value x);
  std::optional<Value> on_floats(graph::Fn fn, Value a, Value b, Value c);
  std::optional<Value> on_integers(graph::Fn fn, DType dtype, Value a, Value b);
  Value on_bools(graph::Fn fn, Value a, Value b);

  Code& code_;
  /// The value of each of the code's constants.
  std::vector<Value> constants_;
};

}  // namespace jiffy::native
