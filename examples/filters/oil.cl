// Kuwahara's filter: each pixel takes the mean of the calmest of the four squares that it is a
// corner of. With a hundred reads for each pixel, this is work for a GPU.

// The mean of Y, U and V, and in the last place the variance of Y.
static float4 survey(place at, int radius, int right, int down)
{
    float4 sum = 0;
    for (int y = 0; y <= radius; y++) {
        for (int x = 0; x <= radius; x++) {
            const pixel near = pixel_near(at, x * right, y * down);
            sum += (float4)(near.y, near.u, near.v, (float)near.y * near.y);
        }
    }
    float4 mean = sum / ((radius + 1) * (radius + 1));
    mean.w -= mean.x * mean.x;
    return mean;
}

FILTER(oil, "Strokes of oil paint", READS_NEIGHBOURS,
       NUMBER(radius, 4, 1, 16, "of a stroke, in pixels"))
{
    float4 calmest = INFINITY;
    for (int corner = 0; corner < 4; corner++) {
        const float4 square = survey(at, arg.radius, corner & 1 ? 1 : -1, corner & 2 ? 1 : -1);
        calmest = square.w < calmest.w ? square : calmest;
    }
    return (pixel){calmest.x + 0.5f, calmest.y + 0.5f, calmest.z + 0.5f};
}
