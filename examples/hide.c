// Fills in an image wherever it shows in raw RGB frames, from standard input to standard output.
// cc hide.c -o hide $(pkg-config --cflags --libs lumafuse)
#include <lumafuse/lumafuse.h>
#include <stdio.h>
#include <stdlib.h>

static bool filter_all(lumafuse_processor *processor, const lumafuse_picture *picture,
                       lumafuse_error *error)
{
    const size_t size = (size_t)picture->strides[0] * (size_t)picture->height;
    bool ok = true;
    for (bool more = true; ok && more;) {
        more = fread(picture->planes[0], size, 1, stdin) == 1;
        ok = more ? lumafuse_send(processor, picture, -1, error) : lumafuse_flush(processor, error);
        for (lumafuse_result *result; ok && (result = lumafuse_receive(processor));) {
            ok = lumafuse_get_picture(result, picture, error) &&
                 fwrite(picture->planes[0], size, 1, stdout) == 1;
            lumafuse_free_result(result);
        }
        for (const char *line; (line = lumafuse_next_warning(processor));)
            fprintf(stderr, "warning: %s\n", line);
    }
    return ok;
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        fprintf(stderr, "usage: %s WIDTH HEIGHT IMAGE\n", argv[0]);
        return 2;
    }
    const int width = (int)strtol(argv[1], NULL, 10), height = (int)strtol(argv[2], NULL, 10);
    const lumafuse_picture picture = {LUMAFUSE_RGB, width, height,
                                      .planes = {calloc((size_t)width * 3, (size_t)height)},
                                      .strides = {(ptrdiff_t)width * 3}};
    const lumafuse_option options[] = {{"template", argv[3], NULL}, {"filters", "fill", NULL}};
    lumafuse_error error = {"out of memory"};
    lumafuse_processor *processor = picture.planes[0] ? lumafuse_create(options, 2, &error) : NULL;
    const bool ok = processor && filter_all(processor, &picture, &error);
    if (!ok)
        fprintf(stderr, "%s\n", error.message[0] ? error.message : "cannot write");
    lumafuse_destroy(processor);
    free(picture.planes[0]);
    return !ok;
}
