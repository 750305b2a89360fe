/* Adding windows to an archive. A window is cut into tiles, which the processes and their threads code side by side,
 * and which the root writes. No result depends on how many they are. All is collective. */
#pragma once

#include "archive/folder.h"
#include "archive/index.h"
#include "archive/promises.h"
#include "io/archive/reader.h"

/* Items of the variable with that place in the schema. */
typedef struct tile_request {
    int variable;
    items values;
} tile_request;

/* Where the steps come from. They count from 0. */
typedef struct feed {
    /* Fills each process's own requests, which are in the order of their variables. Collective. */
    tenfold_status (*read)(pool *owner, void *state, int64_t count, const tile_request *wanted);
    void *state;
} feed;

typedef struct written_variable {
    variable v;
    int time_mode;
    variable_promise promised;
    number_form form; /* if it is bounded */
    tally spread;     /* of its values so far, if its promise needs that */
} written_variable;

typedef struct writer {
    team *team;
    const char *name;
    folder *folder; /* on the root */
    json_t *index;  /* which only the root keeps up to date */
    int count;
    written_variable *variables;

    int64_t tile_entries; /* the most */
    int64_t tile_steps;
    int64_t window_steps;
    int lanes;          /* tiles that a process codes at a time */
    double batch_bytes; /* that it reads at a time */
} writer;

/* `result` holds the folder as long as `owner` lasts. Its index and `staged` are NULL where the folder has none. */
MUST_CHECK tenfold_status writer_open(pool *owner, team *crew, const char *path, writer *result, json_t **staged);
/* From its index. Local. */
MUST_CHECK tenfold_status writer_take_variables(pool *owner, writer *w);
/* Does that, and chooses the sizes. `held_bytes` are those that the caller will hold for each step of a window. */
MUST_CHECK tenfold_status writer_prepare(pool *owner, const tenfold_options *options, double held_bytes, writer *w);
/* The tiles of a variable in so many of the feed's steps. Local. */
tile_grid writer_tile_grid(const writer *w, const written_variable *own, int64_t first, int64_t steps);
/* With no steps, the first window, of the variables that have none. */
MUST_CHECK tenfold_status writer_add_window(writer *to, feed from, int64_t first, int64_t steps);

/* Returns the root's status, with the archive's name in front of a failure's message. */
MUST_CHECK tenfold_status writer_agree(const writer *w, tenfold_status status);
