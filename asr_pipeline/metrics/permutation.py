"""The test behind every verdict: an exact paired permutation test.

If two engines are equally good, each clip's difference is as likely to have fallen the other way.
The p-value is the share of all the ways of swapping the engines, clip by clip, that give a total
as far from zero as the one seen. Nothing is drawn at random, so no seed and no order can move it.
"""

import numpy as np
from numpy.typing import NDArray

# Smaller values are lost in the rounding of floats.
SMALLEST_P = 1e-12
# By Hoeffding's bound, a total beyond so many standard deviations has a p under the smallest.
_REACH = 7.6


def swap_test(differences: NDArray[np.float64]) -> float:
    """The two-sided p-value for the sum of the differences, which come one for each unit.

    >>> swap_test(np.array([1.0, 1, 1, 1, 1]))  # 2 of the 32 ways to swap five clips
    0.0625
    """
    differences = differences.round(9)
    differences = np.sort(differences[differences != 0])
    steps = _in_whole_steps(differences)
    total = int(steps.sum())
    if total * differences.sum() <= 0:
        return 1.0
    sizes, counts = np.unique(abs(steps), return_counts=True)
    reach = int(min(sizes @ counts, _REACH * np.sqrt(sizes**2 @ counts)))
    if abs(total) > reach:
        return SMALLEST_P
    # The Fourier transform of "plus or minus a size" is a cosine, and a sum's is their product.
    length = 1 << (2 * reach).bit_length()
    angles = 2 * np.pi * np.fft.rfftfreq(length)
    # With many units, the commonest sizes alone leave nothing of most frequencies.
    left = np.arange(len(angles))
    for at in np.argsort(-counts)[:4]:
        left = left[abs(np.cos(sizes[at] * angles[left])) > 1e-18 ** (1 / counts[at])]
    transform = np.zeros(len(angles))
    cosines, repeated = np.cos(np.outer(sizes, angles[left])), counts > 1
    cosines[repeated] **= counts[repeated, None]
    transform[left] = cosines.prod(0)
    chances = np.fft.irfft(transform)
    tails = float(chances[abs(total) : length - abs(total) + 1].sum())
    return min(1.0, max(SMALLEST_P, round(tails, 12)))


def _in_whole_steps(differences: NDArray[np.float64]) -> NDArray[np.int64]:
    """Counts of errors stay as they are. Times and huge counts go on a grid, to bound the work.

    The grid treats both signs alike, so the test is still exact for the values on it.
    """
    spread = np.sqrt((differences**2).sum())
    step = spread / max(128, 8 * np.sqrt(len(differences)))
    if step <= 1 and (differences % 1 == 0).all():
        return differences.astype(np.int64)
    steps = np.sign(differences) * np.maximum(1, np.rint(abs(differences) / step))
    whole: NDArray[np.int64] = steps.astype(np.int64)
    return whole
