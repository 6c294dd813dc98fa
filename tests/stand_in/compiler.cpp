// NVRTC. The real one must accept each program, with Jiffy's options, for both of the stand-in's
// GPUs. What comes back as machine code is then the source, for kernels.cpp to build for the CPU.

#include <dlfcn.h>
#include <nvrtc.h>

#include <algorithm>
#include <cstring>
#include <string>
#include <vector>

#include "stand_in/stand_in.hpp"

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

struct _nvrtcProgram {
  std::string source;
  std::string log = {};
  std::string image = {};
};

namespace {

void* in_real_nvrtc(const char* name) {
  static void* const library = dlopen(JIFFY_REAL_NVRTC, RTLD_NOW | RTLD_LOCAL);
  stand_in::require(library != nullptr, "the toolkit's NVRTC loads");
  return dlsym(library, name);
}

#define REAL(function) reinterpret_cast<decltype(&(function))>(in_real_nvrtc(#function))

nvrtcResult compile_for_real(_nvrtcProgram& program, const std::vector<const char*>& options) {
  nvrtcProgram real = nullptr;
  REAL(nvrtcCreateProgram)(&real, program.source.c_str(), "jiffy.cu", 0, nullptr, nullptr);
  const nvrtcResult result =
      REAL(nvrtcCompileProgram)(real, static_cast<int>(options.size()), options.data());
  std::size_t size = 0;
  REAL(nvrtcGetProgramLogSize)(real, &size);
  program.log.resize(size);
  REAL(nvrtcGetProgramLog)(real, program.log.data());
  REAL(nvrtcGetCUBINSize)(real, &size);
  stand_in::require(result != NVRTC_SUCCESS || size > 0, "NVRTC gives machine code");
  REAL(nvrtcDestroyProgram)(&real);
  return result;
}

}  // namespace

const char* nvrtcGetErrorString(nvrtcResult result) { return REAL(nvrtcGetErrorString)(result); }
nvrtcResult nvrtcGetNumSupportedArchs(int* count) { return REAL(nvrtcGetNumSupportedArchs)(count); }
nvrtcResult nvrtcGetSupportedArchs(int* all) { return REAL(nvrtcGetSupportedArchs)(all); }

// No real one has this version, so they never share an entry in the cache.
nvrtcResult nvrtcVersion(int* major, int* minor) {
  *major = *minor = 0;
  return stand_in::is_to_fail(__func__) ? NVRTC_ERROR_INTERNAL_ERROR : NVRTC_SUCCESS;
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char* /*name*/,
                               int headers, const char* const* /*contents*/,
                               const char* const* /*names*/) {
  stand_in::require(headers == 0 && std::strstr(source, "#include") == nullptr,
                    "a program includes no header");
  *program = new _nvrtcProgram{source};
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram* program) {
  delete *program;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int count, const char* const* given) {
  if (stand_in::is_to_fail(__func__)) return NVRTC_ERROR_INTERNAL_ERROR;
  std::vector<const char*> options(given, given + count);
  // From 12.9 it keeps a cache of its own, through private calls of the driver.
  if (CUDA_VERSION >= 12'090) options.push_back("--no-cache");
  const auto target = std::ranges::find_if(
      options, [](std::string_view option) { return option.starts_with("--gpu-architecture="); });
  stand_in::require(target != options.end(), "a program is compiled for some GPU");
  program->image = std::string("// ") + *target + '\n' + program->source;
  for (const char* each : {"--gpu-architecture=sm_80", "--gpu-architecture=sm_90"}) {
    *target = each;
    if (const nvrtcResult result = compile_for_real(*program, options)) return result;
  }
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram program, std::size_t* size) {
  *size = program->log.size();
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetProgramLog(nvrtcProgram program, char* log) {
  std::ranges::copy(program->log, log);
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, std::size_t* size) {
  *size = program->image.size();
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char* cubin) {
  std::ranges::copy(program->image, cubin);
  return NVRTC_SUCCESS;
}

// Both GPUs are older than NVRTC, so neither needs PTX.
nvrtcResult nvrtcGetPTXSize(nvrtcProgram /*program*/, std::size_t* /*size*/) {
  return NVRTC_ERROR_INVALID_PROGRAM;
}
nvrtcResult nvrtcGetPTX(nvrtcProgram /*program*/, char* /*ptx*/) {
  return NVRTC_ERROR_INVALID_PROGRAM;
}

// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
