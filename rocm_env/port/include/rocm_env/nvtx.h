// Stands in for nvToolsExt.h. Ranges and marks go to roctx if the process has loaded it, as a ROCm torch does, so
// nothing has to be linked. Domains, colours, payloads and wide strings are dropped.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define NVTX_VERSION 3
#define NVTX_EVENT_ATTRIB_STRUCT_SIZE ((uint16_t)sizeof(nvtxEventAttributes_t))

typedef uint64_t nvtxRangeId_t;
typedef struct rocm_env_nvtx_domain* nvtxDomainHandle_t;
typedef struct rocm_env_nvtx_string* nvtxStringHandle_t;
typedef enum { NVTX_COLOR_UNKNOWN, NVTX_COLOR_ARGB } nvtxColorType_t;
typedef enum {
  NVTX_MESSAGE_UNKNOWN, NVTX_MESSAGE_TYPE_ASCII, NVTX_MESSAGE_TYPE_UNICODE, NVTX_MESSAGE_TYPE_REGISTERED
} nvtxMessageType_t;
typedef enum {
  NVTX_PAYLOAD_UNKNOWN, NVTX_PAYLOAD_TYPE_UNSIGNED_INT64, NVTX_PAYLOAD_TYPE_INT64, NVTX_PAYLOAD_TYPE_DOUBLE,
  NVTX_PAYLOAD_TYPE_UNSIGNED_INT32, NVTX_PAYLOAD_TYPE_INT32, NVTX_PAYLOAD_TYPE_FLOAT
} nvtxPayloadType_t;

typedef union {
  const char* ascii;
  const wchar_t* unicode;
  nvtxStringHandle_t registered;
} nvtxMessageValue_t;

typedef struct nvtxEventAttributes_v2 {
  uint16_t version, size;
  uint32_t category;
  int32_t colorType;
  uint32_t color;
  int32_t payloadType, reserved0;
  union payload_t {
    uint64_t ullValue;
    int64_t llValue;
    double dValue;
    uint32_t uiValue;
    int32_t iValue;
    float fValue;
  } payload;
  int32_t messageType;
  nvtxMessageValue_t message;
} nvtxEventAttributes_t;

#ifdef _WIN32
#define ROCM_ENV_ROCTX(result, name, parameters) static result(*const rocm_env_##name) parameters = 0
#else
#define ROCM_ENV_ROCTX(result, name, parameters) static result rocm_env_##name parameters __attribute__((weakref(#name)))
#endif
ROCM_ENV_ROCTX(void, roctxMarkA, (const char*));
ROCM_ENV_ROCTX(int, roctxRangePushA, (const char*));
ROCM_ENV_ROCTX(int, roctxRangePop, (void));
ROCM_ENV_ROCTX(uint64_t, roctxRangeStartA, (const char*));
ROCM_ENV_ROCTX(void, roctxRangeStop, (uint64_t));
#undef ROCM_ENV_ROCTX

static inline void nvtxMarkA(const char* text) { if (rocm_env_roctxMarkA) rocm_env_roctxMarkA(text); }
static inline int nvtxRangePushA(const char* text) { return rocm_env_roctxRangePushA ? rocm_env_roctxRangePushA(text) : -2; }
static inline int nvtxRangePop(void) { return rocm_env_roctxRangePop ? rocm_env_roctxRangePop() : -2; }
static inline nvtxRangeId_t nvtxRangeStartA(const char* text) { return rocm_env_roctxRangeStartA ? rocm_env_roctxRangeStartA(text) : 0; }
static inline void nvtxRangeEnd(nvtxRangeId_t range) { if (rocm_env_roctxRangeStop) rocm_env_roctxRangeStop(range); }
#define nvtxMark nvtxMarkA
#define nvtxRangePush nvtxRangePushA
#define nvtxRangeStart nvtxRangeStartA

static inline const char* rocm_env_nvtx_text(const nvtxEventAttributes_t* event) {
  return event->messageType == NVTX_MESSAGE_TYPE_ASCII && event->message.ascii ? event->message.ascii : "";
}
static inline void nvtxMarkEx(const nvtxEventAttributes_t* event) { nvtxMarkA(rocm_env_nvtx_text(event)); }
static inline int nvtxRangePushEx(const nvtxEventAttributes_t* event) { return nvtxRangePushA(rocm_env_nvtx_text(event)); }
static inline nvtxRangeId_t nvtxRangeStartEx(const nvtxEventAttributes_t* event) { return nvtxRangeStartA(rocm_env_nvtx_text(event)); }

static inline void nvtxDomainMarkEx(nvtxDomainHandle_t, const nvtxEventAttributes_t* event) { nvtxMarkEx(event); }
static inline int nvtxDomainRangePushEx(nvtxDomainHandle_t, const nvtxEventAttributes_t* event) { return nvtxRangePushEx(event); }
static inline int nvtxDomainRangePop(nvtxDomainHandle_t) { return nvtxRangePop(); }
static inline nvtxRangeId_t nvtxDomainRangeStartEx(nvtxDomainHandle_t, const nvtxEventAttributes_t* event) { return nvtxRangeStartEx(event); }
static inline void nvtxDomainRangeEnd(nvtxDomainHandle_t, nvtxRangeId_t range) { nvtxRangeEnd(range); }
static inline void nvtxDomainDestroy(nvtxDomainHandle_t) {}

#define ROCM_ENV_NVTX_NAMES(suffix, Text)                                                                    \
  static inline nvtxDomainHandle_t nvtxDomainCreate##suffix(Text) { return 0; }                              \
  static inline nvtxStringHandle_t nvtxDomainRegisterString##suffix(nvtxDomainHandle_t, Text) { return 0; } \
  static inline void nvtxDomainNameCategory##suffix(nvtxDomainHandle_t, uint32_t, Text) {}                   \
  static inline void nvtxNameCategory##suffix(uint32_t, Text) {}                                             \
  static inline void nvtxNameOsThread##suffix(uint32_t, Text) {}
ROCM_ENV_NVTX_NAMES(A, const char*)
ROCM_ENV_NVTX_NAMES(W, const wchar_t*)
#undef ROCM_ENV_NVTX_NAMES
