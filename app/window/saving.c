#include "window/player.h"

#include "messages.h"

#include <libavutil/bprint.h>
#include <unistd.h>

enum { NAME_LENGTH = 64 };

static void unused_name(char path[NAME_LENGTH], const char *stem)
{
    int number = 0;
    do
        snprintf(path, NAME_LENGTH, "%s-%04d.png", stem, ++number);
    while (access(path, F_OK) == 0);
}

void player_save_picture(player *self)
{
    char path[NAME_LENGTH];
    unused_name(path, "lumafuse");
    // The CPU's bytes are the same as the device's, and are in host memory.
    prepared *cpu = &self->sides[SIDE_CPU].running;
    if (!self->playback.frame || !side_can_run(&self->sides[SIDE_CPU], &self->recipe))
        return;
    AVFrame *output = NULL;
    lf_frame_times times;
    lf_error error;
    lf_lane_begin(&cpu->lane, self->playback.frame);
    if (lf_lane_apply(&cpu->lane, &cpu->recipe.plan.chain, &self->boxes, NULL, &error) &&
        lf_lane_finish(&cpu->lane, &output, &times, &error) &&
        lf_save_image(output, path, &error)) {
        say("saved %s", path);
        player_tell(self, "saved %s", path);
    } else {
        say("%s", error.message);
        player_tell(self, "%s", error.message);
    }
    av_frame_free(&output);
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

static bool add_templates(player *self, AVBPrint *line, lf_error *error)
{
    for (int i = 0; i < self->recipe.templates.count; i++) {
        lf_template *image = &self->recipe.templates.items[i];
        if (self->cut_outs[i]) {
            char path[NAME_LENGTH];
            unused_name(path, "template");
            if (!lf_save_image(self->cut_outs[i], path, error) ||
                !lf_template_rename(image, path, error))
                return false;
            av_frame_free(&self->cut_outs[i]);
        }
        // The demo brings its own template along.
        if (!self->playback.options.input.data || access(image->name, F_OK) == 0)
            add_word(line, " -t", image->name);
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
    if (search->max_hits != DEFAULT_MAX_HITS)
        av_bprintf(line, " --max-hits %d", search->max_hits);
    if (follow->keep_score > 0)
        av_bprintf(line, " --keep-score %g", fmin(follow->keep_score, search->min_score));
    if (follow->hold != DEFAULT_HOLD || follow->lead != DEFAULT_LEAD)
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
    AVBPrint chain, line;
    av_bprint_init(&chain, 0, AV_BPRINT_SIZE_UNLIMITED);
    lf_chain_describe(&self->recipe.plan.chain, &chain);
    av_bprint_init(&line, 0, AV_BPRINT_SIZE_UNLIMITED);
    add_input(&line, &self->playback.options);
    lf_error error;
    if (add_templates(self, &line, &error)) {
        add_word(&line, " -f", chain.str);
        if (self->recipe.templates.count > 0)
            add_search(&line, &self->recipe.search, self->given);
        const bool still =
            self->playback.source && lf_source_describe(self->playback.source)->is_still;
        printf("lumafuse%s -o out.%s\n", line.str, still ? "png" : "mp4");
        fflush(stdout);
        player_tell(self, "the export command is in the terminal");
    } else {
        player_tell(self, "%s", error.message);
    }
    av_bprint_finalize(&line, NULL);
    av_bprint_finalize(&chain, NULL);
}
