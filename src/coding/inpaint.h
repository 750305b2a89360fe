/* Smooth values for the free entries of a field, so that their edges cost a transform little. */
#pragma once

#include "coding/field.h"

/* The field has an entry that is not free. Local. */
MUST_CHECK tenfold_status field_inpaint(const field *x);
