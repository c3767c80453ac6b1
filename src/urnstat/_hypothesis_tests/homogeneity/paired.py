"""Do two measurements of the same units differ? docs/proofs/effects.md has the proof.

Given the unordered pairs, the null hypothesis says that each was put in its order by a fair coin. So the
pooled counts may choose groups and weights, and a group gets a sign test on the pairs with one item in it.
"""

import math
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._data import Aligned
from urnstat._data.outcomes import Listed
from urnstat._groups.evidence import Evidence, from_pair, sums
from urnstat._groups.groupings import grouping_checks
from urnstat._groups.groups import Group, GroupCheck, SearchCheck, leading, log_shares
from urnstat._groups.shares import FEW_CELLS
from urnstat._groups.singles import single_outcome
from urnstat._hypothesis_tests import by_outcome, findings
from urnstat._hypothesis_tests.findings import Lead
from urnstat._hypothesis_tests.homogeneity.picture import plot_samples
from urnstat._hypothesis_tests.homogeneity.signed_ranks import SignedRanks
from urnstat._intervals import effects
from urnstat._report import words
from urnstat._results import Details, Finding, Result
from urnstat._results.building import build_result, with_notes
from urnstat._results.combining import Part, combine, combine_with_everyday, in_proportion, within
from urnstat._results.effect import Cells, Effect
from urnstat._results.finding import LOG_LEVEL, MOST_FINDINGS, located, out_of
from urnstat._sources.paired import Pairs
from urnstat._tails import Bracket, splits
from urnstat._tails.mid_tails import binomial_mid_tails
from urnstat._tails.single import log_binomial_tail

_NO_DISTANCE = "A paired test gives no distance. For intervals, ask for the effect of an outcome."
_SHIFT_SHARE = 0.95
"""At everyday levels, ordered values have this much of alpha for a shift."""
_FEWEST_CHANGES = 4
"""A sign test on fewer pairs than this shows next to nothing, and gets no weight."""
_SCREENED, _MANY_KINDS = 8, 20_000
"""So many groups of each check are tested, or just one where there are more kinds of pair than this."""


@dataclass(frozen=True)
class Changes(by_outcome.OneComparison):
    """The kinds of pair whose items differ: the position of the earlier outcome and of the later one."""

    aligned: Aligned
    lows: Ints
    highs: Ints
    rose: Ints
    """How many pairs of each kind have the earlier outcome first."""
    fell: Ints

    @classmethod
    def of(cls, pairs: Pairs) -> "Changes":
        outcomes, first, second, counts = pairs
        before, after = (sums(side, counts, outcomes.size).astype(np.int64) for side in (first, second))
        first, second, counts = (each[first != second] for each in (first, second, counts))
        keys = np.minimum(first, second) * outcomes.size + np.maximum(first, second)
        keys, kinds = np.unique(keys, return_inverse=True)
        rose, fell = (sums(kinds, counts * way).astype(np.int64) for way in (first < second, first > second))
        return cls(Aligned(outcomes, before, after), *np.divmod(keys, outcomes.size), rose, fell)

    @property
    def outcomes(self) -> Listed:
        return self.aligned.outcomes

    @cached_property
    def size(self) -> int:
        return int(self.aligned.first.sum())

    @cached_property
    def turnover(self) -> tuple[Floats, Floats]:
        """How many pairs gained each outcome, and how many lost it."""
        total = partial(sums, length=self.outcomes.size)
        gained = total(self.highs, self.rose) + total(self.lows, self.fell)
        return gained, total(self.lows, self.rose) + total(self.highs, self.fell)

    def effect(self, outcome: Any, error: float) -> Effect:
        label, at = by_outcome.seen_outcome(outcome, self.outcomes)
        gained, lost, first = (int(each[at].sum()) for each in (*self.turnover, self.aligned.first))
        measures = effects.within_pairs(gained, lost, first - lost, self.size, error)
        shares = first / self.size, (first - lost + gained) / self.size
        return Effect(label, shares, ("the first", "the second sample"), *measures, 1 - error)

    def effect_of_rarer(self, error: float) -> Effect | None:
        pooled = self.aligned.first + self.aligned.second
        return self.effect(self.outcomes.label(int(pooled.argmin())), error) if len(pooled) == 2 else None

    def cells(self) -> Cells:
        logs = _log_sign_tests(*self.turnover)
        logs = logs if len(logs) <= 2 else by_outcome.adjusted_together(logs, 1 / len(logs))
        return by_outcome.two_sample_cells(self.aligned, (self.aligned.first + self.aligned.second) / 2, logs)


def judge_pairs(pairs: Pairs) -> Result:
    """`two_sample_test` with `paired`. Its statistic is the number of pairs whose items differ."""
    changes = Changes.of(pairs)
    changed = int(changes.rose.sum() + changes.fell.sum())
    note = (
        f"The two items differ in {changed:,} of the {words.counted(changes.size, 'pair')}. "
        "The null hypothesis is that swapping the items of a pair changes nothing."
    )
    result = build_result(
        [_paired_test(changes)],
        Details(distance=_NO_DISTANCE, plot=partial(plot_samples, changes.aligned), by_outcome=changes),
        hypothesis="symmetry within pairs",
        statistic=changed,
        samples=(changes.size, changes.size),
        distinct=changes.outcomes.size,
    )
    return with_notes(result, [note].copy)


def _paired_test(changes: Changes) -> Part:
    """With two outcomes it is McNemar's exact test. Otherwise it joins groups, symmetry and a shift."""
    if not len(changes.lows):
        return Part(1.0, Bracket.at(0.0, "no pair differs"))
    evidence = from_pair(changes.aligned, changes.aligned.first)
    if changes.outcomes.size == 2:
        log_pvalue = _log_sign_tests(changes.rose, changes.fell).item()
        rarer = single_outcome(evidence, int(evidence.line.masses.argmin()))
        found = [_finding(changes, rarer, log_pvalue)] if log_pvalue <= LOG_LEVEL else []
        return Part(1.0, Bracket.at(log_pvalue, "McNemar's exact test"), found.copy)
    swaps = changes.rose + changes.fell >= _FEWEST_CHANGES
    parts = [_groups_part(changes, evidence)]
    if swaps.any():
        parts = [*within(0.7, parts), Part(0.3, _symmetry_tail(changes.rose[swaps], changes.fell[swaps]))]
    known = changes.highs < len(changes.outcomes.labels)
    if not (changes.outcomes.ordered and known.any()):
        return combine(parts)
    lows, highs = (changes.outcomes.values(ends[known]) for ends in (changes.lows, changes.highs))
    ranks = SignedRanks(_gaps(lows, highs), changes.rose[known], changes.fell[known])
    rose = int(ranks.rose.sum())
    note = (
        f"The second value is the higher in {rose:,} of the pairs, and the lower in {ranks.total - rose:,}."
    )
    shifts = [Part(0.25, ranks.sign_test(), notes=[note].copy), Part(0.35, ranks.wilcoxon_test())]
    return combine_with_everyday([*shifts, *within(0.4, parts)], ranks.both_together, _SHIFT_SHARE)


def _gaps(lows: Floats, highs: Floats) -> Floats:
    """Integers are subtracted before they are rounded. A gap too wide for a float is infinite."""
    if lows.dtype.kind in "iu":
        return (highs.astype(np.uint64) - lows.astype(np.uint64)).astype(float)
    with np.errstate(over="ignore"):
        return highs.astype(float) - lows.astype(float)


def _log_sign_tests(gained: Floats | Ints, lost: Floats | Ints) -> Floats:
    return np.minimum(log_binomial_tail(np.maximum(gained, lost), gained + lost, 0.5) + math.log(2), 0.0)


def _symmetry_tail(rose: Ints, fell: Ints) -> Bracket:
    """Bowker's test, with a tail that holds at any size. It sees changes that go round in a circle too."""
    even = np.ones(len(rose))
    tails = binomial_mid_tails(rose.astype(float), fell.astype(float), even, even)
    return Bracket.at(splits.log_upper_tail(tails, float((4 / (rose + fell)).sum())), "test of symmetry")


def _groups_part(changes: Changes, evidence: Evidence) -> Part:
    """Every outcome is tested. So are those of the default test's groups that its screen picks."""
    checks = [check for check in grouping_checks(evidence) if isinstance(check, GroupCheck | SearchCheck)]
    if changes.outcomes.size <= FEW_CELLS and not changes.outcomes.ordered:
        checks = []  # Those are the single outcomes again.
    claims = [check.weight for check in checks]
    for_singles, *weights = in_proportion([sum(claims) or 1, *claims])
    leads = _single_leads(changes, evidence, for_singles)
    for whole, weight in zip(checks, weights, strict=True):
        for check in whole.find() if isinstance(whole, SearchCheck) else [whole]:
            if isinstance(check, GroupCheck) and weight:
                leads += _group_leads(changes, evidence, check, weight * check.weight / whole.weight)
    least = min([0.0, *(lead.log_pvalue for lead in leads)])
    leads = [lead for lead in leads if lead.log_pvalue <= LOG_LEVEL]
    chosen = findings.explain(evidence, leads) if leads else []
    found = [_finding(changes, lead.group, lead.log_pvalue) for lead in chosen]
    return Part(1.0, Bracket.at(least, "sign test of a group"), found.copy)


def _single_leads(changes: Changes, evidence: Evidence, weight: float) -> list[Lead]:
    gained, lost = changes.turnover
    kept = np.flatnonzero(gained + lost >= _FEWEST_CHANGES)
    log_weight = math.log(weight / max(len(kept), 1))
    logs = _log_sign_tests(gained[kept], lost[kept]) - log_weight
    best = np.argsort(logs)[:MOST_FINDINGS]
    return [
        Lead(single_outcome(evidence, at), *evidence.line.cell(at)[::-1], log_pvalue, log_weight)
        for at, log_pvalue in zip(kept[best].tolist(), logs[best].tolist(), strict=True)
    ]


def _group_leads(changes: Changes, evidence: Evidence, check: GroupCheck, weight: float) -> list[Lead]:
    # The screen ignores the pairing, so it only ranks the groups, and passes over none as too weak.
    members = leading(evidence.null, check, 1 if len(changes.lows) > _MANY_KINDS else _SCREENED, 1e3)
    groups, every = [check.group(member) for member in members.tolist()], np.arange(changes.outcomes.size)
    gained, lost = np.zeros((2, len(groups)))
    for index, group in enumerate(groups):
        inside = group.holds(every)
        has_low, has_high = inside[changes.lows], inside[changes.highs]
        upward, downward = has_high & ~has_low, has_low & ~has_high
        gained[index] = changes.rose @ upward + changes.fell @ downward
        lost[index] = changes.rose @ downward + changes.fell @ upward
    log_weights = log_shares(check, members) + math.log(weight)
    logs = _log_sign_tests(gained, lost) - log_weights
    columns = check.counts[members].astype(np.int64), check.masses[members], logs, log_weights
    return list(map(Lead, groups, *(column.tolist() for column in columns)))


def _finding(changes: Changes, group: Group, log_pvalue: float) -> Finding:
    inside = group.holds(np.arange(changes.outcomes.size))
    first, second = int(changes.aligned.first @ inside), int(changes.aligned.second @ inside)
    finding = Finding(group.description, first, (first + second) / 2, log_pvalue, group.outcomes, second)
    return located(out_of(finding, (changes.size, changes.size)), group.span, group.holds)
