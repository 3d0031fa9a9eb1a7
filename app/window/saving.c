// Keeps what the window is set to: as a command, or as a preset.
#include "window/player.h"

#include "cli/presets.h"

#include <unistd.h>

void unused_name(char path[PATH_MAX], const char *stem, const char *extension)
{
    int number = 0;
    do
        snprintf(path, PATH_MAX, "%.4000s-%04d.%s", stem, ++number, extension);
    while (access(path, F_OK) == 0);
}

// Quoted for the shell where it has to be.
static void add_word(AVBPrint *line, const char *option, const char *word)
{
    const bool plain =
        word[0] &&
        !word[strspn(word,
                     "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/")];
    av_bprintf(line, "%s %s", option, plain ? "" : "'");
    for (; *word; word++)
        av_bprintf(line, *word == '\'' ? "'\\'%c" : "%c", *word);
    av_bprint_chars(line, '\'', !plain);
}

typedef struct {
    const char *items[LF_MAX_TEMPLATES];
    int count;
} template_paths;

// Saves the dragged templates under names that begin with `stem`.
static bool list_templates(player *self, const char *stem, template_paths *paths, lf_error *error)
{
    paths->count = 0;
    for (int i = 0; i < self->recipe.templates.count; i++) {
        lf_template *image = &self->recipe.templates.items[i];
        if (self->cut_outs[i]) {
            char path[PATH_MAX];
            unused_name(path, stem, "png");
            if (!lf_save_image(self->cut_outs[i], path, error) ||
                !lf_template_rename(image, path, error))
                return false;
            av_frame_free(&self->cut_outs[i]);
        }
        // The demo brings its own template along.
        if (self->given->source.input.path || access(image->name, F_OK) == 0)
            paths->items[paths->count++] = image->name;
    }
    return true;
}

static void add_search(AVBPrint *line, const lf_search_options *search, const options *given)
{
    const lf_follow_options *follow = &given->follow;
    const lf_rect region = search->region;
    av_bprintf(line, "%s --min-score %g", search->method == LF_SSD ? " --method ssd" : "",
               search->min_score);
    if (search->scales[0] > 0)
        av_bprintf(line, " --scales %g:%g", search->scales[0], search->scales[1]);
    if (region.w)
        av_bprintf(line, " --region %d,%d,%d,%d", region.x, region.y, region.w, region.h);
    if (search->max_hits != LF_DEFAULT_MAX_HITS)
        av_bprintf(line, " --max-hits %d", search->max_hits);
    if (follow->keep_score > 0)
        av_bprintf(line, " --keep-score %g", fmin(follow->keep_score, search->min_score));
    if (follow->hold != LF_DEFAULT_HOLD || follow->lead != LF_DEFAULT_LEAD)
        av_bprintf(line, " --hold %g --lead %g", follow->hold, follow->lead);
    av_bprintf(line, "%s%s%s", search->match_color ? " --match-color" : "",
               follow->disabled ? " --no-follow" : "", given->all_boxes ? " --all-boxes" : "");
}

static void add_input(AVBPrint *line, const lf_source_options *source)
{
    const lf_input_options *input = &source->input;
    if (!input->data)
        add_word(line, "", input->path);
    if (input->format)
        add_word(line, " --input-format", input->format);
    if (input->width)
        av_bprintf(line, " --size %dx%d", input->width, input->height);
    if (input->fps.num)
        av_bprintf(line, " --fps %d/%d", input->fps.num, input->fps.den);
    if (source->stream)
        av_bprintf(line, " --stream %d", source->stream - 1);
    if (source->start > 0)
        av_bprintf(line, " --start %.6f", source->start);
    if (source->duration > 0)
        av_bprintf(line, " --duration %.6f", source->duration);
    av_bprintf(line, "%s", source->deinterlace ? " --deinterlace" : "");
}

void player_print_command(player *self)
{
    template_paths paths;
    lf_error error;
    if (!list_templates(self, "template", &paths, &error)) {
        player_tell(self, "%s", error.message);
        return;
    }
    lf_chain chain = rack_as_set(&self->rack);
    lf_chain_settle(&chain, self->recipe.templates.count > 0);
    AVBPrint filters, line;
    av_bprint_init(&filters, 0, AV_BPRINT_SIZE_UNLIMITED);
    av_bprint_init(&line, 0, AV_BPRINT_SIZE_UNLIMITED);
    lf_chain_describe(&chain, &filters);
    add_input(&line, &self->playback.options);
    for (int i = 0; i < paths.count; i++)
        add_word(&line, " -t", paths.items[i]);
    add_word(&line, " -f", filters.str);
    if (self->recipe.templates.count > 0)
        add_search(&line, &self->recipe.search, self->given);
    const bool still = self->playback.source && lf_source_describe(self->playback.source)->is_still;
    printf("lumafuse%s -o out.%s\n", line.str, still ? "png" : "mp4");
    fflush(stdout);
    player_tell(self, "the export command is in the terminal");
    av_bprint_finalize(&line, NULL);
    av_bprint_finalize(&filters, NULL);
}

bool player_write_preset(player *self)
{
    const char *path = self->given->new_preset_path;
    char numbered[PATH_MAX], stem[PATH_MAX];
    unused_name(numbered, "lumafuse", "json");
    path = path ? path : numbered;
    const char *slash = strrchr(path, '/');
    snprintf(stem, sizeof stem, "%.*stemplate", slash ? (int)(slash - path) + 1 : 0, path);
    template_paths paths;
    lf_error error;
    options settings = *self->given;
    settings.chain = rack_as_set(&self->rack);
    settings.chooses_chain = true;
    settings.search = self->recipe.search;
    const bool listed = list_templates(self, stem, &paths, &error);
    settings.templates.items = paths.items;
    settings.templates.count = paths.count;
    // A file named by --save-preset is the one that was written at the start.
    const bool ok =
        listed &&
        preset_save(&settings, path, path == numbered ? LF_OUTPUT_NEW : LF_OUTPUT_REPLACE, &error);
    player_announce(self, "%s%s", ok ? "saved " : "", ok ? path : error.message);
    return ok;
}
