#include "mattes.h"

lf_fitter_input random_fitter_input(const lf_format *format)
{
    static float mask[MODEL_SIDE * MODEL_SIDE], colors[2][3 * MATTE_MOST_CELLS];
    const int x = random_int(0, MODEL_SIDE), y = random_int(0, MODEL_SIDE),
              radius = random_int(40, 150), softness = random_int(1, 60);
    for (int row = 0; row < MODEL_SIDE; row++)
        for (int column = 0; column < MODEL_SIDE; column++)
            mask[row * MODEL_SIDE + column] = av_clipf(
                ((float)radius - hypotf((float)(column - x), (float)(row - y))) / (float)softness,
                0, 1);
    const lf_size grid = lf_matte_grid(format);
    const int cells = grid.width * grid.height;
    for (int i = 0; i < 3 * cells; i++) {
        const int row = i % cells / grid.width * MODEL_SIDE / grid.height,
                  column = i % grid.width * MODEL_SIDE / grid.width;
        colors[0][i] = 64 + mask[row * MODEL_SIDE + column] * 60 + (float)random_int(0, 60);
        colors[1][i] = colors[0][i] + (float)random_int(0, random_int(0, 99) ? 2 : 30);
    }
    return (lf_fitter_input){{lf_focus_start(format).strips[LF_SHOWN_STRIP]},
                             {.shape = {1, {LF_COUNT(mask)}}, .values = mask},
                             {.shape = {1, {3 * cells}}, .values = colors[0]},
                             .last_colors = {.shape = {1, {3 * cells}}, .values = colors[1]}};
}

lf_matte random_matte(const lf_format *format)
{
    const lf_fitter_input input = random_fitter_input(format);
    lf_workers *workers = lf_workers_create(1, &test_error);
    lf_fitter *fitter = lf_host_fitter_create(lf_fitter_grid(format), workers, &test_error);
    lf_matte matte = {0};
    assert_ok(workers && fitter && fitter->fit(fitter, &input, &matte, &test_error));
    fitter->destroy(fitter);
    lf_workers_destroy(&workers);
    if (test_device()) {
        cl_mem memory = clCreateBuffer(test_device()->context, CL_MEM_COPY_HOST_PTR,
                                       matte.host->size, matte.host->data, NULL);
        assert_non_null(memory);
        matte.device = lf_device_frame_wrap(memory, matte.host->size);
    }
    return matte;
}
