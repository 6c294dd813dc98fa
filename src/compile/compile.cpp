#include "compile/compile.hpp"

#include <algorithm>
#include <array>
#include <atomic>

#include "backend/cc/cc.hpp"
#include "backend/cuda/cuda.hpp"
#include "backend/native/isa.hpp"
#include "backend/native/machine.hpp"
#include "backend/native/native.hpp"
#include "backend/opencl/opencl.hpp"
#include "backend/reference/reference.hpp"
#include "base/fail.hpp"
#include "base/log.hpp"
#include "base/options.hpp"
#include "graph/complex.hpp"
#include "graph/print.hpp"
#include "graph/verify.hpp"
#include "jiffy/compile/backends.hpp"

namespace jiffy::compile {
namespace {

// `reference` can always run, so those after it are never chosen unasked.
constexpr std::array kBackends = {&native::kBackend, &cc::kBackend, &reference::kBackend,
                                  &cuda::kBackend, &opencl::kBackend};

bool is_named(const runtime::Backend& backend, const std::string& name) {
  return name.substr(0, name.find(':')) == backend.name;
}

const runtime::Backend& backend_for(const Options& filled) {
  native::choose_isa(native::known_isas(), filled.isa);
  const Choice choice = choose(kBackends, filled.backend);
  static std::atomic<bool> noticed;
  if (!choice.notice.empty() && !noticed.exchange(true))
    write_log(LogLevel::warning, choice.notice);
  return *choice.backend;
}

}  // namespace

Choice choose(std::span<const runtime::Backend* const> candidates, const std::string& name) {
  std::string passed_over;
  for (const runtime::Backend* backend : candidates) {
    if (!name.empty() && !is_named(*backend, name)) continue;
    if (backend->accelerator == nullptr && name.find(':') != std::string::npos) {
      fail("back end '{}' runs on the CPU, and takes no device's number as in '{}'", backend->name,
           name);
    }
    const runtime::Availability availability =
        name.empty() ? backend->tried() : backend->availability();
    if (availability.usable) {
      if (backend->accelerator != nullptr) backend->accelerator(name);
      if (passed_over.empty()) return {backend, {}};
      return {backend, text("{}; using the slower '{}'", passed_over, backend->name)};
    }
    passed_over += text("{}back end '{}' cannot run here: {}", passed_over.empty() ? "" : "; ",
                        backend->name, availability.reason);
  }
  if (!passed_over.empty()) throw Error(passed_over);
  std::string known;
  for (const runtime::Backend* backend : candidates) {
    known += text("{}'{}'", known.empty() ? "" : ", ", backend->name);
  }
  fail("unknown back end '{}'; choose from {}", name, known);
}

const runtime::Backend& select_backend(const Options& options) {
  return backend_for(with_defaults(options));
}

bool names_accelerator(const std::string& name) {
  return std::ranges::any_of(kBackends, [&](const runtime::Backend* backend) {
    return backend->accelerator != nullptr && is_named(*backend, name);
  });
}

std::atomic<std::int64_t>& program_count(const runtime::Backend& backend) {
  static std::array<std::atomic<std::int64_t>, kBackends.size()> counts;
  return counts.at(
      static_cast<std::size_t>(std::ranges::find(kBackends, &backend) - kBackends.begin()));
}

std::unique_ptr<runtime::Executable> compile(const graph::Computation& computation,
                                             const Options& options, runtime::Journal& journal) {
#ifndef NDEBUG
  graph::verify(computation.graph);
#endif
  const runtime::Backend& chosen = backend_for(options);
  const runtime::Backend& backend =
      options.check_nan.value_or(false) ? reference::kBackend : chosen;
  journal.add_listing(Listing::traced, [&] { return graph::to_text(computation.graph); });
  std::unique_ptr<runtime::Executable> executable =
      graph::has_complex(computation.graph)
          ? backend.compile(graph::in_real_parts(computation), options, journal)
          : backend.compile(computation, options, journal);
  executable->count_in(program_count(backend));
  journal.close(backend.name, computation.graph);
  return executable;
}

}  // namespace jiffy::compile

namespace jiffy {

std::vector<BackendInfo> backends(const BackendQuery& query) {
  std::vector<BackendInfo> infos;
  for (const runtime::Backend* backend : compile::kBackends) {
    runtime::Availability availability = query.trial ? backend->tried() : backend->availability();
    infos.push_back({backend->name, availability.usable, std::move(availability.reason)});
  }
  return infos;
}

std::string selected_backend(const Options& options) {
  const Options filled = with_defaults(options);
  const runtime::Backend& backend = compile::backend_for(filled);
  return filled.backend.empty() ? backend.name : filled.backend;
}

std::vector<std::string> usable_isas() {
  std::vector<std::string> names;
  for (const native::Isa& isa : native::known_isas()) {
    if (isa.usable) names.emplace_back(isa.name);
  }
  return names;
}

Options selected_options(const Options& options) { return with_defaults(options); }

std::string selected_isa(const Options& options) {
  const native::Isa* isa = native::select_isa(options);
  return isa == nullptr ? "" : isa->name;
}

std::vector<std::string> cpu_features() { return native::cpu_features(); }

}  // namespace jiffy
