#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/options.hpp"
#include "graph/transcript.hpp"
#include "runtime/executable.hpp"

namespace jiffy::compile {

/// What a transcript compiles to.
struct LazyProgram {
  LazyProgram(const graph::Transcript& transcript, const Options& options);

  std::unique_ptr<runtime::Executable> executable;
  std::vector<std::pair<Shape, DType>> outputs;
  /// Whether it takes some microseconds at most.
  bool is_brief = false;
};

/// The most recently used programs, found by their structure. For one thread.
class ProgramCache {
 public:
  static constexpr std::size_t kMaxPrograms = 256;
  static constexpr std::size_t kMaxNodes = std::size_t{1} << 20;

  /// Compiles, unless it has before. The options must have had their defaults filled in. Valid
  /// until the next call.
  const LazyProgram& get(const graph::Transcript& transcript,
                         const Options& options = with_defaults({}));
  /// The same, but null where that would compile.
  const LazyProgram* find(const graph::Transcript& transcript, const Options& options);

  std::size_t size() const { return entries_.size(); }
  std::size_t compile_count() const { return compile_count_; }

  static ProgramCache& of_this_thread();

 private:
  struct Entry {
    std::uint64_t hash;
    Options options;
    graph::Transcript transcript;
    LazyProgram program;
  };

  void erase(std::list<Entry>::iterator entry);

  /// The newest first.
  std::list<Entry> entries_;
  std::unordered_map<std::uint64_t, std::list<Entry>::iterator> by_hash_;
  std::size_t nodes_ = 0;
  std::size_t compile_count_ = 0;
};

}  // namespace jiffy::compile
