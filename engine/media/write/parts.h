// What an output can carry beside the picture.
#pragma once

typedef enum {
    LF_PART_SOUND = 1 << 0,
    LF_PART_SUBTITLES = 1 << 1, // and closed captions
    LF_PART_CHAPTERS = 1 << 2,
    LF_PART_TAGS = 1 << 3, // all but the code of a language
} lf_part;

// A set of them.
typedef unsigned lf_parts;
