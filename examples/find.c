// cc find.c -o find $(pkg-config --cflags --libs lumafuse)
#include <lumafuse/lumafuse.h>
#include <stdio.h>

static bool print_hit(const lumafuse_hit *hit, void *user)
{
    (void)user;
    printf("%.3f s: %dx%d at %d,%d, score %.3f\n", hit->time, hit->width, hit->height, hit->x,
           hit->y, hit->score);
    return true;
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        fprintf(stderr, "usage: %s VIDEO IMAGE...\n", argv[0]);
        return 2;
    }
    const lumafuse_search search = {.size = sizeof search,
                                    .input = argv[1],
                                    .templates = (const char *const *)&argv[2],
                                    .template_count = (size_t)argc - 2,
                                    .on_hit = print_hit};
    lumafuse_error error;
    const bool is_done = lumafuse_find(&search, &error);
    if (error.message[0])
        fprintf(stderr, "%s: %s\n", is_done ? "warning" : "error", error.message);
    return is_done ? 0 : 1;
}
