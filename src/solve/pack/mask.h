#pragma once

#include "coding/coded.h"
#include "data/dataset.h"

/* Where a dataset's gaps are, as model/extras.h has it. It takes two passes over the mask. Collective. */
MUST_CHECK tenfold_status mask_encode(pool *owner, const dataset *data, coded **result);
