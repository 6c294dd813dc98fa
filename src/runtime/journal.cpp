#include "runtime/journal.hpp"

#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <utility>

#include "base/fail.hpp"
#include "base/log.hpp"
#include "base/per_thread.hpp"
#include "graph/repetition.hpp"

namespace jiffy {
namespace {

/// A shorter loop compiles quickly enough, or is more likely a deep network than a mistake.
constexpr std::size_t kMinRepeats = 50;

std::vector<std::vector<CompileReport>*>& open_recorders() {
  return per_thread<std::vector<std::vector<CompileReport>*>>();
}

/// Null unless `JIFFY_DUMP` is set.
const char* dump_folder() {
  const char* folder = std::getenv("JIFFY_DUMP");
  return folder != nullptr && *folder != '\0' ? folder : nullptr;
}

}  // namespace

CompileRecorder::CompileRecorder() { open_recorders().push_back(&reports_); }
CompileRecorder::~CompileRecorder() { std::erase(open_recorders(), &reports_); }

namespace runtime {

Journal::Journal(bool is_wanted)
    : is_detailed_(is_wanted || dump_folder() != nullptr),
      is_kept_(is_logged(LogLevel::info) || is_detailed_ || !open_recorders().empty()) {
  if (is_kept_) phase_start_ = Clock::now();
}

void Journal::end_phase(const char* name, std::size_t nodes) {
  if (!is_kept_) return;
  const Clock::time_point start = std::exchange(phase_start_, Clock::now());
  report.phases.push_back(
      {name, std::chrono::duration<double>(phase_start_ - start).count(), nodes});
}

void Journal::add_rewrite(const char* name, std::size_t count) {
  if (is_kept_) report.rewrites.push_back({name, count});
}

void Journal::close(const char* backend, const graph::Graph& traced) {
  if (!is_kept_) return;
  report.backend = outline.profile.backend = backend;
  report.nodes = traced.total_size();
  const std::size_t repeats = graph::find_repetition(traced).count;
  report.repeats = repeats >= kMinRepeats ? repeats : 0;

  for (std::vector<CompileReport>* reports : open_recorders()) reports->push_back(report);
  const std::string lines = to_string(report);
  const bool in_full = is_logged(LogLevel::debug) || report.repeats > 0;
  write_log(LogLevel::info, in_full ? lines : lines.substr(0, lines.find('\n')));
  if (dump_folder() != nullptr) dump();
}

void Journal::dump() const {
  static std::atomic<int> compiles;
  const std::string prefix = text("{}/{:03}-", dump_folder(), compiles++);
  std::error_code ignored;  // Writing will say what is wrong.
  std::filesystem::create_directories(dump_folder(), ignored);
  const auto write = [&](const char* name, const std::string& contents) {
    if (contents.empty()) return;
    std::ofstream file(prefix + name, std::ios::binary);
    if (!(file << contents << std::flush)) fail("JIFFY_DUMP: cannot write {}{}", prefix, name);
  };
  write("report.txt", to_string(report));
  write("traced.txt", listing(Listing::traced));
  write("optimized.txt", listing(Listing::optimized));
  write("graph.dot", listing(Listing::graphviz));
  write("kernels.txt", listing(Listing::kernels));
  write("code.txt", listing(Listing::code));
}

}  // namespace runtime
}  // namespace jiffy
