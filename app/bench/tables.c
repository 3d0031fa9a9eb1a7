#include "bench/tables.h"

#include "cli/messages.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static void print_value(const char *name, const json_t *value, int width)
{
    if (json_is_string(value))
        printf("%*s", width, json_string_value(value));
    else if (json_is_integer(value))
        printf("%*lld", width, (long long)json_integer_value(value));
    else if (json_is_real(value))
        printf("%*.*f", width, strstr(name, "_ms") ? 3 : 1, json_real_value(value));
    else
        printf("%*s", width, "-");
}

static int column_width(const char *name, const json_t *rows)
{
    size_t width = strlen(name) > 9 ? strlen(name) : 9;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const size_t own = json_string_length(json_object_get(json_array_get(rows, i), name));
        width = own > width ? own : width;
    }
    return (int)width + 2;
}

static void print_rows(const json_t *rows)
{
    json_t *first = json_array_get(rows, 0);
    for (size_t line = 0; line <= json_array_size(rows); line++) {
        for (void *column = json_object_iter(first); column;
             column = json_object_iter_next(first, column)) {
            const char *name = json_object_iter_key(column);
            if (line == 0)
                printf("%*s", column_width(name, rows), name);
            else
                print_value(name, json_object_get(json_array_get(rows, line - 1), name),
                            column_width(name, rows));
        }
        putchar('\n');
    }
}

static void print_pairs(json_t *pairs)
{
    for (void *pair = json_object_iter(pairs); pair; pair = json_object_iter_next(pairs, pair)) {
        printf("  %-24s", json_object_iter_key(pair));
        print_value(json_object_iter_key(pair), json_object_iter_value(pair), 0);
        putchar('\n');
    }
}

void print_tables(const json_t *results)
{
    static const char *const sections[][2] = {
        {"backends", "Backends"},
        {"ceilings", "Ceilings"},
        {"chain", ", host frame to host frame"},
        {"search", "Search, host frame to hits"},
        {"scales", "Templates of 64 px over --scales 0.75:1.33"},
        {"classic", "ssd with a 64 px template in a 1500x1000 picture"},
        {"gpu_wins_from", "Smallest frame from which the gpu backend is faster"},
    };
    for (size_t i = 0; i < sizeof sections / sizeof *sections; i++) {
        json_t *section = json_object_get(results, sections[i][0]);
        if (!section)
            continue;
        const bool is_chain = strcmp(sections[i][0], "chain") == 0;
        printf("%s", i ? "\n" : "");
        print_line("%s%s", is_chain ? json_string_value(json_object_get(results, "filters")) : "",
                   sections[i][1]);
        if (json_is_array(section))
            print_rows(section);
        else
            print_pairs(section);
    }
}
