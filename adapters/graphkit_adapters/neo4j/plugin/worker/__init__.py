"""The Python process behind the Neo4j plugin. It talks only through its standard input and output."""
