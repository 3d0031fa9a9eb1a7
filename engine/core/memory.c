#include "core/memory.h"

#include <limits.h>

enum { ALIGNMENT = 64 };

void *lf_alloc_unset(size_t count, size_t size, lf_error *error)
{
    size_t bytes = 0;
    void *memory = NULL;
    if (__builtin_mul_overflow(count, size, &bytes) ||
        posix_memalign(&memory, ALIGNMENT, bytes ? bytes : 1) != 0) {
        (void)lf_fail_memory(error);
        return NULL;
    }
    return memory;
}

void *lf_alloc(size_t count, size_t size, lf_error *error)
{
    void *memory = lf_alloc_unset(count, size, error);
    return memory ? memset(memory, 0, count * size) : NULL;
}

void *lf_scratch_fit(lf_scratch_block *block, size_t size, lf_error *error)
{
    if (size > block->size || !block->data) {
        free(block->data);
        block->data = lf_alloc_unset(size, 1, error);
        block->size = size;
    }
    return block->data;
}

bool lf_list_grow(void *items_pointer, int *capacity, size_t needed, size_t size, lf_error *error)
{
    const size_t grown = needed + needed / 2 + 16;
    void *items = NULL;
    memcpy(&items, items_pointer, sizeof items);
    items = grown <= INT_MAX ? reallocarray(items, grown, size) : NULL;
    if (!items)
        return lf_fail_memory(error);
    memcpy(items_pointer, &items, sizeof items);
    *capacity = (int)grown;
    return true;
}

void *lf_shift_pointers(void *items, int *count)
{
    void *first = NULL;
    if (*count > 0) {
        memcpy(&first, items, sizeof first);
        memmove(items, (char *)items + sizeof first, (size_t)-- * count * sizeof first);
    }
    return first;
}
