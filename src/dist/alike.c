#include "dist/alike.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "dist/collectives.h"
#include "linalg/factorise.h"

/* A product and an eigenproblem show the library and its kernels. A cache's size may change how larger ones are cut. */
static tenfold_status describe_rounding(const team *crew, uint64_t *digest) {
    enum { ROWS = 67, COLUMNS = 13 };
    SCOPED_POOL(scratch);
    int64_t traits[] = {crew->cpu.threads, sysconf(_SC_LEVEL2_CACHE_SIZE)};
    const char *kernel = kernel_name(crew->cpu.kernel);
    double values[COLUMNS];
    matrix a;
    matrix gram;
    matrix vectors;
    TRY(matrix_create(&scratch, TENFOLD_FLOAT64, ROWS, COLUMNS, &a));
    matrix_randomise(a, random_stream(0, "rounding"), 0);
    TRY(matrix_product(&scratch, a, ADJOINT, a, PLAIN, &gram));
    TRY(matrix_eigen(&scratch, gram, COLUMNS, values, &vectors));
    *digest = digest_of(*digest, sizeof(double[COLUMNS][COLUMNS]), vectors.data);
    *digest = digest_of(*digest, sizeof traits, traits);
    *digest = digest_of(*digest, (int64_t)strlen(kernel), kernel);
    return TENFOLD_OK;
}

tenfold_status team_test_rounding(team *crew) {
    const char *setting = getenv("TENFOLD_MIXED_NODES");
    uint64_t own = 0;
    if (crew->rounding != UNTESTED || crew->all.size == 1) return TENFOLD_OK;
    TRY(describe_rounding(crew, &own));
    uint64_t roots = own;
    TRY(team_share(crew, sizeof roots, &roots));
    bool is_mixed = own != roots || (setting && *setting && strcmp(setting, "0") != 0);
    TRY(team_any(crew, &is_mixed));
    crew->rounding = is_mixed ? MIXED : ALIKE;
    return TENFOLD_OK;
}

tenfold_status team_unify(team *crew, int64_t bytes, void *data) {
    if (crew->rounding != ALIKE) return team_share(crew, bytes, data);
    crew->digest = digest_of(crew->digest, bytes, data);
    return TENFOLD_OK;
}

tenfold_status team_unify_matrix(team *crew, matrix dense) {
    return team_unify(crew, dense.rows * dense.columns * dtype_bytes(dense.type), dense.data);
}
