#include "plugin/python.hpp"

#include <Python.h>

#include <array>
#include <bit>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "plugin/api.hpp"

namespace jiffy::pjrt {
namespace {

/// A mapping from numbers to callbacks, and the thread that runs signal handlers.
constinit PyObject* known_callbacks = nullptr;
constinit unsigned long main_thread = 0;

class WithGil {
 public:
  WithGil() : state_(PyGILState_Ensure()) {}
  WithGil(const WithGil&) = delete;
  WithGil& operator=(const WithGil&) = delete;
  ~WithGil() { PyGILState_Release(state_); }

 private:
  PyGILState_STATE state_;
};

using Owned = std::unique_ptr<PyObject, decltype([](PyObject* object) { Py_DecRef(object); })>;

/// A program may be destroyed on any thread, or after Python is, so its callbacks wait here for a
/// thread that holds the GIL.
class Discarded {
 public:
  static void add(PyObject* object) {
    const std::lock_guard lock(all().mutex_);
    all().objects_.push_back(object);
  }
  static void release() {
    std::unique_lock lock(all().mutex_);
    const std::vector<PyObject*> objects = std::exchange(all().objects_, {});
    lock.unlock();
    for (PyObject* object : objects) Py_DecRef(object);
  }

 private:
  static Discarded& all() {
    static auto* const discarded = new Discarded;
    return *discarded;
  }

  std::mutex mutex_;
  std::vector<PyObject*> objects_;
};

bool is_main_thread() { return PyThread_get_thread_ident() == main_thread; }

/// JAX would put its own exception in the place of one that is set now. So Python is asked to raise
/// this one later, when the call has returned.
[[noreturn]] void raise_later() {
  using Raised = std::array<PyObject*, 3>;
  if (!is_main_thread()) {
    PyErr_Clear();
    throw std::runtime_error("a callback ended its thread");
  }
  auto* raised = new Raised{};
  PyErr_Fetch(raised->data(), &(*raised)[1], &(*raised)[2]);
  const auto restore = [](void* pending) {
    const std::unique_ptr<Raised> own(static_cast<Raised*>(pending));
    PyErr_Restore((*own)[0], (*own)[1], (*own)[2]);
    return -1;
  };
  if (Py_AddPendingCall(restore, raised) == 0) throw Interrupted();
  restore(raised);
  PyErr_Clear();
  throw std::runtime_error("interrupted");
}

PyObject* connect(PyObject* /*module*/, PyObject* arguments) {
  PyObject* callbacks = nullptr;
  if (PyArg_ParseTuple(arguments, "Ok", &callbacks, &main_thread) == 0) return nullptr;
  Py_IncRef(callbacks);
  Py_DecRef(std::exchange(known_callbacks, callbacks));
  return PyCapsule_New(const_cast<PJRT_Api*>(&api()), "pjrt_c_api", nullptr);
}

}  // namespace

primitives::HostFunction python_callback(std::int64_t number) {
  const WithGil gil;
  Discarded::release();
  const Owned key(PyLong_FromLongLong(number));
  PyObject* found = key ? PyObject_GetItem(known_callbacks, key.get()) : nullptr;
  if (found == nullptr) {
    PyErr_Clear();
    throw Error("the callback is gone, or belongs to another process; lower the function again");
  }
  return [callback = std::shared_ptr<PyObject>(found, Discarded::add)](
             std::span<const std::byte* const> arguments, std::span<std::byte* const> results) {
    const WithGil held;
    const Owned failure(PyObject_CallFunction(callback.get(), "KK",
                                              std::bit_cast<unsigned long long>(arguments.data()),
                                              std::bit_cast<unsigned long long>(results.data())));
    if (!failure) raise_later();
    if (failure.get() != Py_None) throw std::runtime_error(PyBytes_AsString(failure.get()));
  };
}

void check_signals() {
  if (!is_main_thread()) return;
  const WithGil gil;
  if (PyErr_CheckSignals() != 0) raise_later();
}

}  // namespace jiffy::pjrt

// NOLINTNEXTLINE(readability-identifier-naming): Python looks it up by name.
PyMODINIT_FUNC PyInit__plugin() {
  static std::array<PyMethodDef, 2> methods{
      {{"connect", jiffy::pjrt::connect, METH_VARARGS,
        "connect(callbacks, main_thread): PJRT's table of functions, in a capsule."}}};
  static PyModuleDef definition{PyModuleDef_HEAD_INIT,
                                "_plugin",
                                nullptr,
                                -1,
                                methods.data(),
                                nullptr,
                                nullptr,
                                nullptr,
                                nullptr};
  return PyModule_Create(&definition);
}
