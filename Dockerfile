# Neo4j with graphkit's plugin. The bullseye variant's Python is too old.
ARG NEO4J_VERSION=5.26.30
FROM neo4j:${NEO4J_VERSION}-trixie
RUN apt-get update && apt-get install -y --no-install-recommends python3-venv && rm -rf /var/lib/apt/lists/*
RUN --mount=target=/source,rw python3 -m venv /opt/graphkit && /opt/graphkit/bin/pip install --no-cache-dir /source
RUN /opt/graphkit/bin/graphkit neo4j install --user neo4j
