#include "settings/json.h"

#include <libavutil/avstring.h>
#include <string.h>

json_t *json_text(const char *text)
{
    json_t *value = json_string(text);
    char *plain = value ? NULL : strdup(text);
    for (char *c = plain; c && *c; c++)
        if ((unsigned char)*c > 127)
            *c = '?';
    value = plain ? json_string(plain) : value;
    free(plain);
    return value;
}

static const char *skip_between(const char *text)
{
    return text + strspn(text, " \t\r\n,:");
}

// Returns the end of the value, which Jansson reports. A string is copied to `key`, unless that is
// null.
static const char *skip_value(const char *text, char *key, size_t size)
{
    json_error_t status;
    json_t *value = json_loads(text, JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, &status);
    if (key && json_is_string(value))
        av_strlcpy(key, json_string_value(value), size);
    json_decref(value);
    return text + status.position;
}

json_place json_root_place(json_t *document, const char *text)
{
    return (json_place){.text = skip_between(text), .value = document};
}

static json_place place_at(json_t *parent, size_t index, const char *text)
{
    json_place place = {.parent = parent, .index = index};
    if (index >= json_array_size(parent) + json_object_size(parent))
        return place;
    if (json_is_object(parent))
        text = skip_value(skip_between(text), place.key, sizeof place.key);
    place.text = skip_between(text);
    place.end = skip_value(place.text, NULL, 0);
    place.value =
        json_is_object(parent) ? json_object_get(parent, place.key) : json_array_get(parent, index);
    return place;
}

json_place json_first_place(const json_place *parent)
{
    return place_at(parent->value, 0, parent->text + 1);
}

void json_next_place(json_place *place)
{
    *place = place_at(place->parent, place->index + 1, place->end);
}
