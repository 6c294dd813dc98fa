#include "backend/cuda/cuda.hpp"

#include <array>
#include <bit>
#include <climits>
#include <vector>

#include "backend/cuda/api.hpp"
#include "backend/cuda/nvrtc.hpp"
#include "backend/gpu/gpu.hpp"
#include "backend/gpu/platform.hpp"
#include "base/log.hpp"

namespace jiffy::cuda {
namespace {

using gpu::MatrixProduct;
using gpu::Memory;

constexpr int kSideStreams = 8;
/// cuBLAS would otherwise allocate its own for each recording.
constexpr std::size_t kBlasWorkspaceBytes = 32 << 20;

std::string name_of(int device) {
  std::array<char, 256> name{};
  DriverApi::get().device_name(name.data(), static_cast<int>(name.size()) - 1, device);
  return name.data();
}

bool has_cublas() {
  static const bool has = [] {
    try {
      BlasApi::get();
      return true;
    } catch (const Error& error) {
      write_log(LogLevel::info, error.what());
      return false;
    }
  }();
  return has;
}

/// It works in the device's primary context, which other libraries in the process share, and puts
/// back whichever context they had made current.
class CudaDriver final : public gpu::Driver {
 public:
  explicit CudaDriver(int device) : device_(device) { api_.retain_context(&context_, device); }

  Traits traits() const override {
    std::size_t bytes = 0;
    api_.device_memory(&bytes, device_);
    int processors = 0;
    api_.device_attribute(&processors, kMultiprocessorCount, device_);
    return {.name = name_of(device_),
            .dialect = source::Dialect::cuda,
            .memory_bytes = static_cast<std::int64_t>(bytes),
            .streams = kSideStreams,
            .gpu = {.busy_threads = std::int64_t{1024} * processors, .has_library = has_cublas}};
  }

  std::string translate(const std::string& source) const override {
    return build_image(NvrtcApi::get(), source, api_.capability(device_));
  }

  void enter() override { api_.push_context(context_); }
  void leave() override {
    Handle popped = nullptr;
    api_.pop_context(&popped);
  }

  Handle load(const std::string& image) override {
    Handle module = nullptr;
    api_.load_module(&module, image.c_str());
    return module;
  }

  Handle function(Handle module, const std::string& name) override {
    Handle found = nullptr;
    api_.module_function(&found, module, name.c_str());
    return found;
  }

  void unload(Handle module, std::span<const Handle> /*functions*/) override {
    api_.unload_module(module);
  }

  std::optional<Memory> allocate(std::int64_t bytes) override {
    DevicePointer pointer = 0;
    const int status = api_.allocate.attempt(&pointer, static_cast<std::size_t>(bytes));
    if (status == kOutOfMemory) return std::nullopt;
    api_.allocate.check(status);
    return Memory{.base = static_cast<std::int64_t>(pointer)};
  }

  void free(const Memory& memory) override { api_.free(pointer_to(memory)); }

  void upload(const Memory& to, std::int64_t offset, std::span<const std::byte> from) override {
    api_.upload(pointer_to(to, offset), from.data(), from.size(), stream(0));
  }

  void download(std::span<std::byte> to, const Memory& from, std::int64_t offset) override {
    api_.download(to.data(), pointer_to(from, offset), to.size(), stream(0));
  }

  void copy(const Memory& to, const Memory& from, std::int64_t offset,
            std::int64_t bytes) override {
    api_.copy(pointer_to(to), pointer_to(from, offset), static_cast<std::size_t>(bytes), stream(0));
  }

  void launch(Handle function, std::int64_t groups, int threads,
              std::span<const gpu::Parameter> parameters, int on) override {
    if (groups > INT_MAX)
      fail("back end 'cuda': a kernel of {} groups of threads is too large", groups);
    SmallVector<void*, 64> values;
    for (const auto& [memory, number] : parameters) {
      values.push_back(const_cast<std::int64_t*>(memory == nullptr ? &number : &memory->base));
    }
    api_.launch(function, static_cast<unsigned>(groups), 1U, 1U, static_cast<unsigned>(threads), 1U,
                1U, 0U, stream(on), values.data(), nullptr);
  }

  void wait() override { api_.synchronize(stream(0)); }

  void fork(int streams) override {
    for (int side = 1; side <= streams; ++side) order(0, side);
  }

  void join(int streams) override {
    for (int side = 1; side <= streams; ++side) order(side, 0);
  }

  /// Another thread can spoil a capture at any point, by waiting for the whole device. Nothing has
  /// run by then, so the work can be queued as it is, which meets any lasting failure again.
  Handle record(const std::function<void()>& work) override {
    try {
      return capture(work);
    } catch (const Error& error) {
      write_log(LogLevel::info, text("back end 'cuda' runs without a graph: {}", error.what()));
      return nullptr;
    }
  }

  void replay(Handle recording) override { api_.launch_graph(recording, stream(0)); }
  void discard(Handle recording) override { api_.destroy_instance(recording); }

  void prepare_library() override {
    if (blas_ != nullptr) return;
    const BlasApi& blas = BlasApi::get();
    if (blas_workspace_ == 0) api_.allocate(&blas_workspace_, kBlasWorkspaceBytes);
    Handle made = nullptr;
    blas.create(&made);
    // In this order, since setting the stream resets the workspace.
    blas.set_stream(made, stream(0));
    blas.set_workspace(made, std::bit_cast<void*>(blas_workspace_), kBlasWorkspaceBytes);
    blas_ = made;
  }

  void multiply(const MatrixProduct& product, const Memory& memory) override {
    const BlasApi& blas = BlasApi::get();
    product.dtype == float32 ? multiply_with<float>(blas.multiply_floats, product, memory)
                             : multiply_with<double>(blas.multiply_doubles, product, memory);
  }

 private:
  static DevicePointer pointer_to(const Memory& memory, std::int64_t offset = 0) {
    return static_cast<DevicePointer>(memory.base + offset);
  }

  Handle stream(int number) {
    Handle& known = streams_.at(static_cast<std::size_t>(number));
    if (known == nullptr) api_.create_stream(&known, kStreamNonBlocking);
    return known;
  }

  Handle capture(const std::function<void()>& work) {
    // Relaxed, so that other threads may go on allocating.
    api_.begin_capture(stream(0), kCaptureRelaxed);
    Handle graph = nullptr;
    try {
      work();
    } catch (...) {
      if (api_.end_capture.attempt(stream(0), &graph) == 0) api_.destroy_graph(graph);
      throw;
    }
    api_.end_capture(stream(0), &graph);
    Handle instance = nullptr;
    const int status = api_.instantiate.attempt(&instance, graph, std::uint64_t{0});
    api_.destroy_graph(graph);
    api_.instantiate.check(status);
    return instance;
  }

  /// A wait is for the event as it was last recorded, so one event serves them all.
  void order(int earlier, int later) {
    if (event_ == nullptr) api_.create_event(&event_, kEventWithoutTiming);
    api_.record_event(event_, stream(earlier));
    api_.wait_for_event(stream(later), event_, 0U);
  }

  /// cuBLAS's columns are contiguous, so it sees each matrix transposed, and takes them in reverse.
  template <class T>
  void multiply_with(const Entry<BlasApi::Multiply<T>>& call, const MatrixProduct& product,
                     const Memory& memory) const {
    using Matrix = MatrixProduct::Matrix;
    const auto form = [](const Matrix& each) {
      return each.column_stride == 1 ? kAsItIs : kTransposed;
    };
    const auto first = [&](const Matrix& each) {
      return std::bit_cast<T*>(pointer_to(memory, each.offset));
    };
    const auto leading = [](const Matrix& each) {
      return static_cast<int>(std::max(each.row_stride, each.column_stride));
    };
    const auto& [dtype, batch, rows, columns, terms, left, right, result] = product;
    const T one = 1;
    const T zero = 0;
    call(blas_, form(right), form(left), static_cast<int>(columns), static_cast<int>(rows),
         static_cast<int>(terms), &one, first(right), leading(right), right.batch_stride,
         first(left), leading(left), left.batch_stride, &zero, first(result), leading(result),
         result.batch_stride, static_cast<int>(batch));
  }

  const DriverApi& api_ = DriverApi::get();
  int device_;
  Handle context_ = nullptr;
  std::array<Handle, 1 + kSideStreams> streams_ = {};
  Handle event_ = nullptr;
  Handle blas_ = nullptr;
  DevicePointer blas_workspace_ = 0;
};

std::vector<gpu::Platform::Found> find_devices() {
  const DriverApi& api = DriverApi::get();
  api.init(0U);
  if (api.release() < kOldestRelease) {
    fail("NVIDIA's driver is for CUDA {}; install one for {} or later", api.release(),
         kOldestRelease);
  }
  int count = 0;
  api.device_count(&count);
  if (count == 0) fail("NVIDIA's driver finds no GPU");
  NvrtcApi::get();
  std::vector<gpu::Platform::Found> found;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    int device = 0;
    api.device(&device, ordinal);
    found.push_back({name_of(device), [device] { return std::make_unique<CudaDriver>(device); }});
  }
  return found;
}

gpu::Platform& platform() {
  static gpu::Platform& all = *new gpu::Platform("cuda", find_devices);
  return all;
}

}  // namespace

constinit const runtime::Backend kBackend = gpu::backend_of<platform>("cuda");

}  // namespace jiffy::cuda
