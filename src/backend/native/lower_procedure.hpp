#pragma once

#include <cstddef>
#include <span>

#include "backend/native/vector_code.hpp"
#include "kernel/procedure.hpp"
#include "schedule/program.hpp"

namespace jiffy::native {

/// Writes a procedure into `code`, one instruction after another. Its pointers become cursors.
/// `entries` says where the code of each kernel that it launches is entered.
void lower_procedure(const kernel::Procedure& procedure, const schedule::Program& program,
                     std::span<const std::size_t> entries, Code& code);

}  // namespace jiffy::native
