#include "search/rect_index.h"

bool lf_rect_index_init(lf_rect_index *index, lf_size extent, int count, lf_error *error)
{
    const int side = (int)sqrt((double)extent.width * extent.height / (count + 1)) + 1;
    *index = (lf_rect_index){
        .cell = {side, side}, .columns = extent.width / side + 1, .rows = extent.height / side + 1};
    const size_t cells = (size_t)index->columns * (size_t)index->rows;
    index->last_in_cell = lf_alloc(cells + (size_t)count, sizeof(int), error);
    index->previous = index->last_in_cell ? index->last_in_cell + cells : NULL;
    return index->last_in_cell != NULL;
}

void lf_rect_index_free(lf_rect_index *index)
{
    free(index->last_in_cell);
    *index = (lf_rect_index){0};
}

static int column_of(const lf_rect_index *self, int x)
{
    return av_clip(x / self->cell.width, 0, self->columns - 1);
}

static int row_of(const lf_rect_index *self, int y)
{
    return av_clip(y / self->cell.height, 0, self->rows - 1);
}

void lf_rect_index_add(lf_rect_index *index, int number, lf_rect rect)
{
    // The first rectangle sets a least cell size, because a query would visit many tiny empty
    // cells.
    if (index->widest == 0)
        index->cell =
            (lf_size){FFMAX(index->cell.width, rect.w / 2), FFMAX(index->cell.height, rect.h / 2)};
    int *last =
        &index->last_in_cell[row_of(index, rect.y) * index->columns + column_of(index, rect.x)];
    index->previous[number] = *last;
    *last = number + 1;
    index->widest = FFMAX3(index->widest, rect.w, 1);
    index->tallest = FFMAX(index->tallest, rect.h);
}

lf_nearby lf_rect_index_near(const lf_rect_index *index, lf_rect rect)
{
    const int left = column_of(index, rect.x - index->widest),
              top = row_of(index, rect.y - index->tallest);
    return (lf_nearby){.index = index,
                       .cells = {left, top, column_of(index, rect.x + rect.w) - left + 1,
                                 row_of(index, rect.y + rect.h) - top + 1}};
}

bool lf_nearby_next(lf_nearby *near)
{
    const lf_rect_index *index = near->index;
    const lf_rect cells = near->cells;
    for (; !near->link; near->next_cell++) {
        if (near->next_cell == cells.w * cells.h)
            return false;
        near->link = index->last_in_cell[(cells.y + near->next_cell / cells.w) * index->columns +
                                         cells.x + near->next_cell % cells.w];
    }
    near->number = near->link - 1;
    near->link = index->previous[near->number];
    return true;
}
