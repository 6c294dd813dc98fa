#pragma once

#include <string>

namespace jiffy::cc {

/// Where private folders are made: `TMPDIR`, or the system's temporary folder. Throws if it is not
/// one that this process may write in and load code from.
std::string temporary_root();

/// A new folder that only this user may enter. It is removed, with all that it holds, when this
/// object goes.
class PrivateFolder {
 public:
  PrivateFolder();
  PrivateFolder(const PrivateFolder&) = delete;
  PrivateFolder& operator=(const PrivateFolder&) = delete;
  ~PrivateFolder();

  const std::string& path() const { return path_; }
  std::string path(const std::string& name) const { return path_ + "/" + name; }

  void write(const std::string& name, const std::string& contents) const;

 private:
  std::string path_;
};

}  // namespace jiffy::cc
