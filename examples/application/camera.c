//===- camera.c - Two models on a camera frame with padded rows -----------===//

#include "exposure.h"
#include "shrink.h"

#include "lanewise/hosted.h"
#ifdef CAMERA_SPEAKS_DLPACK
#include "lanewise/dlpack.h"
#endif

#include <stdio.h>
#include <string.h>

enum { HEIGHT = 480, WIDTH = 640, CHANNELS = 3, ROW_BYTES = 2048 };

static uint8_t frame[HEIGHT][ROW_BYTES];
static uint8_t preview[shrink_OUTPUT0_ELEMENTS];
static _Alignas(64) char shrink_space[shrink_WORKSPACE_BYTES + 1];
static _Alignas(64) char exposure_space[exposure_WORKSPACE_BYTES + 1];

/// Stands for a driver. The padding is brighter than any pixel.
static void capture(void) {
  memset(frame, 255, sizeof frame);
  for (int y = 0; y < HEIGHT; ++y) {
    for (int x = 0; x < WIDTH; ++x) {
      uint8_t *pixel = &frame[y][x * CHANNELS];
      pixel[0] = (uint8_t)(x / 4);
      pixel[1] = (uint8_t)(y / 4);
      pixel[2] = 42;
    }
  }
}

#ifdef CAMERA_SPEAKS_DLPACK
/// A handle from the DLPack tensor that another library would hand over.
static void view_frame(lanewise_tensor *view) {
  int64_t shape[] = {1, HEIGHT, WIDTH, CHANNELS};
  int64_t strides[] = {sizeof frame, ROW_BYTES, CHANNELS, 1};
  DLTensor theirs = {frame, {kDLCPU, 0}, 4, {kDLUInt, 8, 1}, shape, strides, 0};
  lanewise_tensor_from_dlpack(view, &theirs, NULL);
}
#else
/// A handle as the model wants it, but for the distance between rows.
static void view_frame(lanewise_tensor *view) {
  lanewise_model_describe_input(&shrink_descriptor, 0, view);
  view->strides[0] = sizeof frame;
  view->strides[1] = ROW_BYTES;
  lanewise_tensor_wrap(view, frame, sizeof frame);
}
#endif

/// The checked call takes the rows where they are, and the context's threads.
static lanewise_status shrink_frame(lanewise_context *context) {
  lanewise_tensor input, output;
  view_frame(&input);
  lanewise_model_describe_output(&shrink_descriptor, 0, &input, &output);
  lanewise_tensor_wrap(&output, preview, sizeof preview);
  return lanewise_invoke(&shrink_descriptor, &input, 1, &output, 1, context);
}

int main(int argc, char **argv) {
  lanewise_trace *trace = argc > 1 ? lanewise_trace_open(argv[1]) : NULL;
  if (argc > 1 && !trace) {
    perror(argv[1]);
    return 1;
  }
  lanewise_pool *pool = lanewise_pool_create(2);
  lanewise_context context =
      lanewise_make_context(shrink_space, shrink_WORKSPACE_BYTES);
  context.parallel = lanewise_pool_parallel(pool);
  context.profiler = lanewise_trace_profiler(trace);

  capture();
  lanewise_status status = shrink_frame(&context);
  lanewise_pool_destroy(pool);
  if (lanewise_trace_close(trace) != 0) {
    perror(argv[1]);
    return 1;
  }
  if (status != LANEWISE_OK) {
    fprintf(stderr, "error: %s\n", context.message);
    return 1;
  }

  // The plain call needs no runtime, and checks nothing.
  uint8_t peaks[exposure_OUTPUT0_ELEMENTS];
  exposure_run(preview, peaks, exposure_space);
  printf("peaks: red %d, green %d, blue %d\n", peaks[0], peaks[1], peaks[2]);
  return 0;
}
