#include "search/fft.h"

#include "core/memory.h"

#include <float.h>
#include <math.h>

static const int butterfly_roundings[] = {[2] = 1, [3] = 6, [4] = 2, [5] = 9, [8] = 6};
static const int twiddle_roundings = 4;

// Odd radices go first, so that the last stage, which needs no twiddles, is the widest.
static int first_radix(int length, lf_fft_radix usual)
{
    if (length % 5 == 0)
        return 5;
    if (length % 3 == 0)
        return 3;
    if (length == 8 || (usual == LF_FFT_RADIX_8 && length % 8 == 0 && length != 16))
        return 8;
    return length % 4 == 0 ? 4 : length % 2 == 0 ? 2 : 0;
}

double lf_fft_cost(int length)
{
    static const double stage_cost[] = {[2] = 0.8, [3] = 0.95, [4] = 1, [5] = 1.35, [8] = 1.3};
    double cost = 0;
    for (int radix = 0; length > 1; length /= radix) {
        radix = first_radix(length, LF_FFT_RADIX_4);
        if (!radix)
            return 0;
        cost += stage_cost[radix];
    }
    return cost;
}

int lf_fft_length_from(int least, int multiple)
{
    int length = lf_round_up(least, multiple);
    while (lf_fft_cost(length) == 0)
        length += multiple;
    return length;
}

bool lf_fft_init(lf_fft *fft, int length, lf_fft_radix usual, lf_error *error)
{
    *fft =
        (lf_fft){.length = length, .twiddles = lf_alloc((size_t)length, 2 * sizeof(float), error)};
    float *twiddle = fft->twiddles;
    for (int radix = first_radix(length, usual); twiddle && radix;
         radix = first_radix(length, usual)) {
        fft->stages[fft->stage_count++] = (lf_fft_stage){radix, length, twiddle};
        for (int butterfly = 0; butterfly < length / radix; butterfly++) {
            for (int leg = 1; leg < radix; leg++) {
                const double angle = -2 * M_PI * butterfly * leg / length;
                *twiddle++ = (float)cos(angle);
                *twiddle++ = (float)sin(angle);
            }
        }
        fft->roundings += butterfly_roundings[radix] + (length > radix ? twiddle_roundings : 0);
        length /= radix;
    }
    return twiddle != NULL;
}

void lf_fft_free(lf_fft *fft)
{
    free(fft->twiddles);
    *fft = (lf_fft){0};
}

double lf_correlation_error(const lf_fft *across, const lf_fft *down, double tile_energy,
                            double weight_energy)
{
    // Three transforms, the product, the weights' own rounding, and a tenth for higher-order terms.
    const double roundings = 1.1 * (3 * (across->roundings + down->roundings) + 4);
    return roundings * (FLT_EPSILON / 2) * sqrt(tile_energy * weight_energy);
}
