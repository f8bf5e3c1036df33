"""Fingerprint the code that a stage's results depend on: its source and its libraries' versions.

Snakemake notices neither an edited module nor an upgraded package. Each job's recipe therefore
holds a fingerprint, so that exactly the jobs that import the changed code are run again.
"""

import ast
import hashlib
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib import metadata
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import NamedTuple

import yaml

from featpop.yamlfile import FAST_LOADER

SOURCE_FOLDER = Path(__file__).parents[2]
"""The folder that contains the package `featpop`."""
STANDARD_LIBRARY = Path(ast.__file__).parent
LIBRARY_FOLDERS = ("site-packages", "dist-packages")
"""The names of the folders into which libraries are installed."""

DISTRIBUTIONS = {
    "arff": ("liac-arff",),
    "imblearn": ("imbalanced-learn",),
    "mrmr": ("mrmr-selection",),
    "numba": ("numba", "llvmlite"),
    "pandas": ("pandas", "pyarrow", "numpy"),
    "seaborn": ("seaborn", "matplotlib"),
    "sklearn": ("scikit-learn", "scipy"),
    "xgboost": ("xgboost", "xgboost-cpu"),
    "yaml": ("pyyaml",),
}
"""The distributions behind an imported package, unless it is just the one of the same name."""


@cache
def fingerprint(*modules: str) -> dict[str, str]:
    """Return a fingerprint of these modules and of all that they import, directly or not.

    The key `source` holds one digest of all the source files of featpop and of the user. Each other
    key is the name of a library's distribution, and holds its version.
    """
    source_files, libraries = _follow_imports(modules)
    digests = sorted(map(source_digest, source_files))
    entries = {"source": hashlib.sha256("".join(digests).encode()).hexdigest()[:16]}
    for package in sorted(libraries - sys.stdlib_module_names):
        entries |= versions_of(package) or _versions_by_import_name(package)
    return dict(sorted(entries.items()))


def is_user_module(module: str) -> bool:
    """Return whether a module is the user's own, as opposed to featpop's or a library's."""
    package = module.partition(".")[0]
    return package != "featpop" and _source_folder(package) is not None


def is_user_file(path: Path) -> bool:
    """Return whether this is a Python file outside featpop, Python itself and its libraries."""
    if path.suffix != ".py" or not set(path.parts).isdisjoint(LIBRARY_FOLDERS):
        return False
    return not any(map(path.is_relative_to, (SOURCE_FOLDER / "featpop", STANDARD_LIBRARY)))


def source_digest(file: Path) -> str:
    """Return a digest of a source file that ignores its comments, docstrings and layout."""
    return _read_source(file).digest


@cache
def versions_of(package: str) -> dict[str, str]:
    """Return the version of each installed distribution behind a package, by its name.

    Only the `DISTRIBUTIONS` of the package are looked up, or else the one of the same name.
    """
    versions = {}
    for name in DISTRIBUTIONS.get(package, (package,)):
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions


def _follow_imports(modules: Iterable[str]) -> tuple[set[Path], set[str]]:
    """Return the source files that these modules depend on, and the libraries that they import.

    Imports are followed through the code of featpop and of the user, but not into libraries.
    """
    source_files: set[Path] = set()
    libraries: set[str] = set()
    pending = list(modules)
    while pending:
        module = pending.pop()
        package = module.partition(".")[0]
        root = _source_folder(package)
        if root is None:
            libraries.add(package)
            continue
        if package != "featpop" and "." in module:
            # Importing a user's module runs its parent package too. The name may also be that of a
            # function or class, whose source is then in the parent.
            pending.append(module.rpartition(".")[0])
        for file in _module_files(root, module):
            if file not in source_files:
                source_files.add(file)
                containing_package = ".".join(file.parent.relative_to(root).parts)
                pending += _imports_of_file(file, containing_package)
    return source_files, libraries


@cache
def _source_folder(package: str) -> Path | None:
    """Return the folder that contains featpop or a top-level package or module of the user's.

    Return None for a library, for the standard library, and for a name that cannot be found.
    """
    if package == "featpop":
        return SOURCE_FOLDER
    if package in sys.stdlib_module_names or not package.isidentifier():
        return None
    spec = find_spec(package)
    if spec is None:
        return None
    if spec.submodule_search_locations:
        location = next(iter(spec.submodule_search_locations))
    elif spec.origin:
        location = spec.origin
    else:
        return None
    folder = Path(location).parent
    return None if folder.name in LIBRARY_FOLDERS else folder


@cache
def _module_files(root: Path, module: str) -> list[Path]:
    """Return a module's source file and its data files, or nothing if the name is no module.

    A package's data files are the YAML files in its folder. A module of featpop's has those that
    share its name, such as a template.
    """
    path = root.joinpath(*module.split("."))
    if path.is_dir():
        return [*path.glob("__init__.py"), *path.glob("*.yaml")]
    suffix = "*" if root == SOURCE_FOLDER else "py"
    return list(path.parent.glob(f"{path.name}.{suffix}"))


class _Source(NamedTuple):
    """All that a fingerprint needs from one file, so that its syntax tree need not be kept."""

    digest: str
    imported_names: tuple[str, ...] = ()


@cache
def _read_source(file: Path) -> _Source:
    """Return a file's digest and, if it is valid Python, the names that it imports."""
    if not file.is_file():
        return _Source("missing")
    content = file.read_bytes()
    imported_names: tuple[str, ...] = ()
    if file.suffix == ".py":
        with suppress(SyntaxError):  # The job that imports the file will report this.
            tree = ast.parse(content)
            content, imported_names = _describe(tree).encode(), tuple(_imported_names(tree))
    elif file.suffix == ".yaml":
        content = repr(yaml.load(content, FAST_LOADER)).encode()
    return _Source(hashlib.sha256(content).hexdigest()[:16], imported_names)


def _describe(node: object) -> str:
    """Spell out a syntax tree without its positions and its docstrings."""
    if isinstance(node, list):
        items = [_describe(item) for item in node if not _is_docstring(item)]
        return f"[{','.join(items)}]"
    if isinstance(node, ast.AST):
        fields = [_describe(getattr(node, name, None)) for name in node._fields]
        return f"{type(node).__name__}({','.join(fields)})"
    return repr(node)


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


@cache
def _imports_of_file(file: Path, containing_package: str) -> tuple[str, ...]:
    """Return the absolute names of all that a file imports."""
    with suppress(ImportError):  # The job that imports the file will report this.
        names = _read_source(file).imported_names
        return tuple(resolve_name(name, containing_package) for name in names)
    return ()


def _imported_names(node: ast.AST) -> Iterator[str]:
    """Yield the names that are imported anywhere within a node, except for type checking.

    `from a import b` yields both `a` and `a.b`, since `b` may be a module. A relative import keeps
    its leading dots.
    """
    match node:
        case ast.Import(aliases):
            yield from (alias.name for alias in aliases)
        case ast.ImportFrom(module, aliases, level):
            parent = "." * level + (module or "")
            yield parent
            yield from (f"{parent.removesuffix('.')}.{alias.name}" for alias in aliases)
        case ast.If(test=ast.Name("TYPE_CHECKING")) | ast.expr():
            pass  # The first never runs, and an expression cannot contain an import statement.
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _imported_names(child)


def _versions_by_import_name(package: str) -> dict[str, str]:
    """Search all installed distributions for a package, and return its providers' versions.

    This finds a user's library whose distribution has another name, such as `imblearn`. The search
    is slow, so it is the last resort.
    """
    names = _distributions_by_package().get(package, ()) if find_spec(package) else ()
    return {name: metadata.version(name) for name in names}


_distributions_by_package = cache(metadata.packages_distributions)
