/* The start from the purest pixels, for an image whose pixels are mixtures of a few spectra. */
#pragma once

#include "model/model.h"
#include "solve/search/compress.h"

/* Overwrites an ll1 model on the run's layout. Its vectors are those fibres of the compressed tensor's last mode that
 * lie furthest apart, and its maps are their least-squares shares in each fibre. Collective. */
MUST_CHECK tenfold_status ll1_start_purest(const compression *c, random_key key, const model *m);
