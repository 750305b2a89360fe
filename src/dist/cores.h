/* How many cores a process has to itself. */
#pragma once

#include "dist/team.h"

/* Collective over the processes of a node. */
int share_of_cores(const group *node);
