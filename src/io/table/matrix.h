/* A table that is a matrix: its first column and its header label its two modes, in the order that they stand in. */
#pragma once

#include "io/format.h"
#include "io/table/header.h"

/* Completes a container whose description is empty. The root reads the file. Collective. */
MUST_CHECK tenfold_status matrix_table_open(pool *owner, const tenfold_options *options, const table_header *header,
                                            container *file);
