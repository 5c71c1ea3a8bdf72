"""The cache of compiled kernels must follow every source that goes into one."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import iriscap

SOURCES = {
    "top": "from iriscap.kernel import kernel\nfrom iriscap.middle import scaled\n"
    "@kernel\ndef answer(x):\n    return scaled(x)\n",
    "middle": "from iriscap.bottom import FACTOR\nfrom iriscap.kernel import helper\n"
    "@helper\ndef scaled(x):\n    return FACTOR * x\n",
    "bottom": "FACTOR = 2\n",
    "unrelated": "",
    "__init__": "",
}


def test_the_cache_follows_helpers_and_constants_and_nothing_else(tmp_path):
    package = tmp_path / "iriscap"
    package.mkdir()
    shutil.copy(Path(iriscap.__file__).with_name("kernel.py"), package)

    def run(**edits):
        for name, source in edits.items():
            (package / f"{name}.py").write_text(source)
        program = "from iriscap.top import answer; print(answer(5), len(answer.stats.cache_hits))"
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        output = subprocess.check_output([sys.executable, "-Bc", program], cwd=tmp_path, env=environment)
        return tuple(map(int, output.split()))

    assert run(**SOURCES) == (10, 0)
    assert run(unrelated="X = 1\n") == (10, 1)
    assert run(middle=SOURCES["middle"].replace("* x", "+ x")) == (7, 0)
    assert run(bottom="FACTOR = 3\n") == (8, 0)
