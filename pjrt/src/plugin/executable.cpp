// Compiling a program, and running it.

#include <algorithm>
#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <utility>

#include "jiffy/runtime/interrupt.hpp"
#include "plugin/api.hpp"
#include "plugin/python.hpp"
#include "translate/translator.hpp"

namespace jiffy::pjrt {

/// A compiled program, and what PJRT asks about it.
struct Compiled {
  explicit Compiled(std::string_view bytecode) {
    Module module;
    read_module(bytecode, module);
    Translator translator(module, [&](std::int64_t number) -> const primitives::HostFunction& {
      const auto [entry, is_new] = callbacks.try_emplace(number);
      if (is_new) entry->second = python_callback(number);
      return entry->second;
    });
    std::vector<ArrayType> parameters;
    for (const Type* type : translator.parameters()) parameters.push_back(array_type(*type));
    donations = translator.donations();
    const auto main = [&](std::span<const Tensor> given) { return translator.call("main", given); };
    program.emplace(main, parameters, donations);

    for (const Type* type : translator.results()) {
      const ArrayType& result = results.emplace_back(array_type(*type));
      const bool is_token = type->kind == Type::Kind::token;
      buffer_types.push_back(is_token ? PJRT_Buffer_Type_TOKEN : buffer_type_of(result.dtype));
      extents.insert(extents.end(), result.shape.begin(), result.shape.end());
      ranks.push_back(result.shape.size());
    }
    for (const Type* type : translator.parameters())
      takes_token.push_back(type->kind == Type::Kind::token);
    memory_kinds.resize(std::max(parameters.size(), results.size()), kMemoryKind.data());
    memory_kind_sizes.resize(memory_kinds.size(), kMemoryKind.size());
    fingerprint = std::to_string(std::hash<std::string_view>()(bytecode));
  }

  std::map<std::int64_t, primitives::HostFunction> callbacks;
  std::vector<FixedProgram::Donation> donations;
  std::optional<FixedProgram> program;
  std::vector<bool> takes_token;
  std::vector<ArrayType> results;

  // In the forms that PJRT wants them.
  std::vector<PJRT_Buffer_Type> buffer_types;
  Integers extents;
  std::vector<std::size_t> ranks;
  std::vector<const char*> memory_kinds;
  std::vector<std::size_t> memory_kind_sizes;
  std::string fingerprint;
};

}  // namespace jiffy::pjrt

struct PJRT_Executable {
  std::shared_ptr<const jiffy::pjrt::Compiled> compiled;
};

struct PJRT_LoadedExecutable {
  std::shared_ptr<const jiffy::pjrt::Compiled> compiled;
  bool is_deleted = false;
};

namespace jiffy::pjrt {
namespace {

/// Looking for Ctrl-C takes the GIL, for which another thread can keep it waiting.
constexpr std::chrono::milliseconds kSignalPeriod(50);

void compile(PJRT_Client_Compile_Args& args) {
  if (std::string_view(args.program->format, args.program->format_size) != "mlir")
    throw Unsupported("a program must be StableHLO, not HLO");
  // Work that depends on no argument is done now, and may hold a long loop.
  const InterruptCheck interrupts(check_signals, kSignalPeriod);
  args.executable = new PJRT_LoadedExecutable{std::make_shared<const Compiled>(
      std::string_view(args.program->code, args.program->code_size))};
}

Tensors take_arguments(const Compiled& compiled, const PJRT_LoadedExecutable_Execute_Args& args) {
  if (args.num_devices != 1) throw Error("there is only one device");
  if (args.num_args != compiled.takes_token.size())
    throw Error("the program takes another number of arguments");
  const std::span buffers(args.argument_lists[0], args.num_args);
  Tensors arguments;
  arguments.reserve(buffers.size());
  for (PJRT_Buffer* buffer : buffers)
    arguments.push_back(compiled.takes_token[arguments.size()] ? true : tensor_of(*buffer));
  const std::span kept(args.options->non_donatable_input_indices,
                       args.options->num_non_donatable_input_indices);
  for (const auto [argument, result] : compiled.donations) {
    if (std::ranges::find(kept, static_cast<std::int64_t>(argument)) == kept.end())
      take_tensor(*buffers[argument]);
  }
  return arguments;
}

/// An interrupted program returns buffers without values, so that the exception that the user sees
/// is Python's own.
void execute(PJRT_LoadedExecutable_Execute_Args& args) {
  const Compiled& compiled = *args.executable->compiled;
  if (args.executable->is_deleted) throw Error("the program has been deleted");
  Tensors results;
  bool is_interrupted = false;
  try {
    const InterruptCheck interrupts(check_signals, kSignalPeriod);
    results = (*compiled.program)(take_arguments(compiled, args));
  } catch (const Interrupted&) {
    is_interrupted = true;
    results.resize(compiled.results.size());
  }
  for (std::size_t at = 0; at < results.size(); ++at) {
    const bool is_token = compiled.buffer_types[at] == PJRT_Buffer_Type_TOKEN;
    args.output_lists[0][at] = new PJRT_Buffer{compiled.results[at], std::move(results[at]),
                                               is_token, is_interrupted && !is_token};
  }
  if (args.device_complete_events != nullptr) args.device_complete_events[0] = new PJRT_Event;
}

void add_description_functions(PJRT_Api& table) {
  define(table.PJRT_Executable_Destroy, [](auto& args) { delete args.executable; });
  define(table.PJRT_Executable_Name,
         [](auto& args) { give_text("main", args.executable_name, args.executable_name_size); });
  define(table.PJRT_Executable_NumReplicas, [](auto& args) { args.num_replicas = 1; });
  define(table.PJRT_Executable_NumPartitions, [](auto& args) { args.num_partitions = 1; });
  define(table.PJRT_Executable_NumOutputs,
         [](auto& args) { args.num_outputs = args.executable->compiled->results.size(); });
  define(table.PJRT_Executable_Fingerprint, [](auto& args) {
    give_text(args.executable->compiled->fingerprint, args.executable_fingerprint,
              args.executable_fingerprint_size);
  });
  define(table.PJRT_Executable_OutputElementTypes, [](auto& args) {
    const std::vector<PJRT_Buffer_Type>& types = args.executable->compiled->buffer_types;
    args.output_types = const_cast<PJRT_Buffer_Type*>(types.data());
    args.num_output_types = types.size();
  });
  define(table.PJRT_Executable_OutputDimensions, [](auto& args) {
    const Compiled& compiled = *args.executable->compiled;
    args.num_outputs = compiled.results.size();
    args.dims = compiled.extents.data();
    args.dim_sizes = compiled.ranks.data();
  });
  define(table.PJRT_Executable_OutputMemoryKinds, [](auto& args) {
    const Compiled& compiled = *args.executable->compiled;
    args.num_outputs = compiled.results.size();
    args.memory_kinds = compiled.memory_kinds.data();
    args.memory_kind_sizes = compiled.memory_kind_sizes.data();
  });
  define(table.PJRT_Executable_ParameterMemoryKinds, [](auto& args) {
    const Compiled& compiled = *args.executable->compiled;
    args.num_parameters = compiled.takes_token.size();
    args.memory_kinds = compiled.memory_kinds.data();
    args.memory_kind_sizes = compiled.memory_kind_sizes.data();
  });
  define(table.PJRT_Executable_Serialize, [](auto& /*args*/) {
    throw Unsupported("a compiled program cannot be serialized; compile it again");
  });
  define(table.PJRT_Executable_GetCostAnalysis,
         [](auto& /*args*/) { throw Unsupported("there is no cost analysis"); });
  define(table.PJRT_Executable_GetCompiledMemoryStats,
         [](auto& /*args*/) { throw Unsupported("there is no memory analysis"); });
  define(table.PJRT_Executable_OptimizedProgram, [](auto& /*args*/) {
    throw Unsupported("a compiled program has no HLO; set JIFFY_DUMP to see its listings");
  });
}

}  // namespace

void add_executable_functions(PJRT_Api& table) {
  define(table.PJRT_Client_Compile, [](auto& args) { compile(args); });
  define(table.PJRT_LoadedExecutable_Execute, [](auto& args) { execute(args); });
  define(table.PJRT_LoadedExecutable_Destroy, [](auto& args) { delete args.executable; });
  define(table.PJRT_LoadedExecutable_Delete,
         [](auto& args) { args.executable->is_deleted = true; });
  define(table.PJRT_LoadedExecutable_IsDeleted,
         [](auto& args) { args.is_deleted = args.executable->is_deleted; });
  define(table.PJRT_LoadedExecutable_GetExecutable, [](auto& args) {
    args.executable = new PJRT_Executable{args.loaded_executable->compiled};
  });
  define(table.PJRT_LoadedExecutable_AddressableDevices, [](auto& args) {
    args.addressable_devices = the_devices();
    args.num_addressable_devices = 1;
  });
  define(table.PJRT_LoadedExecutable_AddressableDeviceLogicalIds, [](auto& args) {
    static PJRT_LogicalDeviceIds first{};
    args.addressable_device_logical_ids = &first;
    args.num_addressable_device_logical_ids = 1;
  });
  define(table.PJRT_LoadedExecutable_GetDeviceAssignment, [](auto& args) {
    // XLA's protocol buffer for one replica of one computation, on device 0.
    constexpr std::string_view kAssignment("\x08\x01\x10\x01\x1a\x03\x0a\x01\x00", 9);
    give_text(kAssignment, args.serialized_bytes, args.serialized_bytes_size);
    args.serialized_device_assignment = nullptr;
    args.serialized_device_assignment_deleter = [](PJRT_DeviceAssignmentSerialized* /*none*/) {};
  });
  add_description_functions(table);
}

}  // namespace jiffy::pjrt
