// Random settings come back the same from the printed command and from a preset. The values are
// made from the rows of the table, so a new row is tested without a change here.
#include "support.h"

#include "cli/option_table.h"
#include "cli/options.h"
#include "settings/presets.h"

#include <libavutil/avstring.h>
#include <unistd.h>
#include <wordexp.h>

static const char *const templates[] = {"logo.png", "it's a \"name\".png", "-{{max_hits}} $é.png"};
static const char *const other_files[] = {"boxes.csv", "preset.json"};
static char folder[] = "/tmp/lumafuse-settings-XXXXXX";

#define PICK(list) (list)[random_int(0, LF_COUNT(list) - 1)]

// It has up to six decimals, as many as a time keeps.
static double random_between(double low, double high)
{
    const double number = low + (high - low) * random_int(0, 1000000) / 1e6;
    return av_clipd(round(number * 1e6) / 1e6, ceil(low * 1e6) / 1e6, high);
}

static void append_word_of(AVBPrint *text, const char *list, const char *separator)
{
    char copy[256], *words[16], *rest = copy;
    int count = 0;
    av_strlcpy(copy, list, sizeof copy);
    while (rest)
        words[count++] = strsep(&rest, separator);
    av_bprintf(text, "%s", words[random_int(0, count - 1)]);
}

static void append_span(AVBPrint *text)
{
    const int open_end = random_int(0, 3);
    if (open_end != 0)
        av_bprintf(text, "%.6f", random_between(0, 50));
    av_bprintf(text, "-");
    if (open_end != 1)
        av_bprintf(text, "1:%09.6f", random_between(0, 59));
}

static void append_random_value(AVBPrint *text, const option_spec *spec)
{
    static const char *const chains[] = {"", "gray", "fill=pad=3,highlight=red:width=2",
                                         "gaussian=1.25:on=all,text='a, \"b\": c'"};
    const value_type *type = spec->type;
    const double first = random_between(spec->min, spec->max);
    if (type == &switch_type)
        av_bprintf(text, "%s", random_int(0, 1) ? "yes" : "no");
    else if (type == &chain_type)
        av_bprintf(text, "%s", PICK(chains));
    else if (strcmp(spec->name, "boxes") == 0)
        av_bprintf(text, "boxes.csv");
    else if (type == &text_type || type == &template_type || type == &texts_type)
        av_bprintf(text, "%s", PICK(templates));
    else if (type == &kinds_type)
        append_word_of(text, "nothing|faces|private|text,plates|ips, faces", "|");
    else if (type == &choice_type || type == &parts_type)
        append_word_of(text, spec->argument, "|,");
    else if (type == &int_type || type == &index_type || type == &int64_type)
        av_bprintf(text, "%.0f", first);
    else if (type == &real_type || type == &time_type)
        av_bprintf(text, "%.6f", first);
    else if (type == &range_type || type == &angles_type)
        av_bprintf(text, "%.6f:%.6f", first, random_between(first, spec->max));
    else if (type == &size_type || type == &rate_type)
        av_bprintf(text, "%d%c%d", random_int(1, 4000), type == &size_type ? 'x' : '/',
                   random_int(1, 1001));
    else if (type == &rect_type || type == &box_type || type == &target_type)
        av_bprintf(text, "%d,%d,%d,%d", random_int(type == &box_type ? -99 : 0, 99),
                   random_int(0, 99), random_int(1, 99), random_int(1, 99));
    else if (strcmp(spec->argument, "START-END") == 0)
        append_span(text);
    else
        fail_msg("no random value for --%s", spec->name);
    if (type == &target_type)
        av_bprintf(text, "@%.6f%s", random_between(50, 59), random_int(0, 1) ? "" : ":49.5-1:10");
    if (type == &box_type && random_int(0, 1)) {
        av_bprintf(text, "@");
        append_span(text);
    }
}

static void set_randomly(options *given, const option_spec *spec)
{
    AVBPrint text;
    av_bprint_init(&text, 0, AV_BPRINT_SIZE_AUTOMATIC);
    append_random_value(&text, spec);
    const char *value =
        lf_filter_store_keep(&given->processing.store, text.str, text.len, &test_error);
    assert_ok(value && options_set(given, spec, value, &test_error));
}

// The bleeps are printed by the row of the silences.
static bool has_trait(const option_spec *spec, unsigned traits)
{
    return (spec->traits & traits) ||
           (spec->type && (traits & IN_COMMAND) && strcmp(spec->name, "bleep") == 0);
}

// Sets some of the rows that have one of the traits, in any order. There is always a template.
static options random_options(unsigned traits)
{
    options given = options_default();
    processing_options *processing = &given.processing;
    const option_list all = all_options();
    set_randomly(&given, option_find(processing_table, "template"));
    for (int left = random_int(0, 3 * all.count); left > 0; left--) {
        const option_spec *spec = all.items[random_int(0, all.count - 1)];
        if (has_trait(spec, traits) && strcmp(spec->name, "preset") != 0 &&
            (spec->type->accumulates || !option_use_of(&processing->uses, spec)))
            set_randomly(&given, spec);
    }
    given.kept &= ~given.dropped;
    limit_keep_score(&processing->search);
    processing->tracking.disabled &= processing->queries.targets.count == 0;
    assert_ok(processing_complete(processing, (lf_notifier){0}, &test_error));
    return given;
}

static void assert_same_chain(const lf_chain *a, const lf_chain *b)
{
    assert_int_equal(a->count, b->count);
    for (int step = 0; step < a->count; step++) {
        assert_ptr_equal(a->steps[step].filter, b->steps[step].filter);
        for (int i = 0; lf_step_setting(&a->steps[step], i); i++) {
            char first[LF_SETTING_LENGTH], second[LF_SETTING_LENGTH];
            assert_string_equal(lf_step_text(&a->steps[step], i, first),
                                lf_step_text(&b->steps[step], i, second));
        }
    }
}

static bool are_same_templates(const template_entries *a, const template_entries *b)
{
    bool same = a->count == b->count;
    for (int i = 0; same && i < a->count; i++)
        same = strcmp(a->items[i].path, b->items[i].path) == 0 &&
               lf_own_options_equal(&a->items[i].own, &b->items[i].own);
    return same;
}

static bool are_same_boxes(const lf_boxes *a, const lf_boxes *b)
{
    bool same = a->items.count == b->items.count;
    for (int i = 0; same && i < a->items.count; i++) {
        const lf_box *one = &a->items.items[i], *other = &b->items.items[i];
        same = memcmp(&one->region.bounds, &other->region.bounds, sizeof(lf_rect)) == 0 &&
               one->time == other->time && one->end == other->end;
    }
    return same;
}

static bool are_same_edits(const lf_sound_edits *a, const lf_sound_edits *b)
{
    bool same = a->count == b->count;
    for (int i = 0; same && i < a->count; i++)
        same = a->items[i].start == b->items[i].start && a->items[i].end == b->items[i].end &&
               a->items[i].is_bleep == b->items[i].is_bleep;
    return same;
}

// It compares the fields themselves, so that a formatter that loses something cannot hide that.
static bool are_same(const option_spec *spec, const void *a, const void *b)
{
    if (spec->type == &text_type) {
        const char *one = *(const char *const *)a, *other = *(const char *const *)b;
        return one && other ? strcmp(one, other) == 0 : one == other;
    }
    if (spec->type == &template_type)
        return are_same_templates(a, b);
    if (spec->type == &texts_type)
        return lf_texts_are_among(a, b) && lf_texts_are_among(b, a);
    if (spec->type == &target_type)
        return lf_targets_begin(a, b) && lf_targets_begin(b, a);
    if (spec->type == &box_type)
        return are_same_boxes(a, b);
    if (spec->argument && strcmp(spec->argument, "START-END") == 0)
        return are_same_edits(a, b);
    return spec->type == &chain_type ||
           memcmp(a, b, spec->type == &size_type ? 2 * spec->size : spec->size) == 0;
}

static void assert_same(const options *a, const options *b, unsigned traits, const char *context)
{
    const option_list all = all_options();
    for (int i = 0; i < all.count; i++) {
        const option_spec *spec = all.items[i];
        if (has_trait(spec, traits) &&
            !are_same(spec, (const char *)a + spec->offset, (const char *)b + spec->offset))
            fail_msg("--%s differs after %s", spec->name, context);
    }
    assert_same_chain(&a->processing.chain, &b->processing.chain);
}

static void the_printed_command_gives_the_same_settings(void **state)
{
    (void)state;
    for (int round = 0; round < rounds(300); round++) {
        seed_random((unsigned)round);
        options given = random_options(IN_COMMAND), parsed;
        lf_input_options *input = &given.processing.source.input;
        input->path = random_int(0, 1) ? "/dev/video0" : "my clip.mp4";
        // The command leaves out these, where they have no effect.
        if (!lf_input_is_captured(input))
            given.microphone = NULL;
        lf_kind_options *kinds = &given.processing.search.kinds;
        if (!processing_finds_faces(&given.processing))
            *kinds = (lf_kind_options){.wanted = kinds->wanted};
        AVBPrint line;
        av_bprint_init(&line, 0, AV_BPRINT_SIZE_UNLIMITED);
        av_bprintf(&line, "lumafuse");
        describe_as_options(&given, &line);
        wordexp_t words;
        assert_int_equal(wordexp(line.str, &words, WRDE_NOCMD | WRDE_UNDEF), 0);
        assert_ok(options_parse(&parsed, (int)words.we_wordc, words.we_wordv, (lf_notifier){0},
                                &test_error));
        assert_string_equal(parsed.processing.source.input.path, input->path);
        assert_same(&given, &parsed, IN_COMMAND, line.str);
        options_free(&parsed);
        options_free(&given);
        wordfree(&words);
        av_bprint_finalize(&line, NULL);
    }
}

static void give_own_settings(template_entry *entry, const lf_search_options *general)
{
    options other = random_options(IN_PRESET);
    lf_own_options *own = &entry->own;
    for (int i = 0; i < LF_OWN_SETTINGS; i++) {
        const lf_own_setting *setting = &lf_own_settings[i];
        const char *value = (const char *)&other.processing.search + setting->offset;
        // Zeros stand for a value that is left open, but for these two.
        const bool may_be_zero = setting->offset == offsetof(lf_search_options, method) ||
                                 setting->offset == offsetof(lf_search_options, perspective);
        own->has[i] = random_int(0, 1) &&
                      (may_be_zero || memcmp(value, &(lf_search_options){0}, setting->size) != 0);
        if (own->has[i])
            memcpy((char *)&own->values + setting->offset, value, setting->size);
    }
    const lf_search_options applied = lf_own_options_apply(own, general);
    own->values.keep_score = fmin(own->values.keep_score, lf_min_score(&applied));
    options_free(&other);
}

static void a_preset_gives_the_same_settings(void **state)
{
    (void)state;
    for (int round = 0; round < rounds(300); round++) {
        seed_random((unsigned)round);
        options given = random_options(IN_PRESET | SHAPES_PRESET), loaded = options_default();
        processing_options *saved = &given.processing;
        for (int i = 0; i < saved->templates.count; i++)
            if (random_int(0, 1))
                give_own_settings(&saved->templates.items[i], &saved->search);
        assert_ok(
            preset_save(saved, "preset.json", LF_OUTPUT_REPLACE, (lf_notifier){0}, &test_error));
        assert_ok(preset_load(&loaded.processing, "preset.json", &test_error));
        char context[32];
        snprintf(context, sizeof context, "round %d", round);
        assert_same(&given, &loaded, IN_PRESET | SHAPES_PRESET, context);
        assert_int_equal(loaded.processing.chooses_chain, saved->chooses_chain);
        options_free(&loaded);
        options_free(&given);
    }
}

static void a_front_end_spells_the_settings_in_messages(void **state)
{
    (void)state;
    static const char advice[] = "raise {{max_hits}}, add {{overwrite}}, or see {name} and {{";
    assert_string_equal(lf_spell_settings(advice).text,
                        "raise max_hits, add overwrite, or see {name} and {{");
    lf_set_setting_speller(spell_as_flag);
    assert_string_equal(lf_spell_settings(advice).text,
                        "raise --max-hits, add -y, or see {name} and {{");
    options given = options_default();
    assert_false(
        options_set(&given, option_find(processing_table, "max_hits"), "{{hold}}", &test_error));
    assert_string_equal(test_error.message,
                        "--max-hits takes a whole number from 1 to 1000000, not '{{hold}}'");
}

static int write_file(const char *name, const char *text)
{
    FILE *file = fopen(name, "we");
    return !file || (fputs(text, file) < 0) + (fclose(file) != 0);
}

static int make_files(void **state)
{
    (void)state;
    int failures = !mkdtemp(folder) || chdir(folder) != 0 ||
                   write_file("boxes.csv", "time,x,y,w,h\n1,2,3,4,5\n");
    for (int i = 0; !failures && i < LF_COUNT(templates); i++)
        failures = write_file(templates[i], "");
    return failures;
}

static int remove_files(void **state)
{
    (void)state;
    for (int i = 0; i < LF_COUNT(templates); i++)
        unlink(templates[i]);
    for (int i = 0; i < LF_COUNT(other_files); i++)
        unlink(other_files[i]);
    return rmdir(folder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_printed_command_gives_the_same_settings),
        cmocka_unit_test(a_preset_gives_the_same_settings),
        cmocka_unit_test(a_front_end_spells_the_settings_in_messages),
    };
    return cmocka_run_group_tests(tests, make_files, remove_files);
}
