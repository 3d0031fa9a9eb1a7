// The public interface. tests/program/test_results.py compares its hits with the program's.
#include "lumafuse/lumafuse.h"
#include "support.h"

#include <pthread.h>

enum { WANTED = 12 };

typedef struct {
    lumafuse_hit hits[WANTED];
    int count;
    bool cpu_only, ok;
} record;

static bool keep_hit(const lumafuse_hit *hit, void *user)
{
    record *self = user;
    self->hits[self->count++] = *hit;
    return self->count < WANTED;
}

static lumafuse_search demo_search(record *result)
{
    static const char *const templates[] = {ASSETS "rocket.png"};
    return (lumafuse_search){.size = sizeof(lumafuse_search),
                             .input = ASSETS "demo.mp4",
                             .templates = templates,
                             .template_count = 1,
                             .on_hit = keep_hit,
                             .user = result,
                             .cpu_only = result->cpu_only};
}

static void *search_demo(void *argument)
{
    record *result = argument;
    const lumafuse_search search = demo_search(result);
    result->ok = lumafuse_find(&search, NULL);
    return NULL;
}

static void searches_run_at_once_and_stop_when_told(void **state)
{
    (void)state;
    record results[3] = {{.cpu_only = true}};
    pthread_t threads[LF_COUNT(results)];
    for (int i = 0; i < LF_COUNT(results); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, search_demo, &results[i]), 0);
    for (int i = 0; i < LF_COUNT(results); i++) {
        pthread_join(threads[i], NULL);
        assert_true(results[i].ok);
        assert_int_equal(results[i].count, WANTED);
        for (int j = 0; j < WANTED; j++) {
            const lumafuse_hit *own = &results[i].hits[j], *first = &results[0].hits[j];
            assert_true(own->frame == first->frame && own->x == first->x && own->y == first->y);
            assert_true(own->score == first->score && own->score >= 0.65);
        }
    }
}

#define assert_refused(member, value, phrase)           \
    do {                                                \
        record result = {.cpu_only = true};             \
        lumafuse_search search = demo_search(&result);  \
        lumafuse_error error;                           \
        search.member = value;                          \
        assert_false(lumafuse_find(&search, &error));   \
        assert_non_null(strstr(error.message, phrase)); \
        assert_int_equal(result.count, 0);              \
    } while (0)

static void mistakes_are_named(void **state)
{
    (void)state;
    assert_refused(size, 0, "sizeof");
    assert_refused(size, 4096, "newer");
    assert_refused(input, NULL, "input");
    assert_refused(input, ASSETS "none.mp4", "none.mp4");
    assert_refused(templates, (const char *[]){"none.png"}, "none.png");
    assert_refused(template_count, 257, "256");
    assert_refused(on_hit, NULL, "on_hit");
    assert_refused(min_score, NAN, "min_score");
    assert_refused(min_scale, 2, "in order");
    assert_false(lumafuse_find(NULL, NULL));
}

static bool count_hit(const lumafuse_hit *hit, void *user)
{
    (void)hit;
    ++*(int *)user;
    return true;
}

// A square of copies of one random tile.
static void save_tiles(char *path, int count)
{
    enum { SIDE = 16 };
    uint8_t tile[SIDE][SIDE];
    seed_random(1);
    for (int i = 0; i < SIDE * SIDE; i++)
        tile[i / SIDE][i % SIDE] = (uint8_t)random_int(0, 255);
    FILE *file = fdopen(mkstemps(path, (int)strlen(".pgm")), "w");
    assert_ok(file);
    fprintf(file, "P5 %d %d 255\n", count * SIDE, count * SIDE);
    for (int i = 0; i < count * count * SIDE; i++)
        fwrite(tile[i / count % SIDE], SIDE, 1, file);
    assert_int_equal(fclose(file), 0);
}

static void what_was_not_searched_is_said(void **state)
{
    (void)state;
    char tile[] = "/tmp/lumafuse-XXXXXX.pgm", tiles[] = "/tmp/lumafuse-XXXXXX.pgm";
    save_tiles(tile, 1);
    save_tiles(tiles, 17);
    int count = 0;
    lumafuse_error error;
    lumafuse_search search = {sizeof search, tiles,  (const char *[]){tile}, 1,
                              count_hit,     &count, .cpu_only = true};
    assert_false(lumafuse_find(&search, &error));
    assert_int_equal(count, 256);
    assert_non_null(strstr(error.message, "frame 0 reaches the limit of 256 hits"));

    search.input = tile;
    assert_true(lumafuse_find(&search, &error));
    assert_string_equal(error.message, "");
    search.min_scale = 0.1;
    assert_true(lumafuse_find(&search, &error));
    assert_non_null(strstr(error.message, "is searched only from scale"));
    assert_true(remove(tile) == 0 && remove(tiles) == 0);
}

// Programs that are already built depend on these.
static void members_stay_where_they_are(void **state)
{
    (void)state;
    if (sizeof(void *) != 8)
        skip();
    assert_int_equal(offsetof(lumafuse_search, on_hit), 32);
    assert_int_equal(offsetof(lumafuse_search, cpu_only), 72);
    assert_int_equal(offsetof(lumafuse_hit, score), 40);
    assert_int_equal(offsetof(lumafuse_hit, kept), 64);
    assert_int_equal(sizeof(lumafuse_error), 1024);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(searches_run_at_once_and_stop_when_told),
        cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(what_was_not_searched_is_said),
        cmocka_unit_test(members_stay_where_they_are),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
