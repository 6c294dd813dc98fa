#pragma once

#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <span>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/dims.hpp"
#include "base/fail.hpp"
#include "table/row.hpp"

// The C++ half of `numpy_oracle.py`, which describes the files that they exchange.

namespace jiffy::test {

struct Question {
  const Row* row;
  DType dtype;
  Tensors arguments;
};

struct Answer {
  Tensors results;
  /// What Python raised, if it did.
  std::string error;
};

inline void write_array(std::ostream& out, const Tensor& x) {
  out << to_string(x.dtype()) << ' ' << x.ndim();
  for (const std::int64_t extent : x.shape()) out << ' ' << extent;
  out << '\n';
  const std::vector<std::byte> bytes = x.to_bytes();
  out.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
}

inline std::string next_line(std::istream& in) {
  std::string line;
  if (!std::getline(in, line)) throw std::runtime_error("NumPy's answers end early");
  return line;
}

inline DType dtype_named(const std::string& name) {
  for (int code = 0; code <= static_cast<int>(float64); ++code) {
    if (to_string(static_cast<DType>(code)) == name) return static_cast<DType>(code);
  }
  throw std::runtime_error("NumPy answered in " + name);
}

inline Tensor read_array(std::istream& in) {
  std::istringstream header(next_line(in));
  std::string name;
  std::size_t rank = 0;
  header >> name >> rank;
  Shape shape(Shape::filled(rank, 0));
  for (std::int64_t& extent : shape) header >> extent;
  const DType dtype = dtype_named(name);
  std::vector<std::byte> bytes(static_cast<std::size_t>(element_count(shape)) * size_of(dtype));
  in.read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes));
  return from_bytes(bytes, shape, dtype);
}

inline void write_questions(const std::string& path, std::span<const Question> questions) {
  std::ofstream out(path, std::ios::binary);
  for (const auto& [row, dtype, arguments] : questions) {
    const bool converts = (row->accepted & kAsFloats) != 0 && !is_floating(dtype);
    out << text("{} {} {}\n", converts ? float32 : dtype, arguments.size(), row->numpy);
    for (std::size_t at = 0; at < arguments.size(); ++at) {
      const bool follows = converts && !row->arguments.at(at).dtype;
      write_array(out, follows ? astype(arguments[at], float32) : arguments[at]);
    }
  }
}

inline std::vector<Answer> read_answers(const std::string& path, std::size_t count) {
  std::ifstream in(path, std::ios::binary);
  std::vector<Answer> answers(count);
  for (Answer& answer : answers) {
    answer.error = next_line(in);
    answer.results.resize(std::stoul(next_line(in)));
    for (Tensor& result : answer.results) result = read_array(in);
  }
  return answers;
}

/// One answer to each question, from one run of Python. None if that failed.
inline std::vector<Answer> ask_numpy(std::span<const Question> questions) {
#ifdef JIFFY_TEST_PYTHON
  const char* python = JIFFY_TEST_PYTHON;
#else
  const char* python = "/usr/bin/python3";
#endif
  namespace fs = std::filesystem;
  const fs::path script = fs::path(__FILE__).replace_extension(".py");
  const fs::path folder = fs::temp_directory_path() / text("jiffy-table-{}", getpid());
  fs::create_directories(folder);
  write_questions(folder / "questions", questions);
  std::vector<Answer> answers;
  if (std::system(text("'{}' '{}' '{}'", python, script.string(), folder.string()).c_str()) == 0) {
    answers = read_answers(folder / "answers", questions.size());
  }
  fs::remove_all(folder);
  return answers;
}

}  // namespace jiffy::test
