/* Virtual datasets. HDF5 reads fill values in place of what a source lacks, and knows nothing of its attributes. */
#pragma once

#include "io/hdf5/attributes.h"

/* Gives a virtual dataset a flaw if a source lacks its part, and a note if some part has no source. */
MUST_CHECK tenfold_status hdf5_check_sources(hid_t dataset, array_header *array);
/* Adds the packing of the sources, if the dataset has any, to its own. */
MUST_CHECK tenfold_status hdf5_inherit_packing(hid_t dataset, tenfold_dtype type, packing *rules);
