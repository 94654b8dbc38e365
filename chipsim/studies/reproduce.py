"""Both papers' claims, and choosing among them."""

from collections.abc import Iterable

from chipsim.errors import unknown
from chipsim.studies import boards_claims, chip_claims
from chipsim.studies.beats import Beats
from chipsim.studies.claim import Claim


def choose_claims(names: str | Iterable[str], beats: Beats) -> list[Claim]:
    """Return the named claims in the table's order, or all. `table-1` names `table-1-*`."""
    claims = [*chip_claims.CLAIMS, *boards_claims.CLAIMS, boards_claims.classifying(beats)]
    chosen = set()
    for name in [names] if isinstance(names, str) else names:
        start = f"{str(name).strip().lower()}-"
        matches = {claim.name for claim in claims if f"{claim.name}-".startswith(start)}
        if not matches:
            raise unknown("claim", name, [claim.name for claim in claims])
        chosen |= matches
    return [claim for claim in claims if claim.name in chosen or not chosen]
