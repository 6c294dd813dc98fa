// jiffy-bench: times one workload, and prints its figures as a line of JSON.

#include <CLI/CLI.hpp>
#include <exception>
#include <iostream>
#include <map>
#include <string>
#include <vector>

#include "workload.hpp"

namespace bench {
namespace {

int run(int argc, char** argv) {
  std::map<std::string, Workload> workloads;
  const std::vector<Workload> single = {fresh_workload(), gpt_workload(),  lenet_workload(),
                                        mlp_workload(),   pinn_workload(), xor_workload()};
  for (const auto& list : {single, call_workloads(), moons_workloads(), unrolled_workloads()}) {
    for (const Workload& workload : list) workloads.emplace(workload.name, workload);
  }
  const std::map<std::string, Mode> modes = {
      {"eager", Mode::eager}, {"jit", Mode::jit}, {"scan", Mode::scan}};

  std::string name;
  std::string mode = "jit";
  int threads = 1;
  std::string folder;
  Settings settings;
  CLI::App app("Times one workload, and prints its figures as a line of JSON.", "jiffy-bench");
  app.add_option("workload", name, "What to time")->required()->check(CLI::IsMember(&workloads));
  app.add_option("--mode", mode, "No jit, one compiled step, or one compiled run")
      ->check(CLI::IsMember(&modes))
      ->capture_default_str();
  app.add_option("--threads", threads, "The most threads for a jitted function to use")
      ->check(CLI::Range(1, 1024))
      ->capture_default_str();
  app.add_option("--backend", settings.options.backend, "As in JIFFY_BACKEND");
  app.add_option("--data", folder, "A folder with WORKLOAD.safetensors; without it, random data")
      ->check(CLI::ExistingDirectory);
  app.add_option("--repeats", settings.repeats, "How many warm runs to take the median of")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  app.add_option("--soak", settings.soak_seconds, "Seconds to go on for afterwards, untimed")
      ->check(CLI::NonNegativeNumber);
  app.add_flag("--profile", settings.profiles, "Also show the compile report and the profile");
  app.footer("With --mode scan, first_s covers the whole first run.");
  try {
    app.parse(argc, argv);
    if (workloads.at(name).only_jit && modes.at(mode) != Mode::jit) {
      throw CLI::ValidationError("--mode", name + " has only the mode jit");
    }
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  const Workload& workload = workloads.at(name);
  const Arrays data =
      folder.empty() ? workload.make_data() : jf::load(folder + "/" + name + ".safetensors");
  settings.mode = modes.at(mode);
  settings.options.threads = threads;
  const jf::ScopedOptions everywhere({.backend = settings.options.backend});
  const Figures figures = workload.measure(data, settings);
  std::cout << to_json(name, mode, threads, figures) << '\n';
  return 0;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  try {
    return bench::run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "jiffy-bench: " << error.what() << '\n';
    return 1;
  }
}
