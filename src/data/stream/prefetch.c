#include "data/stream/prefetch.h"

#include <stdio.h>

static void *read_boxes(void *context) {
    prefetch *ahead = context;
    for (int64_t i = 0; i < ahead->count && ahead->status == TENFOLD_OK; i++) {
        block part = block_part(&ahead->target, &ahead->boxes[i]);
        ahead->status = pieces_read(ahead->file, ahead->handle, &part);
    }
    if (ahead->status != TENFOLD_OK) snprintf(ahead->message, sizeof ahead->message, "%s", status_message());
    return NULL;
}

void prefetch_start(prefetch *ahead, const block *target, const box *boxes, int64_t count) {
    ahead->target = *target;
    ahead->boxes = boxes;
    ahead->count = count;
    ahead->status = TENFOLD_OK;
    ahead->is_running = ahead->may_start_thread && pthread_create(&ahead->thread, NULL, read_boxes, ahead) == 0;
    if (!ahead->is_running) read_boxes(ahead);
}

void prefetch_wait(void *ahead) {
    prefetch *job = ahead;
    if (job->is_running) pthread_join(job->thread, NULL);
    job->is_running = false;
}

tenfold_status prefetch_finish(prefetch *ahead) {
    prefetch_wait(ahead);
    if (ahead->status != TENFOLD_OK) status_set_message("%s", ahead->message);
    return ahead->status;
}
