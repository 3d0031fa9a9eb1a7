// For the two filters that a chain gets around a step with `on=person` or `on=background`.

#define MATTE(name) matte_parameter name;

static inline int fitted_share(IN_GLOBAL_MEMORY const matte_fit *fit, pixel guide)
{
    return fit->offset +
           ((fit->y * (guide.y - 128) + fit->u * (guide.u - 128) + fit->v * (guide.v - 128)) >> 6);
}

// From 0 to 256. The source frame is in the place of the last output.
static inline int share_of_person(matte_parameter matte, place at)
{
    const int x = between((matte.source_across.origin + at.x * matte.source_across.step) >> 16, 0,
                          matte.source_across.length - 1),
              y = between((matte.source_down.origin + at.y * matte.source_down.step) >> 16, 0,
                          matte.source_down.length - 1);
    pixel guide = with_chroma_near(frame_sample(at.input.last_output, 0, x, y),
                                   at.input.last_output, at, x - at.x, y - at.y);
    guide.y = (sample)(guide.y >> extra_bits(at));
    guide.u = (sample)(guide.u >> extra_bits(at));
    guide.v = (sample)(guide.v >> extra_bits(at));
    const int across = matte_place(matte.across, at.x) >> (MATTE_BITS - 6),
              down = matte_place(matte.down, at.y) >> (MATTE_BITS - 6);
    IN_GLOBAL_MEMORY const matte_fit *fits =
        (IN_GLOBAL_MEMORY const matte_fit *)(at.input.assets + matte.offset) +
        (down >> 6) * matte.across.length + (across >> 6);
    const int right = across & 63, lower = down & 63;
    const int top =
                  fitted_share(fits, guide) * (64 - right) + fitted_share(fits + 1, guide) * right,
              bottom = fitted_share(fits + matte.across.length, guide) * (64 - right) +
                       fitted_share(fits + matte.across.length + 1, guide) * right;
    return between((top * (64 - lower) + bottom * lower + 2048) >> 12, 0, 256);
}
