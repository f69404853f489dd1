import json
import sys

from graphkit_adapters.neo4j.plugin.kernels import use_shared_cache
from graphkit_adapters.neo4j.plugin.worker.interface import describe
from graphkit_adapters.neo4j.plugin.worker.server import serve

if __name__ == "__main__":
    if sys.argv[1:] == ["--describe"]:
        print(json.dumps(describe()))
    else:
        use_shared_cache()
        serve()
