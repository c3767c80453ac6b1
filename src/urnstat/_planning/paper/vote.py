"""Amplification: a tester that errs a third of the time runs on many blocks of samples, and they vote."""

import math
from dataclasses import dataclass

import numpy as np

from urnstat._data import Placement
from urnstat._planning.one_sample.score_rules import ScoreRule
from urnstat._tails.single import log_binomial_tail

BLOCK_ERROR = 1 / 3


@dataclass(frozen=True)
class Vote:
    """Rejects when at least `quorum` of `blocks` do."""

    blocks: int = 1
    quorum: int = 1

    def log_false_alarm(self, log_each: float) -> float:
        return self._log_at_least(self.quorum, log_each)

    def log_miss(self, log_each: float) -> float:
        return self._log_at_least(self.blocks - self.quorum + 1, log_each)

    def rejects(self, rule: ScoreRule, placed: Placement, rng: np.random.Generator) -> bool:
        """Deals the samples into blocks at random, so that their order does not matter, and counts votes."""
        seen = rng.permutation(np.repeat(np.arange(len(placed.counts)), placed.counts))
        votes = 0
        for block in seen[: self.blocks * rule.samples].reshape(self.blocks, rule.samples):
            cells, counts = np.unique(block, return_counts=True)
            votes += rule.rejects_counts(placed.runs[cells], counts)
        return votes >= self.quorum

    def _log_at_least(self, errors: int, log_each: float) -> float:
        if self.blocks == 1:
            return log_each
        return float(log_binomial_tail(errors, self.blocks, math.exp(log_each)))


def smallest_vote(alpha: float, beta: float) -> Vote:
    """The fewest blocks that bring both errors down. If they are equal, the quorum is a simple majority."""
    quorum = dissent = 1
    while True:
        vote = Vote(quorum + dissent - 1, quorum)
        if vote.log_false_alarm(math.log(BLOCK_ERROR)) > math.log(alpha):
            quorum += 1
        elif vote.log_miss(math.log(BLOCK_ERROR)) > math.log(beta):
            dissent += 1
        else:
            return vote
