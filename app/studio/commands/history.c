// Undo and redo, by snapshots of all that the user has chosen.
#include "studio/commands/commands.h"

#include "cli/messages.h"
#include "core/clock.h"

enum { MOST_UNDO_STEPS = 200 };

// The steps of a slider that come within this time of each other are undone together.
static const double merging_ms = 1000;

struct undo_step {
    studio_setup setup; // it owns the templates
    lf_boxes boxes;
    edits edits;
};

void undo_step_destroy(undo_step **pointer)
{
    undo_step *self = *pointer;
    if (!self)
        return;
    lf_templates_free(&self->setup.settings.detection.templates);
    lf_boxes_free(&self->boxes);
    free(self->edits.items);
    free(self);
    *pointer = NULL;
}

undo_step *undo_step_create(const studio *owner, lf_error *error)
{
    undo_step *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->setup = owner->setup;
    if (!own_templates(&self->setup, error) ||
        !lf_boxes_copy(&self->boxes, &owner->boxes.current, error) ||
        !lf_list_append(&self->edits, &owner->review.edits, error))
        undo_step_destroy(&self);
    return self;
}

static void clear(undo_steps *list)
{
    while (list->count > 0)
        undo_step_destroy(&list->items[--list->count]);
}

void history_free(history *self)
{
    clear(&self->earlier);
    clear(&self->later);
    free((void *)self->earlier.items);
    free((void *)self->later.items);
    *self = (history){.changes = self->changes + 1};
}

void history_add(history *self, undo_step **before, const void *slider)
{
    const double now = lf_now_ms();
    const bool merges =
        slider && slider == self->last_slider && now < self->changed_ms + merging_ms;
    self->changes++;
    self->last_slider = slider;
    self->changed_ms = now;
    clear(&self->later);
    if (self->earlier.count == MOST_UNDO_STEPS)
        undo_step_destroy(&(undo_step *){lf_list_shift(&self->earlier)});
    if (!merges && lf_list_push(&self->earlier, *before, &(lf_error){0}))
        *before = NULL;
}

// The format and the backend are no part of the user's work.
static bool restore(studio *self, undo_step *target, lf_error *error)
{
    studio_setup wanted = target->setup;
    wanted.settings.format = self->setup.settings.format;
    wanted.settings.backend = self->setup.settings.backend;
    if (self->review.is_on)
        wanted.settings.spared.count = 0;
    const lf_chain chain = editable_chain_as_set(&wanted.chain);
    if (!lf_chain_prepare_assets(&chain, &wanted.settings.format, warnings, error) ||
        !own_templates(&wanted, error))
        return false;
    const bool boxes_differ = target->boxes.edition != self->boxes.current.edition;
    FFSWAP(edits, self->review.edits, target->edits);
    self->review.is_stale = true;
    const bool ok =
        boxes_differ
            ? change_with_boxes(self, &wanted, wanted.settings.boxes ? &target->boxes : NULL, error)
            : studio_change(self, &wanted, error);
    if (!ok)
        FFSWAP(edits, self->review.edits, target->edits);
    return ok;
}

static bool travel(studio *self, undo_steps *from, undo_steps *to, lf_error *error)
{
    undo_step *present = lf_list_reserve(to, 1, error) ? undo_step_create(self, error) : NULL;
    if (!present || !restore(self, from->items[from->count - 1], error)) {
        undo_step_destroy(&present);
        return false;
    }
    undo_step_destroy(&from->items[--from->count]);
    to->items[to->count++] = present;
    self->history.changes++;
    self->history.last_slider = NULL;
    self->history.changed_ms = lf_now_ms();
    return true;
}

bool undo(studio *self, command_call *call, lf_error *error)
{
    (void)call;
    history *own = &self->history;
    return (own->earlier.count > 0 || lf_fail(error, "there is nothing to undo")) &&
           travel(self, &own->earlier, &own->later, error);
}

bool redo(studio *self, command_call *call, lf_error *error)
{
    (void)call;
    history *own = &self->history;
    return (own->later.count > 0 || lf_fail(error, "there is nothing to redo")) &&
           travel(self, &own->later, &own->earlier, error);
}
