"""Every run collects these tests, so a library is imported only once a test uses it."""

from importlib import import_module
from importlib.util import find_spec

import pytest


def needs(library):
    return pytest.mark.skipif(find_spec(library) is None, reason=f"{library} is not installed")


class OnFirstUse:
    def __init__(self, module):
        self._module = module

    def __getattr__(self, name):
        if name.startswith("_"):  # pytest looks for such names while it collects
            raise AttributeError(name)
        return getattr(import_module(self._module), name)


pyspiel = OnFirstUse("pyspiel")
