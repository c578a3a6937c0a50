// Streams and events.
#include <chrono>
#include <optional>

#include "runtime/api.h"

using namespace sim;

struct ihipStream_t {
  unsigned flags;
  int priority;
};

struct ihipEvent_t {
  unsigned flags;
  std::optional<std::chrono::steady_clock::time_point> time;
};

namespace {

// The default streams have small numbers for handles.
bool was_created(hipStream_t stream) { return reinterpret_cast<uintptr_t>(stream) > 16; }

}  // namespace

hipError_t hipStreamCreateWithPriority(hipStream_t* stream, unsigned flags, int priority) {
  return answer(stream, new ihipStream_t{flags, priority});
}
hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned flags) { return hipStreamCreateWithPriority(stream, flags, 0); }
hipError_t hipStreamCreate(hipStream_t* stream) { return hipStreamCreateWithPriority(stream, 0, 0); }

hipError_t hipStreamDestroy(hipStream_t stream) {
  if (was_created(stream)) delete stream;
  return require(was_created(stream), hipErrorInvalidHandle);
}

hipError_t hipStreamGetFlags(hipStream_t stream, unsigned* flags) { return answer(flags, was_created(stream) ? stream->flags : 0); }
hipError_t hipStreamGetPriority(hipStream_t stream, int* priority) {
  return answer(priority, was_created(stream) ? stream->priority : 0);
}

hipError_t hipDeviceGetStreamPriorityRange(int* least, int* greatest) {
  if (least) *least = 1;
  if (greatest) *greatest = -1;
  return hipSuccess;
}

int hipGetStreamDeviceId(hipStream_t) { return 0; }
hipError_t hipStreamGetDevice(hipStream_t, hipDevice_t* device) { return answer(device, 0); }
hipError_t hipStreamSynchronize(hipStream_t) { return synchronize(); }
hipError_t hipStreamQuery(hipStream_t) { return synchronize(); }
hipError_t hipStreamWaitEvent(hipStream_t, hipEvent_t event, unsigned) { return require(event, hipErrorInvalidHandle); }
hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode*) { return hipSuccess; }

hipError_t hipStreamIsCapturing(hipStream_t, hipStreamCaptureStatus* status) {
  return answer(status, hipStreamCaptureStatusNone);
}
hipError_t hipStreamGetCaptureInfo(hipStream_t stream, hipStreamCaptureStatus* status, unsigned long long*) {
  return hipStreamIsCapturing(stream, status);
}

hipError_t hipStreamAddCallback(hipStream_t stream, hipStreamCallback_t callback, void* data, unsigned) {
  callback(stream, synchronize(), data);
  return hipSuccess;
}

hipError_t hipLaunchHostFunc(hipStream_t, hipHostFn_t function, void* data) {
  function(data);
  return hipSuccess;
}

hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned flags) { return answer(event, new ihipEvent_t{flags, {}}); }
hipError_t hipEventCreate(hipEvent_t* event) { return hipEventCreateWithFlags(event, 0); }
hipError_t hipEventSynchronize(hipEvent_t) { return synchronize(); }
hipError_t hipEventQuery(hipEvent_t) { return synchronize(); }

hipError_t hipEventDestroy(hipEvent_t event) {
  const hipError_t error = require(event, hipErrorInvalidHandle);
  delete event;
  return error;
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t) {
  if (event) event->time = std::chrono::steady_clock::now();
  return require(event, hipErrorInvalidHandle);
}
hipError_t hipEventRecordWithFlags(hipEvent_t event, hipStream_t stream, unsigned) { return hipEventRecord(event, stream); }

hipError_t hipEventElapsedTime(float* milliseconds, hipEvent_t start, hipEvent_t stop) {
  const auto is_timed = [](hipEvent_t event) { return event && event->time && !(event->flags & hipEventDisableTiming); };
  if (!is_timed(start) || !is_timed(stop)) return outcome(hipErrorInvalidHandle);
  return answer(milliseconds, std::chrono::duration<float, std::milli>(*stop->time - *start->time).count());
}
