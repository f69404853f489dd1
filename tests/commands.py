import os
import subprocess
import sys
from pathlib import Path


def script(name="graphkit"):
    return str(Path(sys.executable).with_name(name))


def graphkit(*arguments, program="graphkit", cwd=None, stdin=None, **environment):
    command = [script(program), *map(str, arguments)]
    return subprocess.run(
        command, capture_output=True, text=True, check=False, cwd=cwd, input=stdin, env=os.environ | environment
    )
