#pragma once

#include "linalg/host/workspace.hpp"

// The narrow parts of blocked factorisations and solves, which are too sequential for products.
// Each is the routine of a composite, which says what it takes and gives.

namespace jiffy::linalg::host {

void substitute_forward(Arrays arguments, Arrays results);
void factor_cholesky_panel(Arrays arguments, Arrays results);
void factor_real_lu_panel(Arrays arguments, Arrays results);
void factor_complex_lu_panel(Arrays arguments, Arrays results);

}  // namespace jiffy::linalg::host
