#include "settings/presets.h"

#include "core/text_file.h"
#include "settings/json.h"

#include <errno.h>
#include <libavutil/avstring.h>
#include <sys/stat.h>
#include <unistd.h>

enum { VALUE_LENGTH = 256 };

typedef struct {
    options *result;
    const char *path, *text;
    char folder[PATH_MAX]; // with its slash, or empty
    lf_error *error;
} reader;

// Puts the place before the error that has just been set.
static bool blame(const reader *self, const json_place *place)
{
    const lf_error cause = *self->error;
    return lf_fail(self->error, "%s:%d: %s", self->path, lf_line_at(self->text, place->text),
                   cause.message);
}
#define fail_at(self, place, ...) ((void)lf_fail((self)->error, __VA_ARGS__), blame(self, place))

static void append_scalar(char text[VALUE_LENGTH], const json_t *value)
{
    char *json =
        json_is_string(value) ? NULL : json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    av_strlcat(text,
               json_is_string(value) ? json_string_value(value)
               : json                ? json
                                     : "",
               VALUE_LENGTH);
    free(json);
}

// As it would be typed on the command line.
static void type_value(char text[VALUE_LENGTH], const json_t *value, const char *separator)
{
    text[0] = '\0';
    if (!json_is_array(value))
        append_scalar(text, value);
    for (size_t i = 0; i < json_array_size(value); i++) {
        av_strlcat(text, i ? separator : "", VALUE_LENGTH);
        append_scalar(text, json_array_get(value, i));
    }
}

static const char *resolve(const reader *self, const char *path)
{
    char *whole = av_asprintf("%s%s", path[0] == '/' ? "" : self->folder, path);
    const char *kept =
        whole ? lf_filter_store_keep(&self->result->store, whole, strlen(whole), self->error)
              : NULL;
    if (!whole)
        (void)lf_fail_memory(self->error);
    av_free(whole);
    return kept;
}

static bool read_step(const reader *self, const json_place *entry)
{
    options *result = self->result;
    const char *name = json_string_value(
        json_is_object(entry->value) ? json_object_get(entry->value, "filter") : entry->value);
    if (!name)
        return fail_at(self, entry,
                       "a filter is a name such as \"gray\", or an object such as "
                       "{\"filter\": \"threshold\", \"level\": 100}");
    json_place named = *entry;
    FOR_MEMBERS (member, entry)
        named = strcmp(member.key, "filter") == 0 ? member : named;
    if (lf_is_filter_path(name) && !(name = resolve(self, name)))
        return false;
    if (!lf_chain_append(&result->chain, name, &result->store, self->error))
        return blame(self, &named);
    lf_step *step = &result->chain.steps[result->chain.count - 1];
    FOR_MEMBERS (member, entry) {
        if (member.text == named.text)
            continue;
        char text[VALUE_LENGTH];
        type_value(text, member.value, ",");
        const int index = lf_step_find_setting(step, member.key, self->error);
        // A preset lists every parameter, so stored ones have the usual number where the user
        // gave none. That must hide as `auto` does; a string gives exactly the number.
        if (index >= 0 && json_number_value(member.value) > 0 &&
            json_number_value(member.value) == lf_step_setting(step, index)->usual)
            continue;
        const char *usual = result->store.folder;
        result->store.folder = self->folder;
        const bool ok =
            index >= 0 &&
            lf_step_read(step, index,
                         json_is_string(member.value) ? json_string_value(member.value) : text,
                         &result->store, self->error);
        result->store.folder = usual;
        if (!ok)
            return blame(self, &member);
    }
    return true;
}

static bool read_value(const reader *self, const json_place *entry, const option_spec *spec,
                       void *field)
{
    char text[VALUE_LENGTH];
    type_value(text, entry->value,
               spec->parse == parse_range || spec->parse == parse_angles ? ":" : ",");
    return spec->parse(spec, text, field, self->error) ||
           fail_at(self, entry, "%s takes %s, not '%s'", spec->name,
                   !spec->argument  ? "true or false"
                   : spec->expected ? spec->expected
                                    : spec->argument,
                   text);
}

static const option_spec *find_setting(const char *name)
{
    for (const option_spec *spec = option_specs; spec < option_specs + option_count; spec++)
        if (spec->in_preset && strcmp(spec->name, name) == 0)
            return spec;
    return NULL;
}

static bool read_own_setting(const reader *self, const json_place *entry, lf_own_options *own)
{
    char names[256] = "file";
    for (int i = 0; i < LF_OWN_SETTINGS; i++) {
        const lf_own_setting *setting = &lf_own_settings[i];
        av_strlcatf(names, sizeof names, ", %s", setting->name);
        if (strcmp(setting->name, entry->key) != 0)
            continue;
        const option_spec *spec = find_setting(setting->name);
        own->has[i] = !self->result->was_given[spec - option_specs];
        return read_value(self, entry, spec, (char *)&own->values + setting->offset);
    }
    return fail_at(self, entry, "a template has no \"%s\"; it can have: %s", entry->key, names);
}

static bool read_template(const reader *self, const json_place *entry)
{
    const bool has_settings = json_is_object(entry->value);
    const json_t *file = has_settings ? json_object_get(entry->value, "file") : entry->value;
    if (json_string_length(file) == 0)
        return fail_at(self, entry,
                       "a template is a path in quotes, or an object such as "
                       "{\"file\": \"logo.png\", \"method\": \"shape\"}");
    template_entry result = {.path = resolve(self, json_string_value(file))};
    if (result.path && access(result.path, R_OK) != 0) {
        lf_set_av_error(self->error, AVERROR(errno), "cannot read %s", result.path);
        return blame(self, entry);
    }
    FOR_MEMBERS (member, entry)
        if (strcmp(member.key, "file") != 0 && !read_own_setting(self, &member, &result.own))
            return false;
    return result.path && lf_list_push(&self->result->templates, result, self->error);
}

static bool read_setting(const reader *self, const json_place *entry)
{
    const option_spec *spec = find_setting(entry->key);
    lf_angles overridden; // the largest of the fields
    if (spec)
        return read_value(self, entry, spec,
                          self->result->was_given[spec - option_specs]
                              ? (void *)&overridden
                              : (char *)self->result + spec->offset);
    char names[512] = "";
    for (spec = option_specs; spec < option_specs + option_count; spec++)
        if (spec->in_preset)
            av_strlcatf(names, sizeof names, "%s%s", names[0] ? ", " : "", spec->name);
    return fail_at(self, entry, "unknown search setting \"%s\"; the settings are: %s", entry->key,
                   names);
}

static bool read_each(const reader *self, const json_place *part, json_type type, bool overridden,
                      bool (*read)(const reader *, const json_place *))
{
    if (!part->value || json_typeof(part->value) != type)
        return fail_at(self, part, "\"%s\" takes %s", part->key,
                       type == JSON_ARRAY ? "a list in [ ]" : "an object in { }");
    FOR_MEMBERS (entry, part)
        if (!overridden && !read(self, &entry))
            return false;
    return true;
}

static bool read_part(const reader *self, const json_place *part)
{
    options *result = self->result;
    if (strcmp(part->key, "filters") == 0) {
        result->chooses_chain = true;
        return read_each(self, part, JSON_ARRAY, result->chain_text != NULL, read_step);
    }
    if (strcmp(part->key, "templates") == 0)
        return read_each(self, part, JSON_ARRAY, result->templates.count > 0, read_template);
    if (strcmp(part->key, "search") == 0) {
        result->preset_has_search = true;
        return read_each(self, part, JSON_OBJECT, false, read_setting);
    }
    return strcmp(part->key, "version") == 0 || strcmp(part->key, "comment") == 0 ||
           fail_at(self, part,
                   "unknown key \"%s\"; the keys are: version, comment, filters, templates, search",
                   part->key);
}

// The version comes first wherever it stands: a newer file may differ in anything.
static bool check_version(const reader *self, const json_place *root)
{
    FOR_MEMBERS (part, root) {
        const double version = json_number_value(part.value);
        if (strcmp(part.key, "version") != 0)
            continue;
        if (version > PRESET_VERSION)
            return fail_at(
                self, &part,
                "this preset has version %g, and needs a newer lumafuse; this one reads up to %d",
                version, PRESET_VERSION);
        return version == PRESET_VERSION ||
               fail_at(self, &part, "\"version\" takes the number %d", PRESET_VERSION);
    }
    return fail_at(self, root, "a preset is an object with \"version\": %d", PRESET_VERSION);
}

static bool read_document(const reader *self)
{
    json_error_t status;
    json_t *document = json_loads(self->text, JSON_REJECT_DUPLICATES, &status);
    if (!document)
        return lf_fail(self->error, "%s:%d: %s%s", self->path, FFMAX(status.line, 1), status.text,
                       json_error_code(&status) == json_error_invalid_utf8 ? "; save it as UTF-8"
                                                                           : "");
    const json_place root = json_root_place(document, self->text);
    bool ok = check_version(self, &root);
    FOR_MEMBERS (part, &root)
        ok = ok && read_part(self, &part);
    json_decref(document);
    return ok;
}

bool preset_load(options *self, const char *path, lf_error *error)
{
    char *text = lf_read_text(path, 1, error);
    reader state = {.result = self, .path = path, .text = text, .error = error};
    // Paths start from where the file really is; those of a pipe, from here.
    struct stat link, file;
    if (stat(path, &file) == 0 && S_ISREG(file.st_mode) &&
        (lstat(path, &link) != 0 || !S_ISLNK(link.st_mode) || !realpath(path, state.folder)))
        av_strlcpy(state.folder, path, sizeof state.folder);
    char *slash = strrchr(state.folder, '/');
    *(slash ? slash + 1 : state.folder) = '\0';
    const bool ok = text && read_document(&state);
    free(text);
    return ok;
}
