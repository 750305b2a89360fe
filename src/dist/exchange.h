/* Moving the elements of a tensor from where they are to where they are wanted. */
#pragma once

#include "dist/team.h"
#include "linalg/selection.h"

/* Fills each process's `wanted` from the `held` blocks of its group, converting the type, in bounded pieces. Held
 * blocks must not overlap, wanted ones may, and either may be empty. Every process passes the same two types. Finding
 * the partners costs a gather over the group. */
MUST_CHECK tenfold_status exchange(const group *within, const block *held, const block *wanted);
/* The same, where `wanted` is of the tensor that a selection makes of the held one. */
MUST_CHECK tenfold_status exchange_selected(const group *within, const block *held, const selection *s,
                                            const block *wanted);
