// A small network learns to tell two half-moons apart, once for each combination of the flags:
//
//   moons --streams 1,4 --value-precision float16,float32 --svg moons.svg
//
// It shows the training loop, streams, mixed precision, and how to look at what they did.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <iostream>
#include <jiffy/jiffy.hpp>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace jf = jiffy;

namespace {

// The problem.

constexpr std::int64_t kPoints = 15'360;

/// Points, with a label of 1 or -1 for each.
jf::data::Examples make_moons(jf::Rng& rng) {
  auto [points, classes] = jf::data::half_moons(kPoints, rng, {.noise = 0});
  const jf::Tensor labels = jf::astype(1 - 2 * classes, jf::float32);
  return {.x = points + rng.uniform(points.shape(), -0.1, 0.1), .y = jf::expand_dims(labels, 1)};
}

/// 2-16-8-4-1, with ReLU between the layers. The output's sign is the label.
jf::nn::MLP make_model(jf::Rng& rng) {
  jf::nn::MLP model({2, 16, 8, 4, 1}, rng);
  for (jf::nn::Linear& layer : model.layers) {
    layer.weight = jf::nn::init::kaiming_normal(layer.weight.shape(), rng);
    layer.bias = jf::zeros_like(*layer.bias);
  }
  model.layers.back().bias.reset();
  return model;
}

jf::Tensor loss(const jf::nn::MLP& model, const jf::Tensor& x, const jf::Tensor& y) {
  return jf::nn::hinge_loss(model(x), y);
}

// One run.

struct Run {
  jf::train::FitOptions options;
  jf::data::Examples moons = {};
  jf::nn::MLP model = {};
  jf::train::FitResult result = {};

  double seconds() const { return result.compile_seconds + result.train_seconds; }
  double accuracy() const { return jf::mean(result.predict(moons.x) * moons.y > 0).item<double>(); }
};

Run train(jf::train::FitOptions options) {
  jf::Rng rng(options.seed);
  const jf::data::Examples moons = make_moons(rng);
  jf::nn::MLP model = make_model(rng);
  jf::optim::SGD sgd(model, {.weight_decay = 2e-4});
  // Otherwise these would be computed when first needed, as part of the time to the first step.
  jf::eval(moons, model);

  const std::int64_t steps = options.epochs * ((kPoints + options.batch - 1) / options.batch);
  options.schedule = jf::optim::linear_schedule(0.02, 0.01, steps);
  options.on_epoch = [](const jf::train::Progress& progress) {
    if (progress.epoch % 10 == 0) {
      fmt::print("  epoch {:3}: loss {:.6f}\n", progress.epoch, progress.loss);
    }
  };
  jf::train::FitResult result = jf::train::fit(model, sgd, loss, moons, options);
  return {.options = options, .moons = moons, .model = model, .result = std::move(result)};
}

// The sweep.

const std::map<std::string, jf::DType> kDTypes{{"float16", jf::float16},
                                               {"bfloat16", jf::bfloat16},
                                               {"float32", jf::float32},
                                               {"float64", jf::float64}};

struct Flags {
  std::vector<int> streams = {1, 3, 6, 12, 16, 20};
  std::vector<int> cutoffs = {0, 3};
  std::vector<std::string> backends = {jf::selected_backend()};
  std::vector<std::string> value_precisions = {"float32"};
  std::vector<std::string> gradient_precisions = {};
  std::vector<std::int64_t> batches = {240};
  std::vector<std::uint64_t> seeds = {0};
  std::int64_t epochs = 100;
  std::string svg;
};

/// The options for each combination of the flags' values.
std::vector<jf::train::FitOptions> combinations(const Flags& flags) {
  using Options = jf::train::FitOptions;
  std::vector<Options> all{{.epochs = flags.epochs, .shuffle = false}};
  const auto vary = [&](const auto& values, auto set) {
    if (values.empty()) return;
    for (const Options& options : std::exchange(all, {})) {
      for (const auto& value : values) set(all.emplace_back(options), value);
    }
  };
  vary(flags.backends, [](Options& run, auto& name) { run.compile.backend = name; });
  vary(flags.value_precisions,
       [](Options& run, auto& name) { run.precision.values = kDTypes.at(name); });
  vary(flags.gradient_precisions,
       [](Options& run, auto& name) { run.precision.gradients = kDTypes.at(name); });
  vary(flags.seeds, [](Options& run, std::uint64_t seed) { run.seed = seed; });
  vary(flags.batches, [](Options& run, std::int64_t batch) { run.batch = batch; });
  vary(flags.cutoffs, [](Options& run, int cutoff) { run.compile.inline_cutoff = cutoff; });
  vary(flags.streams, [](Options& run, int streams) { run.streams = streams; });
  return all;
}

std::vector<std::string> describe(const jf::train::FitOptions& options) {
  const jf::DType values = *options.precision.values;
  return {options.compile.backend,
          to_string(values) + "/" + to_string(options.precision.gradients.value_or(values)),
          fmt::format("seed {}", options.seed),
          fmt::format("batch {}", options.batch),
          fmt::format("inline {}", *options.compile.inline_cutoff),
          fmt::format("streams {}", options.streams)};
}

/// The parts of a run's description that tell it from the others.
std::string configuration(const Run& run, const std::vector<Run>& runs) {
  std::vector<std::string> parts;
  for (std::size_t at = 0; const std::string& part : describe(run.options)) {
    const auto differs = [&](const Run& other) { return describe(other.options)[at] != part; };
    if (runs.size() == 1 || std::ranges::any_of(runs, differs)) parts.push_back(part);
    ++at;
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

// Looking at the results.

void print_backends(const char* when, const Flags& flags) {
  for (const std::string& name : flags.backends) {
    std::cout << when << ": " << jf::describe_backend(name);
  }
}

/// How the model computes its answer for one point.
void print_model(const Run& run) {
  const jf::Tensor point = jf::label(run.moons.x(0), "point");
  const jf::Tensor score = jf::label(jf::label(run.model, "")(point), "score");
  jf::print_tree(score, {.depth = 16, .compile = run.options.compile});
}

std::vector<jf::plot::Figure> figures(const Run& run) {
  const auto curve = [](const char* title, const char* x_label, const char* y_label,
                        const std::vector<double>& values, bool log_y) {
    const jf::plot::Series line{.x = jf::arange(values.size()) + 1, .y = jf::asarray(values)};
    return jf::plot::Figure{
        .title = title, .x_label = x_label, .y_label = y_label, .series = {line}, .log_y = log_y};
  };
  const jf::train::FitResult& result = run.result;
  const auto classify = [&](const jf::Tensor& points) {
    return jf::flatten(result.predict(points) < 0);
  };
  const jf::Slice some = jf::slice({}, {}, 15);
  return {jf::plot::decision_figure(run.moons.x(some), run.moons.y(some, 0) < 0, classify,
                                    {.title = "Decision boundary",
                                     .x_label = "x",
                                     .y_label = "y",
                                     .class_names = {"upper", "lower"}}),
          curve("Batch loss", "step", "loss", result.batch_losses, true),
          curve("Epoch loss", "epoch", "loss", result.epoch_losses, true),
          curve("Learning rate", "step", "rate", result.rates, false)};
}

jf::plot::Table summary(const std::vector<Run>& runs) {
  double slowest = 0;
  std::int64_t largest = 0;
  for (const Run& run : runs) {
    slowest = std::max(slowest, run.seconds());
    largest = std::max(largest, run.result.memory_bytes);
  }
  jf::plot::Table table{.headers = {"configuration", "time", "memory", "speed-up", "memory gain",
                                    "first step", "least loss", "last loss", "accuracy"}};
  for (const Run& run : runs) {
    const jf::train::FitResult& result = run.result;
    table.rows.push_back({configuration(run, runs), jf::format_duration(run.seconds()),
                          jf::format_bytes(result.memory_bytes),
                          fmt::format("{:.2f}x", slowest / run.seconds()),
                          fmt::format("{:.2f}x", static_cast<double>(largest) /
                                                     static_cast<double>(result.memory_bytes)),
                          jf::format_duration(result.first_step_seconds),
                          fmt::format("{:.6f}", std::ranges::min(result.epoch_losses)),
                          fmt::format("{:.6f}", result.epoch_losses.back()),
                          fmt::format("{:.2f}%", 100 * run.accuracy())});
  }
  return table;
}

void sweep(const Flags& flags) {
  if (!flags.svg.empty()) jf::io::check_writable(flags.svg);
  print_backends("Before", flags);
  std::vector<Run> runs;
  for (const jf::train::FitOptions& options : combinations(flags)) {
    fmt::print("\n{}\n", fmt::join(describe(options), ", "));
    runs.push_back(train(options));
  }
  std::cout << '\n';
  print_backends("After", flags);

  std::cout << "\nThe last run's model and plots:\n";
  print_model(runs.back());
  const std::vector<jf::plot::Figure> plots = figures(runs.back());
  for (const jf::plot::Figure& plot : plots) {
    std::cout << '\n' << to_text(plot, jf::plot::terminal_options());
  }
  if (!flags.svg.empty()) jf::io::write_file(flags.svg, to_svg(plots));
  std::cout << '\n' << to_text(summary(runs), jf::plot::terminal_options());
}

}  // namespace

int main(int argc, char** argv) try {
  Flags flags;
  CLI::App app("Trains on two half-moons, once for each combination of the lists' values.");
  app.option_defaults()->delimiter(',')->always_capture_default();
  const CLI::IsMember is_dtype(kDTypes);
  app.add_option("--streams", flags.streams, "Shares of each batch");
  app.add_option("--inline", flags.cutoffs, "The most times to recompute a value");
  app.add_option("--backend", flags.backends, "native, cc, reference, cuda or opencl");
  app.add_option("--value-precision", flags.value_precisions, "Of the loss")->check(is_dtype);
  app.add_option("--grad-precision", flags.gradient_precisions, "By default, the values'")
      ->check(is_dtype);
  app.add_option("--batch", flags.batches, "Points in a step")
      ->check(CLI::Range(std::int64_t{1}, kPoints));
  app.add_option("--seed", flags.seeds, "For the points and the first weights");
  app.add_option("--epochs", flags.epochs, "For every run")->check(CLI::Range(1, 1'000'000));
  app.add_option("--svg", flags.svg, "Also write the plots to this file")->delimiter('\0');
  CLI11_PARSE(app, argc, argv);
  sweep(flags);
} catch (const std::exception& error) {
  std::cerr << "moons: " << error.what() << '\n';
  return 1;
}
