#include "settings/presets.h"

#include "core/text.h"
#include "filter/asset.h"
#include "settings/folders.h"
#include "settings/json.h"

#include <errno.h>
#include <libavutil/avstring.h>
#include <unistd.h>

enum { VALUE_LENGTH = 256 };

typedef struct {
    processing_options *result;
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

// Writes the value as it would be typed on the command line.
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
    processing_options *result = self->result;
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
        // Stored presets list every parameter, so they have the usual number where the user gave
        // none. That number therefore means `auto`, and only a string gives exactly the number.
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
    char typed[VALUE_LENGTH];
    type_value(typed, entry->value, spec->type->separator == ':' ? ":" : ",");
    const char *text = json_is_string(entry->value) ? json_string_value(entry->value) : typed;
    if (spec->type->is_list &&
        !(text = lf_filter_store_keep(&self->result->store, text, strlen(text), self->error)))
        return false;
    return spec->type->parse(spec, text, field, self->error) ||
           fail_at(self, entry, "%s takes %s, not '%s'", spec->name,
                   !spec->argument  ? "true or false"
                   : spec->expected ? spec->expected
                                    : spec->argument,
                   text);
}

// The row of lf_own_settings[index]. Every one of them has a row.
static const option_spec *own_option(int index)
{
    const size_t offset = offsetof(processing_options, search) + lf_own_settings[index].offset;
    const option_spec *spec = processing_table;
    while (spec->offset != offset)
        spec++;
    return spec;
}

static bool read_own_setting(const reader *self, const json_place *entry, lf_own_options *own)
{
    char names[256] = "file";
    for (int i = 0; i < LF_OWN_SETTINGS; i++) {
        const option_spec *spec = own_option(i);
        av_strlcatf(names, sizeof names, ", %s", spec->name);
        if (strcmp(spec->name, entry->key) != 0)
            continue;
        own->has[i] = !option_use_of(&self->result->uses, spec);
        return read_value(self, entry, spec, (char *)&own->values + lf_own_settings[i].offset);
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
    char names[512] = "";
    for (const option_spec *spec = processing_table; spec->help; spec++) {
        if (!(spec->traits & IN_PRESET))
            continue;
        av_strlcatf(names, sizeof names, "%s%s", names[0] ? ", " : "", spec->name);
        if (strcmp(spec->name, entry->key) != 0)
            continue;
        // A value that an option overrides is still checked.
        processing_options unused = processing_defaults;
        const option_use *use = option_use_of(&self->result->uses, spec);
        // An option adds to the things that a preset finds, so that it never hides less by chance.
        const bool is_overridden =
            use && (!spec->type->accumulates ||
                    (spec->type == &kinds_type && av_stristr(use->value, "nothing")));
        void *field = (char *)(is_overridden ? &unused : self->result) + spec->offset;
        if (!spec->type->is_list || !json_is_array(entry->value))
            return read_value(self, entry, spec, field);
        FOR_MEMBERS (item, entry)
            if (!read_value(self, &item, spec, field))
                return false;
        return true;
    }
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
    processing_options *result = self->result;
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

// The version is checked first, wherever it stands, because a newer file may differ in anything.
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

static bool read_text(processing_options *self, const char *path, const char *text, lf_error *error)
{
    reader state = {.result = self, .path = path, .text = text, .error = error};
    find_folder_of_file(state.folder, path);
    return read_document(&state);
}

bool preset_load(processing_options *self, const char *path, lf_error *error)
{
    char *text = lf_read_text(path, 1, error);
    const bool ok = text && read_text(self, path, text, error);
    free(text);
    return ok;
}

bool preset_read(processing_options *self, const char *path, const json_t *document,
                 lf_error *error)
{
    char *text = json_dumps(document, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    const bool ok = (text || lf_fail_memory(error)) && read_text(self, path, text, error);
    free(text);
    return ok;
}

typedef struct {
    const char *path; // of the file that is written
    bool failed;
    lf_error *error;
} writer;

// `needs_slash` keeps a file's name from being taken for something else.
static json_t *relative_path(writer *self, const char *path, bool needs_slash)
{
    char prefixed[2 * PATH_MAX + 2] = "./", *relative = prefixed + 2;
    if (!find_relative_path(relative, self->path, path, self->error)) {
        self->failed = true;
        return NULL;
    }
    if (!strchr(relative, '/') && (needs_slash || !relative[0]))
        relative = prefixed;
    json_t *text = json_string(relative);
    if (!text)
        self->failed =
            !lf_fail(self->error, "a preset cannot hold %s, whose name is not UTF-8", path);
    return text;
}

static json_t *number(double value)
{
    return value == floor(value) ? json_integer((json_int_t)value) : json_real(value);
}

// Every parameter is written, which shows what can be edited.
static json_t *describe_step(writer *self, const lf_step *step)
{
    const lf_filter *filter = step->filter;
    json_t *entry =
        json_pack("{so?}", "filter",
                  filter->traits & LF_FROM_USER ? relative_path(self, filter->name, true)
                                                : json_string(filter->name));
    const lf_parameter *setting = NULL;
    for (int i = 0; (setting = lf_step_setting(step, i)); i++) {
        char buffer[LF_SETTING_LENGTH];
        const char *text = lf_step_text(step, i, buffer);
        const bool is_own = i < lf_filter_parameter_count(filter);
        // The slash keeps a picture from being taken for a colour of its name.
        const bool is_path = is_own && step->assets[i] && lf_asset_is_file(step->assets[i]);
        // The usual value is written as a string, because read_step takes that number for `auto`.
        const bool is_number =
            lf_parameter_is_numeric(setting) &&
            !(setting->usual > 0 &&
              lf_parameter_resolve(setting, lf_step_get(step, i)) == setting->usual);
        if (is_own || lf_step_get(step, i) != 0)
            json_object_set_new(entry, setting->name,
                                is_number ? number(lf_step_get(step, i))
                                : is_path ? relative_path(self, text, true)
                                          : json_string(text));
    }
    return entry;
}

static json_t *describe_value(const option_spec *spec, const char *text)
{
    if (!spec->argument)
        return json_boolean(strcmp(text, "yes") == 0);
    if (!spec->type->is_numeric)
        return json_string(text);
    if (!spec->type->separator)
        return number(lf_strtod(text, NULL));
    json_t *list = json_array();
    for (char *end = NULL; !end || *end; text = end + 1)
        json_array_append_new(list, number(lf_strtod(text, &end)));
    return list;
}

static void add_member(void *object, const option_spec *spec, const char *text)
{
    if (spec->type->is_list && !json_object_get(object, spec->name))
        json_object_set_new(object, spec->name, json_array());
    if (spec->type->is_list)
        json_array_append_new(json_object_get(object, spec->name), json_string(text));
    else
        json_object_set_new(object, spec->name, describe_value(spec, text));
}

// A setting that was left open is not written, so that it goes on following the others.
static json_t *describe_search(const lf_search_options *search, const processing_options *settings,
                               unsigned forced)
{
    processing_options current = *settings;
    current.search = *search;
    limit_keep_score(&current.search);
    json_t *object = json_object();
    format_options(processing_table, &current, &processing_defaults, IN_PRESET, forced,
                   (value_sink){add_member, object});
    return object;
}

static json_t *describe_template(writer *self, const template_entry *entry,
                                 const processing_options *settings)
{
    json_t *path = relative_path(self, entry->path, false);
    if (!path || !lf_own_options_any(&entry->own))
        return path;
    // Its own values are written even if they are the defaults, since they override the general
    // ones.
    const lf_search_options own = lf_own_options_apply(&entry->own, &settings->search);
    json_t *all = describe_search(&own, settings, IN_PRESET),
           *object = json_pack("{so}", "file", path);
    for (int i = 0; i < LF_OWN_SETTINGS; i++)
        if (entry->own.has[i])
            json_object_set(object, own_option(i)->name, json_object_get(all, own_option(i)->name));
    json_decref(all);
    return object;
}

static json_t *describe(writer *self, const processing_options *settings)
{
    json_t *filters = settings->chooses_chain ? json_array() : NULL, *templates = json_array();
    for (int i = 0; filters && i < settings->chain.count; i++)
        json_array_append_new(filters, describe_step(self, &settings->chain.steps[i]));
    for (int i = 0; i < settings->templates.count; i++)
        json_array_append_new(templates,
                              describe_template(self, &settings->templates.items[i], settings));
    return json_pack("{si so* so so}", "version", PRESET_VERSION, "filters", filters, "templates",
                     templates, "search",
                     describe_search(&settings->search, settings, ALWAYS_SAVED));
}

json_t *preset_describe(const processing_options *settings, const char *path, lf_error *error)
{
    writer state = {path, .error = error};
    json_t *document = describe(&state, settings);
    if (!document && !state.failed)
        (void)lf_fail_memory(error);
    if (state.failed)
        json_decref(document);
    return state.failed ? NULL : document;
}

bool preset_save(const processing_options *settings, const char *path, lf_output_mode mode,
                 lf_notifier notifier, lf_error *error)
{
    lf_output_file file;
    if (!lf_output_open(&file, path, mode, error))
        return false;
    if (settings->has_boxes)
        lf_warn(notifier, "a preset holds no boxes; give --box or --boxes again with it");
    json_t *document = preset_describe(settings, file.is_regular ? file.path : "", error);
    char *text = document ? json_dumps(document, JSON_INDENT(2) | JSON_REAL_PRECISION(15)) : NULL;
    if (document && !text)
        (void)lf_fail_memory(error);
    json_decref(document);
    AVBPrint whole;
    av_bprint_init(&whole, 0, AV_BPRINT_SIZE_UNLIMITED);
    // The file may be a terminal, and Jansson leaves DEL and the C1 controls as they are.
    lf_append_printable(&whole, text ? text : "", LF_MANY_LINES);
    av_bprint_chars(&whole, '\n', 1);
    const bool ok = text && (av_bprint_is_complete(&whole) || lf_fail_memory(error)) &&
                    lf_output_write(&file, whole.str, whole.len, error);
    av_bprint_finalize(&whole, NULL);
    free(text);
    return lf_output_close(&file, ok ? LF_OUTPUT_COMPLETE : LF_OUTPUT_DISCARD, error) && ok;
}
