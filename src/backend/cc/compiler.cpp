#include "backend/cc/compiler.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <optional>
#include <sstream>
#include <string_view>
#include <system_error>

#include "base/fail.hpp"
#include "base/os.hpp"

namespace jiffy::cc {
namespace {

constexpr int kLinesShown = 6;
constexpr std::size_t kLongestLine = 200;

bool is_program(const std::string& path) {
  struct stat status = {};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
         access(path.c_str(), X_OK) == 0;
}

/// As a shell would find it, but never in the working folder by way of an empty entry.
std::optional<std::string> find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) {
    return is_program(name) ? std::optional(name) : std::nullopt;
  }
  const char* given = std::getenv("PATH");
  std::istringstream folders(given == nullptr ? "/usr/bin:/bin" : given);
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::string path = text("{}/{}", folder, name);
    if (!folder.empty() && is_program(path)) return path;
  }
  return std::nullopt;
}

std::vector<std::string> split_words(const std::string& line) {
  std::vector<std::string> words;
  std::istringstream stream(line);
  for (std::string word; stream >> word;) words.push_back(word);
  return words;
}

/// As `exec` takes them.
std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environment_with_temporaries_in(const std::string& folder) {
  std::vector<std::string> entries = {"TMPDIR=" + folder};
  for (char** entry = os::environment(); entry != nullptr && *entry != nullptr; ++entry) {
    if (!std::string_view(*entry).starts_with("TMPDIR=")) entries.emplace_back(*entry);
  }
  return entries;
}

/// Runs a program to its end, with its output in a file. Returns how it failed, or nothing.
///
/// Unlike `fork`, `posix_spawn` copies no page tables and runs none of the process's handlers.
std::string run_to_end(std::vector<std::string> words, std::vector<std::string> environment,
                       const std::string& log) {
  const std::vector<char*> arguments = pointers_to(words);
  const std::vector<char*> variables = pointers_to(environment);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  // In a group of its own it outlives a Ctrl-C, which this process may catch, to save its work. And
  // it must be able to wait for its own children, even if this process ignores its.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t defaults;
  sigemptyset(&defaults);
  sigaddset(&defaults, SIGCHLD);
  posix_spawnattr_setsigdefault(&attributes, &defaults);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
  pid_t child = 0;
  const int error =
      posix_spawn(&child, arguments[0], &files, &attributes, arguments.data(), variables.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) return "could not start: " + std::generic_category().message(error);

  // If the process reaps its own children, the status is lost, and only the output can tell.
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  if (WIFSIGNALED(status)) return text("was killed by signal {}", WTERMSIG(status));
  return WEXITSTATUS(status) == 0 ? "" : text("failed with status {}", WEXITSTATUS(status));
}

std::string first_lines(const std::string& path) {
  std::ifstream file(path);
  std::string shown;
  std::string line;
  for (int count = 0; count < kLinesShown && std::getline(file, line); ++count) {
    shown += "\n  " + line.substr(0, kLongestLine);
  }
  return shown;
}

}  // namespace

Compiler::Compiler() {
  std::string line = "cc";
  std::string origin;
  for (const char* variable : {"CC", "JIFFY_CC"}) {
    const char* value = std::getenv(variable);
    if (value == nullptr || split_words(value).empty()) continue;
    line = value;
    origin = text(" (from {})", variable);
  }
  words_ = find_program(line) ? std::vector{line} : split_words(line);
  const std::optional<std::string> path = find_program(words_[0]);
  if (!path) {
    fail("the C compiler '{}'{} was not found; install one, or name it in JIFFY_CC", words_[0],
         origin);
  }
  words_[0] = *path;
}

std::string Compiler::command() const {
  std::string line;
  for (const std::string& word : words_) line += (line.empty() ? "" : " ") + word;
  return line;
}

void Compiler::build(const std::vector<std::string>& arguments, const std::string& output,
                     const PrivateFolder& folder) const {
  std::vector<std::string> words = words_;
  words.insert(words.end(), arguments.begin(), arguments.end());
  words.insert(words.end(), {"-o", output});
  const std::string log = folder.path("log");
  std::string failure =
      run_to_end(std::move(words), environment_with_temporaries_in(folder.path()), log);
  if (failure.empty() && access(output.c_str(), R_OK) != 0) failure = "made no library";
  if (failure.empty()) return;
  const std::string lines = first_lines(log);
  fail("the C compiler '{}' {}; name one that works in JIFFY_CC{}{}", command(), failure,
       lines.empty() ? "" : ". It said:", lines);
}

}  // namespace jiffy::cc
