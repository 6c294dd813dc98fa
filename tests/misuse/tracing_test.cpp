// Each misuse of a traced value, under each thing that traces.

#include <gtest/gtest.h>

#include <functional>
#include <map>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "jiffy/jiffy.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

using Body = std::function<Tensor(const Tensor&)>;

/// Each traces a body on a float32[3].
const std::map<std::string, Tensor (*)(const Body&)>& tracers() {
  static const std::map<std::string, Tensor (*)(const Body&)> kTracers = {
      {"jit", [](const Body& body) { return jit(body)(ones({3})); }},
      {"jit_of_grad",
       [](const Body& body) {
         return jit(grad(Body([&](const Tensor& x) { return sum(body(x)); })))(ones({3}));
       }},
      {"vmap", [](const Body& body) { return vmap(body)(ones({2, 3})); }},
      {"checkpoint", [](const Body& body) { return checkpoint(body)(ones({3})); }},
      {"scan",
       [](const Body& body) {
         const auto step = [&](const Tensor& h, const Tensor& x) { return std::pair(body(h), x); };
         return scan(step, ones({3}), arange(2)).first;
       }},
      {"fori_loop",
       [](const Body& body) {
         const auto step = [&](const Tensor& /*i*/, const Tensor& x) { return body(x); };
         return fori_loop(0, 2, step, ones({3}));
       }},
      {"while_loop",
       [](const Body& body) {
         return while_loop([](const Tensor& x) { return x(0) < 2; }, body, ones({3}));
       }},
      {"cond", [](const Body& body) { return cond(true, body, positive, ones({3})); }},
  };
  return kTracers;
}

class Traced : public testing::TestWithParam<std::string> {
 protected:
  static Tensor under_trace(const std::function<void(const Tensor&)>& action) {
    return tracers().at(GetParam())([&](const Tensor& x) {
      // A branch or a checkpoint is given its operands as they are, and traces the work on them.
      action(x * asarray<float>({1}));
      return x + 1;
    });
  }

  /// A trace that failed must leave none open.
  void TearDown() override { EXPECT_HOLDS(sum(arange(4)), {6}); }
};

std::vector<std::string> tracer_names() {
  std::vector<std::string> names;
  for (const auto& [name, tracer] : tracers()) names.push_back(name);
  return names;
}
INSTANTIATE_TEST_SUITE_P(, Traced, testing::ValuesIn(tracer_names()),
                         [](const auto& instance) { return instance.param; });

TEST_P(Traced, ValueCannotBeRead) {
  for (const auto& read : std::vector<std::function<void(const Tensor&)>>{
           [](const Tensor& x) { x(0).item<float>(); },
           [](const Tensor& x) { x.to_vector<bool>(); },
           [](const Tensor& x) { x.to_bytes(); },
           [](const Tensor& x) { eval(x * 2); },
           [](const Tensor& x) { arange(sum(x)); },
       }) {
    EXPECT_ERROR(under_trace(read), "cannot read a traced float32[", "return it", "cond or where");
  }
}

TEST_P(Traced, ValueCannotDecideAShape) {
  const std::map<std::string, std::function<void(const Tensor&)>> uses = {
      {"mask", [](const Tensor& x) { x(x > 0); }},
      {"nonzero", nonzero},
      {"unique_values", unique_values},
      {"unique_all", unique_all},
      {"repeat", [](const Tensor& x) { repeat(x, astype(x, int32)); }},
  };
  for (const auto& use : uses) {
    EXPECT_ERROR(under_trace(use.second), use.first, "depends on the data", "[3]", "outside jit");
  }
}

TEST_P(Traced, ValueCannotBeUsedAfterItsTrace) {
  std::vector<Tensor> kept;
  under_trace([&](const Tensor& x) { kept.push_back(x * 2); });
  const Tensor& leaked = kept.back();
  const Body negated = negative;
  for (const auto& use : std::vector<std::function<void()>>{
           [&] { exp(leaked); },
           [&] { leaked(0); },
           [&] { leaked.to_vector<float>(); },
           [&] { nonzero(leaked); },
           [&] { jit(negated)(leaked); },
           [&] { jit([&] { return leaked; })(); },
           [&] { vmap(negated)(leaked); },
           [&] { jacobian(negated)(leaked); },
           [&] { under_trace([&](const Tensor& x) { x + leaked; }); },
       }) {
    EXPECT_ERROR(use(), "a traced float32[3]", "outside", "return it");
  }
}

TEST_P(Traced, ValueCannotBeUsedByAnotherThread) {
  under_trace([](const Tensor& x) {
    std::thread([&] { EXPECT_ERROR(x + 1, "a traced float32[3]", "outside"); }).join();
  });
}

TEST_P(Traced, FunctionCannotChangeWhatItCaptured) {
  Tensor total = zeros({3});
  Rng rng(0);
  optim::SGD sgd(total);
  for (const auto& change : std::vector<std::function<void(const Tensor&)>>{
           [&](const Tensor& x) { total += x; },
           [&](const Tensor& /*x*/) { total.at(0) = 1; },
           [&](const Tensor& /*x*/) { rng.normal({}); },
           [&](const Tensor& x) { sgd.update(total, x); },
       }) {
    EXPECT_ERROR(under_trace(change), "changed a tensor that it captured", "as an argument");
  }
  EXPECT_HOLDS(total, {0, 0, 0});
  EXPECT_HOLDS(rng.bits({}) == Rng(0).bits({}), {1});
}

TEST(Branch, TracesEvenTheWorkOnKnownValuesAndNamesWhatWasCalled) {
  const auto distinct = [](const Tensor& x) { return unique_values(x); };
  EXPECT_ERROR(cond(true, distinct, distinct, asarray({1, 1})), "unique_values",
               "depends on the data");
}

TEST(Loop, WhoseStateChangesSaysFromWhatToWhat) {
  using List = std::vector<Tensor>;
  using Step = std::function<List(const List&)>;
  const std::map<std::string, std::function<void(const Step&, const List&)>> loops = {
      {"scan",
       [](const Step& step, const List& first) {
         scan([&](const List& h, const Tensor& x) { return std::pair(step(h), x); }, first,
              ones({2}));
       }},
      {"fori_loop",
       [](const Step& step, const List& first) {
         fori_loop(0, 2, [&](const Tensor& /*i*/, const List& h) { return step(h); }, first);
       }},
      {"while_loop",
       [](const Step& step, const List& first) {
         while_loop([](const List& h) { return any(h[0] < 0); }, step, first);
       }},
  };
  const Step longer = [](const List& h) { return List{concat({h[0], h[0]})}; };
  const Step wider = [](const List& h) { return List{astype(h[0], float64)}; };
  const Step more = [](const List& h) { return List{h[0], h[0]}; };
  for (const auto& loop : loops) {
    const std::string start = loop.first + ": the carry";
    EXPECT_ERROR(loop.second(longer, {ones({3})}), start, "float32[3]", "float32[6]");
    EXPECT_ERROR(loop.second(wider, {ones({3})}), start, "float32[3]", "float64[3]");
    EXPECT_ERROR(loop.second(more, {ones({3})}), start, "size");
  }
}

}  // namespace
}  // namespace jiffy::test
