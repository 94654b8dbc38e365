"""Checkpoint files: a zip of JSON and plain numpy arrays, with no pickle."""

import io
import json
import os
import tokenize
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pydantic

from chipsim.errors import SpecError
from chipsim.files import replacing
from chipsim.kernels.compiler import Array
from chipsim.sim import fault_check
from chipsim.sim.checkpoint_bounds import first_outside
from chipsim.sim.checkpoint_header import FORMAT, Header, fingerprint
from chipsim.sim.machine import Machine
from chipsim.spec.lesson import Lesson, refuse_misfit
from chipsim.spec.task import Task
from chipsim.state import Snapshot

_HEADER, _WEIGHTS, _STATE = "chipsim.json", "weights", "state/"
MAX_UNPACKED_BYTES = 4 * 2**30


def _columns(snapshot: Snapshot) -> Iterator[tuple[str, Array]]:
    """Yield each field of each record by name, so that a file does not depend on their layout."""
    for name, array in snapshot.items():
        name = name.replace("._", ".")
        if array.dtype.names is None:
            yield name, array
        else:
            yield from (
                (f"{name}.{field}", array[field])
                for field in array.dtype.names
                if field != "padding"
            )


def save(machine: Machine, path: str | os.PathLike[str]) -> None:
    """Write a machine paused between patterns. An earlier file stays until this is whole."""
    arrays = {_STATE + name: column for name, column in _columns(machine.snapshot())}
    arrays[_WEIGHTS] = machine.learned_weights()
    with replacing(os.fspath(path)) as draft, draft.open("wb") as file:
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            # Not pydantic's own JSON, which cannot hold a file name that is not UTF-8.
            archive.writestr(_HEADER, json.dumps(Header.of(machine).model_dump(), indent=1))
            for name, array in arrays.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.save(member, array, allow_pickle=False)
        if draft.is_file():
            file.flush()
            os.fsync(file.fileno())


@dataclass(frozen=True)
class Checkpoint:
    path: str
    header: Header
    arrays: dict[str, Array]

    @property
    def weights(self) -> Array:
        return self.arrays[_WEIGHTS]

    def machine(self, task: Task, own_rule: type | None = None) -> Machine:
        """Return the saved machine, running again, given the task that it was learning."""
        header = self.header
        if fingerprint(task) != header.task_fingerprint:
            raise SpecError(
                f"{self.path} was trained on {header.task}, and {task.name} has other data; "
                "give that, or use --load to put its weights on a fresh machine"
            )
        if header.own_rule and not own_rule:
            raise SpecError(
                f"{self.path} was trained by the class {header.own_rule}; give that as the rule "
                "in Python, or use --load"
            )
        lesson = Lesson(task, header.network.built(), header.rule, own_rule)
        description = header.description()
        refuse_misfit(lesson, description.settings.board)
        machine = Machine(description, header.time_ns)
        machine.attach(lesson, keeps_defaults=True)
        for fault in header.faults:
            fault_check.refuse_missing_part(fault, machine.driver)
        snapshot = machine.snapshot()
        built, stored = dict(_columns(snapshot)), {}
        for name, column in built.items():
            array = self.arrays.get(_STATE + name)
            if array is None or (array.shape, array.dtype.kind) != (
                column.shape,
                column.dtype.kind,
            ):
                raise _damaged(self.path, f"its {name} is missing or has the wrong shape")
            stored[name] = array.astype(column.dtype, copy=False)
        if outside := first_outside(stored, built, machine):
            raise _damaged(self.path, f"its {outside} is out of range")
        for name, column in built.items():
            column[...] = stored[name]
        machine.restore(snapshot)
        return machine.resumed()


def _damaged(path: str, cause: object) -> SpecError:
    return SpecError(f"{path} is cut short, damaged or no checkpoint ({cause}); use an earlier one")


def _array(data: bytes) -> Array:
    """Not `np.load`, which allocates whatever size the member claims to have."""
    file = io.BytesIO(data)
    np.lib.format.read_magic(file)
    shape, is_fortran, dtype = np.lib.format.read_array_header_1_0(file)
    return np.frombuffer(data, dtype, offset=file.tell()).reshape(
        shape, order="F" if is_fortran else "C"
    )


def _check(header: Header, weights: Array) -> None:
    try:
        header.check()
    except SpecError as error:
        raise ValueError(error) from None
    if weights.shape != (header.network.built().size,) * 2 or weights.dtype.kind not in "if":
        raise ValueError("its weights do not fit its network")


def read(source: str | os.PathLike[str] | Checkpoint) -> Checkpoint:
    if isinstance(source, Checkpoint):
        return source
    path = os.fspath(source)
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise SpecError(
                    f"{path} unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 30} GiB"
                )
            fields = json.loads(archive.read(_HEADER))
            if fields["format"] != FORMAT:
                raise SpecError(
                    f"{path} has format {fields['format']!r}, "
                    f"but this chipsim reads {FORMAT}; upgrade it"
                )
            header = Header.model_validate(fields)
            arrays = {
                name.removesuffix(".npy"): _array(archive.read(name))
                for name in set(archive.namelist()) - {_HEADER}
            }
        _check(header, arrays[_WEIGHTS])
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        raise _damaged(path, f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise SpecError(f"cannot read {path}: {error.strerror}") from None
    except (
        zipfile.BadZipFile,
        zlib.error,
        tokenize.TokenError,
        SyntaxError,
        ArithmeticError,
        OSError,
        EOFError,
        LookupError,
        RuntimeError,
        TypeError,
        ValueError,
    ) as error:
        raise _damaged(path, str(error).partition("\n")[0]) from None
    return Checkpoint(path, header, arrays)
