// Each pixel reads its 225 neighbours from the frame. tiled_mean.cl gives the same picture.
#define REACH 7
#define SIDE (2 * REACH + 1)

FILTER(mean, "The mean luma of a square", PER_PIXEL)
{
    int total = 0;
    for (int down = -REACH; down <= REACH; down++)
        for (int right = -REACH; right <= REACH; right++)
            total += luma_near(at, right, down);
    p.y = (sample)(total / (SIDE * SIDE));
    return p;
}
