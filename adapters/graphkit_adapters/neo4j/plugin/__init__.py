"""The Neo4j plugin: its Java sources, and how they become an installed JAR."""
