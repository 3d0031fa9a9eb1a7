#include "window/files.h"

#include "settings/templates.h"
#include "window/state.h"

#include <libavformat/avformat.h>

bool add_filter_with(window *self, const char *filter, const char *value,
                     bool (*add)(window *self, const char *chain))
{
    AVBPrint chain;
    av_bprint_init(&chain, 0, AV_BPRINT_SIZE_UNLIMITED);
    lf_chain_describe_file(filter, &chain);
    if (value) {
        av_bprint_chars(&chain, '=', 1);
        av_bprint_escape(&chain, value, "=:,", AV_ESCAPE_MODE_BACKSLASH, 0);
    }
    const bool ok = add(self, chain.str);
    av_bprint_finalize(&chain, NULL);
    return ok;
}

static bool append(window *self, const char *chain)
{
    return SEND(self, "add-filter", chain);
}

// Tables are tried one after another, so it replaces that of the user's last lut.
static bool take_table(window *self, const char *path)
{
    const editable_chain *chain = &self->view->chain;
    for (int i = chain->count - 1; i >= 0; i--) {
        if (chain->entries[i].step.filter == lf_filter_find("lut") && !chain->entries[i].look)
            return SEND(self, "set-filter", place_of(i).text, "file", path) &&
                   SEND(self, "switch-filter", place_of(i).text, "on");
    }
    return add_filter_with(self, "lut", path, append);
}

bool take_file(window *self, const char *path, bool is_dropped)
{
    if (av_match_ext(path, "cl"))
        return add_filter_with(self, path, NULL, append);
    if (av_match_ext(path, "cube"))
        return take_table(self, path);
    if (av_match_ext(path, "json"))
        return SEND(self, "preset", path, "keep");
    return SEND(self, is_dropped && is_image_name(path) ? "template" : "open", path);
}
