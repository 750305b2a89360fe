/* From a user's tensor and options to a plan and the data that it is run on. All is collective. */
#pragma once

#include "data/weights.h"
#include "job/request.h"
#include "job/start.h"
#include "job/watch.h"

typedef struct decomposition {
    bool chooses_rank;
    tenfold_kind kind;
    const tenfold_options *options;
    described_model start; /* a NULL model leaves it to the option "init" */
    observer observer;
} decomposition;

typedef struct posed_job {
    pool *memory;       /* which lasts as long as the run */
    pool *model_memory; /* and as long as its model */
    plan plan;
    users_start start;
    json_t *notes; /* the warnings so far */
    source *from;
    const weighting *weights;
    dataset *data;
    const json_t *description; /* for the model */
} posed_job;

/* The steps for one tensor. The first gives the plan for `from`. */
MUST_CHECK tenfold_status pose_plan(const decomposition *asked, const struct stack *parts, posed_job *job);
/* The second replaces that source by the one that is fitted, and opens it. */
MUST_CHECK tenfold_status pose_data(posed_job *job);

/* Both, with the user's start between them. */
MUST_CHECK tenfold_status pose_tensor(const decomposition *asked, posed_job *job);
