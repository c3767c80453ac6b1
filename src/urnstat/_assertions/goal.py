"""The options that both assertions take, checked once."""

from dataclasses import dataclass

from urnstat._arguments import check_flag, check_fraction, check_whole

BATCH_SIZE = 100_000
MAX_SAMPLES = 200_000_000


@dataclass(frozen=True, kw_only=True)
class Goal:
    """What an assertion promises, and what it may draw. Exactly one of `epsilon` and `samples` is given."""

    epsilon: float | None = None
    samples: int | None = None
    alpha: float
    """The chance of failing a sampler within the tolerance."""
    delta: float
    """The chance of passing one that is `epsilon` away."""
    tolerance: float = 0.0
    serial: bool = True
    max_samples: int = MAX_SAMPLES
    batch_size: int = BATCH_SIZE

    def checked(self) -> "Goal":
        """The same goal in plain floats, integers and bools, or an error that names a wrong option."""
        if (self.epsilon is None) == (self.samples is None):
            raise ValueError(
                "Give either epsilon, the smallest distance to detect (such as 0.02), or samples, the most "
                "to draw, but not both."
            )
        goal = Goal(
            epsilon=None if self.epsilon is None else check_fraction("epsilon", self.epsilon, 0.02),
            samples=None if self.samples is None else check_whole("samples", self.samples),
            alpha=self.alpha,
            delta=self.delta,
            tolerance=check_fraction("tolerance", self.tolerance, 0.01, closed=True),
            serial=check_flag("serial", self.serial),
            max_samples=check_whole("max_samples", self.max_samples),
            batch_size=check_whole("batch_size", self.batch_size),
        )
        if goal.tolerance == 1:
            raise ValueError("With tolerance=1 every sampler passes. Choose a distance such as 0.01.")
        if goal.epsilon is not None and goal.tolerance >= goal.epsilon:
            raise ValueError(
                f"tolerance={goal.tolerance} must be below epsilon={goal.epsilon}: samplers within the first "
                "must pass, and those beyond the second must fail. The wider the gap, the fewer the samples."
            )
        if goal.samples is not None and goal.samples > goal.max_samples:
            raise ValueError(
                f"samples={goal.samples} is more than max_samples={goal.max_samples}. Lower it, or raise "
                "the limit."
            )
        return goal

    def __str__(self) -> str:
        """The options that say what is asserted, as they would be typed."""
        options = {"epsilon": self.epsilon, "samples": self.samples, "tolerance": self.tolerance}
        return ", ".join(f"{name}={value}" for name, value in options.items() if value)
