"""NumPy 1.26 on Windows has 32-bit integers by default, and a packed hand needs 60 bits."""

import json
import subprocess
import sys

# Prints the integer arrays that the games' modules hold, given the type of a default integer.
SCRIPT = """
import json, sys
import numpy as np

def with_default_width(create):
    def created(*arguments, **keywords):
        array = create(*arguments, **keywords)
        is_ours = sys._getframe(1).f_globals["__name__"].startswith("card_")
        is_typed = any(
            each is np.int64 or isinstance(each, np.ndarray)
            for each in (*arguments, *keywords.values())
        )
        if not is_ours or is_typed or array.dtype != np.int64:
            return array
        narrow = array.astype(sys.argv[1])
        return narrow if (narrow == array).all() else array  # NumPy widens for a large literal
    return created

for name in ("arange", "array", "asarray", "empty", "full", "indices", "ones", "zeros"):
    setattr(np, name, with_default_width(getattr(np, name)))

from card_agents.games import dou_dizhu, jack_fishing, spider, ten_and_half

print(json.dumps({
    f"{module}.{name}": (value.itemsize, value.tolist())
    for module in list(sys.modules) if module.startswith("card_")
    for name, value in vars(sys.modules[module]).items()
    if isinstance(value, np.ndarray) and value.dtype.kind == "i"
}))
"""


def tables_with(default_integer):
    return json.loads(subprocess.check_output([sys.executable, "-c", SCRIPT, default_integer]))


def test_no_table_depends_on_the_width_of_numpys_default_integer():
    wide, narrow = tables_with("int64"), tables_with("int32")
    assert narrow["card_envs.dou_dizhu.counts.RANK_OF_CARD"][0] == 4
    assert [name for name in wide if wide[name][1] != narrow[name][1]] == []
