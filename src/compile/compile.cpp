#include "compile/compile.hpp"

#include <array>
#include <atomic>
#include <cstdio>

#include "backend/native/isa.hpp"
#include "backend/native/machine.hpp"
#include "backend/native/native.hpp"
#include "backend/reference/reference.hpp"
#include "base/fail.hpp"
#include "base/options.hpp"
#include "graph/verify.hpp"
#include "jiffy/compile/backends.hpp"

namespace jiffy::compile {
namespace {

constexpr std::array kBackends = {&native::kBackend, &reference::kBackend};

}  // namespace

Choice choose(std::span<const runtime::Backend* const> candidates, const std::string& name) {
  std::string passed_over;
  for (const runtime::Backend* backend : candidates) {
    if (!name.empty() && name != backend->name) continue;
    const runtime::Availability availability = backend->availability();
    if (availability.usable) {
      if (passed_over.empty()) return {backend, {}};
      return {backend, text("jiffy: {}; using the slower '{}'", passed_over, backend->name)};
    }
    passed_over = text("back end '{}' cannot run here: {}", backend->name, availability.reason);
  }
  if (!passed_over.empty()) throw Error(passed_over);
  std::string known;
  for (const runtime::Backend* backend : candidates) {
    known += text("{}'{}'", known.empty() ? "" : ", ", backend->name);
  }
  fail("unknown back end '{}'; choose from {}", name, known);
}

const runtime::Backend& select_backend(const Options& options) {
  native::select_isa(options);
  const Choice choice = choose(kBackends, with_defaults(options).backend);
  static std::atomic<bool> noticed;
  if (!choice.notice.empty() && !noticed.exchange(true)) {
    std::fprintf(stderr, "%s\n", choice.notice.c_str());
  }
  return *choice.backend;
}

std::unique_ptr<runtime::Executable> compile(const graph::Computation& computation,
                                             const Options& options) {
#ifndef NDEBUG
  graph::verify(computation.graph);
#endif
  return select_backend(options).compile(computation, options);
}

}  // namespace jiffy::compile

namespace jiffy {

std::vector<BackendInfo> backends() {
  std::vector<BackendInfo> infos;
  for (const runtime::Backend* backend : compile::kBackends) {
    runtime::Availability availability = backend->availability();
    infos.push_back({backend->name, availability.usable, std::move(availability.reason)});
  }
  return infos;
}

std::string selected_backend(const Options& options) {
  return compile::select_backend(options).name;
}

std::vector<std::string> usable_isas() {
  std::vector<std::string> names;
  for (const native::Isa& isa : native::known_isas()) {
    if (isa.usable) names.emplace_back(isa.name);
  }
  return names;
}

std::string selected_isa(const Options& options) {
  const native::Isa* isa = native::select_isa(options);
  return isa == nullptr ? "" : isa->name;
}

std::vector<std::string> cpu_features() { return native::cpu_features(); }

}  // namespace jiffy
