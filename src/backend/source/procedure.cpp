#include "backend/source/procedure.hpp"

#include <utility>

#include "backend/source/function.hpp"

namespace jiffy::source {

using kernel::Procedure;
using kernel::ValueId;
using schedule::Program;

std::string Pointer::distance() const {
  return moved.empty() ? std::to_string(offset)
         : offset == 0 ? moved
                       : text("({} + {})", moved, offset);
}

void ProcedurePrinter::print(const Procedure& procedure) {
  body_ = procedure.body;
  pointers_.clear();
  published_.clear();
  out_.block("", [&] { print_from(0); });
}

std::size_t ProcedurePrinter::print_from(std::size_t first) {
  std::size_t at = first;
  for (; at < body_.size() && body_[at].op != Procedure::Op::end; ++at) {
    const auto id = static_cast<ValueId>(at);
    if (body_[at].op == Procedure::Op::begin) {
      at = print_region(id);
    } else {
      print_instruction(id);
    }
  }
  return at;
}

std::size_t ProcedurePrinter::print_region(ValueId begin) {
  const ValueId guard = body_[begin].inputs[0];
  std::string head = guard == Procedure::kNone ? "" : text("if ({})", operand(guard).text);
  if (body_[begin].literal > 1)
    append(head, " ",
           text("for (int64_t jf_t{0} = 0; jf_t{0} < INT64_C({1}); ++jf_t{0})", begin,
                body_[begin].literal));
  std::size_t end = 0;
  out_.block(head, [&] {
    for (const ValueId walk : std::exchange(walks_, {})) {
      Pointer& pointer = pointers_[walk] = place_of(body_[walk]);
      append(pointer.moved, " + ", text("jf_t{} * {}", begin, body_[walk].stride));
    }
    end = print_from(begin + 1);
    // The guard and the next values are all read before any variable changes.
    const ValueId goes_on = body_[end].inputs[0];
    if (goes_on != Procedure::kNone)
      out_.line("const int jf_v{} = {};", end, operand(goes_on).text);
    for (const ValueId each : assignments_) {
      const Operand next = operand(body_[each].inputs[1]);
      out_.line("const {} jf_v{} = {};", variable_type_name(next.dtype), each, next.text);
    }
    for (const ValueId each : std::exchange(assignments_, {}))
      out_.line("jf_v{} = jf_v{};", body_[each].inputs[0], each);
    if (goes_on != Procedure::kNone) out_.line("if (!jf_v{}) break;", end);
  });
  return end;
}

void ProcedurePrinter::print_instruction(ValueId id) {
  using Op = Procedure::Op;
  const Instruction& each = body_[id];
  const auto [a, b, c] = each.inputs;
  const bool is_bool = each.dtype == bool_;
  switch (each.op) {
    case Op::constant: break;
    case Op::turn: define(id, "turn"); break;
    case Op::load: {
      const Pointer place = place_of(each);
      define(id, place.root == Program::kConstantsSlot
                     ? constant_at(place, each.dtype).text
                     : text("{}({}){}", routines_.use("load", each.dtype), bytes_at(place, false),
                            is_bool ? " != 0" : ""));
      break;
    }
    case Op::map:
      define(id, spell(each.fn, each.dtype, {operand(a), operand(b), operand(c)}, routines_));
      break;
    case Op::patch:
      define(id, spell_patch(each.fn, {operand(a), operand(b), operand(c)}, routines_));
      break;
    case Op::variable:
      out_.line("{} jf_v{} = {};", variable_type_name(each.dtype), id, operand(a).text);
      break;
    case Op::assign: assignments_.push_back(id); break;
    case Op::slot: pointers_[id] = pointer_in(each.literal); break;
    case Op::walk: walks_.push_back(id); break;
    case Op::locate: print_locate(id); break;
    case Op::store:
      out_.line("{}({}, {}{});", routines_.use("store", each.dtype), bytes_at(place_of(each), true),
                is_bool ? "(uint8_t)" : "", operand(b).text);
      break;
    case Op::publish: published_[each.literal] = place_of(each); break;
    case Op::launch: print_launch(std::get<schedule::Launch>(program_.steps[each.step])); break;
    case Op::delegate: print_delegation(each.step); break;
    case Op::poll: print_poll(); break;
    case Op::gather:
    case Op::permute:
    case Op::blend:
    case Op::begin:
    case Op::end: fail_internally("the procedure works in scalars", __FILE__, __LINE__);
  }
  if (each.op == Op::launch || each.op == Op::delegate) published_.clear();
}

void ProcedurePrinter::print_locate(ValueId id) {
  const Instruction& each = body_[id];
  std::string index = operand(each.inputs[1]).text;
  if (each.literal != Procedure::kUnchecked) {
    out_.line("const int64_t jf_v{} = {}({}, {}, {});", id, routines_.use("index", int64), index,
              each.offset, each.literal);
    out_.block(text("if (jf_v{} < 0)", id), [&] { print_failure(each.step, index); });
    index = text("jf_v{}", id);
  } else if (each.stride == 0) {
    out_.line("(void){};", index);
  }
  Pointer& pointer = pointers_[id] = pointers_.at(each.inputs[0]);
  if (each.stride != 0) append(pointer.moved, " + ", text("{} * {}", index, each.stride));
}

void ProcedurePrinter::print_launch(const schedule::Launch& launch) {
  const kernel::Kernel& kernel = program_.kernels[launch.kernel];
  std::string list;
  for (std::size_t at = 0; at < kernel.accesses.size(); ++at) {
    append(list, ", ",
           typed(resolve(program_.arguments[launch.first_argument + at]), kernel.accesses[at].dtype,
                 use_of(kernel, at) == Use::written));
  }
  out_.line("jf_kernel{}({});", launch.kernel, list);
}

void ProcedurePrinter::define(ValueId id, const std::string& expression) {
  out_.line("const {} jf_v{} = {};", variable_type_name(body_[id].dtype), id, expression);
}

Operand ProcedurePrinter::operand(ValueId id) const {
  if (id == Procedure::kNone) return {};
  const Instruction& source = body_[id];
  return source.op == Procedure::Op::constant ? literal(source.literal, source.dtype, routines_)
                                              : Operand{text("jf_v{}", id), source.dtype};
}

Pointer ProcedurePrinter::place_of(const Instruction& instruction) const {
  Pointer pointer = pointers_.at(instruction.inputs[0]);
  pointer.offset += instruction.offset;
  return pointer;
}

Pointer ProcedurePrinter::resolve(const schedule::Address& address) {
  const auto known = published_.find(address.slot);
  Pointer pointer = known == published_.end() ? pointer_in(address.slot) : known->second;
  pointer.offset += address.offset;
  return pointer;
}

std::string ProcedurePrinter::bytes_at(const Pointer& pointer, bool is_written) {
  return text("({}{}char *){} + ({})", routines_.address_space(), is_written ? "" : "const ",
              memory_of(pointer.root, is_written), pointer.distance());
}

Operand ProcedurePrinter::constant_at(const Pointer& pointer, DType dtype) const {
  return literal(program_.constants[static_cast<std::size_t>(pointer.offset) / sizeof(Bits)], dtype,
                 routines_);
}

std::string ProcedurePrinter::typed(const Pointer& pointer, DType dtype, bool is_written) {
  if (pointer.root == Program::kNullSlot) return pointer.distance();
  if (pointer.root == Program::kConstantsSlot && routines_.dialect() == Dialect::c)
    return text("&(const {}){{{}}}", type_name(dtype), constant_at(pointer, dtype).text);
  return text("({}{}{} *)({})", routines_.address_space(), is_written ? "" : "const ",
              routines_.element_type(dtype), bytes_at(pointer, is_written));
}

}  // namespace jiffy::source
