// Turns the caller's options into processing settings, and opens their hardware and templates.
#include "state.h"

#include "settings/templates.h"

#include <libavutil/avstring.h>

static const option_spec *find_option(const char *name, lf_error *error)
{
    const option_spec *spec = name ? option_find(processing_table, name) : NULL;
    if (spec)
        return spec;
    char names[1024] = "";
    for (spec = processing_table; spec->help; spec++)
        if (spec->type)
            av_strlcatf(names, sizeof names, "%s%s", names[0] ? ", " : "", option_label(spec).text);
    (void)lf_fail_usage(error, "there is no option '%s'; the options are: %s", name ? name : "",
                        names);
    return NULL;
}

static bool take_option(processing_options *given, const lumafuse_option *option, lf_error *error)
{
    const option_spec *spec = find_option(option->name, error);
    const char *value = option->value;
    if (!spec)
        return false;
    if (spec->argument && !value)
        return lf_fail_usage(error, "%s takes %s", option_label(spec).text, spec->argument);
    if (option->picture && spec->type != &template_type)
        return lf_fail_usage(error, "only a template can be a picture, and not %s",
                             option_label(spec).text);
    return (!value || (value = lf_filter_store_keep(&given->store, value, strlen(value), error))) &&
           option_set(given, &given->uses, spec, value, error);
}

static bool take_picture(lumafuse_processor *self, const lumafuse_picture *picture,
                         template_entry *entry, lf_error *error)
{
    AVFrame *view = view_picture(picture, error);
    lf_frame_pool *pool = view && lf_list_reserve(&self->images, 1, error)
                              ? lf_frame_pool_create((lf_allocator){0}, error)
                              : NULL;
    AVFrame *image =
        pool ? import_frame(view, (import_needs){.has_chroma = true, .outlasts_view = true},
                            &self->hardware, pool, error)
             : NULL;
    if (image)
        entry->pixels = self->images.items[self->images.count++] = image;
    lf_frame_pool_destroy(&pool);
    av_frame_free(&view);
    return image != NULL;
}

bool load_templates_for(lumafuse_processor *self, enum AVColorSpace matrix, lf_error *error)
{
    if (matrix == self->matrix)
        return true;
    lf_templates loaded = {0};
    const bool ok =
        load_templates(&self->given.templates, &(lf_format){.matrix = matrix},
                       self->templates.count ? (lf_notifier){0} : self->notifier, &loaded, error);
    if (ok) {
        FFSWAP(lf_templates, loaded, self->templates);
        self->matrix = matrix;
    }
    lf_templates_free(&loaded);
    return ok;
}

static bool needs_chroma(const lumafuse_processor *self)
{
    bool needs = self->given.chooses_chain || processing_finds_kinds(&self->given);
    for (int i = 0; i < self->templates.count; i++) {
        const lf_search_options own =
            lf_template_options(&self->templates.items[i], &self->given.search);
        needs |= own.match_color || own.method == LF_SHAPE || lf_search_gives_corners(&own);
    }
    return needs;
}

static bool check_use(const processing_options *given, lf_notifier notifier, lf_error *error)
{
    const processing_run run = {.has_templates = given->templates.count > 0, .filters = true};
    if (!run.has_templates && !processing_finds_kinds(given) && !given->has_boxes &&
        lf_chain_covers_regions(&given->chain))
        return lf_fail_usage(error, "erase, on=hits and on=rest need a template, a box, or the "
                                    "option find or track");
    unmet_needs unmet = {0};
    find_unmet_needs(given, run, &unmet);
    for (const option_spec *spec = processing_table; spec->help; spec++)
        warn_if_idle(&given->uses, spec, why_idle(spec, &unmet), notifier);
    return true;
}

bool take_options(lumafuse_processor *self, const lumafuse_option *list, size_t count,
                  lf_error *error)
{
    processing_options *given = &self->given;
    *given = processing_defaults;
    for (size_t i = 0; i < count; i++)
        if (!take_option(given, &list[i], error))
            return false;
    if (!processing_complete(given, self->notifier, error) ||
        !check_use(given, self->notifier, error))
        return false;
    given->hardware.any_device = lf_chain_has_trait(&given->chain, LF_FROM_USER);
    if (!lf_hardware_open(&self->hardware, &given->hardware, error) ||
        !(self->pool = lf_frame_pool_create(lf_hardware_allocator(&self->hardware), error)))
        return false;
    template_entry *entry = given->templates.items;
    for (size_t i = 0; i < count; i++) {
        if (list[i].picture && !take_picture(self, list[i].picture, entry, error))
            return false;
        if (strcmp(list[i].name, "template") == 0)
            entry++;
    }
    const bool ok = load_templates_for(self, AVCOL_SPC_SMPTE170M, error);
    self->needs_chroma = needs_chroma(self);
    return ok;
}
