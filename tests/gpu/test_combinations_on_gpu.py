"""Each capability works on a GPU, or is refused by name."""

import pytest
from combinations import CHOICES, check_case

JOBS = [job for job in CHOICES["job"] if "--constraint" in job or "--pack" in job or "--split-half" in job]


@pytest.mark.parametrize("turn", range(len(JOBS) + 1))
def test_a_job_of_many_capabilities(turn):
    case = {key: values[turn % len(values)] for key, values in (CHOICES | {"job": JOBS}).items()}
    storage = "stream" if turn == len(JOBS) else ("dense", "sparse")[turn % 2]
    check_case(case | {"device": "gpu", "storage": storage, "dtype": "float64"})
