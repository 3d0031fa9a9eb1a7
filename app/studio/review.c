#include "studio/review.h"

enum { MOST_UNUSED_SEARCHES = 32 };

static void destroy_search(stored_search *own)
{
    lf_templates_free(&own->wanted.detection.templates);
    layer_free(&own->found);
    layer_free(&own->early);
    free(own);
}

void review_free(review *self)
{
    for (int i = 0; i < self->stored.count; i++)
        destroy_search(self->stored.items[i]);
    free((void *)self->stored.items);
    free(self->edits.items);
    outcome_release(&self->plan.outcome);
    *self = (review){0};
}

// It is added if it is new.
static stored_search *find_search(review *self, const file_search *wanted, lf_error *error)
{
    for (int i = 0; i < self->stored.count; i++)
        if (searches_are_equal(&self->stored.items[i]->wanted, wanted))
            return self->stored.items[i];
    stored_search *added = lf_alloc(1, sizeof *added, error);
    if (!added)
        return NULL;
    added->is_queued = true;
    if (copy_search(&added->wanted, wanted, error) && lf_list_push(&self->stored, added, error))
        return added;
    destroy_search(added);
    return NULL;
}

bool review_make_plan(review *self, const lf_settings *settings, review_plan *plan, lf_error *error)
{
    *plan = (review_plan){.stored_before = self->stored.count};
    if (!self->is_on)
        return true;
    const layer *layers[MOST_SEARCHES], *early[MOST_SEARCHES];
    bool is_same = !self->is_stale && self->plan.outcome;
    for (file_search wanted; search_of(settings, plan->count, &wanted); plan->count++) {
        stored_search *own = plan->searches[plan->count] = find_search(self, &wanted, error);
        if (!own)
            return false;
        layers[plan->count] = &own->found;
        early[plan->count] = &own->early;
        is_same &= own == self->plan.searches[plan->count];
    }
    const outcome_parts parts = {layers,
                                 plan->count,
                                 self->edits.items,
                                 self->edits.count,
                                 self->source.start,
                                 self->source.duration,
                                 early};
    plan->outcome = is_same && plan->count == self->plan.count ? outcome_retain(self->plan.outcome)
                                                               : outcome_create(&parts, error);
    return plan->outcome != NULL;
}

// The texts of its new searches may be freed with the command that asked for them.
void review_drop_plan(review *self, review_plan *plan)
{
    while (self->stored.count > plan->stored_before)
        destroy_search(self->stored.items[--self->stored.count]);
    outcome_release(&plan->outcome);
}

stored_search *find_in_plan(const review_plan *plan, const file_search *wanted)
{
    for (int i = 0; i < plan->count; i++)
        if (searches_are_equal(&plan->searches[i]->wanted, wanted))
            return plan->searches[i];
    return NULL;
}

void review_adopt_plan(review *self, const review_plan *plan)
{
    outcome_release(&self->plan.outcome);
    self->plan = *plan;
    self->is_stale = false;
    int kept = 0, excess = self->stored.count - plan->count - MOST_UNUSED_SEARCHES;
    for (int i = 0; i < self->stored.count; i++) {
        stored_search *own = self->stored.items[i];
        if (excess > 0 && !find_in_plan(plan, &own->wanted)) {
            destroy_search(own);
            excess--;
        } else {
            self->stored.items[kept++] = own;
        }
    }
    self->stored.count = kept;
}

bool review_take_layers(review *self, const lf_settings *settings, layer *layers, int count,
                        lf_error *error)
{
    int index = 0;
    file_search wanted;
    for (; index < count && search_of(settings, index, &wanted); index++) {
        stored_search *own = find_search(self, &wanted, error);
        if (!own)
            return false;
        FFSWAP(layer, own->found, layers[index]);
        own->is_queued = !own->found.is_complete;
    }
    return (index == count && !search_of(settings, index, &wanted)) ||
           lf_fail(error, "the project's searches do not match its settings");
}

bool plan_is_complete(const review_plan *plan)
{
    bool is_complete = plan->outcome != NULL;
    for (int i = 0; i < plan->count; i++)
        is_complete &= plan->searches[i]->found.is_complete;
    return is_complete;
}

const char *plan_failure(const review_plan *plan)
{
    for (int i = 0; i < plan->count; i++)
        if (plan->searches[i]->failure[0])
            return plan->searches[i]->failure;
    return NULL;
}
