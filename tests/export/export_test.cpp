#include "jiffy/transform/export.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "export/exported.hpp"
#include "jiffy/jiffy.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pointwise;

struct TwoLayers {
  nn::Linear hidden, out;
  JIFFY_FIELDS(hidden, out);

  Tensor operator()(const Tensor& x) const { return out(tanh(hidden(x))); }
};

std::vector<double> values_of(const std::vector<Tensor>& tensors) {
  std::vector<double> all;
  for (const Tensor& x : tensors) {
    const std::vector<double> values = x.to_vector<double>();
    all.insert(all.end(), values.begin(), values.end());
  }
  return all;
}

TEST(Export, AModelMatchesTheLibraryUnderEachCompiler) {
  Rng rng(1);
  const TwoLayers net{.hidden = {7, 33, rng}, .out = {33, 3, rng}};
  const Tensor x = rng.normal({5, 7});
  const auto predict = jit([&](Tensor rows) { return nn::softmax(net(rows)); });
  const CCode code = export_c(predict, {.arguments = {"rows"}}, x);
  EXPECT_THAT(code.header, HasSubstr("const float *rows, /* in: float32[5, 7] */"));
  EXPECT_THAT(code.header, HasSubstr("float *result, /* out: float32[5, 3] */"));

  const std::string statements = c_array("float", "x", x) + R"(
    static model_workspace workspace;
    float y[15];
    if (sizeof workspace != MODEL_WORKSPACE_BYTES) return 2;
    if (model_run(x, y, &workspace) != MODEL_RUN_OK) return 1;
    SHOW(y, 15);)";
  std::vector<std::string> compilers = {"cc -std=c99 -O0", "cc -O2"};
  if (run_program(Scratch(), "clang-19", "--version").status == 0) {
    compilers.emplace_back("clang-19 -std=c99 -O2");
  }
  for (const std::string& compiler : compilers) {
    EXPECT_THAT(numbers_in(run_exported(code, statements, compiler)),
                Pointwise(DoubleNear(1e-6), values_of({predict(x)})));
  }
}

TEST(Export, ATrainingStepTrainsAsTheLibraryDoes) {
  Rng rng(2);
  TwoLayers net{.hidden = {1, 16, rng}, .out = {16, 1, rng}};
  optim::Adam adam(net, {.rate = 1e-2});
  const auto step = jit([](TwoLayers& model, optim::Adam& optimizer, Rng& random) {
    const Tensor x = random.uniform({32, 1}, -3.0, 3.0);
    const auto error = [&](const TwoLayers& tried) { return mean(square(tried(x) - sin(x))); };
    auto [loss, gradients] = value_and_grad(error)(model);
    optimizer.update(model, gradients);
    return loss;
  });
  const CCode code =
      export_c(step, {.name = "fit", .arguments = {"net", "adam", "rng"}, .results = {"loss"}}, net,
               adam, rng);
  const std::string output = run_exported(code, R"(
    static fit_state state;
    static fit_workspace workspace;
    float loss[1];
    fit_init(&state);
    for (int step = 0; step < 300; ++step) fit_run(&state, loss, &workspace);
    SHOW(loss, 1);
    SHOW(state.net_out_weight, 16);)");

  Tensor loss;
  for (int done = 0; done < 300; ++done) loss = step(net, adam, rng);
  EXPECT_LT(loss.item<float>(), 0.02);
  EXPECT_THAT(numbers_in(output), Pointwise(DoubleNear(1e-4), values_of({loss, net.out.weight})));
}

TEST(Export, RunsLoopsBranchesAndSorts) {
  const auto function = [](Tensor xs, Tensor start) {
    const auto [total, running] =
        scan([](Tensor sum, Tensor x) { return std::pair(sum + x, sum + x); }, zeros({}), xs);
    const auto is_even = [](const Tensor& n) { return remainder(n, 2) == 0; };
    const auto [one, steps] = while_loop(
        [](const std::pair<Tensor, Tensor>& carry) { return carry.first != 1; },
        [&](const std::pair<Tensor, Tensor>& carry) {
          const Tensor& n = carry.first;
          return std::pair(
              cond(
                  is_even(n), [&] { return floor_divide(n, 2); }, [&] { return 3 * n + 1; }),
              carry.second + 1);
        },
        std::pair(start, zeros({}, int64)));
    return std::tuple(running, argsort(xs), steps);
  };
  const std::string output = run_exported(export_c(function, {}, zeros({7}), zeros({}, int64)), R"(
    static model_workspace workspace;
    const float xs[] = {3, -1, 4, -1, 5, -9, 2};
    const int64_t start = 27;
    float running[7];
    int64_t order[7], steps[1];
    model_run(xs, &start, running, order, steps, &workspace);
    SHOW(running, 7);
    SHOW(order, 7);
    SHOW(steps, 1);)");
  // The Collatz sequence from 27 is known for its 111 steps.
  EXPECT_EQ(output, "3 2 6 5 10 1 3 5 1 3 6 0 2 4 111 ");
}

TEST(Export, SortsAndSelectsAsTheLibraryDoes) {
  Rng rng(3);
  const Tensor x = astype(rng.integers({2, 45}, -9, 9), float32);
  const auto function = [](Tensor rows) {
    const Tensor some_nan = rows / astype(rows != 0, float32);
    return std::tuple(sort(rows, {.descending = true}), top_k(some_nan, 11).indices,
                      argsort(astype(rows, uint8)));
  };
  const std::string statements = c_array("float", "x", x) + R"(
    static model_workspace workspace;
    float sorted[90];
    int64_t best[22], order[90];
    model_run(x, sorted, best, order, &workspace);
    SHOW(sorted, 90);
    SHOW(best, 22);
    SHOW(order, 90);)";
  EXPECT_EQ(numbers_in(run_exported(export_c(function, {}, x), statements)),
            values_of(tree::leaves(function(x))));
}

TEST(Export, RunsASwitchInTheGradientOfAWhileLoop) {
  const auto power = [](Tensor x, Tensor steps) {
    const auto step = [&](const Tensor& i, const Tensor& y) {
      return switch_(
          i % 3, std::tuple([&] { return y * x; }, [&] { return y; }, [&] { return y * x * x; }));
    };
    return fori_loop(0, steps, step, ones_like(x));
  };
  const CCode code = export_c(grad(power), {}, ones({}, float64), zeros({}, int64));
  EXPECT_THAT(numbers_in(run_exported(code, R"(
    static model_workspace workspace;
    const double x = 1.001;
    const int64_t steps = 3000;
    double slope[1];
    model_run(&x, &steps, slope, &workspace);
    SHOW(slope, 1);)")),
              ElementsAre(DoubleNear(3000 * std::pow(1.001, 2999), 1e-3)));
}

TEST(Export, RunsStreamsInTurnAndLeavesOutPrinting) {
  const auto mean_square = [](Tensor scale, Tensor x) {
    debug_print("a share is {}", x);
    return sum(square(scale * x)) / x.size();
  };
  const CCode code = export_c(data_parallel(mean_square, {.streams = 3}), {}, ones({}), zeros({7}));
  EXPECT_THAT(numbers_in(run_exported(code, R"(
    static model_workspace workspace;
    const float scale = 2, x[] = {1, 2, 3, 4, 5, 6, 7};
    float result[1];
    model_run(&scale, x, result, &workspace);
    SHOW(result, 1);)")),
              ElementsAre(DoubleNear(80, 1e-4)));
}

TEST(Export, IsCalledFromCPlusPlus) {
  const Scratch scratch;
  export_c([](Tensor x) { return erfinv(x); }, {}, zeros({})).save(scratch.path("model.c"));
  scratch.write("user.cpp", R"(#include "model.h"
    int main() {
      float x = 0.5F, y = 0;
      return model_run(&x, &y, nullptr) == MODEL_RUN_OK && y > 0.476935F && y < 0.476937F ? 0 : 1;
    })");
  ASSERT_EQ(run_program(scratch, "cc", "-c model.c").status, 0);
  ASSERT_EQ(run_program(scratch, "c++", "user.cpp model.o").errors, "");
  EXPECT_EQ(run_program(scratch, "./a.out").status, 0);
}

TEST(Export, ABadIndexIsAReturnCodeAndLeavesTheStateWhole) {
  const Tensor table = asarray<float>({10, 20, 30});
  const auto count = [&](Tensor& counts, Tensor& calls, Tensor bins) {
    calls += 1;
    counts.at(bins) += 1;
    return table(bins);
  };
  const CCode code = export_c(count, {.arguments = {"counts", "calls", "bins"}}, zeros({4}, int32),
                              zeros({}, int32), zeros({2}, int64));
  const std::string output = run_exported(code, R"(
    static model_workspace workspace;
    const int64_t bins[][2] = {{2, 0}, {1, 4}, {1, 3}, {INT64_MIN, 0}, {-2, 1}};
    model_state state;
    float found[2];
    model_init(&state);
    for (int call = 0; call < 5; ++call) {
      printf("%d ", model_run(&state, bins[call], found, &workspace) == MODEL_RUN_BAD_INDEX);
    }
    SHOW(state.counts, 4);
    SHOW(state.calls, 1);
    SHOW(found, 2);)");
  EXPECT_THAT(numbers_in(output), ElementsAre(0, 1, 1, 1, 0, 1, 1, 2, 0, 2, 20, 20));
}

TEST(Export, KeepsEveryBitOfWhatItCaptured) {
  // A NaN with a payload, -0, the least subnormal, -inf, and the neighbour of 1.
  const std::vector<std::uint32_t> bits = {0x7fc12345, 0x80000000, 1, 0xff800000, 0x3f800001};
  const Tensor captured = from_bytes(std::as_bytes(std::span(bits)), {5}, float32);
  const CCode code = export_c([&](Tensor at) { return captured(at); }, {}, zeros({5}, int64));
  EXPECT_EQ(run_exported(code, R"(
    static model_workspace workspace;
    const int64_t at[] = {0, 1, 2, 3, 4};
    float values[5];
    uint32_t bits[5];
    model_run(at, values, &workspace);
    memcpy(bits, values, sizeof bits);
    for (int each = 0; each < 5; ++each) printf("%lx ", (unsigned long)bits[each]);)"),
            "7fc12345 80000000 1 ff800000 3f800001 ");
}

TEST(Export, APlainNumberInTheStateTakesItsDTypeFromTheStart) {
  const auto add = [](Tensor& total, Tensor& calls, Tensor x, Tensor scale) {
    total += sum(x) * scale;
    calls += 1;
  };
  const CCode code =
      export_c(add, {.arguments = {"total", "calls", "x", "scale"}}, 0.5, 7, zeros({2}), 1.0);
  EXPECT_THAT(code.header, HasSubstr("float total[1];"));
  EXPECT_EQ(run_exported(code, R"(
    static model_workspace workspace;
    const float x[] = {1, 2};
    const double scale = 10;
    model_state state;
    model_init(&state);
    for (int call = 0; call < 2; ++call) model_run(&state, x, &scale, &workspace);
    SHOW(state.total, 1);
    SHOW(state.calls, 1);)"),
            "60.5 9 ");
}

TEST(Export, TakesEmptyUnusedAndStaticArguments) {
  const auto function = [](Tensor& empty, Tensor /*unused*/, int count) {
    return std::pair(empty * 2, arange(count));
  };
  EXPECT_EQ(run_exported(export_c(function, {}, zeros({0, 3}), zeros({2}), 3), R"(
    static model_workspace workspace;
    model_state state;
    int64_t counted[3];
    model_init(&state);
    model_run(&state, NULL, NULL, counted, &workspace);
    SHOW(counted, 3);)"),
            "0 1 2 ");
}

TEST(Export, TextStaysText) {
  const std::string hostile =
      "*/ oops /* \"\\ ?\?/\n#error ?\?) \\\n*\\\n/ %s {} \xc3\xa9\x7f"
      "1";
  const std::string lengthy = std::string(5000, '?') + hostile;
  std::map<std::string, Tensor> named;
  for (const char* key : {"", "class", "NAN", "a b", "a-b", "int64_t", "jf_kernel0"})
    named[key] = ones({1});
  named[hostile] = ones({1});
  const auto function = [](std::map<std::string, Tensor>& state, Tensor x, Tensor y) {
    for (auto& [key, value] : state) value += x * y;
  };
  const CCode code =
      export_c(function,
               {.name = "2 " + hostile,
                .arguments = {"", "workspace", "jf_kernel0"},
                .description = hostile,
                .declarations = c_comment(hostile) + "\nextern const char *const texts[2];",
                .definitions = "const char *const texts[2] = {" + c_string(hostile) + ", " +
                               c_string(lengthy) + "};"},
               named, zeros({1}), zeros({1}));
  EXPECT_THAT(code.header, HasSubstr("int x2_oops_error_s_u00e9_1_run("));
  EXPECT_EQ(run_exported(code, "fputs(texts[0], stdout); fputs(texts[1], stdout);"),
            hostile + lengthy);

  const Scratch scratch;
  code.save(scratch.path("model.c"));
  scratch.write("user.cpp", "#include <math.h>\n#include \"model.h\"\n");
  const Outcome parsed =
      run_program(scratch, "c++", std::string("-std=c++11 -fsyntax-only user.cpp") + kStrictFlags);
  EXPECT_EQ(parsed.status, 0) << parsed.errors;
}

TEST(Export, RefusesToBeBuiltWithoutNaNs) {
  const Scratch scratch;
  export_c([](Tensor x) { return isnan(x); }, {}, zeros({2})).save(scratch.path("model.c"));
  EXPECT_THAT(run_program(scratch, "cc", "-ffast-math -fsyntax-only model.c").errors,
              HasSubstr("add -fno-fast-math"));
}

TEST(Export, SaysWhatIsWrong) {
  const auto twice = [](Tensor x) { return x * 2; };
  EXPECT_ERROR(export_c(twice, {.arguments = {"x", "y"}}, 1), "`arguments` holds 2", "number 1");
  EXPECT_ERROR(export_c(twice, {.results = {"x", "y"}}, 1), "`results` holds 2", "number 1");
  EXPECT_ERROR(export_c(twice, {}, 1).save("model.cpp"), "model.cpp", "must end in .c");
  EXPECT_ERROR(export_c(twice, {}, 1).save(Scratch().path("no/model.c")), "No such file");
  EXPECT_ERROR(jit([&](Tensor x) { export_c(twice, {}, x); })(1), "export_c", "inside jit");
}

TEST(ExportedCounts, AreRightWhenTheCompilerVectorisesThem) {
  const CCode code =
      export_c([](const Tensor& x, const Tensor& y) { return sum(logical_or(x, y)); }, {},
               zeros({325}), zeros({}));
  const std::string statements = R"(static float x[325];
const float y = 1;
int64_t count;
if (model_run(x, &y, &count, malloc(MODEL_WORKSPACE_BYTES + 1)) != MODEL_RUN_OK) return 1;
SHOW(&count, 1);)";
  EXPECT_EQ(numbers_in(run_exported(code, statements, "cc -std=c99 -O2")), std::vector{325.0});
}

}  // namespace
}  // namespace jiffy::test
