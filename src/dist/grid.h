/* The communicators of a team's grids, and how long they last.
 *
 * Freeing a communicator is collective, and freeing a tensor or a model is not. So a handle only holds its grid, and
 * the end of each public call frees the grids that no process holds. Partitions that differ only in their bounds share
 * a grid, since an MPI may have as few as 2,048 communicators. */
#pragma once

#include "dist/layout.h"
#include "dist/partition.h"

/* Completes the modes of a layout whose team, order and shape are set. Collective. */
MUST_CHECK tenfold_status grid_connect(const partition *cut, layout *on);
/* Keeps a layout valid until `owner` is released. Local. */
MUST_CHECK tenfold_status grid_hold(pool *owner, const layout *on);
/* Collective. It cannot fail, and must follow the team's closing agreement. */
void grids_free_unheld(team *crew);
/* Collective. */
void grids_free_all(team *crew);
