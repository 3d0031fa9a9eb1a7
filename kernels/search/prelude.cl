// What lets a device compile the headers that it shares with the host.

typedef ushort cl_ushort;
typedef int cl_int;
typedef uint cl_uint;
typedef long cl_long;
typedef ulong cl_ulong;
typedef float cl_float;
typedef int4 cl_int4;

typedef float2 floats;

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("unroll")
