#pragma once

#include <memory>
#include <string>
#include <utility>

#include "jiffy/runtime/compile_report.hpp"
#include "jiffy/runtime/profile.hpp"

namespace jiffy {

namespace detail {
struct Lowered;
}

/// A jitted function as it is compiled for some arguments, to look at: `step.lower(arguments...)`.
/// It keeps those arguments' values.
class Program {
 public:
  explicit Program(std::shared_ptr<const detail::Lowered> lowered) : lowered_(std::move(lowered)) {}

  const CompileReport& report() const;
  /// Empty for a stage that the back end lacks.
  const std::string& listing(Listing which) const;
  /// Runs it on those arguments, on one thread. Each sample starts from the same state.
  Profile profile(const ProfileOptions& options = {}) const;

  /// For the library's own use.
  const detail::Lowered& lowered() const { return *lowered_; }

 private:
  std::shared_ptr<const detail::Lowered> lowered_;
};

/// Times each instruction of a jitted function, called with these arguments. State is left as it
/// is.
template <class Jitted, class... Arguments>
Profile profile(const Jitted& function, const ProfileOptions& options,
                const Arguments&... arguments) {
  return function.lower(arguments...).profile(options);
}

}  // namespace jiffy
