#include "describe.h"

#include "cli/option_table.h"
#include "core/embed.h"
#include "filter/filter.h"
#include "settings/option_values.h"

#include <stdio.h>

LF_EMBED(logic, "packaging/completion.bash");

static lf_parts parts_of(const option_spec *spec)
{
    lf_parts all = 0;
    parts_type.parse(spec, spec->argument, &all, &(lf_error){0});
    return all;
}

// What completion.bash should offer for the option's value.
static void print_offer(const option_spec *spec)
{
    if (spec->type == &choice_type || spec->type == &kinds_type)
        printf("'%s'", spec->argument);
    else if (spec->type == &parts_type)
        printf("'%s'", name_parts(parts_of(spec), "|").text);
    else if (strcmp(spec->argument, "FILE") == 0 || strcmp(spec->argument, "IMAGE") == 0)
        fputs("FILE", stdout);
    else
        fputs(strcmp(spec->argument, "CHAIN") == 0 ? "CHAIN" : "NOTHING", stdout);
}

void print_completion(void)
{
    const option_list all = all_options();
    puts("# Bash completion for lumafuse, generated from its table of options.\n\n"
         "_lumafuse_offer() {\n    case $1 in");
    for (int i = 0; i < all.count; i++) {
        const option_spec *spec = all.items[i];
        if (!spec->argument)
            continue;
        if (spec->letter)
            printf("    -%c | --%s) echo ", spec->letter, spec->name);
        else
            printf("    --%s) echo ", spec->name);
        print_offer(spec);
        puts(" ;;");
    }
    puts("    esac\n}\n\n_lumafuse_options() {");
    for (int i = 0; i < all.count; i++)
        if (all.items[i]->type)
            printf("    echo '--%s'\n", all.items[i]->name);
    puts("}\n\n_lumafuse_filters() {");
    for (int i = 0; lf_filter_at(i); i++)
        printf("    echo '%s'\n", lf_filter_at(i)->name);
    printf("}\n\n%s", logic);
}
