#pragma once

#include <vector>

#include "kernel/procedure.hpp"

namespace jiffy::native {

/// Which registers one of a procedure's values is computed in, and which it is used in.
struct Banks {
  bool is_word = false;
  bool is_used_as_word = false;
  bool is_used_as_vector = false;
  /// It is the negation of a guard in a vector, which its one user tests the other way round.
  bool is_folded = false;
};

/// A scalar integer or bool is a word if it is on a path from an integer in memory or in a
/// variable, to an index, a guard, a variable or a store; and a quotient always is. The integers
/// inside math functions and random draws thus stay in vectors, since moving between the two takes
/// some cycles.
std::vector<Banks> choose_banks(const kernel::Procedure& procedure);

}  // namespace jiffy::native
