#include "backend/opencl/opencl.hpp"

#include <algorithm>
#include <bit>
#include <vector>

#include "backend/gpu/gpu.hpp"
#include "backend/gpu/platform.hpp"
#include "backend/opencl/api.hpp"

namespace jiffy::opencl {
namespace {

using gpu::Handle;
using gpu::Memory;

/// `ask(size, place, size_needed)` is one of the calls that give information.
template <class Ask>
std::string text_from(Ask ask) {
  std::size_t size = 0;
  ask(0, nullptr, &size);
  std::string found(size, '\0');
  ask(size, found.data(), nullptr);
  found.resize(std::min(found.find('\0'), size));
  return found;
}

template <class T>
T property_of(cl_device_id device, cl_device_info which) {
  T value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): some properties are handles.
  Api::get().get_device_info(device, which, sizeof value, &value, nullptr);
  return value;
}

std::string text_of(cl_device_id device, cl_device_info which) {
  return text_from([&](std::size_t size, char* place, std::size_t* needed) {
    Api::get().get_device_info(device, which, size, place, needed);
  });
}

class OpenClDriver final : public gpu::Driver {
 public:
  explicit OpenClDriver(cl_device_id device)
      : device_(device),
        context_(api_.create_context.create(nullptr, 1U, &device_, nullptr, nullptr)),
        queue_(
            api_.create_command_queue.create(context_, device_, cl_command_queue_properties{0})) {}

  Traits traits() const override {
    // A GPU hides its memory's latency behind many threads. A CPU needs a group or two for each
    // core.
    const bool is_cpu =
        (property_of<cl_device_type>(device_, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0;
    const auto most = property_of<std::size_t>(device_, CL_DEVICE_MAX_WORK_GROUP_SIZE);
    return {
        .name = text_of(device_, CL_DEVICE_NAME),
        .dialect = source::Dialect::opencl,
        .memory_bytes = property_of<cl_long>(device_, CL_DEVICE_GLOBAL_MEM_SIZE),
        .largest_block_bytes = property_of<cl_long>(device_, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
        .has_float64 =
            text_of(device_, CL_DEVICE_EXTENSIONS).find("cl_khr_fp64") != std::string::npos,
        .gpu = {.group_threads = static_cast<int>(std::bit_floor(std::min<std::size_t>(most, 256))),
                .busy_threads = std::int64_t{is_cpu ? 512 : 1024} *
                                property_of<cl_uint>(device_, CL_DEVICE_MAX_COMPUTE_UNITS)}};
  }

  Handle load(const std::string& image) override {
    std::string options = "-cl-std=CL1.2 -w";
    // A driver may take this for both widths.
    if (!image.starts_with(gpu::kKeepsSubnormals)) options += " -cl-denorms-are-zero";
    if ((property_of<cl_device_fp_config>(device_, CL_DEVICE_SINGLE_FP_CONFIG) &
         CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0) {
      options += " -cl-fp32-correctly-rounded-divide-sqrt";
    }
    const char* source = image.c_str();
    cl_program program = api_.create_program_with_source.create(context_, 1U, &source, nullptr);
    const int status =
        api_.build_program.attempt(program, 1U, &device_, options.c_str(), nullptr, nullptr);
    if (status == CL_SUCCESS) return program;
    const std::string log = text_from([&](std::size_t size, char* place, std::size_t* needed) {
      api_.get_program_build_info(program, device_, cl_uint{CL_PROGRAM_BUILD_LOG}, size, place,
                                  needed);
    });
    api_.release_program(program);
    fail("back end 'opencl': the driver cannot build a program (status {}): {:.2000}", status, log);
  }

  Handle function(Handle module, const std::string& name) override {
    return api_.create_kernel.create(static_cast<cl_program>(module), name.c_str());
  }

  void unload(Handle module, std::span<const Handle> functions) override {
    for (Handle each : functions) api_.release_kernel(static_cast<cl_kernel>(each));
    api_.release_program(static_cast<cl_program>(module));
  }

  std::optional<Memory> allocate(std::int64_t bytes) override {
    const auto is_full = [](int status) {
      return status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_INVALID_BUFFER_SIZE ||
             status == CL_OUT_OF_RESOURCES || status == CL_OUT_OF_HOST_MEMORY;
    };
    int status = 0;
    cl_mem buffer = api_.create_buffer.attempt(context_, cl_mem_flags{CL_MEM_READ_WRITE},
                                               static_cast<std::size_t>(bytes), nullptr, &status);
    if (is_full(status)) return std::nullopt;
    api_.create_buffer.check(status);
    // A driver may otherwise find the memory only in the middle of a program.
    status = api_.enqueue_migrate_mem_objects.attempt(
        queue_, 1U, &buffer, cl_mem_migration_flags{CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED}, 0U,
        nullptr, nullptr);
    if (status == CL_SUCCESS) return Memory{buffer};
    api_.release_mem_object(buffer);
    if (!is_full(status)) api_.enqueue_migrate_mem_objects.check(status);
    return std::nullopt;
  }

  void free(const Memory& memory) override { api_.release_mem_object(buffer_of(memory)); }

  void upload(const Memory& to, std::int64_t offset, std::span<const std::byte> from) override {
    api_.enqueue_write_buffer(queue_, buffer_of(to), cl_bool{CL_FALSE},
                              static_cast<std::size_t>(offset), from.size(), from.data(), 0U,
                              nullptr, nullptr);
  }

  void download(std::span<std::byte> to, const Memory& from, std::int64_t offset) override {
    api_.enqueue_read_buffer(queue_, buffer_of(from), cl_bool{CL_TRUE},
                             static_cast<std::size_t>(offset), to.size(), to.data(), 0U, nullptr,
                             nullptr);
  }

  void copy(const Memory& to, const Memory& from, std::int64_t offset,
            std::int64_t bytes) override {
    api_.enqueue_copy_buffer(queue_, buffer_of(from), buffer_of(to),
                             static_cast<std::size_t>(offset), std::size_t{0},
                             static_cast<std::size_t>(bytes), 0U, nullptr, nullptr);
  }

  void launch(Handle function, std::int64_t groups, int threads,
              std::span<const gpu::Parameter> parameters, int /*stream*/) override {
    auto* kernel = static_cast<cl_kernel>(function);
    for (cl_uint at = 0; const auto& [memory, number] : parameters) {
      const void* value = memory == nullptr ? static_cast<const void*>(&number)
                                            : static_cast<const void*>(&memory->handle);
      api_.set_kernel_arg(kernel, at++, sizeof number, value);
    }
    const auto local = static_cast<std::size_t>(threads);
    const std::size_t global = local * static_cast<std::size_t>(groups);
    api_.enqueue_nd_range_kernel(queue_, kernel, 1U, nullptr, &global, &local, 0U, nullptr,
                                 nullptr);
  }

  void flush() override { api_.flush(queue_); }
  void wait() override { api_.finish(queue_); }

 private:
  static cl_mem buffer_of(const Memory& memory) { return static_cast<cl_mem>(memory.handle); }

  const Api& api_ = Api::get();
  cl_device_id device_;
  cl_context context_;
  cl_command_queue queue_;
};

/// From one of the calls that list handles, whose status is `none` if there is no handle.
template <class T, class Call, class... First>
std::vector<T> list_from(const Call& call, int none, First... first) {
  cl_uint count = 0;
  const int status = call.attempt(first..., 0U, nullptr, &count);
  if (status == none) return {};
  call.check(status);
  std::vector<T> handles(count);
  if (count > 0) call(first..., count, handles.data(), nullptr);
  return handles;
}

std::vector<gpu::Platform::Found> find_devices() {
  // What a loader without any driver says: CL_PLATFORM_NOT_FOUND_KHR.
  constexpr int kNoPlatform = -1001;
  const Api& api = Api::get();
  std::vector<gpu::Platform::Found> found;
  const auto platforms = list_from<cl_platform_id>(api.get_platform_ids, kNoPlatform);
  for (const cl_device_type type :
       {CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ACCELERATOR, CL_DEVICE_TYPE_CPU}) {
    for (cl_platform_id platform : platforms) {
      for (cl_device_id device :
           list_from<cl_device_id>(api.get_device_ids, CL_DEVICE_NOT_FOUND, platform, type)) {
        found.push_back({text_of(device, CL_DEVICE_NAME),
                         [device] { return std::make_unique<OpenClDriver>(device); }});
      }
    }
  }
  if (found.empty()) fail("no OpenCL driver has a device; install your GPU's, or PoCL for the CPU");
  return found;
}

gpu::Platform& platform() {
  static gpu::Platform& all = *new gpu::Platform("opencl", find_devices);
  return all;
}

}  // namespace

constinit const runtime::Backend kBackend = gpu::backend_of<platform>("opencl");

}  // namespace jiffy::opencl
