/* Writing arrays into a file from all the processes, so that no two write into one page.
 *
 * An NFS client writes whole pages, and so may undo another's bytes beside its own, and Lustre's clients take turns at
 * a stripe that they share. So the file is cut into stripes, and only a stripe's owner ever writes to it. The owners
 * take turns. The root owns every stripe that has anything but one array's values, so it may write the rest freely. */
#pragma once

#include "io/container.h"

/* Writes each array at its offset, in its header's type and order, and leaves the other bytes alone. An offset is a
 * multiple of its entries' size. Collective. */
MUST_CHECK tenfold_status stripes_write(team *crew, const char *path, int count, const held_array *arrays,
                                        const int64_t *offsets);
