// Writes rows of named values as JSON Lines, or as CSV if the file's name ends in .csv.
#pragma once

#include "core/output_file.h"
#include "settings/json.h"

#include <libavutil/bprint.h>

typedef enum {
    FIELD_END,
    FIELD_NONE, // is left out; not for the first
    FIELD_WHOLE,
    FIELD_REAL,
    FIELD_TEXT,
    FIELD_JSON
} field_type;

typedef struct {
    const char *name;
    field_type type;
    double number;
    const char *text;
} field;

// `fields` ends with one of the type FIELD_END. Only CSV has a header.
bool write_header(lf_output_file *file, const field *fields, lf_error *error);
bool write_record(lf_output_file *file, const field *fields, lf_error *error);

// Writes the text, and releases it. A terminal gets control characters as escapes.
bool write_text(lf_output_file *file, AVBPrint *text, lf_error *error);

// Writes the value and a newline, and releases it.
bool write_json(lf_output_file *file, json_t *value, lf_error *error);
