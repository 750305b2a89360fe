/* Sending each item of a list to a process of its own. */
#pragma once

#include "dist/team.h"
#include "linalg/entry_list.h"

/* How many items go to each process of a group, and come from each. */
typedef struct delivery {
    const group *within;
    const int64_t *sent;
    int64_t *received;
    int64_t arriving; /* in all */
} delivery;

/* All are collective. */
MUST_CHECK tenfold_status delivery_plan(pool *owner, const group *within, const int64_t *sent, delivery *result);
/* Both lists are in the order of the processes. `arrived` is the address of a pointer. */
MUST_CHECK tenfold_status deliver_items(pool *owner, const delivery *plan, int64_t item_bytes, const void *items,
                                        void *arrived);
/* Sends each entry to the process that its key names, one array at a time. Entries arrive in the order of their
 * senders, and then in their own. The keys' pool is released on the way. */
MUST_CHECK tenfold_status deliver_entries(team *crew, entry_store *entries, uint32_t *keys, pool *key_memory);
