#include "opencl/chain_source.h"

#include "core/embed.h"

#include <libavutil/bprint.h>

LF_EMBED(pixel_source, "kernels/pixel.h");
LF_EMBED(table_source, "kernels/table.h");
LF_EMBED(area_source, "kernels/area_sums.cl");
LF_EMBED(chain_source, "kernels/chain.cl");

static void write_filters(AVBPrint *text, const lf_chain *chain)
{
    for (int i = 0; i < chain->count; i++) {
        const lf_filter *filter = chain->steps[i].filter;
        int first_use = 0;
        while (chain->steps[first_use].filter != filter)
            first_use++;
        if (first_use == i)
            av_bprintf(text, "\n%sDEFINE_STEP(%s)\n", filter->source, filter->name);
    }
}

static void write_pass(AVBPrint *text, const lf_plan *plan, int first, int end)
{
    const bool to_texture = plan->to_texture && end == plan->chain.count;
    av_bprintf(text,
               "\nkernel void pass%d(PASS_PARAMETERS(%s))\n{\n"
               "    block b;\n"
               "    if (!load_block(&b, source, source_layout, size))\n"
               "        return;\n"
               "    const place at = surroundings(table, sums, size);\n",
               first, to_texture ? "write_only image2d_t" : "global uchar *");
    for (int i = first; i < end; i++) {
        const lf_step *step = &plan->chain.steps[i];
        av_bprintf(text, "    %s_%s(&b, at, table, %d);\n", step->filter->name,
                   lf_step_uses_boxes(step) ? "in_boxes" : "everywhere", i);
    }
    av_bprintf(text, "    store_in_%s(&b, target, target_layout, size);\n}\n",
               to_texture ? "texture" : "frame");
}

char *lf_chain_source(const lf_plan *plan, lf_error *error)
{
    const lf_format *format = &plan->format;
    AVBPrint text;
    av_bprint_init(&text, 0, AV_BPRINT_SIZE_UNLIMITED);
    av_bprintf(
        &text,
        "typedef %s sample;\n#define PLANES %d\n#define SHIFT_X %d\n#define SHIFT_Y %d\n%s\n",
        format->sample_size == 1 ? "uchar" : "ushort", format->planes, format->shift_x,
        format->shift_y, plan->to_texture ? "#define TO_TEXTURE\n" : "");
    av_bprintf(&text, "%s\n%s\n%s", pixel_source, table_source, chain_source);
    if (lf_chain_has_trait(&plan->chain, LF_READS_AREA))
        av_bprintf(&text, "\n%s", area_source);
    write_filters(&text, &plan->chain);
    int first = 0;
    do {
        const int end = lf_plan_pass_end(plan, first);
        write_pass(&text, plan, first, end);
        first = end;
    } while (first < plan->chain.count);
    char *source = NULL;
    if (av_bprint_is_complete(&text))
        av_bprint_finalize(&text, &source);
    else
        av_bprint_finalize(&text, NULL);
    if (!source)
        (void)lf_fail_memory(error);
    return source;
}
