#include "dist/reading.h"

#include "base/meter.h"

void reading_begin(reading_meter *progress, int64_t pass, double total_bytes) {
    progress->is_active = true;
    progress->latest = (tenfold_reading){.pass = pass, .total_bytes = total_bytes};
    progress->began = clock_seconds();
    reading_advance(progress, 0, 1);
}

void reading_advance(reading_meter *progress, int64_t done, int64_t count) {
    if (!progress || !progress->is_active || !progress->callback) return;
    progress->latest.bytes = progress->latest.total_bytes * ((double)done / (double)count);
    progress->latest.seconds = clock_seconds() - progress->began;
    progress->callback(&progress->latest, progress->user_data);
}

double reading_end(reading_meter *progress) {
    reading_advance(progress, 1, 1);
    progress->is_active = false;
    return clock_seconds() - progress->began;
}
