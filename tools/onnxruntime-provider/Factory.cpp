//===- Factory.cpp - What ONNX Runtime finds in the library ---------------===//

#include "Provider.h"
#include "Status.h"

using namespace lanewise::ort;

static OrtStatus *listDevices(OrtEpFactory *factory,
                              const OrtHardwareDevice *const *hardware,
                              size_t hardwareCount, OrtEpDevice **devices,
                              size_t room, size_t *count) noexcept {
  *count = 0;
  for (size_t i = 0; i < hardwareCount && room > 0; ++i)
    if (Ort::ConstHardwareDevice(hardware[i]).Type() ==
        OrtHardwareDeviceType_CPU)
      return Ort::GetEpApi().CreateEpDevice(factory, hardware[i], nullptr,
                                            nullptr, &devices[(*count)++]);
  return nullptr;
}

static OrtStatus *createProvider(OrtEpFactory *,
                                 const OrtHardwareDevice *const *,
                                 const OrtKeyValuePairs *const *, size_t,
                                 const OrtSessionOptions *session,
                                 const OrtLogger *logger,
                                 OrtEp **provider) noexcept {
  return getStatusOf([&] {
    *provider =
        std::make_unique<Provider>(Ort::ConstSessionOptions(session), logger)
            .release();
  });
}

/// The provider works in ONNX Runtime's own memory, on the caller's thread.
static OrtEpFactory factory = {
    .ort_version_supported = ORT_API_VERSION,
    .GetName = [](const OrtEpFactory *) noexcept { return providerName; },
    .GetVendor = [](const OrtEpFactory *) noexcept { return "Lanewise"; },
    .GetSupportedDevices = listDevices,
    .CreateEp = createProvider,
    .ReleaseEp =
        [](OrtEpFactory *, OrtEp *provider) noexcept {
          delete static_cast<Provider *>(provider);
        },
    .GetVendorId = [](const OrtEpFactory *) noexcept { return uint32_t(0); },
    .GetVersion =
        [](const OrtEpFactory *) noexcept {
          return lanewise_compiler_version();
        },
    .CreateDataTransfer =
        [](OrtEpFactory *,
           OrtDataTransferImpl **transfer) noexcept -> OrtStatus * {
      *transfer = nullptr;
      return nullptr;
    },
    .IsStreamAware = [](const OrtEpFactory *) noexcept { return false; }};

extern "C" [[gnu::visibility("default")]] OrtStatus *
CreateEpFactories(const char *, const OrtApiBase *base, const OrtLogger *,
                  OrtEpFactory **factories, size_t room, size_t *count) {
  const OrtApi *api = base->GetApi(ORT_API_VERSION);
  if (!api)
    return base->GetApi(1)->CreateStatus(
        ORT_FAIL, "Lanewise: this ONNX Runtime is older than the headers that "
                  "the provider was built with");
  Ort::InitApi(api);
  *count = room > 0;
  if (room > 0)
    *factories = &factory;
  return nullptr;
}

extern "C" [[gnu::visibility("default")]] OrtStatus *
ReleaseEpFactory(OrtEpFactory *) {
  return nullptr;
}
