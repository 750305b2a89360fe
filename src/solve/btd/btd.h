/* The solvers for block terms. */
#pragma once

#include "solve/driver/solver.h"

extern const solver btd_solver, ll1_solver;

/* For a plan whose method works on a btd_system, on complete data. */
cost block_terms_cost(const job_share *share, const plan *job);
