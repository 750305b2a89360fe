#include "base/pool.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/ceiling.h"
#include "base/sizes.h"

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };
/* Smaller allocations are many, and amount to little. Counting them would make threads contend. */
enum { LEAST_COUNTED = 64 << 10 };

/* The first cache line of every allocation. */
struct pool_entry {
    struct pool_entry *older;
    void (*release)(void *);
    void *resource;
    int64_t counted; /* bytes, under the ceiling */
};

tenfold_status pool_allocate(pool *owner, int64_t count, int64_t item_bytes, void *result) {
    int64_t bytes = size_times(count, item_bytes);
    int huge = bytes >= 2 * (int64_t)HUGE_PAGE;
    int64_t counted = bytes < LEAST_COUNTED ? 0 : bytes;
    void *memory = NULL;
    if (counted) TRY(ceiling_admit(counted));
    if (bytes < 0 || posix_memalign(&memory, huge ? HUGE_PAGE : CACHE_LINE, (size_t)bytes + CACHE_LINE) != 0)
        return OUT_OF_MEMORY(": could not allocate %.4g MB", (double)count * (double)item_bytes / 1e6);
#ifdef MADV_HUGEPAGE
    if (huge) madvise(memory, (size_t)bytes, MADV_HUGEPAGE); /* a wish: small pages only cost speed */
#endif
    struct pool_entry *entry = memory;
    *entry = (struct pool_entry){.older = owner->newest, .counted = counted};
    if (counted) ceiling_count(counted);
    owner->newest = entry;
    void *data = (char *)memory + CACHE_LINE;
    memcpy(result, &data, sizeof data);
    return TENFOLD_OK;
}

tenfold_status pool_zeroed(pool *owner, int64_t count, int64_t item_bytes, void *result) {
    TRY(pool_allocate(owner, count, item_bytes, result));
    memset((char *)owner->newest + CACHE_LINE, 0, (size_t)(count * item_bytes));
    return TENFOLD_OK;
}

tenfold_status pool_format(pool *owner, char **result, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    TRY(pool_allocate(owner, length + 1, 1, result));
    va_start(arguments, format);
    vsnprintf(*result, (size_t)length + 1, format, arguments);
    va_end(arguments);
    return TENFOLD_OK;
}

tenfold_status pool_defer(pool *owner, void (*release)(void *), void *resource) {
    void *nothing = NULL;
    tenfold_status status = pool_allocate(owner, 0, 0, &nothing);
    if (status != TENFOLD_OK) {
        release(resource);
        return status;
    }
    owner->newest->release = release;
    owner->newest->resource = resource;
    return TENFOLD_OK;
}

static void release_inner(void *inner) {
    pool_release(inner);
}

tenfold_status pool_enclose(pool *owner, pool *inner) {
    return pool_defer(owner, release_inner, inner);
}

void pool_adopt(pool *to, pool *from) {
    struct pool_entry **end = &from->newest;
    while (*end) end = &(*end)->older;
    *end = to->newest;
    to->newest = from->newest;
    from->newest = NULL;
}

void pool_release(pool *owner) {
    struct pool_entry *entry = owner->newest;
    owner->newest = NULL; /* first, since a pool may live in one of its own allocations */
    while (entry) {
        struct pool_entry *older = entry->older;
        if (entry->release) entry->release(entry->resource);
        if (entry->counted) ceiling_count(-entry->counted);
        free(entry);
        entry = older;
    }
}
