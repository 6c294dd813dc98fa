#include <gmock/gmock.h>

#include <map>
#include <string>

#include "cli/command.hpp"
#include "export/exported.hpp"
#include "jiffy/jiffy.hpp"
#include "onnx/writer.hpp"
#include "support/expect.hpp"

namespace jiffy::test::proto {
namespace {

class OnnxCommand : public Command {
 public:
  OnnxCommand() {
    // `x * [2, 3]`, for one row. The second model also gives the negative of another input.
    const Fields scaling = initializer("w", asarray({2.0F, 3.0F})) + node("Mul", "input.1 w", "y");
    scratch.write("one.onnx", model(input("input.1", {1, 2}) + scaling + outputs("y")));
    scratch.write("two.onnx", model(input("input.1", {-1, 2}) + input("b", Ints{-1}) + scaling +
                                    node("Neg", "b", "5") + outputs("y 5")));
    const Tensor rows = reshape(arange(4, float64), {2, 2});
    save(scratch.path("x.npy"), rows);
    save(scratch.path("x.npz"), std::map<std::string, Tensor>{{"input.1", rows}, {"b", ones({2})}});
  }
};

TEST_F(OnnxCommand, InfoShowsInputsOutputsAndSize) {
  EXPECT_EQ(run("info two.onnx").output,
            "two.onnx: ONNX, opset 21\nInputs:\n  input.1: float32[batch, 2]\n  b: float32[batch]\n"
            "Outputs:\n  y: ?[...]\n  5: ?[...]\nWeights: 2 numbers in 1 tensor\n"
            "Size: 8 bytes of tensors\nOperators: 1 Mul, 1 Neg\n");
}

TEST_F(OnnxCommand, PredictPrintsRowsOrSavesArrays) {
  EXPECT_EQ(run("predict one.onnx x.npy").output, "y[0],y[1]\n0,3\n4,9\n");
  EXPECT_EQ(run("predict two.onnx x.npz").output, "y[0],y[1],5\n0,3,-1\n4,9,-1\n");
  EXPECT_EQ(run("predict two.onnx x.npz --out y.npz").output, "");
  EXPECT_HOLDS(TensorFile(scratch.path("y.npz")).read("y"), {0, 3, 4, 9});
  EXPECT_EQ(run("predict one.onnx x.npz --out y.npy").output, "");
  EXPECT_EQ(type_text(TensorFile(scratch.path("y.npy")).read("")), "float32[2, 2]");
}

TEST_F(OnnxCommand, ExportTakesItsShapesFromAnExample) {
  EXPECT_THAT(run("export two.onnx model.c").errors, testing::HasSubstr("is exported as [1, 2]"));
  EXPECT_EQ(run("export two.onnx model.c --like x.npz").errors, "");
  EXPECT_EQ(run_exported({.header = scratch.read("model.h"), .source = scratch.read("model.c")}, R"(
    model_workspace workspace;
    const float x[] = {1, 2, 3, 4}, b[] = {5, 6};
    float y[4], z[2];
    model_run(x, b, y, z, &workspace);
    SHOW(y, 4);
    SHOW(z, 2);)"),
            "2 6 6 12 -5 -6 ");
}

TEST_F(OnnxCommand, AMistakeGetsOneLine) {
  scratch.write("cut.onnx", scratch.read("one.onnx").substr(0, 40));
  expect_failure("info cut.onnx", 1, "cut.onnx: it is cut short");
  expect_failure("info x.npy", 2, "is not a name like model.onnx");
  expect_failure("predict two.onnx x.npy", 1, "it has no array named 'input.1'");
  expect_failure("predict two.onnx x.csv", 2, "from an .npy or .npz file");
  expect_failure("predict two.onnx x.npz --out y.npy", 2, "the model has 2 outputs");
  expect_failure("predict m.safetensors x.npy --out y.npy", 2,
                 "--out is for a model in an .onnx file");
}

}  // namespace
}  // namespace jiffy::test::proto
