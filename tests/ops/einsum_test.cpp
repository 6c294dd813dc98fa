#include <string>
#include <vector>

#include "jiffy/jiffy.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

TEST(Einsum, TakesAListOfOperands) {
  // Powers of this matrix hold the Fibonacci numbers.
  const std::vector factors(20, asarray({1, 1, 1, 0}, {2, 2}));
  std::string chain = "ab";
  for (char label = 'b'; label < 'u'; ++label) chain += {',', label, static_cast<char>(label + 1)};
  EXPECT_HOLDS(einsum(chain, factors), {10946, 6765, 6765, 4181});
}

TEST(Einsum, ContractsTheCheapestPairFirst) {
  // From the left, the first pair would make 2^60 products, which is an error.
  const Tensor square = ones({1 << 20, 1 << 20});
  EXPECT_EQ(type_text(einsum("ij,jk,k", square, square, ones({1 << 20}))), "float32[1048576]");
  EXPECT_ERROR(einsum("ij,jk", square, square), "einsum", "2^56");
}

TEST(Einsum, PromotesItsOperandsTogether) {
  EXPECT_EQ(type_text(einsum(",i,i", 0.5, ones({2}, int8), ones({2}, float16))), "float16[]");
  EXPECT_ERROR(einsum(",i", 300, ones({2}, int8)), "einsum", "300");
}

TEST(Einsum, SaysWhatIsWrongWithTheSubscripts) {
  const Tensor a = ones({2, 3});
  EXPECT_ERROR(einsum("ij,jk", a), "einsum", "'ij,jk'", "2 operands", "1 given");
  EXPECT_ERROR(einsum(""), "1 operands", "0 given");
  EXPECT_ERROR(einsum("i1", a), "'1'", "not a letter");
  EXPECT_ERROR(einsum("i..j", a), "'.'");
  EXPECT_ERROR(einsum("ij->i->j", a), "'-'", "one '->'");
  EXPECT_ERROR(einsum("...i...", a), "more than one ellipsis");
  EXPECT_ERROR(einsum("ij->k", a), "'k'", "no operand");
  EXPECT_ERROR(einsum("ij->ii", a), "'i' twice");
  EXPECT_ERROR(einsum("...j->j", a), "'...' in the output");
}

TEST(Einsum, SaysWhichShapesDoNotFit) {
  const Tensor a = ones({2, 3});
  EXPECT_ERROR(einsum("ij,j", a, a), "'j' in 'ij,j'", "operand 1", "[2, 3]");
  EXPECT_ERROR(einsum("ij...k", a), "3 axes", "[2, 3]");
  EXPECT_ERROR(einsum("ij,jk", a, ones({4, 5})), "'j'", "3 in operand 0", "4 in operand 1",
               "[4, 5]");
  EXPECT_ERROR(einsum("...,...", a, ones({2})), "'...'", "[2, 3]", "[2]");
  EXPECT_ERROR(einsum("ii", ones({1, 3})), "'i'", "diagonal", "[1, 3]");
}

}  // namespace
}  // namespace jiffy::test
