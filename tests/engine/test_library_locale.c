// The library gives the same pixels and messages when its host program writes 1,5 for 1.5.
#include "lumafuse/lumafuse.h"
#include "support.h"

#include <ftw.h>
#include <libavutil/adler32.h>
#include <libavutil/avstring.h>
#include <locale.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WIDTH = 64, HEIGHT = 48, TRANSCRIPT_BYTES = 4096 };

typedef struct {
    const char *input, *phrase; // that the transcript must have
    lumafuse_option options[4];
} job;

static char folder[] = "/tmp/lumafuse-locale-XXXXXX";

static bool save(const char *path, const char *text)
{
    FILE *file = fopen(path, "we");
    return file && fputs(text, file) >= 0 && fclose(file) == 0;
}

// In UTF-8, it would take several times as long.
static bool make_locale(void)
{
    char *arguments[] = {"localedef", "-i", "de_DE", "-f", "ISO-8859-1", "./de_DE", NULL};
    pid_t child = 0;
    int status = 0;
    return posix_spawnp(&child, arguments[0], NULL, NULL, arguments, environ) == 0 &&
           waitpid(child, &status, 0) == child && status == 0;
}

static int make_files(void **state)
{
    (void)state;
    return !(mkdtemp(folder) && chdir(folder) == 0 && make_locale() &&
             setenv("LOCPATH", folder, 1) == 0 &&
             save("dim.cube", "LUT_1D_SIZE 2\nDOMAIN_MAX 1.5 1.5 1.5\n0.25 0 0\n0.5 0.75 1\n") &&
             save("bad.cube", "LUT_1D_SIZE 2.5\n") &&
             save("look.json",
                  "{\"version\": 1, \"filters\": [{\"filter\": \"lut\", \"file\": \"dim.cube\", "
                  "\"amount\": 0.5}], \"search\": {\"scales\": [0.9, 1.1]}}") &&
             save("dim.cl", "FILTER(dim, \"\", 0, REAL(share, 0.75, 0.25, 1.5, \"\"))\n"
                            "{ p.y = p.y * arg.share * 0.5f; return p; }"));
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static int remove_files(void **state)
{
    (void)state;
    return nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

static void note_frames(lumafuse_processor *processor, char *transcript)
{
    uint8_t pixels[HEIGHT][WIDTH][3];
    const lumafuse_picture picture = {
        LUMAFUSE_RGB, WIDTH, HEIGHT, {pixels}, .strides = {sizeof *pixels}};
    for (lumafuse_result *result; (result = lumafuse_receive(processor));) {
        assert_true(lumafuse_get_picture(result, &picture, NULL));
        av_strlcatf(transcript, TRANSCRIPT_BYTES, "frame at %ld ms: %x\n",
                    lround(1000 * result->time),
                    (unsigned)av_adler32_update(1, picture.planes[0], sizeof pixels));
        lumafuse_free_result(result);
    }
}

// Notes the checksum of each frame, the warnings and the error.
static void transcribe(const job *work, const char *locale, char *transcript)
{
    assert_non_null(setlocale(LC_ALL, locale));
    lumafuse_option list[1 + LF_COUNT(work->options)] = {{"input-format", "lavfi", NULL}};
    size_t count = 1;
    for (; work->options[count - 1].name; count++)
        list[count] = work->options[count - 1];
    lumafuse_error error;
    lumafuse_processor *processor = lumafuse_create(list, count, &error);
    bool ok = processor && lumafuse_open(processor, work->input, &error);
    for (bool has_ended = false; ok && !has_ended;) {
        ok = lumafuse_read(processor, &has_ended, &error);
        note_frames(processor, transcript);
    }
    for (const char *line; processor && (line = lumafuse_next_warning(processor));)
        av_strlcatf(transcript, TRANSCRIPT_BYTES, "%s\n", line);
    av_strlcat(transcript, error.message, TRANSCRIPT_BYTES);
    lumafuse_destroy(processor);
}

static void a_decimal_comma_changes_nothing(void **state)
{
    (void)state;
    static const char clip[] = "testsrc2=s=64x48:r=2.5:d=0.8", last[] = "frame at 400 ms";
    static const job jobs[] = {
        {clip, last, {{"filters", "gamma=1.5,zoom=1.25:x=0.25,text=1.5:size=9", NULL}}},
        {clip, last, {{"filters", "lut=dim.cube:amount=0.5", NULL}}},
        {clip, last, {{"filters", "./dim.cl", NULL}}},
        {clip, last, {{"filters", "./dim.cl=share=1.25", NULL}}},
        {clip, last, {{"preset", "look.json", NULL}}},
        {clip, last, {{"filters", "fill", NULL}, {"box", "1,2,30,20@0.4-0.7", NULL}}},
        {"testsrc2=s=64x48:d=0.04,eq=gamma=1.5", "frame at 0 ms", {{0}}},
        {clip, "0.25 to 1.5", {{"filters", "./dim.cl=share=1.75", NULL}}},
        {clip, "not 2.5", {{"filters", "lut=bad.cube", NULL}}},
        {clip, "No such file", {{"filters", "lut=none.cube", NULL}}},
        {clip, "0.75 is above", {{"keep-score", "0.75", NULL}, {"min-score", "0.5", NULL}}},
    };
    for (const job *work = jobs; work < jobs + LF_COUNT(jobs); work++) {
        char plain[TRANSCRIPT_BYTES] = "", german[TRANSCRIPT_BYTES] = "";
        transcribe(work, "de_DE", german);
        assert_string_equal(localeconv()->decimal_point, ",");
        transcribe(work, "C", plain);
        assert_string_equal(german, plain);
        if (!strstr(plain, work->phrase))
            fail_msg("'%s' is not in: %s", work->phrase, plain);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_decimal_comma_changes_nothing)};
    return cmocka_run_group_tests(tests, make_files, remove_files);
}
