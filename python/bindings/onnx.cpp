#include "jiffy/onnx/onnx.hpp"

#include "define.hpp"
#include "jiffy/transform/jit.hpp"
#include "parts.hpp"
#include "record.hpp"

namespace jiffy::python {

template <>
struct Converter<onnx::Port> {
  static nb::object write(const onnx::Port& port) {
    nb::list axes;
    for (const auto& [extent, name] : port.shape.value_or(std::vector<onnx::Dimension>()))
      axes.append(extent || name.empty() ? python::write(extent) : python::write(name));
    return nb::make_tuple(python::write(port.name), python::write(port.dtype),
                          port.shape ? nb::object(nb::tuple(axes)) : nb::none());
  }
};

namespace {

using Weights = std::map<std::string, Tensor>;

/// The model without its tensors, those tensors, and its description.
nb::object load_onnx(const std::optional<std::string>& path, nb::handle contents,
                     const std::vector<std::string>& train,
                     const std::vector<std::string>& freeze) {
  const auto bytes = nb::cast<nb::bytes>(contents);
  const std::span view(static_cast<const std::byte*>(bytes.data()), bytes.size());
  onnx::Model model;
  {
    const Running running;
    model = path ? onnx::load(*path, {train, freeze}) : onnx::load(view, {train, freeze});
  }
  const Weights weights = std::exchange(model.weights, {});
  const Weights frozen = std::exchange(*model.frozen, {});
  const onnx::Description& about = model.description();
  return pack(hold(model), weights, frozen, about.inputs, about.outputs, about.opset,
              about.fingerprint);
}

Tensors run_onnx(const Held<onnx::Model>& graph, Weights weights, Weights frozen,
                 const Tensors& inputs, nb::handle generator) {
  onnx::Model model = *graph;
  model.weights = std::move(weights);
  *model.frozen = std::move(frozen);
  if (generator.is_none()) {
    const Running running(detail::in_transform() ? ReleaseGil::briefly : ReleaseGil::now);
    return model.run(inputs);
  }
  Rng rng = read<Rng>(generator);
  Tensors outputs = model.run(inputs, rng);
  Converter<Rng>::update(generator, rng);
  return outputs;
}

}  // namespace

void bind_onnx(nb::module_& m) {
  define(m, "load_onnx", load_onnx);
  define(m, "run_onnx", run_onnx);
}

}  // namespace jiffy::python
