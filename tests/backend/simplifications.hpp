#pragma once

#include <cstddef>
#include <vector>

#include "backend/program.hpp"
#include "support/backends.hpp"

namespace jiffy::test {

/// Programs that each lack some part of this one, the boldest cuts first.
inline std::vector<Program> simplifications(const Program& program) {
  std::vector<Program> simpler;
  const Variables& returned = program.body.returned;
  const std::size_t pieces = program.state.size();
  for (const Statement& statement : program.body.statements) {
    for (const Variable& result : statement.results) {
      if (pieces == 0 && returned.size() == 1 && returned[0].id == result.id) continue;
      Program& stateless = simpler.emplace_back(program);
      stateless.inputs.insert(stateless.inputs.end(), program.state.begin(), program.state.end());
      stateless.state.clear();
      stateless.body.returned = {result};
    }
  }
  for (std::size_t at = 0; at < returned.size(); ++at) {
    Program& fewer = simpler.emplace_back(program);
    const auto offset = static_cast<std::ptrdiff_t>(at);
    fewer.body.returned.erase(fewer.body.returned.begin() + offset);
    if (at >= pieces) continue;
    fewer.inputs.push_back(program.state[at]);
    fewer.state.erase(fewer.state.begin() + offset);
  }
  const ScopedBackend scoped("reference");
  const Scope scope =
      program.run(values_of(program.state), values_of(program.inputs), Form::spelled_out);
  for (std::size_t at = program.body.statements.size(); at-- > 0;) {
    Program& cut = simpler.emplace_back(program);
    for (const Variable& result : program.body.statements[at].results) {
      cut.inputs.push_back({result, copy_of(scope.get({result})[0]), ": computed"});
    }
    cut.body.statements.erase(cut.body.statements.begin() + static_cast<std::ptrdiff_t>(at));
  }
  for (Program& each : simpler) each.prune();
  return simpler;
}

}  // namespace jiffy::test
