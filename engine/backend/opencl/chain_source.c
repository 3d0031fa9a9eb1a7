#include "backend/opencl/chain_source.h"

#include "backend/opencl/user_source.h"
#include "core/embed.h"
#include "core/text_file.h"

LF_EMBED(groups_source, "kernels/groups.h");
LF_EMBED(pixel_source, "kernels/pixel.h");
LF_EMBED(rgb_source, "kernels/rgb.cl");
LF_EMBED(table_source, "kernels/table.h");
LF_EMBED(chain_source, "kernels/chain.cl");
LF_EMBED(tile_source, "kernels/tile.cl");
LF_EMBED(area_source, "kernels/area_sums.cl");
LF_EMBED(window_source, "kernels/window_sums.cl");
LF_EMBED(otsu_source, "kernels/otsu.h");
LF_EMBED(histogram_source, "kernels/histogram.cl");

typedef struct {
    char text[32];
} symbol;

static int first_use(const lf_chain *chain, int step)
{
    int first = 0;
    while (chain->steps[first].filter != chain->steps[step].filter)
        first++;
    return first;
}

// Nothing that a user chose gets into a name, so two files cannot clash.
static symbol symbol_of(const lf_chain *chain, int step)
{
    const lf_filter *filter = chain->steps[step].filter;
    symbol name;
    if (filter->traits & LF_FROM_USER)
        snprintf(name.text, sizeof name.text, LF_USER_PREFIX "%d", first_use(chain, step));
    else
        snprintf(name.text, sizeof name.text, "%s", filter->symbol);
    return name;
}

// They come early, so that few of our own names are in their way.
static void write_user_filters(AVBPrint *text, lf_chain_source *source, const lf_chain *chain)
{
    av_bprintf(text, "\n%s\n%s", rgb_source, lf_user_diagnostics);
    for (int i = 0; i < chain->count && av_bprint_is_complete(text); i++) {
        if (!(chain->steps[i].filter->traits & LF_FROM_USER) || first_use(chain, i) != i)
            continue;
        source->lines[i].part = lf_line_at(text->str, text->str + text->len);
        source->lines[i].file =
            lf_user_source_write(text, chain->steps[i].filter, symbol_of(chain, i).text);
    }
}

static void write_steps(AVBPrint *text, const lf_chain *chain, bool compact)
{
    for (int i = 0; i < chain->count; i++) {
        const unsigned traits = chain->steps[i].filter->traits;
        if (first_use(chain, i) == i)
            av_bprintf(text, "\n%sDEFINE_STEP(%s, %s, %s)\n",
                       traits & (LF_FROM_USER | LF_TABULATED) ? "" : chain->steps[i].filter->source,
                       symbol_of(chain, i).text, traits & LF_TABULATED ? "LOOK_UP" : "CALL",
                       compact || (traits & LF_FROM_USER) ? "IN_A_LOOP" : "EACH_PIXEL_APART");
    }
}

static void write_pass(AVBPrint *text, const lf_plan *plan, bool tiled, int first, int end)
{
    av_bprintf(text, "\nkernel void pass%d(PASS_PARAMETERS)\n{\n    place at = SURROUNDINGS;\n",
               first);
    if (tiled && (plan->chain.steps[first].filter->traits & LF_READS_NEIGHBOURS))
        av_bprintf(text, "    local sample tile[TILE_SAMPLES];\n    load_tile(tile, &at);\n");
    av_bprintf(text, "    block b;\n"
                     "    if (!load_block(&b, source, source_layout, size))\n"
                     "        return;\n");
    for (int i = first; i < end; i++)
        av_bprintf(text, "    %s_%s(&b, at, table, %d);\n", symbol_of(&plan->chain, i).text,
                   lf_step_uses_regions(&plan->chain.steps[i]) ? "in_boxes" : "everywhere", i);
    av_bprintf(text, "    store_in_frame(&b, target, target_layout, size);\n}\n");
}

static void write_frame(AVBPrint *text, lf_chain_source *source, const lf_plan *plan, bool tiled)
{
    const lf_format *format = &plan->format;
    const lf_chain *chain = &plan->chain;
    av_bprintf(
        text, "typedef %s sample;\n#define PLANES %d\n#define SHIFT_X %d\n#define SHIFT_Y %d\n%s\n",
        format->sample_size == 1 ? "uchar" : "ushort", format->planes, format->shift_x,
        format->shift_y, tiled ? "#define TILE_PITCH (8 * (TILE_BLOCKS_ACROSS + 2))\n" : "");
    av_bprintf(text, "%s\n%s", groups_source, pixel_source);
    if (lf_chain_has_trait(chain, LF_FROM_USER))
        write_user_filters(text, source, chain);
    av_bprintf(text, "\n%s\n%s", table_source, chain_source);
    if (tiled)
        av_bprintf(text, "\n%s", tile_source);
    if (lf_chain_has_trait(chain, LF_READS_AREA))
        av_bprintf(text, "\n%s", area_source);
    if (lf_chain_has_trait(chain, LF_READS_WINDOW))
        av_bprintf(text, "\n%s", window_source);
    if (lf_chain_has_trait(chain, LF_READS_HISTOGRAM))
        av_bprintf(text, "\ntypedef ulong wide;\n%s\n%s", otsu_source, histogram_source);
}

bool lf_chain_source_write(lf_chain_source *source, const lf_plan *plan, lf_source_style style,
                           lf_error *error)
{
    *source = (lf_chain_source){0};
    const bool tiled = style.tiled && lf_chain_has_trait(&plan->chain, LF_READS_NEIGHBOURS);
    AVBPrint text;
    av_bprint_init(&text, 0, AV_BPRINT_SIZE_UNLIMITED);
    write_frame(&text, source, plan, tiled);
    write_steps(&text, &plan->chain, style.compact);
    int first = 0;
    do {
        const int end = lf_plan_pass_end(plan, first);
        write_pass(&text, plan, tiled, first, end);
        first = end;
    } while (first < plan->chain.count);
    av_bprint_finalize(&text, av_bprint_is_complete(&text) ? &source->text : NULL);
    return source->text || lf_fail_memory(error);
}
