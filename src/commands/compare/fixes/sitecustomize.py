"""Lays the changes of `jitprobe compare --fixes` over a program. Python runs it as it starts.

It imports nothing that takes time, since the start is being measured.
"""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FOLDER = os.path.dirname(__file__)


def note(change: int, line: str = "") -> None:
    """Tells jitprobe that a change is in place, or which of the user's lines it overrules."""
    try:
        with open(os.path.join(FOLDER, "notes"), "ab") as notes:
            notes.write(os.fsencode(f"{change} {line}\n"))
    except OSError:
        pass


def users_line() -> str:
    frame: Any = sys._getframe()
    while frame is not None:
        file = frame.f_code.co_filename
        is_installed = "/site-packages/" in file or "/dist-packages/" in file
        if not is_installed and not file.startswith(("<", os.path.dirname(os.__file__))):
            return f"{os.path.abspath(file)}:{frame.f_lineno}"
        frame = frame.f_back
    return ""


def run_lines(change: int, lines: str, module: object) -> None:
    try:
        exec(lines, {"module": module, "note_line": lambda: note(change, users_line())})
    except Exception:  # They are for another release, and the missing note will show that.
        return
    note(change)


class AfterImport:
    """A finder that leaves the finding to the others, and runs lines after one module's own."""

    def __init__(self, change: int, lines: str, name: str) -> None:
        self.change, self.lines, self.name = change, lines, name

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name != self.name:
            return None
        others: list[Any] = sys.meta_path[sys.meta_path.index(self) + 1 :]  # noqa: E203
        for finder in others:
            spec: Any = hasattr(finder, "find_spec") and finder.find_spec(name, path, target)
            if spec:
                return self.with_lines(spec)
        return None

    def with_lines(self, spec: Any) -> ModuleSpec:
        execute = spec.loader.exec_module

        def exec_module(module: Any) -> None:
            execute(module)
            if module.__name__ == self.name:
                run_lines(self.change, self.lines, module)

        spec.loader.exec_module = exec_module
        found: ModuleSpec = spec
        return found


def plain(distribution: str | None) -> str:
    return (distribution or "").lower().replace("-", "_").replace(".", "_")


def hide(package: str, distribution: str) -> None:
    """Libraries ask in three ways whether a package is there: by import, spec or metadata."""
    finder: Any = PathFinder
    find_spec, find_distributions = finder.find_spec, finder.find_distributions

    def find_other_spec(name: str, path: Any = None, target: Any = None) -> Any:
        return None if name == package else find_spec(name, path, target)

    def find_other_distributions(*arguments: Any, **options: Any) -> Any:
        found = find_distributions(*arguments, **options)
        return (each for each in found if plain(each.metadata.get("Name")) != plain(distribution))

    finder.find_spec = staticmethod(find_other_spec)
    finder.find_distributions = staticmethod(find_other_distributions)


def lay_changes() -> None:
    with open(os.path.join(FOLDER, "changes")) as file:
        changes = eval(file.read())
    for change, (lines, after_import, hidden) in enumerate(changes):
        for package, distribution in hidden:
            hide(package, distribution)
        if after_import and after_import not in sys.modules:
            sys.meta_path.insert(0, AfterImport(change, lines, after_import))
        else:
            run_lines(change, lines, sys.modules.get(after_import))


def run_users_sitecustomize() -> None:
    sys.path[:] = [folder for folder in sys.path if folder != FOLDER]
    own = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, own)


lay_changes()
run_users_sitecustomize()
