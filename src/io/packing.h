/* NetCDF's conventions: values that mark missing entries, and numbers stored as scaled integers. */
#pragma once

#include "base/scalar.h"
#include "base/status.h"

enum { MOST_MARKS = 16 };

/* Plain data. An entry is NaN if it equals a mark or is not valid, and otherwise scale × stored + offset. */
typedef struct packing {
    int mark_count;
    double marks[MOST_MARKS];
    double wrap;        /* is added to negative numbers that stand for unsigned ones */
    double least, most; /* the valid range, before scaling */
    double scale, offset;
    bool product_is_single, sum_is_single; /* whether they are rounded to single precision */
} packing;

packing packing_none(void);
MUST_CHECK tenfold_status packing_add_mark(packing *rules, double mark);
bool packing_scales(const packing *rules);
bool packing_changes_values(const packing *rules);
bool packings_equal(const packing *a, const packing *b);
void packing_undo(const packing *rules, int64_t count, double *values);
