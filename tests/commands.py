import os
import re
import subprocess
import sys
from pathlib import Path


def script(name="graphkit"):
    return str(Path(sys.executable).with_name(name))


def graphkit(*arguments, program="graphkit", cwd=None, stdin=None, **environment):
    command = [script(program), *map(str, arguments)]
    outcome = subprocess.run(
        command, capture_output=True, text=True, check=False, cwd=cwd, input=stdin, env=os.environ | environment
    )
    outcome.stderr = without_compile_notice(outcome.stderr)
    return outcome


def without_compile_notice(errors):
    """Whether a run has to compile depends on the tests before it."""
    return re.sub(r"(?m)^Compiling kernels .*\n", "", errors)
