// The client, and its one device and memory. None has any state of its own.

#include <map>
#include <memory>
#include <mutex>

#include "jiffy/base/version.hpp"
#include "plugin/api.hpp"

struct PJRT_Client {};
struct PJRT_Device {};
struct PJRT_DeviceDescription {};

namespace jiffy::pjrt {
namespace {

/// What the caller has attached to the memory.
class Attachments {
 public:
  static void* get(PJRT_Memory* /*memory*/, const void* key) {
    const std::lock_guard lock(all().mutex_);
    return all().values_[key].get();
  }
  static void set(PJRT_Memory* /*memory*/, const void* key, void* data, void (*destroy)(void*)) {
    const std::lock_guard lock(all().mutex_);
    all().values_[key] = std::shared_ptr<void>(data, [destroy](void* own) {
      if (destroy != nullptr) destroy(own);
    });
  }

 private:
  /// Never destroyed, since its destructors are the caller's, which may be gone by then.
  static Attachments& all() {
    static auto* const attachments = new Attachments;
    return *attachments;
  }

  std::mutex mutex_;
  std::map<const void*, std::shared_ptr<void>> values_;
};

constexpr PJRT_Memory_FunctionTable kMemoryFunctions{
    .struct_size = PJRT_Memory_FunctionTable_STRUCT_SIZE,
    .extension_start = nullptr,
    .instance_struct_size = PJRT_Memory_STRUCT_SIZE,
    .get_user_data = Attachments::get,
    .set_user_data = Attachments::set};

constinit PJRT_Client the_client;
constinit PJRT_Device the_device;
constinit PJRT_DeviceDescription the_description;
constinit PJRT_Memory the_memory{&kMemoryFunctions};
constexpr PJRT_Device* kDevice = &the_device;
constexpr PJRT_Memory* kMemory = &the_memory;

constexpr std::string_view kPlatform = "jiffy";
constexpr std::string_view kDeviceName = "JiffyDevice(id=0)";

PJRT_Device* device_numbered(int id) {
  if (id != 0) throw Error("there is one device, and its number is 0, not " + std::to_string(id));
  return kDevice;
}

void add_device_functions(PJRT_Api& table) {
  define(table.PJRT_Device_GetDescription,
         [](auto& args) { args.device_description = &the_description; });
  define(table.PJRT_Device_IsAddressable, [](auto& args) { args.is_addressable = true; });
  define(table.PJRT_Device_LocalHardwareId, [](auto& args) { args.local_hardware_id = 0; });
  define(table.PJRT_Device_DefaultMemory, [](auto& args) { args.memory = kMemory; });
  define(table.PJRT_Device_AddressableMemories, [](auto& args) {
    args.memories = &kMemory;
    args.num_memories = 1;
  });
  define(table.PJRT_Device_GetAttributes, [](auto& args) {
    args.num_attributes = 0;
    args.device_attributes = nullptr;
    args.attributes_deleter = [](PJRT_Device_Attributes* /*none*/) {};
  });
  define(table.PJRT_DeviceDescription_Id, [](auto& args) { args.id = 0; });
  define(table.PJRT_DeviceDescription_ProcessIndex, [](auto& args) { args.process_index = 0; });
  define(table.PJRT_DeviceDescription_Attributes, [](auto& args) { args.num_attributes = 0; });
  define(table.PJRT_DeviceDescription_Kind,
         [](auto& args) { give_text(kPlatform, args.device_kind, args.device_kind_size); });
  define(table.PJRT_DeviceDescription_DebugString,
         [](auto& args) { give_text("jiffy:0", args.debug_string, args.debug_string_size); });
  define(table.PJRT_DeviceDescription_ToString,
         [](auto& args) { give_text(kDeviceName, args.to_string, args.to_string_size); });
}

void add_memory_functions(PJRT_Api& table) {
  define(table.PJRT_Memory_Id, [](auto& args) { args.id = 0; });
  define(table.PJRT_Memory_Kind_Id, [](auto& args) { args.kind_id = 0; });
  define(table.PJRT_Memory_Kind,
         [](auto& args) { give_text(kMemoryKind, args.kind, args.kind_size); });
  define(table.PJRT_Memory_DebugString,
         [](auto& args) { give_text(kMemoryKind, args.debug_string, args.debug_string_size); });
  define(table.PJRT_Memory_ToString,
         [](auto& args) { give_text(kMemoryKind, args.to_string, args.to_string_size); });
  define(table.PJRT_Memory_AddressableByDevices, [](auto& args) {
    args.devices = &kDevice;
    args.num_devices = 1;
  });
  define(table.PJRT_Buffer_Device, [](auto& args) { args.device = kDevice; });
  define(table.PJRT_Buffer_Memory, [](auto& args) { args.memory = kMemory; });
}

}  // namespace

PJRT_Device* const* the_devices() { return &kDevice; }

void add_client_functions(PJRT_Api& table) {
  define(table.PJRT_Client_Create, [](auto& args) { args.client = &the_client; });
  define(table.PJRT_Client_Destroy, [](auto& /*args*/) {});
  define(table.PJRT_Client_ProcessIndex, [](auto& args) { args.process_index = 0; });
  define(table.PJRT_Client_PlatformName,
         [](auto& args) { give_text(kPlatform, args.platform_name, args.platform_name_size); });
  define(table.PJRT_Client_PlatformVersion, [](auto& args) {
    static const std::string text = "Jiffy " + std::string(version());
    give_text(text, args.platform_version, args.platform_version_size);
  });
  define(table.PJRT_Client_Devices, [](auto& args) {
    args.devices = &kDevice;
    args.num_devices = 1;
  });
  define(table.PJRT_Client_AddressableDevices, [](auto& args) {
    args.addressable_devices = &kDevice;
    args.num_addressable_devices = 1;
  });
  define(table.PJRT_Client_AddressableMemories, [](auto& args) {
    args.addressable_memories = &kMemory;
    args.num_addressable_memories = 1;
  });
  define(table.PJRT_Client_LookupDevice,
         [](auto& args) { args.device = device_numbered(args.id); });
  define(table.PJRT_Client_LookupAddressableDevice,
         [](auto& args) { args.addressable_device = device_numbered(args.local_hardware_id); });
  define(table.PJRT_Client_DefaultDeviceAssignment, [](auto& args) {
    if (args.num_replicas != 1 || args.num_partitions != 1) throw Error("there is only one device");
    args.default_assignment[0] = 0;
  });
  add_device_functions(table);
  add_memory_functions(table);
}

}  // namespace jiffy::pjrt
