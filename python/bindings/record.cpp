#include "record.hpp"

namespace jiffy::python {

std::string field_name(std::string_view list, std::size_t position) {
  detail::PathVisitor visitor;
  visitor.enter(detail::FieldName{list, position});
  return visitor.path();
}

nb::object field_of(nb::handle object, std::string_view list, std::size_t position) {
  return nb::getattr(object, field_name(list, position).c_str());
}

void update_field(nb::handle field, const Tensor& value) { assign(field, value); }

void update_field(nb::handle field, const Frozen<Tensor>& value) { assign(field, *value); }

void update_field(nb::handle field, const Tensors& values) {
  for (std::size_t at = 0; const nb::handle item : items_of(field)) assign(item, values.at(at++));
}

}  // namespace jiffy::python
