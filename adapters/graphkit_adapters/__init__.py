"""graphkit's adapters. Each turns one kind of store into `Edges`, and may write a `NodeTable` back."""
