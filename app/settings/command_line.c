#include "settings/command_line.h"

#include "core/text.h"

static bool is_printable(const char *word)
{
    AVBPrint shown;
    av_bprint_init(&shown, 0, AV_BPRINT_SIZE_COUNT_ONLY);
    lf_append_printable(&shown, word, LF_ONE_LINE);
    return shown.len == strlen(word);
}

// In $'...', the shell turns escapes back into the bytes.
static void append_escaped_word(AVBPrint *line, const char *word)
{
    av_bprintf(line, " $'");
    for (const uint8_t *byte = (const uint8_t *)word; *byte; byte++)
        av_bprintf(line, *byte < ' ' || *byte > '~' || strchr("'\\", *byte) ? "\\x%02x" : "%c",
                   *byte);
    av_bprint_chars(line, '\'', 1);
}

void append_shell_word(AVBPrint *line, const char *word)
{
    if (!is_printable(word)) {
        append_escaped_word(line, word);
        return;
    }
    const bool plain =
        word[0] &&
        !word[strspn(word,
                     "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/")];
    av_bprintf(line, " %s", plain ? "" : "'");
    for (; *word; word++)
        av_bprintf(line, *word == '\'' ? "'\\'%c" : "%c", *word);
    av_bprint_chars(line, '\'', !plain);
}

typedef struct {
    AVBPrint *line;
    unsigned skipped;
} command_writer;

static void append_option(void *user, const option_spec *spec, const char *text)
{
    const command_writer *self = user;
    if (spec->needs & self->skipped)
        return;
    if (spec->letter)
        av_bprintf(self->line, " -%c", spec->letter);
    else
        av_bprintf(self->line, " --%s", spec->name);
    // Every switch is off by default, so one that gets here is on.
    if (spec->argument)
        append_shell_word(self->line, text);
}

void append_options(AVBPrint *line, const option_spec *table, const void *owner,
                    const void *defaults, unsigned skipped)
{
    format_options(table, owner, defaults, IN_COMMAND, 0,
                   (value_sink){append_option, &(command_writer){line, skipped}});
}

void append_processing(AVBPrint *line, const processing_options *settings)
{
    const lf_input_options *input = &settings->source.input;
    const bool is_demo = input->data != NULL, finds_faces = processing_finds_faces(settings);
    // A name that begins with a dash would be taken for an option.
    char path[PATH_MAX + 2];
    snprintf(path, sizeof path, "%s%s", input->path[0] == '-' && input->path[1] ? "./" : "",
             input->path);
    if (!is_demo)
        append_shell_word(line, path);
    AVBPrint chain;
    av_bprint_init(&chain, 0, AV_BPRINT_SIZE_UNLIMITED);
    lf_chain_describe(&settings->chain, &chain);
    processing_options current = *settings;
    current.chain_text = chain.str;
    current.boxes_path = settings->boxes.path;
    limit_keep_score(&current.search);
    const bool searches =
        settings->templates.count > 0 || processing_finds_kinds(settings) || is_demo;
    append_options(line, processing_table, &current, &processing_defaults,
                   (searches ? 0 : NEEDS(SEARCH)) | (finds_faces ? 0 : NEEDS(FACES)));
    av_bprint_finalize(&chain, NULL);
}
