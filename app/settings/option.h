// A row of the table of options, and what can be done with any row. The rows of the processing
// settings are in settings/processing.c, and those that only the program has are in
// cli/option_table.c. The command line, presets, the library, the help, the man page, the shell's
// completion and the printed command all work from them, so a new setting is a field and a row.
#pragma once

#include "core/memory.h"
#include "core/setting_names.h"

enum { MAX_OPTIONS = 128 };

typedef struct option_spec option_spec;

// Receives values as they would be typed. A switch is "yes" or "no".
typedef struct {
    void (*take)(void *user, const option_spec *spec, const char *text);
    void *user;
} value_sink;

// Stores the value in `field`. It returns false if the text is not one, and may leave `error`
// empty.
typedef bool value_parser(const option_spec *spec, const char *text, void *field, lf_error *error);

// Gives the sink the texts that would parse to the field's value: one, or one for each item of a
// list, or none if the field is not set.
typedef void value_formatter(const option_spec *spec, const void *field, value_sink sink);

typedef struct {
    value_parser *parse;
    value_formatter *format; // null if no value of this type is ever written back
    bool accumulates;        // a second value is added to the first, and does not replace it
    bool is_list;            // a preset has a list of strings, each of which is a value
    bool is_numeric;         // a preset has a JSON number, or else a list of the numbers between:
    char separator;
} value_type;

// Where an option applies.
typedef enum {
    IN_PRESET = 1 << 0,      // a member of "search"; such a switch takes =no, to override a preset
    ALWAYS_SAVED = 1 << 1,   // a preset lists even its default, which shows what can be edited
    SHAPES_PRESET = 1 << 2,  // it decides another part of what --save-preset writes
    IN_COMMAND = 1 << 3,     // the printed command has it
    ON_BENCH = 1 << 4,       // `lumafuse bench` uses it
    ON_FILTER_LIST = 1 << 5, // `lumafuse filters` uses it
    ON_INTERVALS = 1 << 6,   // it has an effect wherever hits are joined into intervals
    EVERYWHERE = 1 << 7,     // it has an effect on any command
    BY_LETTER = 1 << 8,      // messages call it by its short form
} option_trait;

// What a run must have for an option to have an effect. Of several needs that are not met, a
// warning explains the first.
typedef enum {
    NEED_BENCH,
    NEED_INPUT,
    NEED_CAPTURE,
    NEED_SOUND,
    NEED_WINDOW,
    NEED_FOLLOWING,
    NEED_FILE_EXPORT,
    NEED_FACES,
    NEED_TEXT,
    NEED_TEMPLATE,
    NEED_MODEL,
    NEED_SEARCH,
    NEED_UPRIGHT_SEARCH,
    NEED_FILTER_ON_REGIONS,
    NEED_FILTER_ON_KINDS,
    NEED_USE_OF_LEADS,
    NEED_FILTERING,
    NEED_OUTPUT,
    NEED_SOUND_TRACK,
    NEED_LEFT_OUT_PART,
    NEED_FILTER_FILE,
    NEED_PLAYBACK,
    NEED_DEVICE,
    NEED_COUNT
} option_need;

#define NEEDS(need) (1U << NEED_##need)

// Each is null if the need is met, or else a literal that follows "has no effect". It may have the
// marks of setting_names.h.
typedef struct {
    const char *reasons[NEED_COUNT];
} unmet_needs;

// A table ends with a row of zeros.
struct option_spec { // NOLINT(clang-analyzer-optin.performance.Padding): in the order of a row
    const char *name;
    char letter;
    const char *argument; // as the help shows it; null for a switch. Choices are separated by '|'
    const char *help;
    const value_type *type; // null for a heading in the help
    size_t offset, size;    // of the field in the struct that the table fills
    const char *expected;   // what an error asks for; null stands for the argument
    double min, max;
    unsigned traits;         // a set of option_trait
    unsigned needs;          // a set of NEEDS(...)
    const char *if_repeated; // if set, a second value is refused with this advice, unless:
    bool (*may_replace)(const char *earlier);
};

// These fill the middle of a row. A table defines OPTION_OWNER as the struct that it fills.
#define FIELD(kind, field) \
    .type = &kind##_type, offsetof(OPTION_OWNER, field), sizeof(((OPTION_OWNER *)0)->field)
#define SWITCH(field) FIELD(switch, field), "yes or no"
#define WHOLE(kind, field, low, high) \
    FIELD(kind, field), "a whole number from " #low " to " #high, low, high
#define TIME(field, low, high) \
    FIELD(time, field), "a time such as 2.5 or 1:30, up to " #high " seconds", low, high
#define HEADING(text)  \
    {                  \
        .help = (text) \
    }

// The options that the user gave, as opposed to those that a preset set.
typedef struct {
    const option_spec *spec;
    const char *value;
    bool was_replaced; // it was given again, with another value
} option_use;

typedef struct {
    option_use items[MAX_OPTIONS];
    int count;
} option_uses;

// Null if the option was not given.
const option_use *option_use_of(const option_uses *uses, const option_spec *spec);

// A name may have dashes, or underscores as an identifier has. Null if there is no such row.
const option_spec *option_find(const option_spec *table, const char *name);

// The option as the front end spells it in a message.
lf_spelled option_label(const option_spec *spec);

// Parses a value that the user gave into the struct of the row's table. The text must outlive it.
bool option_set(void *owner, option_uses *uses, const option_spec *spec, const char *value,
                lf_error *error);

// Formats each row that has one of the `wanted` traits, if it differs from its default or has one
// of the `forced` traits. Everything that writes settings back goes through here.
void format_options(const option_spec *table, const void *owner, const void *defaults,
                    unsigned wanted, unsigned forced, value_sink sink);

// The reason of the row's first unmet need, or null.
const char *why_idle(const option_spec *spec, const unmet_needs *unmet);

// If the option was given, warns that it has no effect for that reason. Without a reason, it warns
// only of a value that a later one replaced.
void warn_if_idle(const option_uses *uses, const option_spec *spec, const char *reason,
                  lf_notifier notifier);
