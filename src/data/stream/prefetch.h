/* Reading from a file on a second thread, while the first computes. All is local. */
#pragma once

#include <pthread.h>

#include "io/pieces.h"

typedef struct prefetch {
    const piece_reader *file;
    void *handle;
    bool may_start_thread;

    /* The job: the parts of `target` that lie in these boxes. */
    block target;
    const box *boxes;
    int64_t count;

    bool is_running;
    pthread_t thread;
    tenfold_status status;
    char message[MESSAGE_CAPACITY];
} prefetch;

/* Where no thread can be had, it reads at once. */
void prefetch_start(prefetch *ahead, const block *target, const box *boxes, int64_t count);
/* Gives the status of the latest job. */
MUST_CHECK tenfold_status prefetch_finish(prefetch *ahead);
/* Only waits, as a pool must before it releases the target. */
void prefetch_wait(void *ahead);
