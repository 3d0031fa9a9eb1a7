// Allocation that reports its failure. Everything here is released with free().
#pragma once

#include "core/error.h"

#include <stdlib.h>
#include <string.h>

#define LF_COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

// Zeroed, and aligned for the widest vectors.
void *lf_alloc(size_t count, size_t size, lf_error *error);

// The same without the zeros.
void *lf_alloc_unset(size_t count, size_t size, lf_error *error);

// Scratch memory that is kept between uses, because fresh pages are slow. All zeros is none.
typedef struct {
    void *data;
    size_t size;
} lf_scratch_block;

// Returns its data, with room for that many bytes and any contents.
void *lf_scratch_fit(lf_scratch_block *block, size_t size, lf_error *error);

// A growing array; all zeros is the empty one.
#define LF_LIST(type)        \
    struct {                 \
        type *items;         \
        int count, capacity; \
    }

// Makes room for `extra` more items. Pointers into the list do not survive it.
#define lf_list_reserve(list, extra, error)                                                   \
    (((list)->items && (list)->capacity - (list)->count >= (extra)) ||                        \
     lf_list_grow(&(list)->items, &(list)->capacity, (size_t)(list)->count + (size_t)(extra), \
                  sizeof *(list)->items, error))

#define lf_list_push(list, item, error) \
    (lf_list_reserve(list, 1, error) && ((list)->items[(list)->count++] = (item), true))

#define lf_list_append(list, more, error)                                           \
    ((more)->count == 0 || (lf_list_reserve(list, (more)->count, error) &&          \
                            (memcpy((list)->items + (list)->count, (more)->items,   \
                                    (size_t)(more)->count * sizeof *(list)->items), \
                             (list)->count += (more)->count, true)))

// Takes the first out of a list of pointers. Null if it is empty.
#define lf_list_shift(list) lf_shift_pointers((list)->items, &(list)->count)

void *lf_shift_pointers(void *items, int *count);
bool lf_list_grow(void *items_pointer, int *capacity, size_t needed, size_t size, lf_error *error);

static inline int lf_divide_up(int value, int step)
{
    return (value + step - 1) / step;
}

static inline int lf_round_up(int value, int step)
{
    return lf_divide_up(value, step) * step;
}
