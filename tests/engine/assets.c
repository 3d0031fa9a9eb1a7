#include "assets.h"

#include "support.h"

#include <libavutil/avstring.h>
#include <stdio.h>
#include <unistd.h>

test_assets assets;
static char folder[] = "/tmp/lumafuse-assets-XXXXXX";

static char *path_of(int cube)
{
    return cube < 0 ? av_asprintf("%s/picture.pam", folder)
                    : av_asprintf("%s/%d.cube", folder, cube);
}

static FILE *create(int cube)
{
    char *path = path_of(cube);
    FILE *file = fopen(path, "wbe");
    av_free(path);
    assert_ok(file);
    return file;
}

static void write_rows(FILE *file, const double *values, int rows)
{
    for (int i = 0; i < 3 * rows; i++)
        fprintf(file, "%.6f%c", values[i], i % 3 < 2 ? ' ' : '\n');
}

static void write_cube(cube_kind kind)
{
    FILE *file = create((int)kind);
    const bool has_curves = kind == CURVES || kind == CURVES_INTO_LATTICE;
    if (has_curves)
        fprintf(file, "LUT_1D_SIZE %d\n", CURVE_POINTS);
    if (kind != CURVES)
        fprintf(file, "LUT_3D_SIZE %d\n", CUBE_SIDE);
    for (int i = 0; kind == LATTICE_WITH_DOMAIN && i < 2; i++) {
        fputs(i ? "DOMAIN_MAX " : "DOMAIN_MIN ", file);
        write_rows(file, assets.domain[i], 1);
    }
    write_rows(file, (const double *)&assets.curves, has_curves ? CURVE_POINTS : 0);
    write_rows(file, (const double *)&assets.lattice,
               kind != CURVES ? CUBE_SIDE * CUBE_SIDE * CUBE_SIDE : 0);
    fclose(file);
}

void make_assets(void)
{
    seed_random(7);
    assert_ok(mkdtemp(folder));
    assets = (test_assets){.store.folder = folder, .domain = {{-0.25, 0, 0.125}, {1, 1.5, 0.75}}};
    for (size_t i = 0; i < sizeof assets.picture; i++)
        ((uint8_t *)&assets.picture)[i] = av_clip_uint8(random_int(-100, 355));
    for (size_t i = 0; i < sizeof assets.lattice / sizeof(double); i++)
        ((double *)&assets.lattice)[i] = random_int(-50, 1050) / 1000.0;
    for (int i = 0; i < 3 * CURVE_POINTS; i++)
        assets.curves[i / 3][i % 3] = (i + random_int(0, 5)) / 25.0;
    FILE *file = create(-1);
    fprintf(file, "P7\nWIDTH %d\nHEIGHT %d\nDEPTH 4\nMAXVAL 255\nTUPLTYPE RGB_ALPHA\nENDHDR\n",
            PICTURE_WIDTH, PICTURE_HEIGHT);
    fwrite(assets.picture, sizeof assets.picture, 1, file);
    fclose(file);
    for (cube_kind kind = 0; kind < CUBE_KINDS; kind++)
        write_cube(kind);
}

void remove_assets(void)
{
    lf_filter_store_free(&assets.store);
    for (int cube = -1; cube < CUBE_KINDS; cube++) {
        char *path = path_of(cube);
        unlink(path);
        av_free(path);
    }
    rmdir(folder);
}

void choose_asset(lf_step *step, int index)
{
    static const char *const texts[] = {"Hg", " it's 1:2, a=b \\ ", "Grüße 日本"};
    const lf_parameter *parameter = &step->filter->parameters[index];
    char value[32] = "picture.pam";
    if (parameter->type == LF_PARAMETER_CUBE)
        snprintf(value, sizeof value, "%d.cube", random_int(0, CUBE_KINDS - 1));
    else if (parameter->type == LF_PARAMETER_TEXT)
        av_strlcpy(value, texts[random_int(0, LF_COUNT(texts) - 1)], sizeof value);
    else if (parameter->initial[0] && random_int(0, 1))
        snprintf(value, sizeof value, "#%06x", (unsigned)random_int(0, 0xffffff));
    assert_ok(lf_step_read(step, index, value, &assets.store, &test_error));
}
