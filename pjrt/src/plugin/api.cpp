// The table of functions, and errors and events.

#include "plugin/api.hpp"

#include <array>
#include <cstring>
#include <new>
#include <utility>

#include "translate/call.hpp"

namespace jiffy::pjrt {
namespace {

struct Failure : PJRT_Error {
  PJRT_Error_Code code;
  std::string message;
};

const Failure& failure_of(const PJRT_Error* error) { return *static_cast<const Failure*>(error); }

constexpr PJRT_Error_FunctionTable kErrorFunctions{
    .struct_size = PJRT_Error_FunctionTable_STRUCT_SIZE,
    .instance_size = PJRT_Error_STRUCT_SIZE,
    .extension_start = nullptr,
    .destroy = [](PJRT_Error* error) { delete static_cast<Failure*>(error); },
    .message = [](const PJRT_Error* error, const char** data,
                  std::size_t* size) { give_text(failure_of(error).message, *data, *size); },
    .get_code = [](const PJRT_Error* error) { return failure_of(error).code; },
    .for_each_payload = [](const PJRT_Error* /*error*/, PJRT_Error_PayloadVisitor /*visitor*/,
                           void* /*context*/) {}};

void add_error_functions(PJRT_Api& table) {
  table.PJRT_Error_Destroy = [](PJRT_Error_Destroy_Args* args) {
    kErrorFunctions.destroy(args->error);
  };
  table.PJRT_Error_Message = [](PJRT_Error_Message_Args* args) {
    kErrorFunctions.message(args->error, &args->message, &args->message_size);
  };
  define(table.PJRT_Error_GetCode, [](auto& args) { args.code = failure_of(args.error).code; });
  define(table.PJRT_Error_ForEachPayload, [](auto& /*args*/) {});
}

PJRT_Error* error_of(const PJRT_Event& event) {
  return event.failure.empty() ? nullptr : make_error(PJRT_Error_Code_CANCELLED, event.failure);
}

void add_event_functions(PJRT_Api& table) {
  define(table.PJRT_Event_Destroy, [](auto& args) { delete args.event; });
  define(table.PJRT_Event_IsReady, [](auto& args) { args.is_ready = true; });
  define(table.PJRT_Event_OnReady,
         [](auto& args) { args.callback(error_of(*args.event), args.user_arg); });
  table.PJRT_Event_Error = [](PJRT_Event_Error_Args* args) { return error_of(*args->event); };
  table.PJRT_Event_Await = [](PJRT_Event_Await_Args* args) { return error_of(*args->event); };
}

PJRT_NamedValue version_attribute(std::string_view name,
                                  const std::array<std::int64_t, 3>& version) {
  PJRT_NamedValue value{};
  value.struct_size = PJRT_NamedValue_STRUCT_SIZE;
  give_text(name, value.name, value.name_size);
  value.type = PJRT_NamedValue_kInt64List;
  value.int64_array_value = version.data();
  value.value_size = version.size();
  return value;
}

void add_plugin_functions(PJRT_Api& table) {
  define(table.PJRT_Plugin_Initialize, [](auto& /*args*/) {});
  define(table.PJRT_Plugin_Attributes, [](auto& args) {
    // JAX writes its programs in this version, which fixes each operation's attributes.
    static constexpr std::array<std::int64_t, 3> kStableHlo = {1, 24, 0};
    static const std::array attributes = {
        version_attribute("stablehlo_current_version", kStableHlo),
        version_attribute("stablehlo_minimum_version", kStableHlo)};
    args.attributes = attributes.data();
    args.num_attributes = attributes.size();
  });
}

/// Every function takes one pointer and returns an error, so one can stand for all that are left.
void refuse_everything(PJRT_Api& table) {
  PJRT_Error* (*const refusal)(void*) = [](void* /*args*/) {
    return make_error(PJRT_Error_Code_UNIMPLEMENTED, "jiffy: its plugin does not offer this");
  };
  auto* bytes = reinterpret_cast<std::byte*>(&table);
  for (std::size_t at = offsetof(PJRT_Api, PJRT_Error_Destroy); at < sizeof table;
       at += sizeof refusal) {
    std::memcpy(bytes + at, static_cast<const void*>(&refusal), sizeof refusal);
  }
}

}  // namespace

PJRT_Error* make_error(PJRT_Error_Code code, std::string message) {
  return new Failure{{&kErrorFunctions}, code, std::move(message)};
}

PJRT_Error* current_error() noexcept {
  const auto reported = [](PJRT_Error_Code code, const char* cause) {
    return make_error(code, std::string("jiffy: ") + cause);
  };
  try {
    throw;
  } catch (const Unsupported& error) {
    return reported(PJRT_Error_Code_UNIMPLEMENTED, error.what());
  } catch (const Error& error) {
    return reported(error.kind() == Error::Kind::memory ? PJRT_Error_Code_RESOURCE_EXHAUSTED
                                                        : PJRT_Error_Code_INVALID_ARGUMENT,
                    error.what());
  } catch (const std::bad_alloc&) {
    return reported(PJRT_Error_Code_RESOURCE_EXHAUSTED, "out of memory");
  } catch (const std::exception& error) {
    return reported(PJRT_Error_Code_INTERNAL, error.what());
  }
}

const PJRT_Api& api() {
  static const PJRT_Api filled = [] {
    PJRT_Api table{};
    table.struct_size = PJRT_Api_STRUCT_SIZE;
    table.pjrt_api_version = {PJRT_Api_Version_STRUCT_SIZE, nullptr, PJRT_API_MAJOR,
                              PJRT_API_MINOR};
    refuse_everything(table);
    add_error_functions(table);
    add_event_functions(table);
    add_plugin_functions(table);
    add_client_functions(table);
    add_buffer_functions(table);
    add_executable_functions(table);
    return table;
  }();
  return filled;
}

}  // namespace jiffy::pjrt
