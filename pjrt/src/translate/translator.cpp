#include "translate/translator.hpp"

#include <string>
#include <utility>

#include "jiffy/ops/manipulation.hpp"
#include "jiffy/transform/vmap.hpp"

namespace jiffy::pjrt {
namespace {

constexpr int kMostNestedCalls = 1000;

// Where these are among the attributes of a function, and of a custom call.
constexpr std::size_t kArgumentAttributes = 0;
constexpr std::size_t kFunctionName = 3;
constexpr std::size_t kFunctionAttributeCount = 5;
constexpr std::size_t kCallSettings = 1;
constexpr std::size_t kCallTarget = 2;

const Rule* find_rule(std::string_view name) {
  static const auto all = [] {
    std::unordered_map<std::string_view, const Rule*> rules;
    for (const std::span<const Rule> list :
         {algebra_rules(), bit_rules(), control_rules(), elementwise_rules(), indexing_rules(),
          reduction_rules(), shape_rules(), sorting_rules(), window_rules()}) {
      for (const Rule& rule : list) rules.emplace(rule.name, &rule);
    }
    return rules;
  }();
  const auto found = all.find(name);
  return found == all.end() ? nullptr : found->second;
}

std::string qualified(const Module::Name& name) {
  return std::string(name.dialect) + "." + std::string(name.operation);
}

/// As JAX prints it.
std::string printed(const Module::Name& name) {
  if (name.dialect != "vhlo") return qualified(name);
  return qualified({"stablehlo", name.operation.substr(0, name.operation.rfind("_v"))});
}

void check_result(const Tensor& x, const Type& type) {
  // Shardy's operations have MLIR's own types, which are not read.
  if (type.kind == Type::Kind::unsupported) return;
  const auto [shape, dtype] = array_type(type);
  if (x.dtype() == dtype && x.shape() == shape) return;
  throw Error("its translation gives " + to_string(x.dtype()) + to_string(x.shape()) +
              " in place of " + to_string(dtype) + to_string(shape));
}

}  // namespace

ArrayType array_type(const Type& type) {
  if (type.kind == Type::Kind::unsupported)
    throw Unsupported("Jiffy does not support " + std::string(type.name));
  return {type.shape, type.dtype};
}

std::int64_t Call::setting(std::string_view name) const {
  const Attribute* found = operation.attributes[kCallSettings]->find(name);
  if (found == nullptr) throw Error("it lacks the setting " + std::string(name));
  return found->number;
}

Tensors Call::run(const Region& region, std::span<const Tensor> arguments) const {
  return translator.run(region, &frame, arguments);
}

Tensors Call::run_on_elements(const Region& region, std::span<const Tensor> arguments) const {
  if (arguments[0].ndim() == 0) return run(region, arguments);
  Tensors flat;
  flat.reserve(arguments.size());
  for (const Tensor& x : arguments) flat.push_back(flatten(x));
  Tensors results = vmap([&](const Tensors& elements) { return run(region, elements); })(flat);
  for (Tensor& x : results) x = reshape(x, arguments[0].shape());
  return results;
}

std::string_view Call::name_of(const Operation& other) const { return translator.name_of(other); }

Translator::Translator(const Module& module, Callbacks callbacks)
    : module_(module), callbacks_(std::move(callbacks)) {
  rules_.reserve(module.names.size());
  for (const Module::Name& name : module.names)
    rules_.push_back(name.dialect == "vhlo" ? find_rule(name.operation)
                                            : find_rule(qualified(name)));
  for (const Operation& operation : module.body.operations) {
    if (name_of(operation) == "func_v1" && operation.attributes.size() == kFunctionAttributeCount)
      functions_.emplace(operation.attributes[kFunctionName]->text, &operation);
  }
}

const Operation& Translator::function(std::string_view name) const {
  const auto found = functions_.find(name);
  if (found == functions_.end()) throw Error("the program has no function " + std::string(name));
  return *found->second;
}

std::vector<const Type*> Translator::results() const {
  const Region& body = body_of("main");
  if (body.operations.empty()) throw Error("the program's main function is empty");
  std::vector<const Type*> types = body.arguments;
  for (const Operation& each : body.operations)
    types.insert(types.end(), each.results.begin(), each.results.end());
  std::vector<const Type*> returned;
  for (const ValueId id : body.operations.back().operands)
    returned.push_back(types.at(id - body.first));
  return returned;
}

std::vector<FixedProgram::Donation> Translator::donations() const {
  std::vector<FixedProgram::Donation> found;
  const auto& each = function("main").attributes[kArgumentAttributes]->items;
  for (std::size_t at = 0; at < each.size(); ++at) {
    if (const Attribute* result = each[at]->find("tf.aliasing_output"))
      found.push_back({at, static_cast<std::size_t>(result->number)});
  }
  return found;
}

Tensors Translator::call(std::string_view function, std::span<const Tensor> arguments) {
  return run(body_of(function), nullptr, arguments);
}

Tensors Translator::run(const Region& region, const Frame* outer,
                        std::span<const Tensor> arguments) {
  if (arguments.size() != region.arguments.size() || region.operations.empty())
    throw Error("a region does not suit its arguments");
  if (++depth_ > kMostNestedCalls) throw Error("its calls are nested over 1,000 deep");
  Frame frame{region, outer, {}};
  frame.values.reserve(region.value_count);
  frame.values.assign(arguments.begin(), arguments.end());
  for (const Operation& operation :
       std::span(region.operations).first(region.operations.size() - 1)) {
    for (Tensor& result : apply(operation, frame)) frame.values.push_back(std::move(result));
  }
  --depth_;
  Tensors results;
  results.reserve(region.operations.back().operands.size());
  for (const ValueId id : region.operations.back().operands) results.push_back(frame[id]);
  return results;
}

Tensors Translator::apply(const Operation& operation, const Frame& frame) {
  const Module::Name& name = module_.names[operation.name];
  const bool is_custom =
      name.operation.starts_with("custom_call_v") && operation.attributes.size() > kCallTarget;
  const std::string_view target = is_custom ? operation.attributes[kCallTarget]->text : "";
  const auto blamed = [&](const Error& error) {
    if (std::exchange(has_blamed_, true)) return std::string(error.what());
    return printed(name) + (is_custom ? " @" : "") + std::string(target) + ": " + error.what();
  };
  try {
    const Rule* rule = is_custom ? find_rule(target) : rules_[operation.name];
    if (rule == nullptr) throw Unsupported("Jiffy does not support this operation");
    if (name.dialect == "vhlo") {
      for (const Type* type : operation.results) {
        if (type->kind == Type::Kind::unsupported) array_type(*type);
      }
    }
    Call call{*this, frame, operation, {}};
    call.operands.reserve(operation.operands.size());
    for (const ValueId id : operation.operands) call.operands.push_back(frame[id]);
    Tensors results = rule->apply(call);
    if (results.size() != operation.results.size())
      throw Error("its translation has the wrong number of results");
    for (std::size_t at = 0; at < results.size(); ++at)
      check_result(results[at], *operation.results[at]);
    return results;
  } catch (const Unsupported& error) {
    throw Unsupported(blamed(error));
  } catch (const Error& error) {
    throw Error(blamed(error), error.kind());
  }
}

}  // namespace jiffy::pjrt
