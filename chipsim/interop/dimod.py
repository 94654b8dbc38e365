"""The cascade as a sampler for dimod's binary quadratic models."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from chipsim import units
from chipsim.errors import SpecError
from chipsim.extras import needing_extra
from chipsim.kernels.compiler import Array
from chipsim.sim import report
from chipsim.spec.graph import MAX_NODES, MAX_WEIGHT
from chipsim.spec.numbers import whole_number
from chipsim.studies.annealer import DEFAULT_BOARD, DEFAULT_RULE, Annealer

with needing_extra("dimod", "ChipSampler"):
    import dimod

DEFAULT_READS = 100
MOST_SAMPLED_VALUES = 10**9  # a byte each


class ChipSampler(dimod.Sampler):  # type: ignore[misc]
    """Each call powers on a machine of this board and die, and each read is one anneal."""

    def __init__(
        self,
        board: str | os.PathLike[str] = DEFAULT_BOARD,
        *,
        die: int = 0,
        settings: Mapping[str, object] | None = None,
        without: str | Iterable[str] = (),
        faults: str | Iterable[str] = (),
    ) -> None:
        self._settings = dict(settings or {})
        self._machine: dict[str, Any] = {
            "board": board,
            "die": die,
            "without": without if isinstance(without, str) else tuple(without),
            "faults": faults if isinstance(faults, str) else tuple(faults),
        }

    @property
    def parameters(self) -> dict[str, list[str]]:
        return {"num_reads": [], "seed": [], "rule": [], "settings": ["settings"]}

    @property
    def properties(self) -> dict[str, Any]:
        return {**self._machine, "settings": dict(self._settings), "max_variables": MAX_NODES}

    def sample(
        self,
        bqm: dimod.BinaryQuadraticModel,
        *,
        num_reads: int = DEFAULT_READS,
        seed: int | None = None,
        rule: str = DEFAULT_RULE,
        settings: Mapping[str, object] | None = None,
        **unknown: Any,
    ) -> dimod.SampleSet:
        """Return a sample for each read, in order. Without a seed, one is drawn and reported."""
        self.remove_unknown_kwargs(**unknown)
        if not isinstance(bqm, dimod.BinaryQuadraticModel):
            raise SpecError(
                f"the model is a {type(bqm).__name__}; give a BinaryQuadraticModel, "
                "or a dict to sample_qubo or sample_ising"
            )
        labels = list(bqm.variables)
        reads = whole_number(num_reads, "num_reads", 1, MOST_SAMPLED_VALUES // max(len(labels), 1))
        seed = int(np.random.default_rng().integers(2**32)) if seed is None else seed
        info: dict[str, Any] = {"seed": whole_number(seed, "seed"), "hardware_seconds": 0.0}
        samples = np.zeros((reads, 0), np.int8)
        if labels:
            annealer = Annealer(
                *_ising_problem(bqm, labels),
                rule=rule,
                seed=seed,
                settings={**self._settings, **(settings or {})},
                **self._machine,
            )
            low = np.int8(min(bqm.vartype.value))
            samples = np.where(np.concatenate([*annealer.bursts(reads)]), np.int8(1), low)
            info |= _report(annealer)
        return dimod.SampleSet.from_samples_bqm((samples, labels), bqm, info=info)


def _ising_problem(bqm: dimod.BinaryQuadraticModel, labels: list[Any]) -> tuple[Array, Array]:
    """Return the symmetric couplings and the biases of the model's spin form."""
    if len(labels) > MAX_NODES:
        raise SpecError(
            f"the model has {len(labels):,} variables, but a cascade holds {MAX_NODES:,}; split it"
        )
    spin_form = dimod.BinaryQuadraticModel(bqm, dtype=np.float64)
    spin_form.change_vartype(dimod.SPIN, inplace=True)
    biases, (rows, columns, values), _ = spin_form.to_numpy_vectors(labels)
    for numbers, places in ((values, rows), (biases, range(len(labels)))):
        for k in np.flatnonzero(~(np.abs(numbers) <= MAX_WEIGHT))[:1]:
            raise SpecError(
                f"a bias of {labels[places[k]]!r} is {numbers[k]:g} in spin form; "
                f"give a number within +-{MAX_WEIGHT:g}"
            )
    couplings = np.zeros((len(labels), len(labels)))
    couplings[rows, columns] = couplings[columns, rows] = values
    return couplings, biases


def _report(annealer: Annealer) -> dict[str, Any]:
    ledger, fit = annealer.driver.ledger, annealer.fit
    return {
        "hardware_seconds": units.seconds(ledger.total_ns),
        "hardware_seconds_by_step": {step: s for step, s in ledger.seconds().items() if s},
        "schedule": annealer.schedule,
        "weight_scale": fit.scale,
        "rounded_biases": fit.rounded,
        "lost_biases": fit.lost,
        "warnings": report.without_effect(annealer.machine),
    }
