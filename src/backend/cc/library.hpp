#pragma once

#include <mutex>
#include <string>
#include <vector>

namespace jiffy::cc {

/// Held while the dynamic loader works, so that no child is forked in the middle of that.
std::unique_lock<std::mutex> lock_loader();

/// C code, built by the system's compiler and loaded into this process until this object goes. No
/// file is left once it is made.
class Library {
 public:
  /// `cpu_flags` say what instructions it may use.
  Library(const std::string& code, const std::vector<std::string>& cpu_flags);
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;
  ~Library();

  /// Throws if the code defines no such name.
  const void* find(const char* name) const;

 private:
  void* handle_ = nullptr;
};

}  // namespace jiffy::cc
