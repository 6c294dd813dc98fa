#include "backend/native/isa.hpp"

#include <gtest/gtest.h>

#include <array>
#include <span>
#include <string>

#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

constexpr std::array kIsas = {native::Isa{"avx512", "AVX-512 F", false, 64, 32},
                              native::Isa{"avx2", "AVX2", true, 32, 16}};

TEST(Isa, TheDefaultIsTheFirstThatTheCpuHas) {
  EXPECT_EQ(native::choose_isa(kIsas, ""), &kIsas[1]);
  EXPECT_EQ(native::choose_isa(std::span(kIsas).first(1), ""), nullptr);
}

TEST(Isa, OneThatTheCpuLacksIsNeverReplaced) {
  EXPECT_ERROR(native::choose_isa(kIsas, "avx512"), "'avx512'", "AVX-512 F", "choose from 'avx2'");
}

TEST(Isa, AnUnknownNameIsAnErrorFromTheOptionsOrTheEnvironment) {
  const auto doubled = [](const Tensor& x) { return x * 2; };
  EXPECT_ERROR(jit(doubled, {.isa = "mmx"})(ones({3})), "unknown instruction set 'mmx'");
  const ScopedVariable variable("JIFFY_ISA", "3dnow");
  EXPECT_ERROR(eval(doubled(arange(3))), "unknown instruction set '3dnow'", "JIFFY_ISA");
}

TEST(Isa, TheOptionsComeBeforeTheEnvironment) {
  for (const std::string& from_environment : usable_isas()) {
    const ScopedVariable variable("JIFFY_ISA", from_environment);
    EXPECT_EQ(selected_isa(), from_environment);
    for (const std::string& isa : usable_isas()) EXPECT_EQ(selected_isa({.isa = isa}), isa);
  }
}

}  // namespace
}  // namespace jiffy::test
