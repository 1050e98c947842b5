"""A Python script that repeats a study. A user's text enters it only through repr."""

from dataclasses import fields

from mkl_core.kernels.blocks import Block
from mkl_core.kernels.families import Precomputed
from mkl_core.studies.settings import Settings


def python_script(settings: Settings, *file_names: str, measured: bool = True) -> str:
    """A table that is not ``measured`` has only a model's scores."""
    plain, blocks = Settings(settings.target), settings.kernels.blocks if settings.kernels else ()
    first, *more = file_names
    given = ({"join": more} if more else {}) | settings.reading.given()
    reading = "".join(f", {name}={value!r}" for name, value in given.items())
    terms = [type(term) for term in (settings.loss, settings.penalty) if not isinstance(term, str)]
    classes = [*filter(None, map(_foreign, blocks)), *terms]
    imports = sorted({f"from {kind.__module__} import {kind.__name__}" for kind in classes})
    lines = ["import mkl_core as mkl", *imports, "", f"frame = mkl.read_table({first!r}{reading}).frame"]
    if any(isinstance(block.kernel, Precomputed) for block in blocks):
        lines += ["", "# The kernel matrix is too large to write out, so it comes from the downloaded settings."]
        lines += [
            'with open("settings.json", encoding="utf-8") as file:',
            "    settings = mkl.Settings.from_json(file.read())",
        ]
    else:
        options = [f"target={settings.target!r}"]
        if blocks:
            lines += ["kernels = (", "    " + "\n    + ".join(map(_block_code, blocks)), ")"]
            options.append("kernels=kernels")
        for name in (entry.name for entry in fields(settings) if entry.name not in ("kernels", "reading")):
            if getattr(settings, name) != getattr(plain, name):
                options.append(f"{name}={getattr(settings, name)!r}")
        lines += ["settings = mkl.Settings(", *(f"    {option}," for option in options), ")"]
    if settings.sources or settings.adjust_for:
        lines += ["", "evidence = mkl.evidence_study(frame, settings)", "print(evidence.finding)"]
        lines += ["print(evidence.sources.to_string())"] * bool(settings.sources)
    for name in ["relevance"] * measured + ["calibration"]:
        lines += ["", f"{name} = mkl.{name}_study(frame, settings)"]
        lines += [f"print({name}.finding)", f"print({name}.table.to_string())"]
    return "\n".join([*lines, ""])


def _foreign(block: Block) -> type | None:
    """The kernel's class, if it is the user's."""
    return None if type(block.kernel).__module__.startswith("mkl_core.") else type(block.kernel)


def _block_code(block: Block) -> str:
    kernel, columns = f"{'' if _foreign(block) else 'mkl.'}{block.kernel!r}", list(block.columns or ())
    if block.scope == "source":
        return f"mkl.on_sources({kernel}, sources={{{block.source!r}: {columns!r}}})"
    return f"mkl.on_{block.scope}({kernel}{f', columns={columns!r}' if columns else ''})"
