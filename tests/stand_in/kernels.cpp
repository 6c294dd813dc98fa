// Modules and launches. CUDA C is built as C++. A group's threads take turns from barrier to
// barrier, forwards in one group and backwards in the next, so a missing barrier gives wrong
// results.

#include <dlfcn.h>
#include <ucontext.h>

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/float_mode.hpp"
#include "stand_in/stand_in.hpp"

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

struct CUfunc_st : std::enable_shared_from_this<CUfunc_st> {
  /// As the prelude below has them.
  struct Place {
    unsigned group;
    unsigned thread;
    void (*barrier)();
  };

  int device = 0;
  void (*call)(const std::int64_t* parameters) = nullptr;
  Place* place = nullptr;
  std::size_t arity = 0;
  unsigned most_threads = 0;
  bool has_barriers = false;
  bool has_doubles = false;
  bool is_loaded = true;
};

struct CUmod_st {
  void* library;
  std::map<std::string, std::shared_ptr<CUfunc_st>> functions = {};
};

namespace {

constexpr const char* kPrelude = R"(
extern "C" { struct Place { unsigned group, thread; void (*barrier)(); } stand_in_place; }
struct Index { unsigned x; };
#define blockIdx Index{stand_in_place.group}
#define threadIdx Index{stand_in_place.thread}
#define __syncthreads stand_in_place.barrier
#define __shared__ static
#define __global__
#define __device__
#define __forceinline__ inline
#define __noinline__
#define __launch_bounds__(threads)
template <class... P> constexpr unsigned arity_of(void (*)(P...)) { return sizeof...(P); }
template <unsigned long... At, class... P> void call(void (*kernel)(P...), const long long* values) {
  static_assert(((sizeof(P) == 8) && ...));
  if constexpr (sizeof...(At) == sizeof...(P)) kernel((P)values[At]...);
  else call<At..., sizeof...(At)>(kernel, values);
}
#define EXPORT(kernel, threads) \
  extern "C" void call_##kernel(const long long* values) { call(kernel, values); } \
  extern "C" const unsigned sizes_##kernel[] = {arity_of(kernel), threads};
)";

/// <math.h> takes longer to read than most programs do to build.
std::string math_functions() {
  std::string text =
      "extern \"C\" float fmaf(float, float, float);\nextern \"C\" double fma(double, double, "
      "double);\n";
  const auto declare = [&](const std::string& name, bool is_binary) {
    text += "extern \"C\" float " + name + (is_binary ? "f(float, float);\n" : "f(float);\n");
    text += "extern \"C\" double " + name + (is_binary ? "(double, double);\n" : "(double);\n");
  };
  for (const char* name : {"fabs", "sqrt", "floor", "round", "nearbyint", "sin", "cos", "tan"}) {
    declare(name, false);
  }
  for (const char* name : {"copysign", "fmod"}) declare(name, true);
  return text;
}

void* build_for_the_cpu(const std::string& code) {
  std::string folder = std::filesystem::temp_directory_path() / "jiffy-stand-in-XXXXXX";
  stand_in::require(mkdtemp(folder.data()) != nullptr, "there is a temporary folder");
  std::ofstream(folder + "/kernels.cpp") << kPrelude << math_functions() << code;
  const std::string command =
      "cd '" + folder +
      "' && c++ -std=c++17 -O1 -w -pipe -ffp-contract=off -fno-strict-aliasing -fPIC -shared "
      "-nostdlib kernels.cpp -lm -o kernels.so";
  void* library = std::system(command.c_str()) == 0
                      ? dlopen((folder + "/kernels.so").c_str(), RTLD_NOW)
                      : nullptr;
  std::filesystem::remove_all(folder);
  stand_in::require(library != nullptr, "a program builds as C++");
  return library;
}

/// Each of a group's threads is a fibre.
class Group {
 public:
  static void run(const CUfunc_st& function, const std::int64_t* parameters, unsigned threads) {
    static auto& fibres = *new std::vector<Fibre>(1024);
    running.function = &function;
    running.parameters = parameters;
    function.place->barrier = [] { swapcontext(&running.fibre->context, &running.scheduler); };
    for (unsigned thread = 0; function.has_barriers && thread < threads; ++thread)
      fibres[thread].start();
    for (unsigned waiting = threads; waiting > 0;) {
      waiting = 0;
      for (unsigned turn = 0; turn < threads; ++turn) {
        function.place->thread = function.place->group % 2 == 0 ? threads - 1 - turn : turn;
        running.fibre = &fibres[function.place->thread];
        function.has_barriers
            ? static_cast<void>(swapcontext(&running.scheduler, &running.fibre->context))
            : function.call(parameters);
        waiting += running.fibre->is_done ? 0 : 1;
      }
      stand_in::require(waiting == 0 || waiting == threads,
                        "all of a group's threads reach each barrier");
    }
  }

 private:
  struct Fibre {
    void start() {
      stack.resize(64 << 10);
      is_done = false;
      getcontext(&context);
      context.uc_stack = {.ss_sp = stack.data(), .ss_flags = 0, .ss_size = stack.size()};
      context.uc_link = &running.scheduler;
      const auto body = [] {
        running.function->call(running.parameters);
        running.fibre->is_done = true;
      };
      makecontext(&context, body, 0);
    }

    ucontext_t context;
    std::vector<char> stack;
    bool is_done = true;
  };

  struct Running {
    const CUfunc_st* function;
    const std::int64_t* parameters;
    Fibre* fibre;
    ucontext_t scheduler;
  };
  static inline Running running;
};

}  // namespace

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  STAND_IN_CALL;
  const std::string source = static_cast<const char*>(image);
  const int device = stand_in::current_device();
  stand_in::require(
      source.starts_with("// --gpu-architecture=sm_" + std::to_string(80 + 10 * device)),
      "a module is built for its GPU");
  std::map<std::string, CUfunc_st> found;
  std::string exports;
  const std::string head = "\nJF_KERNEL(";
  for (std::size_t at = source.find(head); at != std::string::npos;) {
    const std::size_t next = source.find(head, at + 1);
    const std::string kernel = source.substr(at + head.size(), next - at - head.size());
    const std::size_t first = kernel.find(' ') + 1;
    const std::string name = kernel.substr(first, kernel.find('(') - first);
    found[name].has_barriers = kernel.find("JF_BARRIER") != std::string::npos;
    found[name].has_doubles = kernel.find("double") != std::string::npos;
    exports += "EXPORT(" + name + ", " + kernel.substr(0, first - 2) + ")\n";
    at = next;
  }
  *module = new CUmod_st{build_for_the_cpu(source + exports)};
  const auto symbol = [&](const std::string& name) {
    return dlsym((*module)->library, name.c_str());
  };
  for (auto& [name, function] : found) {
    const auto* sizes = static_cast<const unsigned*>(symbol("sizes_" + name));
    function.device = device;
    function.call = reinterpret_cast<decltype(function.call)>(symbol("call_" + name));
    function.place = static_cast<CUfunc_st::Place*>(symbol("stand_in_place"));
    function.arity = sizes[0];
    function.most_threads = sizes[1];
    (*module)->functions[name] = std::make_shared<CUfunc_st>(function);
  }
  return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  STAND_IN_CALL;
  *function = module->functions.at(name).get();
  return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module) {
  STAND_IN_CALL;
  stand_in::require(stand_in::is_idle(),
                    "a module is unloaded only once no queued work can use it");
  for (const auto& [name, function] : module->functions) function->is_loaded = false;
  dlclose(module->library);
  delete module;
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned groups, unsigned groups_y, unsigned groups_z,
                        unsigned threads, unsigned threads_y, unsigned threads_z,
                        unsigned shared_bytes, CUstream stream, void** parameters, void** extra) {
  STAND_IN_CALL;
  stand_in::require(function->device == stand_in::current_device(),
                    "a function is of the current GPU");
  stand_in::require(
      groups > 0 && groups <= INT32_MAX && threads > 0 && threads <= function->most_threads,
      "a launch is within its kernel's bounds");
  stand_in::require(
      groups_y * groups_z * threads_y * threads_z == 1 && shared_bytes == 0 && extra == nullptr,
      "a launch needs only what the stand-in has");
  std::vector<std::int64_t> values(function->arity);
  for (std::size_t at = 0; at < values.size(); ++at)
    values[at] = *static_cast<std::int64_t*>(parameters[at]);
  stand_in::require_device_memory(static_cast<CUdeviceptr>(values.at(0)), 8);
  return stand_in::submit(stream, [=, kept = function->shared_from_this()] {
    static std::mutex one_at_a_time;
    const std::lock_guard lock(one_at_a_time);
    stand_in::require(kept->is_loaded, "a graph is not replayed once its module is unloaded");
    // A GPU flushes only float32's subnormals, and a CPU both or neither.
    std::optional<jiffy::FloatMode> flushes;
    if (!kept->has_doubles) flushes.emplace();
    for (unsigned group = groups; group-- > 0;) {
      kept->place->group = group;
      Group::run(*kept, values.data(), threads);
    }
  });
}

// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
