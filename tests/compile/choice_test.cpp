#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>

#include "backend/reference/reference.hpp"
#include "compile/compile.hpp"
#include "jiffy/base/error.hpp"

namespace jiffy::compile {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

const runtime::Backend kUnusable{
    "native", [] { return runtime::Availability{false, "this CPU lacks AVX2"}; }, nullptr};
const std::array kCandidates = {&kUnusable, &reference::kBackend};

TEST(Choose, FallsBackWithANoticeThatSaysWhy) {
  const Choice choice = choose(kCandidates, "");
  EXPECT_EQ(choice.backend, &reference::kBackend);
  EXPECT_THAT(choice.notice, AllOf(HasSubstr("lacks AVX2"), HasSubstr("'reference'")));
}

TEST(Choose, GivesNoNoticeForABackEndThatWasAskedFor) {
  EXPECT_EQ(choose(kCandidates, "reference").notice, "");
}

TEST(Choose, NeverReplacesABackEndThatWasAskedFor) {
  EXPECT_THAT([] { choose(kCandidates, "native"); }, ThrowsMessage<Error>(HasSubstr("lacks AVX2")));
}

TEST(Choose, ListsTheBackEndsForAnUnknownName) {
  EXPECT_THAT(
      [] { choose(kCandidates, "quantum"); },
      ThrowsMessage<Error>(AllOf(HasSubstr("'quantum'"), HasSubstr("'native', 'reference'"))));
}

}  // namespace
}  // namespace jiffy::compile
