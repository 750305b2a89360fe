#include "base/random.h"

#include <Random123/philox.h>
#include <math.h>

enum { WORDS = 4 };
enum use { FOR_NUMBERS, FOR_BRANCHES };

static philox4x64_ctr_t random_words(random_key key, enum use use, int64_t counter) {
    return philox4x64(((philox4x64_ctr_t){{(uint64_t)counter, use}}), ((philox4x64_key_t){{key.seed, key.stream}}));
}

static double to_uniform(uint64_t word) {
    return ((double)(word >> 12) + 0.5) * 0x1p-52;
}

random_key random_branch(random_key key, int64_t branch) {
    return (random_key){key.seed, random_words(key, FOR_BRANCHES, branch).v[0]};
}

random_key random_stream(int64_t seed, const char *purpose) {
    random_key key = {.seed = (uint64_t)seed};
    for (; *purpose; purpose++) key = random_branch(key, *purpose);
    return key;
}

/* Box and Muller's transform. */
static void four_normals(random_key key, int64_t counter, double normals[WORDS]) {
    philox4x64_ctr_t words = random_words(key, FOR_NUMBERS, counter);
    for (int i = 0; i < WORDS; i += 2) {
        double radius = sqrt(-2 * log(to_uniform(words.v[i])));
        double angle = 2 * M_PI * to_uniform(words.v[i + 1]);
        normals[i] = radius * cos(angle);
        normals[i + 1] = radius * sin(angle);
    }
}

void random_normals(random_key key, int64_t first, int64_t count, double *values) {
    double normals[WORDS];
    for (int64_t i = 0; i < count; i++) {
        int64_t index = first + i;
        if (i == 0 || index % WORDS == 0) four_normals(key, index / WORDS, normals);
        values[i] = normals[index % WORDS];
    }
}

double random_uniform(random_key key, int64_t index) {
    return to_uniform(random_words(key, FOR_NUMBERS, index).v[0]);
}

int64_t random_choice(random_key key, int64_t index, int64_t count, const double *sums) {
    double uniform = random_uniform(key, index);
    int64_t item = 0;
    for (; count > 1; count -= count / 2) item += sums[item + count / 2] <= uniform ? count / 2 : 0;
    return item;
}

/* By inversion, from the likeliest count outwards. */
double random_poisson(random_key key, double mean) {
    double above = floor(mean);
    double below = above;
    double chance_above = mean > 0 ? exp(above * log(mean) - mean - lgamma_r(above + 1, &(int){0})) : 1;
    double chance_below = chance_above;
    double left = random_uniform(key, 0) - chance_above;
    while (left > 0 && chance_above + chance_below > 0) {
        chance_below *= below / mean;
        left -= chance_below;
        below = fmax(0, below - 1);
        if (left <= 0) return below;
        chance_above *= mean / ++above;
        left -= chance_above;
    }
    return above;
}

/* Marsaglia and Tsang's rejection method (2000), which needs a shape of at least 1. */
double random_gamma(random_key key, double shape) {
    if (shape < 1) return random_gamma(random_branch(key, 1), shape + 1) * pow(random_uniform(key, 0), 1 / shape);
    double d = shape - 1.0 / 3;
    for (int64_t trial = 0;; trial++) {
        double normal = random_normal(random_branch(key, 0), trial);
        double cube = pow(1 + normal / sqrt(9 * d), 3);
        if (cube > 0 && log(random_uniform(key, trial)) < normal * normal / 2 + d * (1 - cube + log(cube)))
            return d * cube;
    }
}
