#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "convert.hpp"
#include "jiffy/tensor/reads.hpp"
#include "reading.hpp"
#include "watchlist.hpp"

namespace jiffy::python {

/// What one program took from around its function. The first few of those tensors are *variables*,
/// which may get new values without a compile. The others' values are part of the program.
class Captures {
 public:
  enum class Fit : std::uint8_t {
    exact,
    /// Only variables have new values.
    new_variables,
    /// It would fit, if some more of the tensors were variables.
    new_tensors,
    none,
  };

  /// Once the trace has ended. Throws if the function has replaced a tensor that it captured.
  Captures(nb::handle function, Structure arguments, const Reading& reading);

  /// With the static values of this call's arguments, or without any, of those it was traced for.
  Fit fit(Watchlist::Found& found, const Structure* arguments = nullptr) const;

  /// Ever larger sets of handles, for another program to take as its variables: this one's, those
  /// and the tensors that have new values, and if tensors go on changing one after another, all.
  std::vector<std::vector<nb::object>> next_variables(const Watchlist::Found& found) const;
  Tensors values_of_variables(const Watchlist::Found& found) const;

  /// Null while the variables have the values that the program was compiled with.
  const Held<Tensors>& constants() const { return constants_; }
  void set_constants(const Tensors& variables, Held<Tensors> constants);

  /// Takes all but the tensors to be right as they now are. What a trace does to a counter or a log
  /// is a side effect, which must not make the function's other programs out of date.
  void accept_side_effects(const Watchlist::Found& before);

  const detail::ChangeFlag& expiry() const { return expiry_; }
  void expire() const { *expiry_ = true; }

  int traverse(visitproc visit, void* arg) const;

 private:
  /// A `jiffy._captures.Reads`.
  nb::object reads_;
  Structure arguments_;
  std::shared_ptr<const Watchlist> watchlist_;
  Tensors seen_;
  std::size_t variable_count_;
  Held<Tensors> constants_;
  detail::ChangeFlag expiry_ = std::make_shared<std::atomic<bool>>(false);
};

}  // namespace jiffy::python
