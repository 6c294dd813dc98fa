#pragma once

#include <functional>
#include <span>
#include <string>
#include <utility>

namespace jiffy::gpu {

/// A vendor's library, loaded at run time so that one build runs with or without it. It stays
/// loaded.
class SharedLibrary {
 public:
  /// Throws the error for a call that gave a status other than 0.
  using Complaint = std::function<void(const char* call, int status)>;

  /// Takes the first of these files that loads. Throws, with the remedy, if none does.
  SharedLibrary(std::span<const std::string> files, const char* remedy, Complaint complain);

  const std::string& file() const { return file_; }
  /// Throws if it has no such function.
  void* find(const char* name) const;
  void check(const char* call, int status) const {
    if (status != 0) complain_(call, status);
  }

 private:
  std::string file_;
  void* handle_ = nullptr;
  Complaint complain_;
};

/// One of a library's functions.
template <class Signature>
class Entry {
 public:
  Entry(const SharedLibrary& library, const char* name)
      : library_(library),
        name_(name),
        function_(reinterpret_cast<Signature*>(library.find(name))) {}

  const char* name() const { return name_; }

  /// For one that returns its status.
  template <class... Arguments>
  void operator()(Arguments... arguments) const {
    check(function_(arguments...));
  }
  /// For one that returns a handle, and takes a pointer to its status last.
  template <class... Arguments>
  auto create(Arguments... arguments) const {
    int status = 0;
    const auto made = function_(arguments..., &status);
    check(status);
    return made;
  }
  /// For a caller that expects some failure, and passes any other to `check`.
  template <class... Arguments>
  [[nodiscard]] auto attempt(Arguments... arguments) const {
    return function_(arguments...);
  }
  void check(int status) const { library_.check(name_, status); }

 private:
  const SharedLibrary& library_;
  const char* name_;
  Signature* function_;
};

}  // namespace jiffy::gpu
