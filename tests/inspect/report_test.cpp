#include <gmock/gmock.h>

#include <algorithm>
#include <bit>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "io/scratch.hpp"
#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

std::size_t fired(const CompileReport& report, const std::string& name) {
  const auto found = std::ranges::find(report.rewrites, name, &CompileReport::Rewrite::name);
  return found == report.rewrites.end() ? 0 : found->count;
}

Tensor doubled_exp(const Tensor& x) {
  const Tensor named = label(exp(x), "e");
  return named + exp(x);
}

Program lowered_natively() {
  return jit(doubled_exp, {.backend = "native"}).lower(asarray<float>({1, 2}));
}

TEST(CompileReport, CountsNodesInEachPhaseAndEachRewrite) {
  const CompileReport report = lowered_natively().report();
  std::string phases;
  for (const auto& phase : report.phases)
    phases += phase.name + " " + std::to_string(phase.nodes) + ", ";
  // The parameter, one exp, the label and the sum; then a load, exp, add and a store.
  EXPECT_EQ(phases, "trace 4, simplify 3, prune 3, detach 3, schedule 1, generate 4, ");
  EXPECT_EQ(fired(report, "share a repeated operation"), 1U);
  EXPECT_EQ(fired(report, "drop a copy"), 1U);
  EXPECT_EQ(fired(report, "fuse into a kernel"), 1U);
  EXPECT_THAT(to_string(report), AllOf(HasSubstr("4 nodes for native"), Not(HasSubstr("scan"))));
}

TEST(CompileReport, NamesScanForAnUnrolledLoopAlone) {
  const auto report_of = [](unsigned steps, bool varies) {
    const auto unrolled = [=](Tensor x) {
      x = tanh(x);
      for (unsigned at = 0; at < steps; ++at)
        x = varies && std::popcount(at) % 2 == 1 ? cos(x) * 2 : sin(x) + 1;
      return sum(x);
    };
    const CompileRecorder recorder;
    jit(unrolled)(asarray<float>({1, 2}));
    return recorder.reports().at(0);
  };
  EXPECT_EQ(report_of(200, false).repeats, 200U);
  EXPECT_THAT(to_string(report_of(200, false)), AllOf(HasSubstr("200 times"), HasSubstr("scan")));
  EXPECT_EQ(report_of(12, false).repeats, 0U);
  // The Thue-Morse sequence repeats nothing three times in a row.
  EXPECT_EQ(report_of(200, true).repeats, 0U);
}

TEST(CompileRecorder, SeesWorkInsideAndOutsideJitButNotCachedPrograms) {
  const Tensor x = asarray<float>({1, 2, 3, 4, 5, 6, 7});
  const CompileRecorder outer;
  const auto f = jit(doubled_exp);
  for (int round = 0; round < 2; ++round) {
    const CompileRecorder inner;
    eval(f(x), atanh(x) * cosh(x));
    EXPECT_EQ(inner.reports().size(), round == 0 ? 2U : 0U);
  }
  EXPECT_EQ(outer.reports().size(), 2U);
}

TEST(Options, WithoutACacheEveryCallCompiles) {
  const Tensor x = asarray<float>({1, 2});
  const ScopedOptions scope({.cache = false});
  const std::int64_t programs = describe_backend().cached_programs;
  const CompileRecorder recorder;
  const auto f = jit(doubled_exp);
  for (int round = 0; round < 3; ++round) eval(f(x), x + 1);
  EXPECT_EQ(recorder.reports().size(), 6U);
  EXPECT_EQ(describe_backend().cached_programs, programs);
}

TEST(Options, AFieldComesFromTheCallThenTheScopesThenTheEnvironment) {
  const test::ScopedVariable variable("JIFFY_BACKEND", "reference");
  EXPECT_EQ(selected_backend(), "reference");
  const auto f = jit(doubled_exp);
  f(1.0);
  const ScopedOptions outer({.backend = "native"});
  const ScopedOptions inner({.threads = 1});
  EXPECT_EQ(selected_backend({.backend = "reference"}), "reference");
  EXPECT_EQ(describe_backend().streams, 1);
  const CompileRecorder recorder;
  f(1.0);
  ASSERT_EQ(recorder.reports().size(), 1U);
  EXPECT_EQ(recorder.reports()[0].backend, "native");
}

TEST(Options, ScopesMayEndInAnyOrder) {
  const std::string usual = selected_backend();
  auto outer = std::make_unique<ScopedOptions>(Options{.backend = "none"});
  {
    const ScopedOptions inner({.backend = "reference"});
    outer.reset();
    EXPECT_EQ(selected_backend(), "reference");
  }
  EXPECT_EQ(selected_backend(), usual);
}

TEST(Options, ABadVariableIsNamed) {
  for (const char* name : {"JIFFY_THREADS", "JIFFY_OPTIMIZE", "JIFFY_INLINE_CUTOFF",
                           "JIFFY_CHECK_NAN", "JIFFY_CACHE", "JIFFY_LOG"}) {
    const test::ScopedVariable variable(name, "-2");
    EXPECT_ERROR(jit(doubled_exp)(1.0), name, "'-2'");
  }
}

TEST(Listings, ShowEachStage) {
  const Program program = lowered_natively();
  EXPECT_EQ(program.listing(Listing::traced),
            "%0 = parameter [0] : float32[2]\n"
            "%1 = exp %0 : float32[2]\n"
            "%2 = copy %1 : float32[2] 'e'\n"
            "%3 = add %2 %1 : float32[2]\n"
            "return %3\n");
  EXPECT_THAT(program.listing(Listing::optimized),
              HasSubstr("%1 = exp %0 : float32[2] 'e'\n%2 = add %1 %1"));
  EXPECT_THAT(program.listing(Listing::graphviz),
              AllOf(HasSubstr("digraph"), HasSubstr("n0 -> n1")));
  EXPECT_THAT(program.listing(Listing::kernels), HasSubstr("= exp %0"));
#ifdef __aarch64__
  EXPECT_THAT(program.listing(Listing::code), AllOf(HasSubstr("fadd v"), HasSubstr("ret")));
#else
  EXPECT_THAT(program.listing(Listing::code),
              AllOf(HasSubstr("vaddps"), HasSubstr("ret"), Not(HasSubstr("(bad)"))));
  const test::ScopedVariable no_tools("PATH", "/nonexistent");
  EXPECT_THAT(lowered_natively().listing(Listing::code),
              AllOf(HasSubstr("Install binutils"), HasSubstr(" c3")));
#endif
}

TEST(Listings, AreAllWrittenWhereJiffyDumpSays) {
  const test::Scratch scratch;
  const test::ScopedVariable dump("JIFFY_DUMP", scratch.folder() + "/dump");
  jit(doubled_exp, {.backend = "native"})(1.0);
  std::vector<std::string> names;
  for (const auto& file : std::filesystem::directory_iterator(scratch.folder() + "/dump")) {
    names.push_back(file.path().filename().string().substr(4));
  }
  EXPECT_THAT(names, testing::UnorderedElementsAre("report.txt", "traced.txt", "optimized.txt",
                                                   "graph.dot", "kernels.txt", "code.txt"));
  const test::ScopedVariable blocked("JIFFY_DUMP", "/dev/null/dump");
  EXPECT_ERROR(jit(doubled_exp)(1.0), "JIFFY_DUMP: cannot write /dev/null/dump");
}

TEST(Log, SaysMoreAtEachLevel) {
  const auto logged = [](const char* level) {
    const test::ScopedVariable variable("JIFFY_LOG", level);
    testing::internal::CaptureStderr();
    jit(doubled_exp, {.backend = "native"})(asarray<float>({1, 2}));
    return testing::internal::GetCapturedStderr();
  };
  EXPECT_EQ(logged("warning"), "");
  EXPECT_THAT(logged("info"), testing::MatchesRegex("jiffy: Compiled 4 nodes [^\n]*\n"));
  EXPECT_THAT(logged("debug"), AllOf(HasSubstr("function of float32[2]"), HasSubstr("simplify")));
}

TEST(MemoryStats, FollowTensorsAndTemporaries) {
  constexpr std::int64_t kBytes = 1 << 20;
  constexpr std::int64_t kSlack = 4096;
  const auto near = [](std::int64_t bytes) {
    return AllOf(testing::Ge(bytes), testing::Lt(bytes + kSlack));
  };
  const std::int64_t before = memory_stats().bytes_in_use;
  {
    const Tensor x = asarray(std::vector<float>(kBytes / 4));
    EXPECT_THAT(memory_stats().bytes_in_use - before, near(kBytes));
    reset_peak_memory();
    const auto f =
        jit([](const Tensor& a) { return sum(exp(a)); }, {.backend = "native", .optimize = false});
    const std::int64_t programs = describe_backend("native").cached_programs;
    f(x);
    EXPECT_EQ(describe_backend("native").cached_programs, programs + 1);
    EXPECT_THAT(memory_stats().peak_bytes - before, near(2 * kBytes));
    EXPECT_THAT(f.lower(x).report().planned_bytes, near(kBytes));
  }
  EXPECT_EQ(memory_stats().bytes_in_use, before);
  EXPECT_ERROR(memory_stats("abacus"), "unknown back end 'abacus'");
}

TEST(MemoryStats, CountCopiesButNotViewsOrArithmetic) {
  const ScopedOptions scope({.backend = "native"});
  const Tensor x = asarray(std::vector<float>(100));
  const auto copied_by = [](const auto& work) {
    const std::int64_t before = memory_stats().copied_bytes;
    eval(work());
    return memory_stats().copied_bytes - before;
  };
  EXPECT_EQ(copied_by([&] { return x(slice(10, 90, 2)) * 2; }), 0);
  EXPECT_EQ(copied_by([&] { return jit([](const Tensor& a) { return a(slice(0, 30)); })(x); }),
            120);
  const auto change_a_shared_handle = [&] {
    Tensor shared = x;
    jit([](Tensor& a) { a += 1; })(shared);
    return shared;
  };
  EXPECT_EQ(copied_by(change_a_shared_handle), 400);
}

}  // namespace
}  // namespace jiffy
