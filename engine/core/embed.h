// Puts a file into the program at build time; see embed_in() in CMakeLists.txt.
#pragma once

// Declares `name`, the contents followed by a zero byte, and `name_end`, which points at that byte.
#define LF_EMBED_PATH(name, absolute_path)                                                        \
    __asm__(".pushsection .rodata\n.balign 16\n" #name ":\n.incbin \"" absolute_path "\"\n" #name \
            "_end:\n.byte 0\n.popsection");                                                       \
    extern __attribute__((visibility("hidden"))) const char name[], name##_end[] // NOLINT

#define LF_EMBED(name, path) LF_EMBED_PATH(name, LF_SOURCE_ROOT path)
