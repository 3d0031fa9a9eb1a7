// What is made of lines that have been read, and which pixels have to be read again.
#include "support.h"

#include "detect/plate/plates.h"
#include "detect/text/changes.h"
#include "detect/text/matching.h"

enum { PITCH = 8, HEIGHT = 16, ROW = 18, LONGEST = 1024, PRIVATE = (1 << LF_TEXT_WORD) - 1 };

// A monospaced line for each row of the text, and for each part of a row between two tabs.
static lf_page *page_of(const char *text)
{
    lf_page *page = lf_page_create(&test_error);
    for (int row = 0, column = 0; *text; text += *text != '\0') {
        lf_character characters[LONGEST];
        const int count = (int)strcspn(text, "\n\t");
        for (int i = 0; i < count; i++)
            characters[i] = (lf_character){(uint8_t)text[i], PITCH * ((float)i + 0.5f), 1};
        const lf_text_line line = {
            {(float)(column * PITCH), (float)(row * ROW), 1, 0, (float)(count * PITCH), HEIGHT},
            .reading = lf_reading_create(characters, count, &test_error)};
        assert_ok(lf_list_push(&page->lines, line, &test_error));
        text += count;
        row += *text == '\n';
        column = *text == '\n' ? 0 : column + count + 12;
    }
    return page;
}

// The text with brackets round what is covered.
static void describe(char *result, const char *text, const lf_text_matches *matches)
{
    for (int line = 0, index = 0;; text++, index++) {
        for (int i = 0; i < matches->count; i++) {
            const lf_text_span span = matches->items[i].span;
            if (span.line == line && (span.first == index || span.end == index))
                *result++ = span.first == index ? '[' : ']';
        }
        if (!(*result++ = *text))
            return;
        line += strchr("\n\t", *text) != NULL;
        index = strchr("\n\t", *text) ? -1 : index;
    }
}

// With `is_typed`, the brackets are round what may yet become a match at the end of the last line.
static void assert_covers(unsigned kinds, const lf_queries *queries, bool is_typed,
                          const char *expected)
{
    char text[LONGEST], *end = text, result[2 * LONGEST];
    for (const char *rest = expected; (*end = *rest); rest++)
        end += *rest != '[' && *rest != ']';
    lf_page *page = page_of(text);
    int carets[LONGEST] = {0};
    carets[page->lines.count - 1] = page->lines.items[page->lines.count - 1].reading->count;
    lf_text_matcher matcher;
    lf_text_choice choice = {0};
    assert_ok(lf_text_matcher_init(&matcher, kinds, queries, &test_error));
    assert_ok(lf_match_page(&matcher, page, is_typed ? carets : NULL, &choice, &test_error));
    describe(result, text, is_typed ? &choice.unfinished : &choice.matches);
    assert_string_equal(result, expected);
    lf_text_choice_free(&choice);
    lf_text_matcher_free(&matcher);
    lf_page_release(&page);
}

static const lf_queries no_queries;

static void assert_private(const char *const *cases)
{
    for (; *cases; cases++)
        assert_covers(PRIVATE, &no_queries, false, *cases);
}

#define PRIVATE_CASES(...) assert_private((const char *const[]){__VA_ARGS__, NULL})

static void addresses_and_numbers(void **state)
{
    (void)state;
    PRIVATE_CASES("Write to [ann.lee+x@mail.example.org], or not.", "to [ann @example.com] now",
                  "[ann@example. com]", "Owner: [ann.lee@exa]", "Owner: [ann.lee@exam...]",
                  "call [+49 30 1234567] today", "[(555) 010-4477]", "[555.010.4477]",
                  "[555-O1O-4477]", "[0800 123 456]", "[020 7946 0018]", "Tel: [12 34 56 78]",
                  "[4111 1111 1111 1111]", "[4111111111111111]", "[3782 822463 10005]",
                  "[4111 1111 1111 1117]", "[41111111111X1111]", "[4lll 1111 1111 1111]",
                  "at [192.168.0.12]:8080", "[l92.168.O.12]", "[10.0. 0.1]",
                  "[2001:db8:85a3:0:0:8a2e:370:7334]", "via [fe80::1ff:fe23:4567] dev");
}

static void secrets(void **state)
{
    (void)state;
    PRIVATE_CASES("DB_PASSWORD=[hunter2]", "\"password\": \"[correct horse]\",",
                  "Password\t[Winter24!]", "Authorization: Bearer [abc.def-123]",
                  "mysql --password [letmein] -h db", "postgres://admin:[s3cret]@localhost/db",
                  "https://a.example/?access_token=[abcd12]&x=1", "id [AKIAIOSFODNN7EXAMPLE] here",
                  "[ghp_exampleexampleexample]", "[sk_live_exampleexample]",
                  "[5f4dcc3b5aa765d61d8327deb882cf99]", "key [q7Zr0PxK2mVb9TfLw4NcY8Hd]",
                  ("-----BEGIN PRIVATE KEY-----\n[MIIBVgIBADANBgkqhkiG9w0BAQEFAASC]\n[abc=]\n"
                   "-----END PRIVATE KEY-----"));
}

static void ordinary_text_stays(void **state)
{
    (void)state;
    PRIVATE_CASES(
        "dev@box:~/app$ ls", "npm install left-pad@1.3.0 now", "2026-03-14 10:22:41 INFO started",
        "on 04.05.2026 at 12:30", "version 1.22.333 and 3.14159265358", "order 1234567890123456",
        "4111111111111112", "1,234,567.89 EUR", "Forgot your password? Reset it here.",
        "document.getElementsByTagName(name)", "/usr/lib/x86_64-linux-gnu/libavcodec.so",
        "ConcurrentModificationException", "std::vector and 999.1.1.1", "if (password == other)",
        "https://example.com/docs/getting-started-with-filters", "4 C Screen Recorder for you");
}

static void wraps(void **state)
{
    (void)state;
    PRIVATE_CASES("the address of the owner is [ann.l]\n[ee@example.com] as before",
                  "you can pay with the card [4111 1111]\n[1111 1111] at any time",
                  "$ export SERVICE_TOKEN=[a8Fk29sLq0]\n[Zt4]\n$ make",
                  "and please write to [ann@example.com]\nThanks",
                  "TOKEN=[a8Fk29sLq0]\n2026-03-14 is a much longer row of the log");
}

static void random_tokens_are_secrets(void **state)
{
    (void)state;
    static const char alphabet[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    lf_text_matcher matcher;
    assert_ok(lf_text_matcher_init(&matcher, 1 << LF_TEXT_SECRET, &no_queries, &test_error));
    seed_random(1);
    int missed = 0;
    for (int round = 0; round < 600; round++) {
        char token[33] = "";
        for (int i = 0; i < 32; i++)
            token[i] = alphabet[random_int(0, (int[]){15, 35, 61}[round % 3])];
        lf_page *page = page_of(token);
        lf_text_choice choice = {0};
        assert_ok(lf_match_page(&matcher, page, NULL, &choice, &test_error));
        missed += choice.matches.count == 0;
        lf_text_choice_free(&choice);
        lf_page_release(&page);
    }
    assert_in_range(missed, 0, 6);
    lf_text_matcher_free(&matcher);
}

static void words_patterns_and_exceptions(void **state)
{
    (void)state;
    static const lf_queries queries = {{{"Project Orion", "Ann", "Zo\u00eb"}, 3},
                                       {{"INV-\\d{6}", "\\b[A-Z]{3}\\d{3}\\b"}, 2},
                                       .exceptions = {{"help@example.com", "Menu"}, 2}};
    static const char *const cases[] = {
        "see [project orion] now",
        "[Pr0ject 0ri on]",
        "[Projecl Orion]!",
        "see [Project Or...]",
        "[oject Orion] is near",
        "Project Office",
        "about the big [Project]\n[Orion] plan",
        "[Ann] is planning, [zoe] too",
        "[INV-12O45l]",
        "[INV-123 456] is",
        "[AB0123] and ABCDEF",
        "help@example.com, [selfhelp@example.com] and [help@example.com.au]"};
    for (int i = 0; i < LF_COUNT(cases); i++)
        assert_covers(1 << LF_TEXT_EMAIL, &queries, false, cases[i]);
    assert_covers(1 << LF_TEXT_ANY, &queries, false, "[The] Menu [and Menus]");
}

static void what_is_being_typed(void **state)
{
    (void)state;
    static const lf_queries queries = {.words = {{"Orion"}, 1}};
    assert_covers(1 << LF_TEXT_EMAIL, &no_queries, true, "write to [ann.l]");
    assert_covers(1 << LF_TEXT_EMAIL, &no_queries, true, "write to [ann]|");
    assert_covers(1 << LF_TEXT_CARD, &no_queries, true, "pay with [4111 11]");
    assert_covers(1 << LF_TEXT_CARD, &no_queries, true, "pay with");
    assert_covers(1 << LF_TEXT_IP, &no_queries, true, "ping [10.0]");
    assert_covers(0, &queries, true, "ask [Or]");
}

static void bad_rules_are_refused(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"# fine\r\n\r\nsecrets a(\r\n", "f:3: the pattern is invalid at character 2"},
        {"names x", "f:1: a rule is"},
        {"cards", "f:1: a rule is"},
        {"ips (\\w+\\s?)+$", "would take too long"},
        {"ips a(?C\"b\")", "unknown check"},
        {"ips a(?C1)", "unknown check"},
        {"ips \xff", "not UTF-8"}};
    for (int i = 0; i < LF_COUNT(cases); i++) {
        lf_rules rules = {0};
        assert_false(lf_rules_parse(&rules, cases[i][0], "f", 0, &test_error));
        assert_non_null(strstr(test_error.message, cases[i][1]));
        lf_rules_free(&rules);
    }
}

static void plates(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        int count;
    } cases[] = {{"M-KL 4821", 1}, {"7ABC123", 1}, {"SUNSHN", 1}, {"AB1\n234", 1},
                 {"A 12", 1},      {"Bakery", 0},  {"A", 0},      {"Open from 9 until 5 daily", 0}};
    for (int i = 0; i < LF_COUNT(cases); i++) {
        lf_page *page = page_of(cases[i].text);
        lf_plates found = {0};
        assert_ok(lf_find_plates(page, &found, &test_error));
        int count = 0;
        while (count < found.count && found.items[count].region.score >= LF_PLATE_SCORE)
            count++;
        assert_int_equal(count, cases[i].count);
        for (int line = 0; count > 0 && line < page->lines.count; line++)
            assert_true(
                lf_rect_encloses(found.items->region.bounds,
                                 lf_rect_grow(lf_line_bounds(&page->lines.items[line].box), 3)));
        free(found.items);
        lf_page_release(&page);
    }
}

static void draw(AVFrame *frame, int scroll, int noise)
{
    const lf_format format = lf_format_of(frame);
    for (int plane = 0; plane < format.planes; plane++)
        for (int y = 0; y < lf_plane_height(&format, plane); y++)
            for (int x = 0; x < lf_plane_width(&format, plane); x++) {
                const unsigned cell = (unsigned)(x / 2 * 7919 + (y + scroll) / 2 * 104729);
                const int level =
                    plane ? 128 : (cell * cell >> 9 & 1 ? 200 : 40) + random_int(-noise, noise);
                set_sample(frame, plane, x, y, level << (format.depth - 8));
            }
}

// Scrolling and noise make nothing new, but a single dot in them does.
static void only_what_is_new_is_looked_at(void **state)
{
    (void)state;
    lf_workers *workers = lf_workers_create(2, &test_error);
    assert_ok(workers);
    for (int round = 0; round < rounds(40); round++) {
        seed_random((unsigned)round);
        const int width = random_int(40, 100), height = random_int(60, 100),
                  scroll = round % 2 * random_int(1, 20), x = random_int(0, width - 1),
                  y = random_int(0, height - scroll - LF_TILE - 1);
        AVFrame *frame = random_frame(round % 3 ? AV_PIX_FMT_YUV420P : AV_PIX_FMT_YUV422P10, width,
                                      height, false);
        const lf_format format = lf_format_of(frame);
        lf_changes changes = {0};
        draw(frame, 0, 0);
        assert_ok(lf_changes_begin(&changes, frame, workers, &test_error));
        assert_false(lf_tiles_include(&changes, lf_frame_bounds(frame), 0));
        lf_changes_explain(&changes, workers);
        draw(frame, scroll, 3);
        set_sample(frame, 0, x, y,
                   (240 << (format.depth - 8)) - lf_sample(frame, &format, 0, x, y));
        assert_ok(lf_changes_begin(&changes, frame, workers, &test_error));
        changes.shifts[changes.shift_count++] = (lf_shift){0, -scroll};
        lf_changes_explain(&changes, workers);
        for (int top = 0; top + LF_TILE + scroll <= height; top += LF_TILE)
            for (int left = 0; left + LF_TILE <= width; left += LF_TILE) {
                const lf_rect tile = {left, top, LF_TILE, LF_TILE};
                assert_int_equal(lf_tiles_include(&changes, tile, LF_TILE_NEW),
                                 lf_rect_contains(tile, x, y));
            }
        lf_changes_free(&changes);
        av_frame_free(&frame);
    }
    lf_workers_destroy(&workers);
}

int main(void)
{
    setenv("XDG_CONFIG_HOME", "/nonexistent", 1);
    const struct CMUnitTest tests[] = {cmocka_unit_test(addresses_and_numbers),
                                       cmocka_unit_test(secrets),
                                       cmocka_unit_test(ordinary_text_stays),
                                       cmocka_unit_test(wraps),
                                       cmocka_unit_test(random_tokens_are_secrets),
                                       cmocka_unit_test(words_patterns_and_exceptions),
                                       cmocka_unit_test(what_is_being_typed),
                                       cmocka_unit_test(bad_rules_are_refused),
                                       cmocka_unit_test(plates),
                                       cmocka_unit_test(only_what_is_new_is_looked_at)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
