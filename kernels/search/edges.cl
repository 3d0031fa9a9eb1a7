// The rows of the patterns from `first` up to `end` follow one another. The first of `places` only
// counts the others, in its `total`, and goes on doing so when there is no room.
kernel void search_edges(global const uchar2 *plane, int stride, int2 size,
                         global const edge_pattern *patterns, global const edge_test *tests,
                         int first, int end, global edge_place *places, int capacity)
{
    const int x = get_global_id(0), y = get_global_id(1) % size.y,
              index = first + get_global_id(1) / size.y;
    if (index >= end)
        return;
    global const edge_pattern *pattern = &patterns[index];
    if (x + pattern->width > size.x || y + pattern->height > size.y)
        return;
    int total = 0;
    for (int batch = 0; batch < pattern->batches; batch++) {
        int sum = 0;
        for (int i = 0; i < EDGE_BATCH; i++) {
            const edge_point edge = pattern->edges[batch * EDGE_BATCH + i];
            const int2 pair = convert_int2(plane[(y + edge.y) * stride + x + edge.x]);
            sum += edge.cosine * (pair.x - DIRECTION_ZERO) + edge.sine * (pair.y - DIRECTION_ZERO);
        }
        total += sum >> BATCH_SHIFT;
        if (total < tests[index].least[batch])
            return;
    }
    const uint slot = atomic_inc((global uint *)&places->total) + 1;
    if (slot < capacity)
        places[slot] = (edge_place){index, x, y, total};
}
