"""What a stage's results depend on besides its inputs: the source, and libraries' versions.

Snakemake notices neither an edited module nor an upgraded package. With the fingerprint in each
job's recipe, it reruns just the jobs that import them.
"""

import ast
import hashlib
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib import metadata
from importlib.util import find_spec, resolve_name
from pathlib import Path

import yaml

SOURCE = Path(__file__).parents[2]
STANDARD_LIBRARY = Path(ast.__file__).parent
LIBRARY_FOLDERS = ("site-packages", "dist-packages")
YAML_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)

# The distributions behind an import, where there is more than the one of the same name.
DISTRIBUTIONS = {
    "arff": ("liac-arff",),
    "mrmr": ("mrmr-selection",),
    "numba": ("numba", "llvmlite"),
    "pandas": ("pandas", "pyarrow", "numpy"),
    "seaborn": ("seaborn", "matplotlib"),
    "sklearn": ("scikit-learn", "scipy"),
    "xgboost": ("xgboost", "xgboost-cpu"),
    "yaml": ("pyyaml",),
}


@cache
def fingerprint(*modules: str) -> dict[str, str]:
    """A digest of these modules and all that they import, with libraries' versions."""
    files, packages, pending = set[Path](), set[str](), list(modules)
    while pending:
        name = pending.pop()
        package = name.partition(".")[0]
        if not (root := _source_folder(package)):
            packages.add(package)
            continue
        if package != "featpop" and "." in name:  # its packages run too, or it is no module
            pending.append(name.rpartition(".")[0])
        for file in _files(root, name):
            if file not in files:
                files.add(file)
                pending += _imports(file, ".".join(file.parent.relative_to(root).parts))
    digests = sorted(map(source_digest, files))
    found = {"source": hashlib.sha256("".join(digests).encode()).hexdigest()[:16]}
    for package in sorted(packages - sys.stdlib_module_names):
        found |= versions_of(package) or _versions_by_import_name(package)
    return dict(sorted(found.items()))


@cache
def _source_folder(package: str) -> Path | None:
    """Where featpop or a user's own code lies. None for an installed library."""
    if package == "featpop":
        return SOURCE
    if package in sys.stdlib_module_names or not package.isidentifier():
        return None
    spec = find_spec(package)
    places = spec and [*(spec.submodule_search_locations or filter(None, [spec.origin]))]
    folder = Path(places[0]).parent if places else None
    return None if folder and folder.name in LIBRARY_FOLDERS else folder


def is_user_module(module: str) -> bool:
    """Return whether a module is the user's own, as opposed to featpop's or a library's."""
    package = module.partition(".")[0]
    return package != "featpop" and _source_folder(package) is not None


def is_user_file(path: Path) -> bool:
    """Return whether this is a Python file outside featpop, Python itself and its libraries."""
    if path.suffix != ".py" or not set(path.parts).isdisjoint(LIBRARY_FOLDERS):
        return False
    return not any(map(path.is_relative_to, (SOURCE / "featpop", STANDARD_LIBRARY)))


@cache
def source_digest(file: Path) -> str:
    """Return a digest of a source file that ignores its comments, docstrings and layout."""
    if not file.is_file():
        return "missing"
    if tree := _syntax_tree(file):
        content = _describe(tree).encode()
    elif file.suffix == ".yaml":
        content = repr(yaml.load(file.read_bytes(), YAML_LOADER)).encode()
    else:
        content = file.read_bytes()
    return hashlib.sha256(content).hexdigest()[:16]


@cache
def _syntax_tree(file: Path) -> ast.Module | None:
    if file.suffix == ".py":
        with suppress(SyntaxError):  # The job that imports the file will report this.
            return ast.parse(file.read_bytes())
    return None


def _describe(node: object) -> str:
    """Spell out a syntax tree without its positions and its docstrings."""
    if isinstance(node, list):
        return f"[{','.join([_describe(item) for item in node if not _is_docstring(item)])}]"
    if isinstance(node, ast.AST):
        fields = [_describe(getattr(node, name, None)) for name in node._fields]
        return f"{type(node).__name__}({','.join(fields)})"
    return repr(node)


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


@cache
def _imports(file: Path, package: str) -> tuple[str, ...]:
    if tree := _syntax_tree(file):
        with suppress(ImportError):  # The job that imports the file will report this.
            return tuple(resolve_name(name, package) for name in _imported(tree))
    return ()


def _imported(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Import(names):
            yield from (alias.name for alias in names)
        case ast.ImportFrom(module, names, level):
            yield (module := "." * level + (module or ""))
            yield from (f"{module.removesuffix('.')}.{alias.name}" for alias in names)
        case ast.If(test=ast.Name("TYPE_CHECKING")) | ast.expr():
            pass
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _imported(child)


@cache
def _files(root: Path, module: str) -> list[Path]:
    """A module's source, and the templates or data that share its name."""
    path = root.joinpath(*module.split("."))
    if path.is_dir():
        return [*path.glob("__init__.py"), *path.glob("*.yaml")]
    return list(path.parent.glob(f"{path.name}.{'*' if root == SOURCE else 'py'}"))


def _versions_by_import_name(package: str) -> dict[str, str]:
    """For a user's library such as `imblearn`. The search is slow, so it comes last."""
    names = _distributions().get(package, ()) if find_spec(package) else ()
    return {name: metadata.version(name) for name in names}


_distributions = cache(metadata.packages_distributions)


@cache
def versions_of(package: str) -> dict[str, str]:
    versions = {}
    for name in DISTRIBUTIONS.get(package, (package,)):
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions
