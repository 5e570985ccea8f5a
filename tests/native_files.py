"""Small libraries and programs, built as a test asks for them."""

from harness import execute


def build(path, source, *flags, language="c"):
    path.parent.mkdir(parents=True, exist_ok=True)
    compiler = "cc" if language == "c" else "c++"
    result = execute(compiler, f"-x{language}", "-", "-xnone", "-o", path, *flags, input=source)
    assert result.returncode == 0, result.stderr
    return path


def library(path, source, *flags, version=None, **options):
    """With `version`, all of its symbols have that one."""
    if version:
        path.parent.mkdir(parents=True, exist_ok=True)
        script = path.with_name(f"{path.name}.map")
        script.write_text(f"{version} {{ global: *; }};")
        flags = (*flags, f"-Wl,--version-script={script}")
    return build(path, source, "-shared", "-fPIC", f"-Wl,-soname,{path.name}", *flags, **options)


def gives(function):
    return f"int {function}(void) {{ return 0; }}"


def calls(function, caller="main"):
    return f"int {function}(void); int {caller}(void) {{ return {function}(); }}"
