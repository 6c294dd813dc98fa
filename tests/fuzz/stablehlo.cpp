// The reader of the programs that JAX sends to its plugin.

#include <cstdlib>

#include "bytecode/module.hpp"
#include "harness/input.hpp"
#include "jiffy/base/error.hpp"

namespace {

namespace pjrt = jiffy::pjrt;

/// The translation trusts that each operand is among the values before it.
void check_operands(const pjrt::Region& region) {
  std::size_t defined = region.first + region.arguments.size();
  for (const pjrt::Operation& operation : region.operations) {
    for (const pjrt::ValueId operand : operation.operands) {
      if (operand >= defined) std::abort();
    }
    if (operation.first_result != defined) std::abort();
    defined += operation.results.size();
    for (const pjrt::Region& inner : operation.regions) check_operands(inner);
  }
}

}  // namespace

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    pjrt::Module module;
    pjrt::read_module(jiffy::fuzz::text_of(data, size), module);
    check_operands(module.body);
    for (const pjrt::Attribute& attribute : module.attributes) {
      attribute.find("key");
      if (attribute.type == nullptr) continue;
      attribute.bytes();
      if (attribute.type->dtype == jiffy::int64) attribute.integers();
    }
  } catch (const jiffy::Error&) {  // NOLINT(bugprone-empty-catch): refusing is right.
  }
  return 0;
}
