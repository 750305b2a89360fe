/* Tucker models with non-negative factors, and perhaps a non-negative core. */
#pragma once

#include "solve/driver/method.h"

/* Alternating non-negative least squares, with momentum. */
extern const method tucker_nonneg_als;
