#include "dist/scalapack.h"

#include <limits.h>
#include <math.h>

#include "base/sizes.h"
#include "dist/collectives.h"

#ifndef WITHOUT_SCALAPACK

/* The library ships no C header. The last two arguments of its solvers are the lengths of Fortran's strings. */
int Csys2blacs_handle(MPI_Comm communicator);
void Cfree_blacs_system_handle(int handle);
void Cblacs_gridinit(int *context, const char *order, int rows, int columns);
void Cblacs_gridexit(int context);
void pdsyevd_(const char *job, const char *triangle, const int *n, void *a, const int *ia, const int *ja,
              const int *a_descriptor, double *values, void *z, const int *iz, const int *jz, const int *z_descriptor,
              void *work, const int *work_length, int *integers, const int *integers_length, int *info, size_t, size_t);
void pzheevd_(const char *job, const char *triangle, const int *n, void *a, const int *ia, const int *ja,
              const int *a_descriptor, double *values, void *z, const int *iz, const int *jz, const int *z_descriptor,
              void *work, const int *work_length, double *reals, const int *reals_length, int *integers,
              const int *integers_length, int *info, size_t, size_t);

/* Indices dealt out in turn, `tile` at a time, to `parts` processes. */
typedef struct cycle {
    int tile, parts, part;
    int count; /* of this process's indices */
} cycle;

typedef struct problem {
    int n;
    cycle rows, columns;
    bool takes_part;
    int context;
    matrix a, z; /* this process's entries in LAPACK's order, so transposed */
    double *values;
} problem;

typedef struct workspace {
    int lengths[3];
    void *numbers; /* of the matrix's type */
    double *reals;
    int *integers;
} workspace;

static int64_t global_index(const cycle *c, int64_t local) {
    return (local / c->tile * c->parts + c->part) * c->tile + local % c->tile;
}

static cycle cycle_of(int length, int tile, int parts, int part) {
    cycle c = {tile, parts, part, 0};
    while (global_index(&c, c.count) < length) c.count++;
    return c;
}

/* A grid as square as may be, in which every process has a tile. The processes that it has no place for sit out. */
static problem lay_out(const team *crew, int n) {
    int tile = (int)max64(1, min64(64, n / 4));
    int tiles = (int)ceil_div(n, tile);
    int rows = (int)min64(tiles, (int64_t)sqrt(crew->all.size));
    int columns = (int)min64(tiles, crew->all.size / rows);
    bool takes_part = crew->all.rank < rows * columns;
    int length = takes_part ? n : 0;
    return (problem){n, cycle_of(length, tile, rows, crew->all.rank / columns),
                     cycle_of(length, tile, columns, crew->all.rank % columns), .takes_part = takes_part};
}

static int call_solver(const problem *p, const workspace *w) {
    const int one = 1;
    int descriptor[] = {1, p->context, p->n, p->n, p->rows.tile, p->columns.tile, 0, 0, p->rows.count};
    int info = 0;
    if (dtype_is_complex(p->a.type))
        pzheevd_("V", "L", &p->n, p->a.data, &one, &one, descriptor, p->values, p->z.data, &one, &one, descriptor,
                 w->numbers, &w->lengths[0], w->reals, &w->lengths[1], w->integers, &w->lengths[2], &info, 1, 1);
    else
        pdsyevd_("V", "L", &p->n, p->a.data, &one, &one, descriptor, p->values, p->z.data, &one, &one, descriptor,
                 w->numbers, &w->lengths[0], w->integers, &w->lengths[2], &info, 1, 1);
    return info;
}

/* With just the workspace that they ask for, the solvers can overrun it, return wrong vectors, or hang. */
static tenfold_status allocate_workspace(pool *owner, const problem *p, workspace *w) {
    double numbers[2] = {0};
    double reals = 0;
    int integers = 0;
    /* They ask for up to three times a process's entries, in a sum that can wrap round. */
    bool may_wrap = 3.0 * p->rows.count * p->columns.count > INT_MAX;
    call_solver(p, &(workspace){{-1, -1, -1}, numbers, &reals, &integers});
    double asked[] = {numbers[0], reals, integers};
    for (int i = 0; i < COUNT_OF(asked); i++) {
        double length = 2 * asked[i] + (4.0 * p->rows.tile + p->n) * p->rows.tile;
        if (may_wrap || asked[i] < 0 || length > INT_MAX)
            return FAILED("an eigenproblem of size %d exceeds ScaLAPACK's 32-bit indices; use more processes", p->n);
        w->lengths[i] = (int)length;
    }
    TRY(pool_zeroed(owner, w->lengths[0], dtype_bytes(p->a.type), &w->numbers));
    TRY(POOL_NEW(owner, w->lengths[1], &w->reals));
    return POOL_NEW(owner, w->lengths[2], &w->integers);
}

static tenfold_status solve_on_grid(team *crew, MPI_Comm members, problem *p, int *info) {
    SCOPED_POOL(scratch);
    workspace w = {0};
    int handle = Csys2blacs_handle(members);
    p->context = handle;
    Cblacs_gridinit(&p->context, "Row", p->rows.parts, p->columns.parts);
    tenfold_status status = team_agree(crew, allocate_workspace(&scratch, p, &w));
    if (status == TENFOLD_OK) *info = call_solver(p, &w);
    Cblacs_gridexit(p->context);
    Cfree_blacs_system_handle(handle);
    return status;
}

/* The processes that sit out never meet BLACS, which would leak memory on them at every call. */
static tenfold_status solve(team *crew, problem *p, int *info) {
    MPI_Comm members = MPI_COMM_NULL;
    TRY(team_agree(crew, TENFOLD_OK));
    MPI_Comm_split(crew->all.communicator, p->takes_part ? 0 : MPI_UNDEFINED, crew->all.rank, &members);
    if (!p->takes_part) return team_agree(crew, TENFOLD_OK);
    tenfold_status status = solve_on_grid(crew, members, p, info);
    MPI_Comm_free(&members);
    return status;
}

tenfold_status scalapack_eigen(team *crew, matrix hermitian, double *values, matrix vectors) {
    SCOPED_POOL(scratch);
    problem p = lay_out(crew, (int)hermitian.rows);
    int info = 0;
    TRY(matrix_create(&scratch, hermitian.type, p.columns.count, p.rows.count, &p.a));
    TRY(matrix_clone(&scratch, p.a, &p.z));
    TRY(POOL_NEW(&scratch, p.n, &p.values));
    for (int64_t j = 0; j < p.columns.count; j++)
        for (int64_t i = 0; i < p.rows.count; i++)
            matrix_set(p.a, j, i, conj(matrix_get(hermitian, global_index(&p.columns, j), global_index(&p.rows, i))));
    TRY(solve(crew, &p, &info));

    matrix_zero(vectors);
    for (int64_t j = 0; info == 0 && j < p.columns.count; j++) {
        int64_t from_top = p.n - 1 - global_index(&p.columns, j);
        for (int64_t i = 0; from_top < vectors.columns && i < p.rows.count; i++)
            matrix_set(vectors, global_index(&p.rows, i), from_top, matrix_get(p.z, j, i));
    }
    for (int64_t j = 0; j < vectors.columns; j++) values[j] = p.values[p.n - 1 - j];
    TRY(team_share(crew, vectors.columns * (int64_t)sizeof *values, values));
    return group_sum(&crew->all, vectors); /* each entry meets only zeros, so the sums are exact */
}

#endif
