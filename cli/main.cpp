#include <cerrno>
#include <cstdio>
#include <exception>
#include <new>
#include <string>
#include <system_error>
#include <variant>

#include "arguments.hpp"
#include "info.hpp"
#include "terminal.hpp"
#include "train.hpp"

namespace jiffy::cli {
namespace {

constexpr int kFailed = 1;
constexpr int kBadUsage = 2;

/// Runs a command, and returns what it has to say on standard output.
struct Dispatch {
  std::string operator()(const HelpArguments& help) const { return help.text; }
  std::string operator()(const InfoArguments& /*arguments*/) const { return info(); }
  std::string operator()(const TrainArguments& arguments) const { return train(arguments); }
};

int complain(const std::string& message, int status) {
  std::fprintf(stderr, "jiffy: %s\n", one_line(message).c_str());
  return status;
}

int run(int count, const char* const* words) {
  try {
    const std::string output = std::visit(Dispatch(), parse_arguments(count, words));
    if (std::fputs(output.c_str(), stdout) < 0 || std::fflush(stdout) != 0) {
      throw std::system_error(errno, std::generic_category(), "cannot write the output");
    }
    return 0;
  } catch (const UsageError& error) {
    return complain(error.what(), kBadUsage);
  } catch (const std::bad_alloc&) {
    return complain("out of memory", kFailed);
  } catch (const std::exception& error) {
    return complain(error.what(), kFailed);
  }
}

}  // namespace
}  // namespace jiffy::cli

int main(int count, char** words) { return jiffy::cli::run(count, words); }
