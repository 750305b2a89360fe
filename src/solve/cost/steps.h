/* The costs of the steps that solvers are made of, for one process. Each follows the code that it is named after. */
#pragma once

#include "solve/cost/share.h"

double share_entries(const job_share *share);
double share_bytes(const job_share *share);
double share_processes(const job_share *share);
/* Of one number of a factor. */
double number_bytes(const job_share *share);
/* A model's factors: all together, and the largest. */
double factors_bytes(const job_share *share, const model_size *size);
double largest_factor_bytes(const job_share *share, const model_size *size);
double cores_bytes(const job_share *share, const model_size *size);
double model_bytes(const job_share *share, const model_size *size);
/* The entries of all the terms' cores, without the mode `spared`. */
double term_entries(const job_share *share, const model_size *size, int spared);
/* One square matrix for the widest factor's columns. */
double gram_bytes(const job_share *share, const model_size *size);
/* What data_contract, or data_contract_maps, gives for a mode. */
double contracted_bytes(const job_share *share, const model_size *size, int mode);
/* What an allreduce of `bytes` sends from each of its processes; and a broadcast, or a sum that only one gets. */
double summing_bytes(double bytes, double processes);
double sharing_bytes(double bytes, double processes);
/* What factor_orthonormalise sends; and that with the sum of the copies of the factor's rows. */
double orthonormalising_bytes(const job_share *share, const model_size *size, int mode);
double factor_update_bytes(const job_share *share, const model_size *size, int mode);

/* A sweep of the tree. Unless it `carries_over` its last pass to the next sweep, all factors change between sweeps. */
cost tree_cost(const job_share *share, const model_size *size, bool carries_over);
/* data_contract_maps, whose traffic tree_cost counts. */
cost maps_cost(const job_share *share, const model_size *size);
/* tensor_leading_vectors, for `count` vectors. */
cost vectors_cost(const job_share *share, int mode, int64_t count);
/* The same in every mode. */
cost all_vectors_cost(const job_share *share, const model_size *size);
/* tensor_project. Makes `share` that of the product, whose shape is kept in `shape`. */
cost product_cost(job_share *share, int64_t *shape, int mode, int64_t rank);

/* The work of both, and the memory of the larger. */
cost cost_in_turn(cost first, cost second);
