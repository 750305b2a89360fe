/* The caller's floating-point environment. Tenfold marks gaps with NaN and relies on rounding to nearest, while a
 * simulation may trap invalid operations, round otherwise or flush small numbers to zero. */
#pragma once

#include <fenv.h>

typedef struct held_environment {
    fenv_t callers;
    int threads;
} held_environment;

/* Gives this thread, and OpenMP's others up to that number, the default environment. */
held_environment environment_hold(int threads);
/* With the flags as they were. */
void environment_restore(const held_environment *held);

/* Both, for the rest of a scope on this thread alone. */
#define IN_DEFAULT_ENVIRONMENT                                                                                         \
    held_environment held_for_scope __attribute__((cleanup(environment_restore), unused)) = environment_hold(1)
