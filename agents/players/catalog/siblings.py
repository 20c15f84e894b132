"""Lets the agents of two folders each import their own `policy.py`.

Python has one module of a name. The first folder to need a name gets it. A later one is loaded with
the others' modules set aside, and its own are then taken out of `sys.modules` again.
"""

import ast
import site
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import invalidate_caches
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from pkgutil import iter_modules
from types import ModuleType

from card_envs.core.checks import BadInput

_private: dict[Path, dict[str, ModuleType]] = {}
_imported_by_agents: set[str] = set()
_searched: set[Path] = set()


def search_too(folder: Path) -> None:
    """As Python does for a script, but last, so that no installed package is hidden."""
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
        _searched.add(folder)


def search_here_for(module: str) -> None:
    """The current folder comes last on the path, where another agent's could hide its module."""
    search_too(here := Path.cwd().resolve())
    top = module.partition(".")[0]
    if PathFinder.find_spec(top, [str(here)]) and (home := _home_of(top)) in _searched - {here}:
        raise BadInput(f"the module {top} is in {home} too; name the agent as FILE.py:NAME")


@contextmanager
def modules_beside(file: Path) -> Iterator[None]:
    """Within this, an import finds the modules in the file's folder, not another agent's."""
    folder = file.parent
    search_too(folder)
    invalidate_caches()
    names = {each.stem for each in folder.glob("*.py")} | {
        each.parent.name for each in folder.glob("*/*.py")
    }
    homes = {name: _home_of(name) for name in names if name.isidentifier() and name[:2] != "__"}
    own = {name for name, home in homes.items() if home}
    if all(homes[name] == folder for name in own - {file.stem}):
        yield
        return

    def take_out() -> dict[str, ModuleType]:
        return {key: sys.modules.pop(key) for key in [*sys.modules] if key.split(".")[0] in own}

    others = take_out()
    for key, module in _private.get(folder, {}).items():
        sys.modules[key], module.__name__ = module, key
    sys.path.insert(0, str(folder))
    try:
        yield
    finally:
        sys.path.remove(str(folder))
        _private[folder] = take_out()
        sys.modules.update(others)
        for key, module in _private[folder].items():
            # Under a name that cannot be imported, it travels to workers whole.
            module.__name__ = f"{key} in {folder.name}"
    sources = [file, *(getattr(each, "__file__", None) for each in _private[folder].values())]
    for source in (Path(each) for each in sources if str(each).endswith(".py") and each):
        _refuse_late_imports(source, own)


def _home_of(name: str) -> Path | None:
    """The folder in which an import of this name would be found. None if it is installed."""
    spec = getattr(sys.modules[name], "__spec__", None) if name in sys.modules else find_spec(name)
    place = spec and next(iter(spec.submodule_search_locations or ()), spec.origin)
    if not place or not Path(place).exists():
        return None
    installed = map(Path, {sys.base_prefix + "/lib", *site.getsitepackages(), site.USER_SITE or ""})
    home = Path(place).parent.resolve()
    is_ours = name in ("card_envs", "card_agents")
    return None if is_ours or any(map(Path(place).is_relative_to, installed)) else home


def _refuse_late_imports(source: Path, own: set[str]) -> None:
    """An import inside a function runs when the other folder's modules are back in place."""
    kinds = ast.FunctionDef | ast.AsyncFunctionDef
    for function in (n for n in ast.walk(ast.parse(source.read_bytes())) if isinstance(n, kinds)):
        for node in ast.walk(function):
            modules = [each.name for each in node.names] if isinstance(node, ast.Import) else []
            if isinstance(node, ast.ImportFrom):
                modules = [(node.module or "") if not node.level else source.parent.name]
            for module in (each for each in modules if each.split(".")[0] in own):
                raise BadInput(
                    f"{source} imports {module} inside the function {function.name}, where it "
                    "could get another agent's module of that name; import it at the file's top"
                )


@contextmanager
def refusing_others_modules(name: str, folder: Path | None) -> Iterator[None]:
    """An agent may put more folders than its own on the path, where nothing keeps names apart."""
    path_before, modules_before = set(sys.path), set(sys.modules)
    yield
    for added in {Path(each).resolve() for each in set(sys.path) - path_before} - {folder}:
        for module in {each.name for each in iter_modules([str(added)])} & _imported_by_agents:
            if module in modules_before and (home := _home_of(module)) not in (None, added):
                raise BadInput(
                    f"{name} would get another agent's module {module}, from {home}, in place of "
                    f"the one in {added}; rename one of them, or put each beside its agent's file"
                )
    _imported_by_agents.update(sys.modules.keys() - modules_before)
