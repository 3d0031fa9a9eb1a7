// Preloaded, this is a GPU's video hardware behind FFmpeg, and the CUDA driver that shares its
// frames with PoCL. The real codecs run in software, and memory files stand for the GPU's memory.
//   VIDEO_DEVICE   cuda or vaapi: the kind that can be opened
//   VIDEO_NODES    for vaapi, the render nodes that have a driver, with commas; all if not set
//   FAILING_CALL   fails from its call number $FAILING_FROM on, as in opencl_faults.c
//   ENCODING_NODE  the only one of those nodes that can encode; all if not set
//   VIDEO_LOG      gets a line for each copy to the host and for each encoder that is opened
#pragma once

#include <dlfcn.h>
#include <stdbool.h>

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

bool video_call_fails(const char *name);
void log_video(const char *format, ...) __attribute__((format(printf, 1, 2)));
