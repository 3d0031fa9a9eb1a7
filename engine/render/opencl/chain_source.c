#include "render/opencl/chain_source.h"

#include "core/embed.h"
#include "core/text.h"
#include "device/commands.h"

LF_EMBED(groups_source, "kernels/groups.h");
LF_EMBED(pixel_source, "kernels/pixel.h");
LF_EMBED(pass_source, "kernels/pass.cl");
LF_EMBED(user_source, "kernels/user.cl");
LF_EMBED(whole_kernel_source, "kernels/whole_kernel.cl");
LF_EMBED(conceal_source, "kernels/conceal.h");
LF_EMBED(cube_layout_source, "kernels/cube_layout.h");
LF_EMBED(cube_source, "kernels/cube.h");
LF_EMBED(geometry_source, "kernels/geometry.h");
LF_EMBED(helpers_source, "kernels/helpers.h");
LF_EMBED(matte_layout_source, "kernels/matte_layout.h");
LF_EMBED(matte_source, "kernels/matte.h");
LF_EMBED(matte_steps_source, "kernels/matte/steps.h");
LF_EMBED(matte_kernels_source, "kernels/matte/steps.cl");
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
    av_bprintf(text, "\n%s\n%s", user_source, lf_user_diagnostics);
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
        if (first_use(chain, i) == i && !(traits & LF_WHOLE_KERNEL))
            av_bprintf(text, "\n%sDEFINE_STEP(%s, %s, %s)\n",
                       traits & (LF_FROM_USER | LF_TABULATED) ? "" : chain->steps[i].filter->source,
                       symbol_of(chain, i).text, traits & LF_TABULATED ? "LOOK_UP" : "CALL",
                       compact || (traits & LF_FROM_USER) ? "IN_A_LOOP" : "EACH_PIXEL_APART");
    }
}

lf_kernel_name lf_pass_kernel_name(const lf_chain *chain, const lf_pass *pass, int index)
{
    lf_kernel_name name;
    if (pass->traits & LF_WHOLE_KERNEL)
        snprintf(name.text, sizeof name.text, "%s_kernel", symbol_of(chain, pass->first).text);
    else
        snprintf(name.text, sizeof name.text, "pass%d", index);
    return name;
}

static void write_pass(AVBPrint *text, const lf_chain *chain, bool tiled, const lf_pass *pass,
                       int index)
{
    av_bprintf(text, "\nkernel void %s(PASS_PARAMETERS())\n{\n    place at = SURROUNDINGS();\n",
               lf_pass_kernel_name(chain, pass, index).text);
    if (tiled && lf_pass_loads_tile(pass))
        av_bprintf(text, "    local sample tile[TILE_SAMPLES];\n    load_tile(tile, &at);\n");
    av_bprintf(text, "    block b;\n"
                     "    if (!load_block(&b, base, base_layout, size))\n"
                     "        return;\n");
    for (int i = pass->first; i < pass->end; i++) {
        if (pass->stage > 0 && i <= pass->first + 1)
            av_bprintf(text, "    at.pass = %d;\n", i == pass->first ? pass->stage : 0);
        const symbol name = symbol_of(chain, i);
        if (!lf_step_has_spans(&chain->steps[i]) || pass->is_everywhere)
            av_bprintf(text, "    %s_everywhere(&b, at, table, %d);\n", name.text, i);
        else if (!lf_step_uses_matte(&chain->steps[i]))
            av_bprintf(text, "    %s_in_boxes(&b, at, table, %d, ALL_COLUMNS);\n", name.text, i);
        else
            av_bprintf(text, "    %s_in_boxes(&b, at, table, %d, columns_in_matte(&b, at, %d));\n",
                       name.text, i, i);
    }
    av_bprintf(text, "    store_in_frame(&b, target, target_layout, size);\n}\n");
}

static void write_frame(AVBPrint *text, lf_chain_source *source, const lf_filter_plan *plan,
                        bool tiled)
{
    const lf_format *format = &plan->format;
    const lf_chain *chain = &plan->chain;
    av_bprintf(
        text, "typedef %s sample;\n#define PLANES %d\n#define SHIFT_X %d\n#define SHIFT_Y %d\n%s\n",
        format->sample_size == 1 ? "uchar" : "ushort", format->planes, format->shift_x,
        format->shift_y, tiled ? "#define TILE_PITCH (8 * (TILE_BLOCKS_ACROSS + 2))\n" : "");
    av_bprintf(text, "%s\n%s\n%s\n%s", lf_portable_source(), groups_source, pixel_source,
               pass_source);
    if (lf_chain_has_trait(chain, LF_FROM_USER))
        write_user_filters(text, source, chain);
    av_bprintf(text, "\n%s\n%s\n%s", table_source, chain_source, helpers_source);
    if (lf_chain_uses_matte(chain))
        av_bprintf(text, "\n%s\n%s\n%s\n%s", matte_layout_source, matte_source, matte_steps_source,
                   matte_kernels_source);
    if (lf_chain_has_trait(chain, LF_WHOLE_KERNEL))
        av_bprintf(text, "\n%s", whole_kernel_source);
    if (lf_chain_has_trait(chain, LF_MIXES_PLANES | LF_FROM_USER))
        av_bprintf(text, "\n%s\n%s", cube_layout_source, cube_source);
    if (lf_chain_has_trait(chain, LF_CONCEALS))
        av_bprintf(text, "\n%s", conceal_source);
    if (lf_chain_has_trait(chain, LF_MOVES))
        av_bprintf(text, "\n%s", geometry_source);
    if (tiled)
        av_bprintf(text, "\n%s", tile_source);
    if (lf_chain_has_trait(chain, LF_READS_AREA))
        av_bprintf(text, "\n%s", area_source);
    if (lf_chain_has_trait(chain, LF_READS_WINDOW))
        av_bprintf(text, "\n%s", window_source);
    if (lf_chain_has_trait(chain, LF_READS_HISTOGRAM))
        av_bprintf(text, "\ntypedef ulong wide;\n%s\n%s", otsu_source, histogram_source);
}

bool lf_chain_source_generate(lf_chain_source *source, const lf_filter_plan *plan,
                              lf_source_style style, lf_error *error)
{
    *source = (lf_chain_source){0};
    lf_passes passes;
    const bool listed = lf_passes_compile(&passes, &plan->chain, plan->unfused, error);
    const bool tiled = lf_chain_is_tiled(&plan->chain, style.tiled);
    AVBPrint text;
    av_bprint_init(&text, 0, AV_BPRINT_SIZE_UNLIMITED);
    write_frame(&text, source, plan, tiled);
    write_steps(&text, &plan->chain, style.compact);
    for (int i = 0; listed && i < passes.count; i++)
        if (!(passes.items[i].traits & LF_WHOLE_KERNEL))
            write_pass(&text, &plan->chain, tiled, &passes.items[i], i);
    free(passes.items);
    av_bprint_finalize(&text, listed && av_bprint_is_complete(&text) ? &source->text : NULL);
    return listed && (source->text || lf_fail_memory(error));
}
