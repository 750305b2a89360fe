/* How far a team has come in reading a tensor, for the caller to show. All is local: a process goes by its own part. */
#pragma once

#include <stdbool.h>

#include "tenfold.h"

typedef struct reading_meter {
    tenfold_reading_callback callback; /* may be NULL */
    void *user_data;
    bool is_active;
    tenfold_reading latest;
    double began;
} reading_meter;

void reading_begin(reading_meter *progress, int64_t pass, double total_bytes);
/* `done` of `count` equal pieces have been read. Does nothing outside a begin and its end, or with no meter. */
void reading_advance(reading_meter *progress, int64_t done, int64_t count);
/* Returns the seconds that it took. */
double reading_end(reading_meter *progress);
