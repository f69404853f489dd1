import json
import sys

from graphkit.worker.interface import describe
from graphkit.worker.server import serve

if __name__ == "__main__":
    if sys.argv[1:] == ["--describe"]:
        print(json.dumps(describe()))
    else:
        serve()
