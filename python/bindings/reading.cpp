#include "reading.hpp"

#include "jiffy/tensor/handle.hpp"

namespace jiffy::python {
namespace {

/// A jitted function that is called inside another is inlined, so a thread has at most one.
constinit thread_local Reading* current_reading = nullptr;

}  // namespace

Reading::Reading(std::span<const nb::object> variables, std::span<const Tensor> stand_ins)
    : stand_ins_(stand_ins),
      handles_(variables.begin(), variables.end()),
      profiler_(PyThreadState_Get()->c_profilefunc),
      profiler_data_(nb::borrow(PyThreadState_Get()->c_profileobj)) {
  for (const nb::object& handle : handles_) {
    places_.emplace(handle.ptr(), places_.size());
    values_.push_back(tensor_in(handle));
  }
  current_reading = this;
  ++open_count;
  PyEval_SetProfile(on_event, profiler_data_.ptr());
}

void Reading::stop() {
  if (current_reading != this) return;
  PyEval_SetProfile(profiler_, profiler_data_.ptr());
  --open_count;
  current_reading = nullptr;
}

const Tensor& Reading::of_noted(nb::handle handle) {
  const Tensor& own = tensor_in(handle);
  Reading* reading = current_reading;
  if (reading == nullptr || !detail::is_older(own, reading->marker_)) return own;
  const auto [entry, is_new] = reading->places_.emplace(handle.ptr(), reading->places_.size());
  if (is_new) {
    reading->handles_.push_back(nb::borrow(handle));
    reading->values_.push_back(own);
  }
  return entry->second < reading->stand_ins_.size() ? reading->stand_ins_[entry->second] : own;
}

void Reading::note_tree_class(nb::handle type) {
  if (open_count > 0 && current_reading != nullptr) current_reading->tree_classes_.add(type);
}

int Reading::on_event(PyObject* data, PyFrameObject* frame, int event, PyObject* argument) {
  Reading* reading = current_reading;
  if (reading == nullptr) return 0;
  if (event == PyTrace_CALL) {
    const nb::object code = nb::steal(reinterpret_cast<PyObject*>(PyFrame_GetCode(frame)));
    const nb::object globals = nb::steal(PyFrame_GetGlobals(frame));
    if (reading->known_frames_.emplace(code.ptr(), globals.ptr()).second) {
      const nb::object pair = nb::steal(PyTuple_Pack(2, code.ptr(), globals.ptr()));
      if (!pair.is_valid() || PyList_Append(reading->frames_.ptr(), pair.ptr()) != 0) return -1;
    }
  }
  return reading->profiler_ == nullptr ? 0 : reading->profiler_(data, frame, event, argument);
}

}  // namespace jiffy::python
