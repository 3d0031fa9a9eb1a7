// Lets one text be both C and OpenCL C. It comes before the headers that the host and a device
// share.
#ifndef IN_GLOBAL_MEMORY

#ifdef __OPENCL_VERSION__
#define IN_GLOBAL_MEMORY global
#else
#define IN_GLOBAL_MEMORY
#endif

#endif
