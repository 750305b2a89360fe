/* The attributes valid_range, valid_min and valid_max. The CF conventions give them as stored numbers, and many a
 * packed variable has them in its unpacked units. */
#pragma once

#include "io/variables/attributes.h"

/* Completes rules that have their scale and offset. `rival` receives the same rules under the other reading, or the
 * same again where there can be no doubt. */
MUST_CHECK tenfold_status valid_range_read(const packed_variable *of, packing *rules, packing *rival);
/* Refuses a variable whose values speak for the rival. */
MUST_CHECK tenfold_status valid_range_check(const variable_set *set, const variable *v, const packing *rules,
                                            const packing *rival);
