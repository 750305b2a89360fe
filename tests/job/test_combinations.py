"""Each pair of capabilities works, or is refused by name."""

import pytest
from combinations import CHOICES, check_case, covering_cases, expected_refusal

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("case", covering_cases(CHOICES, expected_refusal))
def test_a_job_of_many_capabilities(case):
    check_case(case)
