// The two jobs of the built-in demo. Their filters are laid on as looks are, so that choosing a
// look takes them off.
#include "studio/commands/commands.h"

#include "cli/inputs.h"
#include "cli/messages.h"

static const look job_looks[] = {
    [DEMO_HEAVY] = {.name = "demo-heavy"}, [DEMO_LIGHT] = {.name = "demo-light"}};

bool studio_plays_plain_demo(const studio *self)
{
    const options *given = self->options.given;
    return options_want_demo_template(given) && !given->processing.chooses_chain &&
           self->view.input.serial == FIRST_INPUT;
}

static demo_job job_of_look(const editable_chain *chain)
{
    const char *name = look_in(chain);
    return name == job_looks[DEMO_HEAVY].name   ? DEMO_HEAVY
           : name == job_looks[DEMO_LIGHT].name ? DEMO_LIGHT
                                                : DEMO_NONE;
}

demo_job studio_demo_job(const studio *self)
{
    const editable_chain *chain = &self->setup.chain;
    const lf_detection_options *detection = &self->setup.settings.detection;
    const demo_job job = job_of_look(chain);
    bool is_unchanged =
        detection->templates.count == (job == DEMO_HEAVY) && !detection->search.kinds.wanted &&
        !lf_queries_find_anything(&detection->queries) && !self->setup.settings.boxes &&
        (job != DEMO_HEAVY || !detection->templates.items[0].is_cut);
    for (const chain_entry *entry = chain->entries; entry < chain->entries + chain->count; entry++)
        is_unchanged &= entry->on && (entry->look || (entry->step.filter->traits & LF_OUTLINES));
    return is_unchanged ? job : DEMO_NONE;
}

static bool start_job(studio *self, demo_job job, const lf_chain *steps, lf_error *error)
{
    studio_setup wanted = self->setup;
    editable_chain_init(&wanted.chain, steps);
    for (int i = 0; i < wanted.chain.count; i++)
        wanted.chain.entries[i].look = job_looks[job].name;
    lf_settings given;
    const bool ok = load_settings(self->options.given, self->options.hardware,
                                  &wanted.settings.format, warnings, &given, error) &&
                    (job == DEMO_LIGHT || switch_filter_on(&wanted.chain, "highlight", error));
    if (!ok || job == DEMO_LIGHT)
        lf_templates_free(&given.detection.templates);
    wanted.settings.detection = given.detection;
    return ok && studio_change(self, &wanted, error);
}

bool choose_demo_job(studio *self, command_call *call, lf_error *error)
{
    const char *name = call->arguments[0];
    if (name && strcmp(name, "heavy") != 0 && strcmp(name, "light") != 0)
        return lf_fail_usage(error, "demo takes heavy or light, not '%s'", name);
    const bool is_light =
        name ? strcmp(name, "light") == 0 : job_of_look(&self->setup.chain) == DEMO_HEAVY;
    const demo_job job = is_light ? DEMO_LIGHT : DEMO_HEAVY;
    lf_chain steps;
    // Another input may be opened while the look is read, and it must not lose what hides.
    return read_look(self, call, &job_looks[job], &steps, error) &&
           (studio_plays_plain_demo(self) ||
            lf_fail(error,
                    "the demo's jobs are for lumafuse without an input, filters or templates")) &&
           start_job(self, job, &steps, error);
}

bool leave_demo_job(studio *self, lf_error *error)
{
    if (studio_demo_job(self) != DEMO_NONE) {
        studio_setup wanted = self->setup;
        editable_chain_init(&wanted.chain, &(lf_chain){0});
        wanted.settings.detection.templates = (lf_templates){0};
        return studio_change(self, &wanted, error);
    }
    return job_of_look(&self->setup.chain) == DEMO_NONE ||
           apply_look(self, NULL, &(lf_chain){0}, error);
}
