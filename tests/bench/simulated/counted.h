/* Charges a simulated process for its computing by counting it, so that a simulation repeats exactly.
 *
 * The compiler includes this before every file, and calls a counter in each basic block. The libraries' work is charged
 * by the formulas in counted.c. A process pays what it owes before it communicates or reads the clock. Only float64 is
 * covered. */
#pragma once

#include <mpi.h>
#include <string.h>
#include <time.h>

#include "kernels/blas_library.h"

int smpi_clock_gettime(clockid_t clock, struct timespec *now);
void counted_pay(void);
void count_copy(size_t bytes);
void count_product(double flops);
void count_triangular(double order, double flops);
void count_qr(double rows, double columns);
void count_eigen(double order);
void count_some_eigen(double order, double pairs);
void count_svd(double rows, double columns);
void count_pencil(double order);

#define MPI_Allgather(...) (counted_pay(), MPI_Allgather(__VA_ARGS__))
#define MPI_Allgatherv(...) (counted_pay(), MPI_Allgatherv(__VA_ARGS__))
#define MPI_Allreduce(...) (counted_pay(), MPI_Allreduce(__VA_ARGS__))
#define MPI_Bcast(...) (counted_pay(), MPI_Bcast(__VA_ARGS__))
#define MPI_Reduce(...) (counted_pay(), MPI_Reduce(__VA_ARGS__))
#define MPI_Reduce_scatter_block(...) (counted_pay(), MPI_Reduce_scatter_block(__VA_ARGS__))
#define MPI_Sendrecv(...) (counted_pay(), MPI_Sendrecv(__VA_ARGS__))
#undef clock_gettime
#define clock_gettime(...) (counted_pay(), smpi_clock_gettime(__VA_ARGS__))

/* What has a constant size is a few instructions of its basic block. */
#define COUNT_COPY(bytes) (__builtin_constant_p(bytes) ? (void)0 : count_copy(bytes))
#define memmove(to, from, bytes) (COUNT_COPY(bytes), memmove(to, from, bytes))
#define memset(to, value, bytes) (COUNT_COPY(bytes), memset(to, value, bytes))
#define memcpy(...) counted_memcpy(__VA_ARGS__)
static inline __attribute__((always_inline)) void *counted_memcpy(void *to, const void *from, size_t bytes) {
    COUNT_COPY(bytes);
    return (memcpy)(to, from, bytes);
}

#define cblas_dgemm(o, a, b, m, n, k, ...)                                                                             \
    (count_product(2.0 * (m) * (n) * (k)), cblas_dgemm(o, a, b, m, n, k, __VA_ARGS__))
#define cblas_dsyrk(o, u, a, n, k, ...) (count_product(2.0 * (n) * (n) * (k)), cblas_dsyrk(o, u, a, n, k, __VA_ARGS__))
#define cblas_daxpy(n, ...) (count_copy(16 * (size_t)(n)), cblas_daxpy(n, __VA_ARGS__))
#define cblas_dtrsm(o, side, u, a, d, m, n, ...)                                                                       \
    (count_triangular(0, 1.0 * (m) * (n) * ((side) == CblasLeft ? (m) : (n))),                                         \
     cblas_dtrsm(o, side, u, a, d, m, n, __VA_ARGS__))

/* A query for the workspace is free. */
#define UNLESS_QUERY(length, count) ((length) < 0 ? (void)0 : (count))
#define LAPACKE_dpotrf(o, u, n, ...) (count_triangular(n, (n) / 3.0 * (n) * (n)), LAPACKE_dpotrf(o, u, n, __VA_ARGS__))
#define LAPACKE_dpotrf_work(o, u, n, ...)                                                                              \
    (count_triangular(n, (n) / 3.0 * (n) * (n)), LAPACKE_dpotrf_work(o, u, n, __VA_ARGS__))
#define LAPACKE_dtrtri(o, u, d, n, ...)                                                                                \
    (count_triangular(n, (n) / 3.0 * (n) * (n)), LAPACKE_dtrtri(o, u, d, n, __VA_ARGS__))
#define LAPACKE_dtpqrt_work(o, m, n, ...) (count_qr(m, n), LAPACKE_dtpqrt_work(o, m, n, __VA_ARGS__))
#define LAPACKE_dgeqrf_work(o, m, n, a, s, t, w, length)                                                               \
    (UNLESS_QUERY(length, count_qr(m, n)), LAPACKE_dgeqrf_work(o, m, n, a, s, t, w, length))
#define LAPACKE_dorgqr_work(o, m, n, k, a, s, t, w, length)                                                            \
    (UNLESS_QUERY(length, count_qr(m, n)), LAPACKE_dorgqr_work(o, m, n, k, a, s, t, w, length))
#define LAPACKE_dsyevd_work(o, j, u, n, a, s, v, w, length, ...)                                                       \
    (UNLESS_QUERY(length, count_eigen(n)), LAPACKE_dsyevd_work(o, j, u, n, a, s, v, w, length, __VA_ARGS__))
#define LAPACKE_dsyevr_work(o, j, r, u, n, a, s, vl, vu, first, last, t, m, v, z, zs, p, w, length, ...)               \
    (UNLESS_QUERY(length, count_some_eigen(n, (last) - (first) + 1)),                                                  \
     LAPACKE_dsyevr_work(o, j, r, u, n, a, s, vl, vu, first, last, t, m, v, z, zs, p, w, length, __VA_ARGS__))
#define LAPACKE_dgesdd_work(o, j, m, n, a, s, v, u, us, vt, vs, w, length, ...)                                        \
    (UNLESS_QUERY(length, count_svd(m, n)),                                                                            \
     LAPACKE_dgesdd_work(o, j, m, n, a, s, v, u, us, vt, vs, w, length, __VA_ARGS__))
#define LAPACKE_dggev_work(o, jl, jr, n, a, as, b, bs, re, im, be, l, ls, r, rs, w, length)                            \
    (UNLESS_QUERY(length, count_pencil(n)),                                                                            \
     LAPACKE_dggev_work(o, jl, jr, n, a, as, b, bs, re, im, be, l, ls, r, rs, w, length))
