/* Tucker by accuracy: a model that is larger than the error needs, cut down to the least storage that meets it. */
#pragma once

#include "solve/driver/run.h"

/* The least relative error that can be promised for the type. */
double accuracy_limit(tenfold_dtype type);

/* Offers the run a model whose relative error is at most the option "error", by the option "method". Collective. */
MUST_CHECK tenfold_status tucker_to_accuracy(run *r, model *result);
