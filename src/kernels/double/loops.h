/* The functions behind one instruction set's row_loops. */
#pragma once

#include "kernels/double/lanes.h"
#include "kernels/rows.h"

/* Writes a padded row of z for each of `count` tuples of indices. The workspace is for PANEL_ROWS padded rows of the
 * Kronecker products. */
void TUNED(design_rows)(const design *from, const int32_t *const *index, int64_t count, double *z, double *workspace);

void TUNED(add_panel)(const row_job *job, const panel *part, double *workspace);
entry_loop TUNED(add_entries);
unsigned TUNED(solve_programs)(const row_programs *job, int64_t first, int count, double *workspace);

void TUNED(inverse_roots)(int count, int64_t side, double *squares, double *traces, double *workspace);
