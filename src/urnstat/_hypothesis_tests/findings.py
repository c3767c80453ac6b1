"""Findings: of all the groups that are significant together, the few that explain the rest."""

import math
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from urnstat._arrays import Bools, Floats, Ints
from urnstat._groups import shares
from urnstat._groups.evidence import Evidence, Line
from urnstat._groups.groupings import grouping_checks
from urnstat._groups.groups import Group, GroupCheck, Hit, SearchCheck, hits
from urnstat._groups.naming import named
from urnstat._groups.ranges import range_group
from urnstat._groups.singles import single_outcome
from urnstat._hypothesis_tests import everyday
from urnstat._hypothesis_tests.default import two_cell_test
from urnstat._labels.duplicates import distinct
from urnstat._results.combining import DEEP, divide
from urnstat._results.finding import LOG_LEVEL, MOST_FINDINGS

_SHARPENED_SHARE = 0.1
"""The part of the level that pays for moving the ends of a range to where the data put them."""
_LOG_NEAR = math.log(0.5)
"""A group whose adjusted p-value is below this stands out from chance, though it proves nothing alone."""
_CANDIDATES = 16
"""So many groups of each check get an exact tail: enough to fill the findings after some explain others."""
_ATOMS = 2**16
"""The most cells on which the null is refitted. Longer lines are sampled."""
_CYCLE = 256 * 3 * 5 * 7
"""A multiple of the commonest moduli."""
_LARGER_PART, _LARGER_APPEAL = 0.6, 0.9
"""Of a group and its complement the smaller says more, so one with this much of the mass appeals less."""
_LEAST_STRENGTH, _LEAST_GAP_LEFT = 1, 0.2
"""A further finding must keep this much deviance beyond its weight, and this part of its gap."""
_STRENGTH_OFFSET = 5
"""Added before appeal scales a strength, so that one near 0 or below is still ranked by its appeal."""
_OBSCURE_LEAD, _OBSCURE_PART = 1.5, 0.25
"""An obscure group must be this many times as strong as any plain one, and this part of the strongest."""
_USUAL_APPEAL, _NEARLY_ALL = 0.9, 0.9
"""Of two samples, one that appeals less needs a greater lead, and one with so much mass says nothing."""
_FITTING_ROUNDS = 3
"""Enough for overlapping groups to agree roughly with their counts."""


@dataclass(frozen=True)
class Lead:
    """A group that is significantly off."""

    group: Group
    count: int
    mass: float
    log_pvalue: float
    log_weight: float


def leads(evidence: Evidence, floor: float) -> list[Lead]:
    """The findings, most significant first. No adjusted log p-value is put below `floor`."""
    null = evidence.null
    if evidence.line.size < 2 or floor > LOG_LEVEL:
        return []
    if evidence.line.size == 2 and evidence.line.counts.sum() == null.samples:
        return _either_outcome(evidence, floor)
    evidence = replace(evidence, for_findings=True)
    checks = [check for check in grouping_checks(evidence) if isinstance(check, GroupCheck | SearchCheck)]
    if not checks:
        return []
    for_listed, for_sharpened = divide(
        1 / sum(check.weight for check in checks), [1 - _SHARPENED_SHARE, _SHARPENED_SHARE]
    )
    group_checks = [check for check in checks if isinstance(check, GroupCheck)]
    searches = [check for check in checks if isinstance(check, SearchCheck)]
    group_checks += [check for search in searches for check in search.find() if isinstance(check, GroupCheck)]
    found = hits(null, group_checks, for_listed, _CANDIDATES, LOG_LEVEL)
    # A check of ranges stands for all the ranges on its axis, which are searched near its best one.
    sharpened = []
    for check in group_checks:
        own = [hit for hit in found if hit.check is check]
        if own and check.sharpen:
            sharpened.append(check.sharpen(min(own, key=lambda hit: hit.log_pvalue).member))
    found += hits(null, sharpened, for_sharpened, 1, LOG_LEVEL)
    chosen = explain(evidence, [_lead(hit, floor) for hit in found]) if found else []
    # In small samples a bit can stand out by luck, where the values have only shifted.
    weak = null.two_samples and all(own.group.obscure and own.log_pvalue > math.log(DEEP) for own in chosen)
    if floor == -math.inf or (found and not weak):
        return chosen
    cause = _likeliest_cause(evidence, floor, group_checks, for_listed)
    return chosen if chosen and all(own.group.obscure for own in cause) else cause


def _likeliest_cause(evidence: Evidence, floor: float, checks: list[GroupCheck], scale: float) -> list[Lead]:
    """Where the test rejects and no group does alone, the group that did most, with the test's p-value.

    There is none if the change is spread thin.
    """
    null, line = evidence.null, evidence.line
    if shares.is_measured(evidence):
        tail = everyday.ordered_tail(evidence) if line.size > shares.FEW_CELLS else None
        if line.size <= shares.FEW_CELLS or (tail is not None and tail.log_high <= LOG_LEVEL):
            return [_clearest_range(evidence, floor)]
    if line.size <= shares.FEW_CELLS and evidence.outcomes:
        masses, counts = line.every_cell()
        at = int(np.argmax(null.deviance(counts.astype(float), evidence.expected(masses), masses)))
        return [Lead(single_outcome(evidence, at), int(counts[at]), float(masses[at]), floor, 0.0)]
    near = [
        hit for hit in hits(null, checks, scale, 1, _LOG_NEAR) if hit.log_pvalue + hit.log_weight < floor / 2
    ]
    found = explain(evidence, [_lead(hit, floor) for hit in near]) if near else []
    return [replace(lead, log_pvalue=floor) for lead in found[:1]]


def _clearest_range(evidence: Evidence, floor: float) -> Lead:
    """A range that runs to an end is preferred: it is easier to read, and there are fewer of them."""
    null, top = evidence.null, evidence.labelled
    cuts = np.union1d(everyday.ranges(evidence), evidence.line.cuts([top]))
    masses, counts = evidence.line.between(cuts)
    lows, highs = np.triu_indices(len(cuts), 1)
    masses, counts = (np.append(0, np.cumsum(side)) for side in (masses, counts))
    masses, counts = masses[highs] - masses[lows], counts[highs] - counts[lows]
    is_open = (lows == 0) | (cuts[highs] >= top)
    strengths = null.deviance(counts, evidence.expected(masses), masses) + is_open
    strengths[(cuts[lows] < top) & (cuts[highs] > top)] = -np.inf  # Missing values are no part of a range.
    # An open range says the same as the rest, so the smaller of the two speaks.
    at = int(np.argmax(np.where(is_open & (masses > null.whole * (0.5 + 1e-9)), -np.inf, strengths)))
    low, high = int(cuts[lows[at]]), int(cuts[highs[at]])
    group = single_outcome(evidence, low) if high - low == 1 else range_group(evidence, low, high)
    return Lead(group, round(counts[at]), float(masses[at]), floor, 0.0)


def _either_outcome(evidence: Evidence, floor: float) -> list[Lead]:
    """Two outcomes pose one question, so their finding has the default test's own p-value."""
    masses, counts = evidence.line.every_cell()
    rarer = int(np.argmax(counts / masses) if masses[0] == masses[1] else np.argmin(masses))
    log_pvalue = max(two_cell_test(evidence).log_high, floor)
    lead = Lead(single_outcome(evidence, rarer), int(counts[rarer]), float(masses[rarer]), log_pvalue, 0.0)
    return [lead] if log_pvalue <= LOG_LEVEL else []


def _lead(hit: Hit, floor: float) -> Lead:
    check, member = hit.check, hit.member
    count, mass = int(check.counts[member]), float(check.masses[member])
    return Lead(check.group(member), count, mass, max(hit.log_pvalue, floor), hit.log_weight)


def explain(evidence: Evidence, candidates: list[Lead]) -> list[Lead]:
    """Takes the strongest, rescales the null to agree with it, and goes on with those that are still off."""
    null = evidence.null
    # Missing values are a finding of their own, and never part of a range.
    spans = [lead.group.span or (0, 0) for lead in candidates]
    candidates = [
        lead for lead, (a, b) in zip(candidates, spans, strict=True) if not a < evidence.labelled <= b
    ]
    most = _NEARLY_ALL * null.whole if null.two_samples else math.inf
    candidates = [lead for lead in candidates if not (lead.group.obscure and lead.mass > most)]
    # Equally likely outcomes are a sampler's, whose author wants to hear of bits and remainders.
    of_sampler = not null.two_samples and len(evidence.line.starts) == 1
    obscure = np.array([lead.group.obscure and not of_sampler for lead in candidates])
    positions, atoms = _atoms(evidence.line, candidates)
    members = [lead.group.holds(positions) for lead in candidates]
    counts = np.array([lead.count for lead in candidates], dtype=float)
    masses = np.array([lead.mass for lead in candidates])
    log_weights = np.array([lead.log_weight for lead in candidates])
    appeals = np.array([lead.group.appeal for lead in candidates])
    margins = _OBSCURE_LEAD * np.maximum(null.two_samples * (_USUAL_APPEAL / appeals) ** 2, 1)
    appeals *= np.where(masses > _LARGER_PART * null.whole, _LARGER_APPEAL, 1)
    null_masses = np.array([atoms @ inside for inside in members])
    # Impossible samples are reported first, and leave every group short by the same factor.
    possible = int(evidence.line.counts.sum()) / null.samples
    if not possible:
        return []
    expected, fitted = evidence.expected(masses), atoms * possible
    chosen: list[int] = []
    left, strongest = np.arange(len(candidates)), 0.0
    while len(left) and len(chosen) < MOST_FINDINGS:
        ratios = [fitted @ members[i] / null_masses[i] if null_masses[i] else 1.0 for i in left]
        due = np.minimum(expected[left] * ratios, masses[left] if null.two_samples else np.inf)
        strengths = null.deviance(counts[left], due, masses[left]) + log_weights[left]
        if chosen or possible < 1:
            # A fair part of a group's gap must remain, in the direction in which it will be reported.
            gaps = counts[left] - expected[left]
            still = (strengths > _LEAST_STRENGTH) & ((counts[left] - due) * gaps > _LEAST_GAP_LEFT * gaps**2)
            left, strengths = left[still], strengths[still]
            if not len(left):
                break
        strongest = max(strongest, strengths.max())
        needed = np.maximum(
            margins[left] * strengths[~obscure[left]].max(initial=0), _OBSCURE_PART * strongest
        )
        allowed = ~obscure[left] | (strengths >= needed)
        if chosen and not allowed.any():
            break
        best = int(np.lexsort((-(strengths + _STRENGTH_OFFSET) * appeals[left], ~allowed))[0])
        chosen.append(int(left[best]))
        left = np.delete(left, best)
        for _, index in product(range(_FITTING_ROUNDS), chosen):
            if null_masses[index]:
                target = null.whole * counts[index] / null.samples
                _rescale(fitted, members[index], target, null.whole * possible)
    found = sorted((candidates[index] for index in chosen), key=lambda lead: lead.log_pvalue)
    return [replace(lead, group=named(evidence, lead.group, plainly=not of_sampler)) for lead in found]


def _rescale(fitted: Floats, inside: Bools, target: float, whole: float) -> None:
    """One step of iterative proportional fitting."""
    target = min(max(target, 1e-100), whole * (1 - 1e-12))
    within, outside = float(fitted @ inside) + 1e-200, float(fitted @ ~inside) + 1e-200
    fitted *= np.where(inside, target / within, (whole - target) / outside)


def _atoms(line: Line, candidates: list[Lead]) -> tuple[Ints, Floats]:
    """Positions that stand for all cells, and the mass that each stands for."""
    if line.is_listed or line.size <= _ATOMS:
        return np.arange(line.size), line.every_cell()[0]
    spans = [lead.group.span for lead in candidates if lead.group.span]
    ends = [0, line.size, *(first for first, _ in spans), *(last + 1 for _, last in spans)]
    # Even cuts, nudged so that the first cells of the atoms have all sorts of digits.
    spread = line.cuts_near(np.arange(_ATOMS) / _ATOMS)
    gaps = np.minimum(np.diff(spread, append=spread[-1:]) // 2 + 1, 2**62).astype(np.int64)
    nudged = spread + line.cuts(np.random.default_rng(0).integers(gaps))
    # Where the gaps are wide, the commonest residues come round in turn, which is far more even than chance.
    nudged += np.where(gaps > _CYCLE, (np.arange(_ATOMS) - nudged) % _CYCLE, 0)
    cuts = distinct(line.cuts(ends), nudged)
    return cuts[:-1], line.between(cuts)[0]
