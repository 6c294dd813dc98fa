#pragma once

#include <utility>

namespace jiffy::detail {

/// Says whether the float64 work that is recorded while it lives is *auxiliary*: only a way to get
/// a narrower result right, as a norm's sum of squares is. Other float64 work stops a program from
/// flushing subnormals, which can slow its float32 work down.
class AuxiliaryScope {
 public:
  explicit AuxiliaryScope(bool is_auxiliary) : outer_(std::exchange(current, is_auxiliary)) {}
  AuxiliaryScope(const AuxiliaryScope&) = delete;
  AuxiliaryScope& operator=(const AuxiliaryScope&) = delete;
  ~AuxiliaryScope() { current = outer_; }

  static bool applies() { return current; }

 private:
  static constinit thread_local inline bool current = false;

  bool outer_;
};

}  // namespace jiffy::detail
