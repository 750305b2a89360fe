/* An archive that a simulation writes as it runs. Each process holds its own blocks of up to a window's steps. All is
 * collective. */
#pragma once

#include "archive/writer.h"
#include "tensor/tensor.h"

typedef struct recorder recorder;

/* It goes on from what the archive has, and holds its folder as long as `owner` lasts. */
MUST_CHECK tenfold_status recorder_open(pool *owner, team *crew, const char *path, const tenfold_options *options,
                                        recorder **result);
/* `holder` is a variable, or "" for the archive itself. Takes over `value`. */
MUST_CHECK tenfold_status recorder_set_attribute(recorder *r, const char *holder, const char *name, json_t *value);
/* Copies a variable of the present step, or one that has no steps. `dimensions` is as "time,y,x". */
MUST_CHECK tenfold_status recorder_put(recorder *r, const char *name, const char *dimensions, const tensor *x);
/* A full window is coded and committed. */
MUST_CHECK tenfold_status recorder_end_step(recorder *r, double time);
/* So are the steps that are held. */
MUST_CHECK tenfold_status recorder_flush(recorder *r);
/* Drops the steps after that time, for good. */
MUST_CHECK tenfold_status recorder_rewind(recorder *r, double time);
/* Of what has been committed. */
MUST_CHECK tenfold_status recorder_summarise(const recorder *r, json_t *summary);
