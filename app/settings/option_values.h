// The types of options' values. Each parses a text into a field, and formats the field as that
// text.
#pragma once

#include "search/options.h"
#include "settings/option.h"

typedef struct {
    const char *path; // of an image or a folder
    lf_own_options own;
    const struct AVFrame *pixels; // if not null, the path is only a name
} template_entry;

typedef LF_LIST(template_entry) template_entries;

// The comment has the type of the field.
extern const value_type switch_type;   // bool
extern const value_type text_type;     // const char *
extern const value_type chain_type;    // the same, but the text may be empty
extern const value_type choice_type;   // an enum in the order of the choices, counted from `min`
extern const value_type kinds_type;    // unsigned; see lf_kind_named
extern const value_type int_type;      // int
extern const value_type index_type;    // int, which holds the number plus one, so that 0 is none
extern const value_type int64_type;    // int64_t
extern const value_type real_type;     // double
extern const value_type time_type;     // double, in seconds
extern const value_type size_type;     // two ints
extern const value_type rate_type;     // AVRational
extern const value_type rect_type;     // lf_rect
extern const value_type range_type;    // two doubles, of which one may stand for both
extern const value_type angles_type;   // lf_angles
extern const value_type template_type; // template_entries
extern const value_type box_type;      // lf_boxes
extern const value_type texts_type;    // lf_texts
extern const value_type target_type;   // lf_targets
extern const value_type ids_type;      // lf_spared

// Commands and files of boxes have such values too. Of the spec, these read only `min` and `max`.
value_parser parse_switch, parse_int64, parse_real, parse_time, parse_rect, parse_box, parse_ids,
    parse_kinds, parse_texts, parse_target;

// Their names with commas between them, or "nothing".
typedef struct {
    char text[128];
} kinds_text;

kinds_text write_kinds(unsigned kinds);

// These begin the definitions of a type's functions.
#define PARSER(name)                                                 \
    bool name(__attribute__((unused)) const option_spec *spec,       \
              __attribute__((unused)) const char *text, void *field, \
              __attribute__((unused)) lf_error *error)
#define FORMATTER(name) void name(const option_spec *spec, const void *field, value_sink sink)

// Gives the sink a short value, with a decimal point in any locale.
void put_value(value_sink sink, const option_spec *spec, const char *format, ...) LF_PRINTF(3);

// A span is START-END, in which either time may be missing. Reading leaves that end as it is, and
// writing leaves out an infinite one.
typedef struct {
    char text[64];
} span_text;

bool read_span(const char *text, double *start, double *end, lf_error *error);
span_text write_span(double start, double end);
