"""What a loss and a penalty share: each is a term of the objective, given as an object, as text or as a record."""

import json
from collections.abc import Mapping
from contextlib import suppress
from copy import copy
from math import inf
from typing import Any, ClassVar, TypeVar

from mkl_core.checks import check_choice, check_number
from mkl_core.errors import InputError
from mkl_core.parameters import Parameterised, annotated_number, constructor_parameters, is_number
from mkl_core.phrases import quoted
from mkl_core.registry import Registry


class Term(Parameterised):
    """A named term of the objective. Its parameters may not have the ``reserved`` names."""

    name: ClassVar[str]
    label: ClassVar[str]
    summary: ClassVar[str]
    reserved: ClassVar[tuple[str, ...]] = ("name",)

    @classmethod
    def check_parameters(cls, given: Mapping[str, Any]) -> None:
        """Names and types. The ranges are the constructor's to check."""
        declared = {entry.name: entry for entry in constructor_parameters(cls.__init__)}
        if taken := [name for name in declared if name in cls.reserved]:
            raise InputError(
                f"Kernelscope uses {quoted(taken)} itself, so {cls.__name__} cannot. Rename the parameter."
            )
        for name, value in given.items():
            if name not in declared:
                raise InputError(f"“{cls.name}” has no parameter “{name}”. It has {quoted(declared) or 'none'}.")
            entry = declared[name]
            number = annotated_number(entry) or (entry.annotation is entry.empty and is_number(entry.default))
            if number and (is_number(value) or value is not entry.default):
                check_number(name, value, -inf, whole=number is int)

    @classmethod
    def takes_whole_numbers(cls, parameter: str) -> bool:
        return any(e.name == parameter and annotated_number(e) is int for e in constructor_parameters(cls.__init__))


T = TypeVar("T", bound=Term)


class Terms(Registry[type[T]]):
    """The losses, or the penalties."""

    def __init__(self, what: str, base: Any, *entries: type[T]) -> None:
        super().__init__(what, lambda entry: entry.name, *entries)
        self._base: type[T] = base

    def resolve(self, given: object) -> T:
        """A checked object of the caller's own, from an object, a record, a name or ``name:parameter=value,…``."""
        if isinstance(given, self._base):
            given.check_parameters(given.get_params(deep=False))
            return copy(given)
        arguments = dict(given) if isinstance(given, Mapping) else _record_from(given)
        check_choice(self._what, name := arguments.pop("name", None), self)
        try:
            self[name].check_parameters(arguments)
            return self[name].from_described(arguments)
        except InputError:
            raise
        except (TypeError, ValueError) as error:
            raise InputError(f"The {self._what} “{name}” cannot be made from these parameters: {error}") from None

    def record(self, term: T) -> dict[str, Any]:
        """``{"name": name, **parameters}``, as a file holds it. Refuses what could not be read back."""
        if self.get(term.name) is not type(term):
            raise InputError(
                f"{type(term).__name__} is not a registered {self._what}, so a file cannot hold it. Give it a name of "
                "its own, and add it to LOSSES or PENALTIES in mkl_core.extending."
            )
        return {"name": term.name, **term.as_json()}


def text_of(record: Mapping[str, Any]) -> str:
    """``name:parameter=value,…``, which a shell needs no quotes for. Beyond numbers, it is the record's JSON."""
    values = {name: value for name, value in record.items() if name != "name"}
    if not all(map(is_number, values.values())):
        return json.dumps(record, ensure_ascii=False, separators=(",", ":"))
    return f"{record['name']}:{','.join(f'{name}={value}' for name, value in values.items())}".removesuffix(":")


def _record_from(text: object) -> dict[str, Any]:
    """The reverse of `text_of`. What cannot be read is passed on as the name, to be refused."""
    if not isinstance(text, str):
        return {"name": text}
    if isinstance(record := _value_from(text), dict):
        return record
    name, _, listed = text.partition(":")
    record = {"name": name}
    for entry in listed.split(",") if listed else ():
        parameter, equals, value = (part.strip() for part in entry.partition("="))
        if not equals or parameter in record:
            raise InputError(f"“{text}” is of the wrong form. Write {name}:PARAMETER=VALUE, with each parameter once.")
        record[parameter] = _value_from(value)
    return record


def _value_from(text: str) -> Any:
    for read in (json.loads, float):  # JSON has no .5
        with suppress(ValueError, RecursionError):
            return read(text)
    return text
