// From the user's options to those of the command line, with their hardware and templates.
#include "state.h"

#include "settings/idle_options.h"
#include "settings/templates.h"

#include <libavutil/avstring.h>

static const option_spec *find_option(const char *name, lf_error *error)
{
    // Beside those that a preset has.
    static const char *const others =
        "filters,template,spare,models,box,boxes,preset,start,duration,frames,stream,deinterlace,"
        "size,fps,"
        "input-format,backend,device,hwaccel,threads,simd,gpu-instructions,no-fuse";
    char names[512] = "";
    for (const option_spec *spec = option_specs; spec < option_specs + option_count; spec++) {
        if (!spec->parse || !(spec->in_preset || av_match_name(spec->name, others)))
            continue;
        if (name && strcmp(spec->name, name) == 0)
            return spec;
        av_strlcatf(names, sizeof names, "%s%s", names[0] ? ", " : "", spec->name);
    }
    (void)lf_fail_usage(error, "there is no option '%s'; the options are: %s", name ? name : "",
                        names);
    return NULL;
}

static bool take_option(options *given, const lumafuse_option *option, lf_error *error)
{
    const option_spec *spec = find_option(option->name, error);
    const char *value = option->value;
    if (!spec)
        return false;
    if (spec->argument && !value)
        return lf_fail_usage(error, "--%s takes %s", spec->name, spec->argument);
    if (option->picture && spec->parse != parse_template)
        return lf_fail_usage(error, "only a template can be a picture, and not --%s", spec->name);
    return (!value || (value = lf_filter_store_keep(&given->store, value, strlen(value), error))) &&
           options_set(given, spec, value, error);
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
    bool needs = self->given.chooses_chain || self->given.search.faces.is_on;
    for (int i = 0; i < self->templates.count; i++) {
        const lf_search_options own =
            lf_template_options(&self->templates.items[i], &self->given.search);
        needs |= own.match_color || own.method == LF_SHAPE || lf_search_gives_corners(&own);
    }
    return needs;
}

bool take_options(lumafuse_processor *self, const lumafuse_option *list, size_t count,
                  lf_error *error)
{
    options *given = &self->given;
    *given = options_default();
    // Without an input, these would be the demo's.
    given->source.input.path = "frames";
    given->headless = true;
    for (size_t i = 0; i < count; i++)
        if (!take_option(given, &list[i], error))
            return false;
    if (!options_complete(given, self->notifier, error))
        return false;
    if (!given->chooses_chain)
        given->chain.count = 0;
    warn_of_idle_options(given, self->notifier);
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
