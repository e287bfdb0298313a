"""Prints each measured figure beside its target."""

from __future__ import annotations


def report(work: str, value: float, target: float | None, unit: str = "x", raw: str = "") -> None:
    """A figure meets its target by not being above it."""
    verdict = "" if target is None else f"{'meets' if value <= target else 'MISSES'} {target:.3g}"
    print(f"{work:<58} {value:>7.3g} {unit:<4} {verdict:<13} {raw}".rstrip(), flush=True)


def ratio(work: str, cost: float, base: float, target: float | None, unit: str = "s") -> None:
    report(work, cost / base, target, raw=f"{cost:.4g} against {base:.4g} {unit}")
