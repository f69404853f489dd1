"""What `graphkit` and `graphkit.adapter` export."""

import inspect
import pickle
import pkgutil

import pytest

import graphkit as gk
from graphkit import adapter

FUNCTIONS = [name for name in gk.__all__ if inspect.isfunction(getattr(gk, name))]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_pickles_and_describes_itself(name):
    function = getattr(gk, name)
    assert pickle.loads(pickle.dumps(function)) is function
    assert function.__name__ == name
    assert function.__doc__
    assert "args" not in inspect.signature(function).parameters


def test_no_module_shadows_a_public_name():
    assert not {module.name for module in pkgutil.iter_modules(gk.__path__)} & set(gk.__all__)


def test_the_adapter_module_exports_what_it_defines_and_every_error_that_a_store_raises():
    own = {name for name, value in vars(adapter).items() if getattr(value, "__module__", "") == adapter.__name__}
    needed = {"Edges", "Graph", "InvalidInput", "InvalidOption", "PartialWrite", "StoreError", "Vectors"}
    assert {name for name in own if not name.startswith("_")} | needed <= set(adapter.__all__) <= vars(adapter).keys()
