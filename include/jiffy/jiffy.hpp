#pragma once

// The one header that programs include. The others may move between releases, and whatever is in
// `jiffy::detail` may change.

#include "jiffy/base/dtype.hpp"
#include "jiffy/base/error.hpp"
#include "jiffy/base/options.hpp"
#include "jiffy/base/shape.hpp"
#include "jiffy/base/version.hpp"
#include "jiffy/compile/backends.hpp"
#include "jiffy/io/idx.hpp"
#include "jiffy/io/save.hpp"
#include "jiffy/nn/activations.hpp"
#include "jiffy/nn/linear.hpp"
#include "jiffy/nn/losses.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/linalg.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/ops/random.hpp"
#include "jiffy/ops/reduction.hpp"
#include "jiffy/optim/adam.hpp"
#include "jiffy/optim/sgd.hpp"
#include "jiffy/tensor/tensor.hpp"
#include "jiffy/tensor/tree.hpp"
#include "jiffy/transform/grad.hpp"
#include "jiffy/transform/jit.hpp"
#include "jiffy/transform/scan.hpp"
