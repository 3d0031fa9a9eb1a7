#include "cli/carried.h"

#include "cli/option_table.h"

bool hides_regions(const lf_chain *chain)
{
    bool found = false;
    for (const lf_step *step = chain->steps; step < chain->steps + chain->count; step++)
        found |=
            step->on > LF_ON_ALL && (step->filter->traits & (LF_HIDES | LF_COVERS | LF_FROM_USER));
    return found;
}

// A drone records its positions as subtitles, and a film's subtitles have the words that were
// bleeped.
lf_parts revealing_parts(const options *given, bool hides)
{
    return hides                           ? LF_PART_SUBTITLES | LF_PART_CHAPTERS | LF_PART_TAGS
           : given->sink.sound_edits.count ? LF_PART_SUBTITLES
                                           : 0;
}

lf_parts parts_to_leave_out(const options *given, bool hides)
{
    return (revealing_parts(given, hides) & ~given->kept) | given->dropped;
}

bool explain_left_out(const options *given, lf_parts left_out, char *text, size_t size)
{
    const lf_parts unasked = left_out & ~given->dropped;
    snprintf(text, size,
             "left out the input's %s, which could give away what is hidden; --keep %s copies them",
             name_parts(unasked, ", ").text, name_parts(unasked, ",").text);
    return unasked != 0;
}

void warn_of_missed_edits(const options *given, double start, double end, lf_notifier notifier)
{
    const lf_sound_edits *edits = &given->sink.sound_edits;
    for (int i = 0; i < edits->count; i++) {
        const lf_sound_edit *edit = &edits->items[i];
        if (edit->end <= start || edit->start >= end)
            lf_warn(notifier,
                    "the --%s from %g s lies outside the exported frames, which are at %g to %g s "
                    "of the input",
                    edit->is_bleep ? "bleep" : "silence", fmax(edit->start, 0), start, end);
    }
}
