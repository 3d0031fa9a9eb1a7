// Turns the text of an option into its value.
#pragma once

#include "core/memory.h"
#include "media/write/parts.h"
#include "search/options.h"

typedef struct {
    const char *path; // of an image or a folder
    lf_own_options own;
    const struct AVFrame *pixels; // if not null, the path is only a name
} template_entry;

typedef LF_LIST(template_entry) template_entries;

typedef struct option_spec option_spec;

// Stores the value in `field`. False if the text is not one; it may leave `error` empty.
typedef bool value_parser(const option_spec *spec, const char *text, void *field, lf_error *error);

struct option_spec { // NOLINT(clang-analyzer-optin.performance.Padding): in the order of a row
    const char *name;
    char letter;
    const char *argument; // as the help shows it; null for a switch. Choices are separated by '|'
    const char *help;
    value_parser *parse; // null for a heading in the help
    size_t offset;       // of the field in `options`
    const char *expected;
    double min, max;
    const char *if_repeated; // the advice, where a second value is refused and does not replace
    bool in_preset; // as a search setting. Such a switch also takes =no, to override the preset
};

value_parser parse_switch;     // bool
value_parser parse_text;       // const char *
value_parser parse_template;   // template_entries, to which it appends
value_parser parse_choice;     // an enum in the order of the choices
value_parser parse_int;        // int
value_parser parse_int64;      // int64_t
value_parser parse_real;       // double
value_parser parse_time;       // double, in seconds
value_parser parse_size;       // two ints
value_parser parse_loose_size; // two ints, of which one may be zero
value_parser parse_rate;       // AVRational
value_parser parse_rect;       // lf_rect
value_parser parse_box;        // lf_boxes, to which it appends
value_parser parse_range;      // two doubles, of which one may stand for both
value_parser parse_angles;     // lf_angles
value_parser parse_ids;        // lf_spared, to which it appends
value_parser parse_setting;    // AVDictionary *
value_parser parse_parts;      // lf_parts, to which it adds those that the argument lists
value_parser parse_silence;    // lf_sound_edits, to which it appends
value_parser parse_bleep;      // the same

typedef struct {
    char text[64];
} part_names;

// With a comma as the separator, it is what parse_parts reads.
part_names name_parts(lf_parts parts, const char *separator);
