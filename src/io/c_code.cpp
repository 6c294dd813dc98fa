#include "jiffy/base/error.hpp"
#include "jiffy/io/write_file.hpp"
#include "jiffy/transform/export.hpp"

namespace jiffy {

void CCode::save(const std::string& path) const {
  if (!path.ends_with(".c")) throw Error(path + ": the name of exported code must end in .c");
  const std::string header_path = path.substr(0, path.size() - 1) + "h";
  // A new source must not be left beside an old header.
  io::check_writable(path);
  io::check_writable(header_path);
  io::write_file(path, source);
  io::write_file(header_path, header);
}

}  // namespace jiffy
