"""An object as a JSON record whose keys are declared one by one. The declarations in state/ are the file format."""

from collections import ChainMap
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, is_dataclass
from typing import Any

from mkl_core.saving.archive import ArchiveWriter, PartError
from mkl_core.saving.codecs import Codec, Place, one_of

UPGRADE = "If a newer Kernelscope wrote the file, upgrade this one."
_RECORD_BYTES = 300
_REQUIRED = object()


@dataclass(frozen=True)
class Key:
    """One key of a record.

    Attributes
    ----------
    name : str
        As the file spells it. It never changes.
    attribute : str, optional
        As the object spells it, where that differs.
    default : optional
        What a file means that was written before the key was added.
    get : callable, optional
        Takes the value from the object, if it is no attribute.
    settles : callable, optional
        From the value, the sizes and shared values that later keys may use.
    """

    name: str
    codec: Codec
    attribute: str | None = None
    default: Any = _REQUIRED
    get: Callable[[Any], Any] | None = None
    settles: Callable[[Any], dict[str, Any]] | None = None

    @property
    def argument(self) -> str:
        return self.attribute or self.name


def record(
    build: Callable[..., Any],
    *keys: Key,
    shares: tuple[str, ...] = (),
    check: Callable[[Any, Place], None] | None = None,
    apart: bool = False,
) -> Codec:
    """``build`` is called with the keys' values, and with the settled values named in ``shares``.

    ``check`` tests what no single key can. A record that stands ``apart`` knows nothing of those around it.
    """
    names = {key.name for key in keys}
    unsaved = {field.name for field in fields(build)} if is_dataclass(build) else set()
    unsaved -= {*shares, *(key.argument for key in keys)}

    def write(value: Any, archive: ArchiveWriter) -> dict[str, Any]:
        if unsaved:
            raise TypeError(f"{type(value).__name__} has fields with no key in the model file: {sorted(unsaved)}.")
        state = {}
        for key in keys:
            item = key.get(value) if key.get else getattr(value, key.argument)
            state[key.name] = key.codec.write(item, archive)
        return state

    def read(state: Any, around: Place) -> Any:
        around.require(isinstance(state, dict), "is not a record")
        around.archive.spend(_RECORD_BYTES)
        place = Place(around.archive, around.path, ChainMap() if apart else around.known.new_child())
        if unknown := state.keys() - names:
            raise PartError(place.at(min(unknown)).path, "is not known", UPGRADE)
        values = {name: place.known[name] for name in shares}
        for key in keys:
            here = place.at(key.name)
            here.require(key.name in state or key.default is not _REQUIRED, "is missing")
            values[key.argument] = item = key.codec.read(state[key.name], here) if key.name in state else key.default
            if key.settles:
                place.known.update(key.settles(item))
        built = build(**values)
        if check:
            check(built, place)
        return built

    return Codec(write, read)


def variants(kinds: Mapping[str, tuple[type, Codec]]) -> Codec:
    """One of several records, told apart by the key ``kind``."""
    by_type, choice = {made: (kind, codec) for kind, (made, codec) in kinds.items()}, one_of(*kinds)

    def write(value: Any, archive: ArchiveWriter) -> dict[str, Any]:
        if type(value) not in by_type:
            raise foreign(value)
        kind, codec = by_type[type(value)]
        return {"kind": kind, **codec.write(value, archive)}

    def read(state: Any, place: Place) -> Any:
        place.require(isinstance(state, dict), "is not a record")
        place.at("kind").require("kind" in state, "is missing")
        codec = kinds[choice.read(state["kind"], place.at("kind"))][1]
        return codec.read({name: item for name, item in state.items() if name != "kind"}, place)

    return Codec(write, read)


def foreign(value: Any) -> TypeError:
    name = type(value).__name__
    return TypeError(f"A model file holds only Kernelscope's own estimators, and this one contains a {name}.")
