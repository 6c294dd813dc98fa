#include <utility>

#include "table/row.hpp"

namespace jiffy::test {
namespace {

const Topic kPadRows(
    "pad",
    {
        Row("one width", {numbers({3, 11})}, kAll, CALL(pad(a, 2)), "np.pad(a, 2)"),
        Row("a value", {numbers({3, 11}), numbers({})}, kAll,
            CALL(pad(a, {1, 2}, {.constant_value = b})), "np.pad(a, (1, 2), constant_values=b)"),
        Row("nothing", {numbers({0, 3})}, kAll, CALL(pad(a, {{1, 2}, {0, 1}})),
            "np.zeros((3, 4), dtype)"),
        Row("edge", {numbers({3, 11})}, kAll,
            CALL(pad(a, {{4, 0}, {2, 9}}, {.mode = PadMode::edge})),
            "np.pad(a, ((4, 0), (2, 9)), 'edge')"),
        Row("reflect", {numbers({3, 1, 11})}, kAll,
            CALL(pad(a, {1, 2}, {.mode = PadMode::reflect})), "np.pad(a, (1, 2), 'reflect')"),
        Row("reflect, many times", {numbers({3})}, kAll,
            CALL(pad(a, {1, 19}, {.mode = PadMode::reflect})),
            "a[abs((np.arange(-1, 22) + 2) % 4 - 2)]"),
        Row("wrap", {numbers({3, 1, 11})}, kAll, CALL(pad(a, {1, 2}, {.mode = PadMode::wrap})),
            "np.pad(a, (1, 2), 'wrap')"),
        Row("wrap, many times", {numbers({3})}, kAll,
            CALL(pad(a, {19, 8}, {.mode = PadMode::wrap})), "a[np.arange(-19, 11) % 3]"),
    });

const Topic kWindowRows(
    "sliding_window_view",
    {
        Row("the last axis", {numbers({2, 19})}, kAll, CALL(sliding_window_view(a, 3)),
            "windows(a, [3])"),
        Row("chosen axes", {numbers({5, 2, 11})}, kAll,
            CALL(sliding_window_view(a, {3, 2}, {.axes = {-1, 0}})),
            "np.lib.stride_tricks.sliding_window_view(a, (3, 2), (-1, 0))"),
        Row("stride and dilation", {numbers({9, 19})}, kAll,
            CALL(sliding_window_view(a, {2, 3}, {.stride = {3, 2}, .dilation = 2})),
            "windows(a, (2, 3), (3, 2), 2)"),
        Row("a zero border", {numbers({2, 11})}, kAll,
            CALL(sliding_window_view(a, 3, {.pad_width = {2, 0}})),
            "windows(np.pad(a, ((0, 0), (2, 0))), [3])"),
        Row("a periodic border", {numbers({4, 11})}, kAll,
            CALL(sliding_window_view(a, {3, 3}, {.pad_width = 1, .mode = PadMode::wrap})),
            "windows(np.pad(a, 1, 'wrap'), (3, 3))"),
    });

const Topic kConvolutionRows(
    "convolution",
    {
        Row("conv1d", {numbers({2, 3, 19}), numbers({5, 3, 3}), numbers({5})}, kNumbers,
            CALL(conv1d(a, b, c)), "conv(a, b) + c[:, None]"),
        Row("conv1d, unbatched", {numbers({4, 19}), numbers({6, 2, 3})}, kNumbers,
            CALL(conv1d(a, b, {}, {.stride = 2, .padding = 3, .dilation = 2, .groups = 2})),
            "conv(bordered(a[None], 3), b, 2, 2, 2)[0]"),
        Row("conv2d", {numbers({2, 3, 5, 11}), numbers({5, 3, 3, 3}), numbers({5})}, kNumbers,
            CALL(conv2d(a, b, c, {.padding = 1})), "conv(bordered(a, 1, 1), b) + c[:, None, None]"),
        Row("conv2d, with every option",
            {numbers({2, 4, 7, 11}), numbers({6, 2, 2, 3}), numbers({6})}, kNumbers,
            CALL(conv2d(a, b, c, {{2, 1}, {0, 2}, {1, 2}, 2})),
            "conv(bordered(a, 0, 2), b, (2, 1), (1, 2), 2) + c[:, None, None]"),
        Row("conv2d, depthwise", {numbers({1, 3, 5, 11}), numbers({3, 1, 2, 2})}, kNumbers,
            CALL(conv2d(a, b, {}, {.groups = 3})), "conv(a, b, groups=3)"),
        Row("conv2d, of an empty batch", {numbers({0, 3, 4, 4}), numbers({2, 3, 3, 3})}, kNumbers,
            CALL(conv2d(a, b)), "conv(a, b)"),
        Row("conv3d", {numbers({2, 4, 3, 4, 5}), numbers({5, 4, 2, 2, 3})}, kNumbers,
            CALL(conv3d(a, b, {}, {.stride = {1, 2, 1}, .padding = "same"})),
            "conv(bordered(a, (0, 1), 0, 1), b, (1, 2, 1))"),
        Row("conv_transpose1d, dilated", {numbers({2, 4, 5}), numbers({4, 3, 5})}, kNumbers,
            CALL(std::pair(conv_transpose1d(a, b, {}, {.stride = 3, .dilation = 2}),
                           conv_transpose1d(a, b, {}, {.stride = 2, .dilation = 7}))),
            "conv_transpose(a, b, 3, 2), conv_transpose(a, b, 2, 7)"),
        Row("conv_transpose3d", {numbers({1, 5, 1, 2, 5}), numbers({5, 2, 2, 3, 3})}, kNumbers,
            CALL(conv_transpose3d(a, b, {}, {.stride = {1, 1, 2}})),
            "conv_transpose(a, b, (1, 1, 2))"),
        Row("conv_transpose1d", {numbers({2, 3, 11}), numbers({3, 5, 3}), numbers({5})}, kNumbers,
            CALL(conv_transpose1d(a, b, c, {.stride = 2})), "conv_transpose(a, b, 2) + c[:, None]"),
        Row("conv_transpose1d, padded beyond the kernel", {numbers({3, 11}), numbers({3, 2, 2})},
            kNumbers,
            CALL(conv_transpose1d(a, b, {}, {.stride = 3, .padding = 4, .output_padding = 2})),
            "conv_transpose(a[None], b, 3)[0, :, 4:-2]"),
        Row("conv_transpose2d", {numbers({2, 4, 3, 5}), numbers({4, 3, 2, 3})}, kNumbers,
            CALL(conv_transpose2d(a, b, {}, {{2, 3}, {0, 1}, 1, 2, {2, 1}})),
            "bordered(conv_transpose(a, b, (2, 3), (2, 1), 2)[..., 1:], (0, 1), 0)"),
    });

const Topic kPoolingRows(
    "pooling",
    {
        Row("max_pool1d", {numbers({2, 3, 39})}, kNumbers, CALL(max_pool1d(a, 7)),
            "windows(a, [7], 7).max(-1)"),
        Row("max_pool1d, of special values", {specials({3, 39})}, kNumbers,
            CALL(max_pool1d(a, 2, {.stride = 1, .dilation = 3})), "windows(a, [2], 1, 3).max(-1)"),
        Row("max_pool1d, of long rows", {numbers({2, 1, 101})}, kNumbers,
            CALL(max_pool1d(a, 5, {.stride = 2, .padding = 2})),
            "windows(bordered(a, 2, value=a.min()), [5], 2).max(-1)"),
        Row("max_pool1d, of long windows", {specials({3, 61})}, kNumbers,
            CALL(max_pool1d(a, 25, {.stride = 12})), "windows(a, [25], 12).max(-1)"),
        Row("adaptive_max_pool2d", {numbers({2, 3, 53})}, kNumbers,
            CALL(std::pair(adaptive_max_pool2d(a, 1), adaptive_max_pool2d(a, {1, 2}))),
            "a.max((1, 2), keepdims=True), windows(a, (3, 27), 26).max((-2, -1))"),
        Row("max_pool2d", {numbers({2, 3, 5, 19})}, kNumbers, CALL(max_pool2d(a, 2)),
            "windows(a, (2, 2), 2).max((-2, -1))"),
        Row("max_pool2d, padded", {numbers({2, 2, 6, 19})}, kNumbers,
            CALL(max_pool2d(a, 3, {.stride = 2, .padding = 1, .ceil_mode = true})),
            "windows(bordered(a, (1, 2), 1, value=a.min()), (3, 3), 2).max((-2, -1))"),
        Row("avg_pool1d", {numbers({3, 39})}, kAllAsFloats, CALL(avg_pool1d(a, 3)),
            "windows(a, [3], 3).mean(-1)"),
        Row("avg_pool2d", {numbers({2, 3, 5, 19})}, kAllAsFloats,
            CALL(avg_pool2d(a, {2, 3}, {.stride = 2, .padding = 1})),
            "windows(bordered(a, 1, 1), (2, 3), 2).mean((-2, -1))"),
        Row("avg_pool2d, not counting the padding", {numbers({2, 3, 6, 19})}, kAllAsFloats,
            CALL(avg_pool2d(a, 3, {2, 1, true, false})),
            "np.nanmean(windows(bordered(a, (1, 2), 1, value=np.nan), (3, 3), 2), (-2, -1))"),
    });

}  // namespace
}  // namespace jiffy::test
