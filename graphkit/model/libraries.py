"""Recognises the objects of libraries that graphkit does not import."""

import sys


def is_instance(store: object, module: str, class_name: str) -> bool:
    """Test an object's class without importing its library, which must be loaded if the object comes from it."""
    return isinstance(store, getattr(sys.modules.get(module), class_name, ()))
