#include "detect/template/template_images.h"

#include "search/resize.h"

typedef struct {
    lf_template_images *images;
    const lf_detector_setup *setup;
    lf_search_options general; // with the area filled in
    int most_images;
} builder;

static bool add_image(const builder *self, const lf_template *image,
                      const lf_search_options *options, lf_image_origin origin, lf_error *error)
{
    lf_error *omission = origin.is_second_opinion ? &(lf_error){0} : &self->images->omission;
    lf_image_group *group =
        &self->images->groups[options->method == LF_SHAPE || lf_search_gives_corners(options)];
    if (!group->matcher)
        group->matcher =
            group->kind->create(&self->general, self->setup->hardware, self->most_images, error);
    if (!group->matcher || !lf_list_reserve(&group->origins, 1, error) ||
        !lf_list_reserve(&group->limits, 1, error) ||
        !group->kind->add(group->matcher, image, options, self->setup->appearance.pixel_aspect,
                          omission, error))
        return false;
    origin.method = options->method;
    group->origins.items[group->origins.count++] = origin;
    group->limits.count++;
    return true;
}

static void add_variants(const builder *self, const lf_search_options *options,
                         lf_image_origin origin)
{
    const lf_template *image = &self->images->templates->items[origin.label];
    const lf_templates *variants = &self->images->variants[origin.label];
    for (origin.variant = 1; origin.variant <= variants->count; origin.variant++) {
        const lf_template *variant = &variants->items[origin.variant - 1];
        const lf_rect size = {0, 0, variant->width, variant->height};
        // One that is larger than the picture cannot be in it.
        lf_error misfit;
        if (lf_rect_area(size) >= (int64_t)image->width * image->height || !lf_is_under_floor(size))
            add_image(self, variant, options, origin, &misfit);
        else if (!origin.is_second_opinion)
            (void)lf_fail(&self->images->omission,
                          "%s would be %dx%d in these frames, which is too small to be found",
                          image->name, size.w, size.h);
    }
}

// The other method sees what this one is blind to. Not every template suits it.
static void add_second_opinion(const builder *self, int label, lf_search_options options)
{
    const lf_template *image = &self->images->templates->items[label];
    const lf_image_origin origin = {label, .is_second_opinion = true};
    options.method = options.method == LF_SHAPE ? LF_NCC : LF_SHAPE;
    options.min_score = 0;
    options.match_color = false;
    lf_error unsuited;
    if (!image->is_flat && !options.perspective &&
        add_image(self, image, &options, origin, &unsuited))
        add_variants(self, &options, origin);
}

static bool check_method(const lf_template *image, const lf_search_options *options,
                         lf_method asked, lf_notifier notifier, lf_error *error)
{
    if (options->perspective && options->method != LF_NCC)
        return lf_fail_usage(error, "--perspective scores by ncc, so %s cannot have --method %s",
                             image->name, lf_method_name(options->method));
    if (options->method != asked)
        lf_warn(notifier, "%s has nothing but an outline, so it gets --method shape", image->name);
    if (options->method != LF_NCC)
        return true;
    if (!image->is_flat && image->is_transparent && lf_template_is_mostly_outline(image))
        lf_warn(notifier,
                "%s has little but its outline, which ncc ignores, so it may match anywhere; use "
                "--method shape",
                image->name);
    return lf_template_check_detail(image, error);
}

static bool add_template(const builder *self, int label, lf_error *error)
{
    const lf_template *image = &self->images->templates->items[label];
    const lf_search_options options = lf_template_options(image, &self->general);
    const lf_notifier notifier = lf_appearance_equal(&self->setup->appearance, &LF_PLAIN_APPEARANCE)
                                     ? self->setup->notifier
                                     : (lf_notifier){0};
    const lf_image_origin origin = {.label = label};
    if (!check_method(image, &options, lf_own_options_apply(&image->own, &self->general).method,
                      notifier, error) ||
        !add_image(self, image, &options, origin, error))
        return false;
    add_variants(self, &options, origin);
    if (options.second_opinion)
        add_second_opinion(self, label, options);
    return true;
}

bool lf_template_images_init(lf_template_images *images, const lf_detector_setup *setup,
                             lf_error *error)
{
    const lf_templates *templates = &setup->options->templates;
    *images = (lf_template_images){
        templates, lf_alloc((size_t)templates->count, sizeof *images->variants, error),
        .groups = {{.kind = &lf_upright_matcher}, {.kind = &lf_pose_matcher}}};
    builder self = {images, setup, setup->options->search, 0};
    const lf_rect picture = lf_format_bounds(setup->format), area = self.general.area;
    self.general.area = area.w ? lf_rect_intersect(area, picture) : picture;
    bool ok = images->variants != NULL;
    for (int i = 0; ok && i < templates->count; i++) {
        const lf_search_options options = lf_template_options(&templates->items[i], &self.general);
        ok = lf_template_variants(&images->variants[i], &templates->items[i], &setup->appearance,
                                  setup->format->matrix,
                                  options.method == LF_SSD || options.match_color, error);
        self.most_images += (1 + images->variants[i].count) * (1 + options.second_opinion);
    }
    for (int i = 0; ok && i < templates->count; i++)
        ok = add_template(&self, i, error);
    return ok;
}

void lf_template_images_free(lf_template_images *images)
{
    for (lf_image_group *group = images->groups; group < images->groups + LF_MATCHERS; group++) {
        if (group->matcher)
            group->kind->destroy(group->matcher);
        free(group->origins.items);
        free(group->limits.items);
    }
    for (int i = 0; images->variants && i < images->templates->count; i++)
        lf_templates_free(&images->variants[i]);
    free(images->variants);
}
