// Each back end against `reference`, on seeded random programs.
//
// JIFFY_TEST_SEED sets the first seed, and JIFFY_TEST_COUNT how many to try. JIFFY_TEST_SHOW=1
// prints each program before it runs, to find one that crashes.

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <functional>
#include <string>

#include "backend/generator.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

std::uint64_t setting(const char* variable, std::uint64_t otherwise) {
  const char* value = std::getenv(variable);
  return value == nullptr ? otherwise : std::stoull(value);
}

/// Outside `jit`, numbers are run-time values and nothing is updated in place.
enum class Mode : std::uint8_t { jit, lazy };

/// For each of a few calls, the state after it and then its outputs.
std::vector<Tensors> results_of(const Program& program, const std::string& backend, Mode mode) {
  const ScopedBackend scoped(backend);
  const auto call = [&](Tensors& state, const Tensors& inputs) {
    const Tensors returned = program.run(state, inputs).get(program.body.returned);
    const auto split = returned.begin() + std::ssize(state);
    std::copy(returned.begin(), split, state.begin());
    return Tensors(split, returned.end());
  };
  const auto compiled = jit(call);
  const Tensors inputs = values_of(program.inputs);
  Tensors state = values_of(program.state);
  std::vector<Tensors> calls(state.empty() ? 1 : 3);
  for (Tensors& results : calls) {
    const Tensors outputs = mode == Mode::jit ? compiled(state, inputs) : call(state, inputs);
    eval(state, outputs);
    // Copies, because a second handle would make the next call move the state.
    for (const Tensor& x : state) results.push_back(from_bytes(x.to_bytes(), x.shape(), x.dtype()));
    results.insert(results.end(), outputs.begin(), outputs.end());
  }
  return calls;
}

template <class T>
std::string first_difference(const Tensor& actual, const Tensor& expected, const Facts& facts) {
  const std::vector<T> found = actual.to_vector<T>();
  const std::vector<T> wanted = expected.to_vector<T>();
  double allowed = facts.error;
  for (const T value : wanted) {
    allowed = std::max(allowed, facts.relative_error * std::abs(static_cast<double>(value)));
  }
  std::string first;
  std::size_t count = 0;
  for (std::size_t at = 0; at < wanted.size(); ++at) {
    if (found[at] == wanted[at]) continue;
    if constexpr (std::is_floating_point_v<T>) {
      if (within(found[at], wanted[at], allowed)) continue;
    }
    if (count++ == 0) first = text("element {} is {}, not {}", at, found[at], wanted[at]);
  }
  return count == 0 ? ""
                    : text("{}; {} of {} are off by over {}", first, count, wanted.size(), allowed);
}

std::string difference(const Tensor& actual, const Tensor& expected, const Facts& facts) {
  if (type_text(actual) != type_text(expected)) return "it is " + type_text(actual);
  if (is_floating(actual.dtype())) return first_difference<double>(actual, expected, facts);
  return first_difference<std::int64_t>(actual, expected, facts);
}

/// What the back end gets wrong, or nothing.
std::string fault(const Program& program, const std::string& backend, Mode mode) {
  try {
    const std::vector<Tensors> expected =
        results_of(program, "reference", backend == "reference" ? Mode::lazy : Mode::jit);
    const std::vector<Tensors> actual = results_of(program, backend, mode);
    for (std::size_t call = 0; call < expected.size(); ++call) {
      for (std::size_t at = 0; at < expected[call].size(); ++at) {
        const Variable& variable = program.body.returned[at];
        const std::string found = difference(actual[call][at], expected[call][at], variable.facts);
        if (!found.empty()) return text("{} in call {}: {}", variable.name(), call + 1, found);
      }
    }
  } catch (const std::exception& error) {
    return text("it threw: {}", error.what());
  }
  return "";
}

/// Programs that each lack some part of this one, the boldest cuts first.
std::vector<Program> simplifications(const Program& program) {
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
  const Scope scope = program.run(values_of(program.state), values_of(program.inputs));
  for (std::size_t at = program.body.statements.size(); at-- > 0;) {
    Program& cut = simpler.emplace_back(program);
    for (const Variable& result : program.body.statements[at].results) {
      const Tensor x = scope.get({result})[0];
      cut.inputs.push_back({result, from_bytes(x.to_bytes(), x.shape(), x.dtype()), ": computed"});
    }
    cut.body.statements.erase(cut.body.statements.begin() + static_cast<std::ptrdiff_t>(at));
  }
  for (Program& each : simpler) each.prune();
  return simpler;
}

Program shrunk(Program program, const std::function<bool(const Program&)>& fails) {
  for (int round = 0; round < 50; ++round) {
    const std::vector<Program> simpler = simplifications(program);
    const auto found = std::ranges::find_if(simpler, fails);
    if (found == simpler.end()) break;
    program = *found;
  }
  return program;
}

void check_random_programs(const std::string& backend, Mode mode, std::uint64_t first,
                           std::uint64_t count) {
  constexpr int kMaxReports = 5;
  first = setting("JIFFY_TEST_SEED", first);
  count = setting("JIFFY_TEST_COUNT", count);
  int reports = 0;
  for (std::uint64_t seed = first; seed < first + count && reports < kMaxReports; ++seed) {
    SCOPED_TRACE(text("JIFFY_TEST_SEED={} JIFFY_TEST_COUNT=1", seed));
    const Program program = random_program(seed);
    if (setting("JIFFY_TEST_SHOW", 0) != 0) {
      std::fputs(text("seed {}\n{}\n", seed, program.to_text()).c_str(), stderr);
    }
    if (fault(program, backend, mode).empty()) continue;
    const Program small =
        shrunk(program, [&](const Program& each) { return !fault(each, backend, mode).empty(); });
    ADD_FAILURE() << fault(small, backend, mode) << '\n' << small.to_text();
    ++reports;
  }
}

BACKEND_SUITE(RandomPrograms);

// On `reference` itself, this sets `jit` against lazy evaluation.
TEST_P(RandomPrograms, AgreeWithReferenceUnderJit) {
  check_random_programs(GetParam(), Mode::jit, 0, GetParam() == "reference" ? 100 : 600);
}

TEST(RandomLazyPrograms, AgreeWithReference) {
  if (usable_backends().size() == 1) GTEST_SKIP() << "only `reference` is usable";
  for (const std::string& backend : usable_backends()) {
    if (backend != "reference") check_random_programs(backend, Mode::lazy, 1'000'000, 200);
  }
}

}  // namespace
}  // namespace jiffy::test
