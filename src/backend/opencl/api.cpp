#include "backend/opencl/api.hpp"

#include <array>

#include "base/fail.hpp"
#include "base/os.hpp"

namespace jiffy::opencl {
namespace {

void complain(const char* call, int status) {
  if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY) {
    fail(Error::Kind::memory, "back end 'opencl': {} ran out of memory", call);
  }
  fail("back end 'opencl': {} failed with status {}{}", call, status,
       status == CL_OUT_OF_RESOURCES ? ", out of resources" : "");
}

}  // namespace

const Api& Api::get() {
  static const Api& api =
      *new Api{{std::array{os::library_file("OpenCL", 1)},
                "install your GPU's OpenCL driver, or PoCL for the CPU", complain}};
  return api;
}

}  // namespace jiffy::opencl
