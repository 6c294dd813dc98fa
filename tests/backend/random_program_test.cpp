// Properties of random programs. RapidCheck reads its settings from the environment:
// RC_PARAMS="seed=7 max_success=100000". JIFFY_TEST_SHOW=1 prints each program before it runs, to
// find one that ends the process.

#include <rapidcheck.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <iostream>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "backend/generator.hpp"
#include "backend/native/isa.hpp"
#include "backend/runs.hpp"
#include "backend/simplifications.hpp"
#include "compile/compile.hpp"
#include "support/expect.hpp"
#include "support/sanitizer.hpp"

namespace jiffy::test {
namespace {

/// Checks a property, with the tests' seed unless RC_PARAMS gives another. A slow one may take
/// only one in so many of the usual cases.
void expect_always(const std::string& name, const std::function<void()>& property, int one_in = 1) {
  const char* given = std::getenv("RC_PARAMS");
  const ScopedVariable settings(
      "RC_PARAMS", text("seed={} max_success={} {}", test_seed(), kSanitized ? 150 : 600,
                        given == nullptr ? "" : given));
  // RapidCheck reads its settings only once in a process, so they cannot hold each test's count.
  const auto turns = rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, one_in));
  int checked = 0;
  EXPECT_TRUE(rc::check(name, [&] {
    if (one_in > 1 && *turns != 0) return;
    ++checked;
    property();
  }));
  if (one_in > 1) std::cerr << checked << " of them were checked\n";
}

rc::Gen<Program> programs(Program (*generate)(std::uint64_t)) {
  const auto seeds = rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint64_t>());
  return rc::gen::map(rc::gen::noShrink(seeds), generate).as("program");
}

rc::Gen<Program> shrinking(const rc::Gen<Program>& whole) {
  const auto simpler = [](const Program& program) {
    return rc::seq::fromContainer(simplifications(program));
  };
  return rc::gen::shrink(whole, simpler).as("program");
}

void show_if_asked(const Program& program) {
  if (std::getenv("JIFFY_TEST_SHOW") != nullptr) std::cerr << program << '\n';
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

bool have_same_bits(const Tensor& x, const Tensor& y) {
  const std::vector<std::byte> first = x.to_bytes();
  const std::vector<std::byte> second = y.to_bytes();
  return first.size() == second.size() &&
         (first.empty() || std::memcmp(first.data(), second.data(), first.size()) == 0);
}

std::string difference(const Tensor& actual, const Tensor& expected, const Facts& facts) {
  if (type_text(actual) != type_text(expected)) return "it is " + type_text(actual);
  if (have_same_bits(actual, expected)) return "";
  if (is_floating(actual.dtype())) return first_difference<double>(actual, expected, facts);
  return first_difference<std::int64_t>(actual, expected, facts);
}

void require_agreement(const std::string& way, const Program& program, const Calls& actual,
                       const Calls& expected) {
  for (std::size_t call = 0; call < expected.size(); ++call) {
    for (std::size_t at = 0; at < expected[call].size(); ++at) {
      const Variable& variable = program.body.returned[at];
      const std::string found = difference(actual[call][at], expected[call][at], variable.facts);
      if (!found.empty())
        RC_FAIL(text("{}: {} in call {}: {}", way, variable.name(), call + 1, found));
    }
  }
}

void require_same_bits(const std::string& ways, const Calls& first, const Calls& second) {
  if (!std::ranges::equal(tree::leaves(first), tree::leaves(second), have_same_bits)) {
    RC_FAIL(ways + " give different bits");
  }
}

/// With caches this small, small programs take every path that large ones do.
std::int64_t draw_level2_bytes() {
  return *rc::gen::element<std::int64_t>(0, 0, 1 << 10, 4 << 10, 16 << 10)
              .as("level 2 cache, or 0 for this CPU's");
}

/// How much to fuse. The defaults, which most users have, come most often.
Options draw_policy() {
  const int cutoff = *rc::gen::element(-1, -1, -1, 0, 1, 3, 24).as("inline_cutoff, or -1 for none");
  return {.optimize = *rc::gen::element(true, true, true, true, false).as("optimize"),
          .inline_cutoff = cutoff < 0 ? std::nullopt : std::optional(cutoff)};
}

schedule::Target with_cache(schedule::Target target, std::int64_t level2_bytes) {
  if (level2_bytes > 0) {
    target.level1_bytes = 1024;
    target.level2_bytes = level2_bytes;
    target.overhead_scale = 1e-3;
    target.threads = 3;
  }
  return target;
}

/// The calls had every buffer against a guard page, at each end in turn.
void require_guarded_agreement(const std::string& where, const Program& program,
                               const std::pair<Calls, Calls>& calls, const Calls& expected) {
  require_agreement("guarded, on " + where, program, calls.first, expected);
  require_same_bits("buffers at a page's end and at its start", calls.first, calls.second);
}

TEST(RandomPrograms, MeanTheSameHoweverTheyRun) {
  const std::vector<std::string> names = usable_backends();
  expect_always("a program means the same however it runs", [&] {
    const Program program = *shrinking(programs(random_program));
    const std::int64_t cache = draw_level2_bytes();
    const std::string backend = *rc::gen::elementOf(names).as("back end");
    const ScopedOptions policy(draw_policy());
    show_if_asked(program);

    const ScopedBackend oracle("reference");
    const Calls expected = run_lazily(program, Form::spelled_out);
    const TracedProgram traced(program);
    for (const std::string& isa : usable_isas()) {
      auto target = with_cache(native::target_of(*native::select_isa({.isa = isa})), cache);
      const std::pair<Calls, Calls> calls = traced.run_between_guards(target);
      require_guarded_agreement(isa, program, calls, expected);
      if (std::exchange(target.threads, 1) == 0) continue;
      require_same_bits("whole kernels and shared ones", traced.run_between_guards(target).first,
                        calls.first);
    }

    const ScopedBackend chosen(backend);
    const Calls compiled = run_under_jit(program, {});
    require_agreement("under jit", program, compiled, expected);
    if (backend == "reference") return;
    require_same_bits("one thread and many", run_under_jit(program, {.threads = 1}), compiled);
    require_agreement("lazily", program, run_lazily(program, Form::transformed), expected);
  });
}

/// For one of `native`'s instruction sets, or for none, which is also how code is exported.
cc::Machine draw_machine() {
  std::vector<std::string> isas = usable_isas();
  isas.emplace_back();
  const std::string isa = *rc::gen::elementOf(isas).as("instruction set");
  cc::Machine machine = cc::machine_of(isa.empty() ? nullptr : native::select_isa({.isa = isa}));
  machine.target = with_cache(machine.target, draw_level2_bytes());
  return machine;
}

TEST(RandomPrograms, MeanTheSameInC) {
  const auto property = [] {
    const Program program = *shrinking(programs(random_program));
    const cc::Machine machine = draw_machine();
    const ScopedOptions policy(draw_policy());
    show_if_asked(program);
    const ScopedBackend oracle("reference");
    require_guarded_agreement("cc", program, TracedProgram(program).run_between_guards(machine),
                              run_lazily(program, Form::spelled_out));
  };
  expect_always("a program means the same in C", property, tests_all_on_cc() ? 1 : 30);
}

TEST(RandomPrograms, MeanTheSameOnAGpu) {
  if (chosen_gpus().empty()) GTEST_SKIP() << "JIFFY_TEST_BACKENDS names none";
  expect_always("a program means the same on a GPU, however it is spread", [] {
    const Program program = *shrinking(programs(random_program));
    const std::string name = *rc::gen::elementOf(chosen_gpus()).as("device");
    auto& device =
        dynamic_cast<gpu::Device&>(compile::select_backend({.backend = name}).accelerator(name));
    // With groups this small and overheads this low, small programs take the paths that large ones
    // do.
    schedule::Gpu gpu = device.traits().gpu;
    gpu.group_threads =
        std::min(gpu.group_threads, *rc::gen::element(4, 16, 64, 256).as("threads in a group"));
    gpu.busy_threads = *rc::gen::element(1, 64, 100'000).as("threads to keep it busy");
    schedule::Target target = gpu::target_of(gpu);
    target.overhead_scale = *rc::gen::element(1.0, 0.05, 0.01, 0.01).as("scale of overheads");
    const ScopedOptions policy(draw_policy());
    show_if_asked(program);
    const ScopedBackend oracle("reference");
    require_agreement(name, program, TracedProgram(program).run_on(device, target),
                      run_lazily(program, Form::spelled_out));
  });
}

TEST(RandomPrograms, MeanTheSameOnceExported) {
  const auto property = [] {
    const Program program = *programs(random_program);
    const std::string compiler = *rc::gen::element<std::string>(
        "cc -std=c99 -O2", "cc -std=c99 -fsanitize=undefined -fno-sanitize-recover=all");
    show_if_asked(program);
    const ScopedBackend oracle("reference");
    const Calls expected = run_lazily(program, Form::spelled_out);
    require_agreement("exported", program, run_as_export(program, expected, compiler), expected);
  };
  expect_always("a program means the same once exported", property, tests_all_on_cc() ? 1 : 100);
}

/// Whether the action reports an index. Any other error is a fault.
bool reports_an_index(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    if (std::string(error.what()).find("out of range") == std::string::npos) throw;
    return true;
  }
  return false;
}

TEST(RandomPrograms, AnIndexOutOfRangeTouchesNothing) {
  expect_always("a wrong index reaches neither other memory nor the state", [] {
    const Program program = *programs(random_misuse);
    const ScopedOptions policy(draw_policy());
    show_if_asked(program);
    const auto is_reported = [&](const Options& options) {
      Tensors state = values_of(program.state);
      const auto function = jit(as_function(program, Form::transformed), options);
      for (std::size_t call = 0; call < call_count(program); ++call) {
        const Tensors before = tree::map(copy_of, state);
        if (!reports_an_index([&] { function(state, values_of(program.inputs)); })) continue;
        RC_ASSERT(std::ranges::equal(state, before, have_same_bits));
        return true;
      }
      return false;
    };
    // The optimiser may drop a lookup that nothing needs, but it may not add one.
    const bool reported = is_reported({});
    for (const std::string& gpu : chosen_gpus())
      RC_ASSERT(is_reported({.backend = gpu}) == reported);
    RC_TAG(reported ? "reported" : "harmless");
    if (reported) RC_ASSERT(is_reported({.backend = "reference"}));
    if (usable_isas().empty()) return;
    const schedule::Target target = native::target_of(*native::select_isa({}));
    const TracedProgram traced(program);
    RC_ASSERT(reports_an_index([&] { traced.run_between_guards(target); }) == reported);
  });
}

TEST(RandomPrograms, ForwardAndReverseModeAreAdjoint) {
  expect_always("<jvp(v), u> is <v, vjp(u)>", [] {
    const Program program = *programs(random_duality);
    const ScopedOptions policy(draw_policy());
    show_if_asked(program);
    const Tensors totals = run_under_jit(program, options_for(usable_backends().front()))[0];
    const auto forward = totals[0].item<double>();
    const auto reverse = totals[1].item<double>();
    RC_ASSERT(std::abs(forward - reverse) <= kDerivative.error + 1e-6 * totals[2].item<double>());
  });
}

TEST(GuardedBuffer, FaultsOneByteBeyondTheGuardedEnd) {
  const auto faults = [](Flush flush, std::int64_t offset) {
    const GuardedBuffer buffer(100, flush);
    volatile std::byte* byte = buffer.data() + offset;
    return faulting_address([&] { *byte = std::byte{1}; }) == byte;
  };
  EXPECT_FALSE(faults(Flush::end, 99));
  EXPECT_TRUE(faults(Flush::end, 100));
  EXPECT_FALSE(faults(Flush::start, 0));
  EXPECT_TRUE(faults(Flush::start, -1));
}

}  // namespace
}  // namespace jiffy::test
