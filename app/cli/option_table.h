// The rows of the options that only the program has; see settings/option.h.
#pragma once

#include "media/write/sink.h"
#include "settings/option.h"

extern const option_spec program_table[];

typedef struct {
    const option_spec *items[MAX_OPTIONS];
    int count;
} option_list;

// These rows and those of the processing settings, with their headings, in the order of the help.
option_list all_options(void);

// For lf_set_setting_speller.
lf_setting_speller spell_as_flag;

// The field is an lf_parts. The row's argument lists the parts that it may have.
extern const value_type parts_type;

typedef struct {
    char text[64];
} part_names;

// With a comma as the separator, it is the text of an option.
part_names name_parts(lf_parts parts, const char *separator);
