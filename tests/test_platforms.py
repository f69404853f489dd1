"""The source uses nothing that Windows or macOS lacks, unless it first checks the platform."""

import ast
import re

import pytest

from tests.manual import ROOT

POSIX_MODULES = "fcntl|grp|posix|pty|pwd|readline|resource|syslog|termios|tty"
SYSTEM_IMPORT = re.compile(rf"(import|from) ({POSIX_MODULES}|mmap|os|select|signal|socket)\b")
NOT_EVERYWHERE = re.compile(
    rf"({POSIX_MODULES})(\..*)?"
    r"|os\.(fork\w*|register_at_fork|sched_\w+|[gs]et(e|re|res)?[ug]id|[gs]etgroup\w+|[gs]etpg\w+|[gs]etsid|killpg"
    r"|[fl]?chown|fchmod|mkfifo|nice|uname|sysconf|getloadavg|f?statvfs|p(read|write)v?|posix_\w+|\w+xattr|wait[34]?"
    r"|fdatasync|sync|WNOHANG|O_(NONBLOCK|NOFOLLOW|DIRECTORY|CLOEXEC|TMPFILE))"
    r"|signal\.(SIG(HUP|KILL|QUIT|PIPE|ALRM|CHLD|STOP|CONT|USR\d|WINCH)|alarm|pause|setitimer|pthread_\w+)"
    r"|socket\.AF_UNIX|select\.e?poll|mmap\.(MAP|PROT|MADV)_\w+"
)


def names_in(node):
    match node:
        case ast.Import(names):
            return [each.name for each in names]
        case ast.ImportFrom(module, names):
            return [f"{module}.{each.name}" for each in names]
        case ast.Attribute(ast.Name("os" | "signal" | "socket" | "select" | "mmap" as module), name):
            return [f"{module}.{name}"]
    return []


def unguarded(node, function=None):
    """A use is guarded if its function tests `sys.platform`, or asks `hasattr` for that name."""
    function = node if isinstance(node, ast.FunctionDef) else function
    for name in filter(NOT_EVERYWHERE.fullmatch, names_in(node)):
        code = ast.unparse(function) if function else ""
        if "sys.platform" not in code and "hasattr({}, {!r})".format(*name.partition(".")[::2]) not in code:
            yield name
    for child in ast.iter_child_nodes(node):
        yield from unguarded(child, function)


def test_no_module_uses_a_posix_call_unguarded():
    paths = [*(ROOT / "graphkit").rglob("*.py"), *(ROOT / "adapters").rglob("*.py")]
    sources = {path: text for path in paths if SYSTEM_IMPORT.search(text := path.read_text("utf-8"))}
    assert sources
    assert not [(path, name) for path, text in sources.items() for name in unguarded(ast.parse(text))]


@pytest.mark.parametrize(
    "code", ["import fcntl", "from os import fork", "def f(): os.getuid()", "def f(): hasattr(os, 'x') and os.nice(1)"]
)
def test_the_check_finds_an_unguarded_call(code):
    assert len(list(unguarded(ast.parse(code)))) == 1
