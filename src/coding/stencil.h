/* The neighbours that predict an entry of a field. They all come before it in C order. All is local. */
#pragma once

#include "coding/field.h"

enum { MOST_TAPS = 64, MOST_REACH = 3 };

/* An entry's *edge* has a bit for each mode in which its index is 0. Each edge has a stencil of its own. */
typedef struct stencil {
    int count;
    int offsets[MOST_TAPS][FIELD_ORDER]; /* from the nearest in memory to the furthest */
} stencil;

/* How far it goes back along one mode. Where the last index is above 0, so many first taps lie in the same row. */
int stencil_reach(int order);
void stencil_of_edge(int order, unsigned edge, stencil *result);

/* The place in memory of an entry's neighbour. An index outside the field counts as the nearest inside. */
static inline int64_t stencil_place(const block *x, const int64_t *index, const int *offset) {
    int64_t place = 0;
    for (int n = 0; n < x->box.order; n++)
        place += max64(0, min64(index[n] + offset[n], x->box.extent[n] - 1)) * x->stride[n];
    return place;
}

/* Sets `index` to that of the entry at a place, and returns its edge. */
static inline unsigned stencil_locate(const block *x, int64_t place, int64_t *index) {
    unsigned edge = 0;
    for (int n = x->box.order - 1; n >= 0; place /= x->box.extent[n--]) {
        index[n] = place % x->box.extent[n];
        edge = edge << 1U | (index[n] == 0);
    }
    return edge;
}

/* The weights for each tap but the first that predict a field's coded entries best, from neighbours that have that
 * much noise. They multiply the tap's difference from the first. */
MUST_CHECK tenfold_status stencil_fit(const field *x, unsigned edge, const stencil *taps, double noise,
                                      double *weights);
