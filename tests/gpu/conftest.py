"""These tests run on a GPU if there is one, and else on the stand-in."""

import pytest
import torch

from tests.gpu import stand_in


def pytest_report_header():
    if torch.cuda.is_available():
        return f"GPU: {torch.cuda.get_device_name()}"
    return "GPU: none, so the stand-in runs"


@pytest.fixture
def gpu():
    """Within `with gpu() as device`, that device takes the GPU's path."""
    return stand_in.real_gpu if torch.cuda.is_available() else stand_in.standing_in
