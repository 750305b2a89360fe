/* Coupled tensors as one problem. */
#pragma once

#include "job/pose.h"

/* Each part is posed as for a CP model of it alone. Collective. */
MUST_CHECK tenfold_status pose_coupled(const decomposition *asked, posed_job *job);
