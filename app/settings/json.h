// What Jansson lacks: strings that are not UTF-8, and the place of each value in a document's text.
#pragma once

#include <jansson.h>

// Like json_string, but a path that is not UTF-8 comes out with '?' in place of its high bytes.
json_t *json_text(const char *text);

// A member of an object or array. `text` is null past the last one.
typedef struct {
    const char *text; // where its value begins
    const char *end;
    char key[128]; // empty in an array
    json_t *value; // belongs to the document
    json_t *parent;
    size_t index;
} json_place;

// The text must be the one that the document was read from.
json_place json_root_place(json_t *document, const char *text);
json_place json_first_place(const json_place *parent);
void json_next_place(json_place *place);

#define FOR_MEMBERS(member, parent) \
    for (json_place member = json_first_place(parent); (member).text; json_next_place(&(member)))
