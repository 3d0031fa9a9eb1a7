// A message names a setting by an identifier such as max_hits, and the front end decides how that
// is spelled: the program shows --max-hits, and the library the identifier itself.
//
// A literal marks an identifier with double braces: "raise {{max_hits}}". Marks are replaced before
// any argument is filled in, so a file's name is never taken for one.
#pragma once

typedef struct {
    char text[1024];
} lf_spelled;

// What it returns must have no percent sign, because it may become part of a format.
typedef lf_spelled lf_setting_speller(const char *identifier);

// Call it at most once, before any other thread runs.
void lf_set_setting_speller(lf_setting_speller *spell);

lf_spelled lf_spell_setting(const char *identifier);

// Replaces the marks. Pass only the program's own text.
lf_spelled lf_spell_settings(const char *literal);
