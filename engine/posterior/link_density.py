"""The density of one link's error: Gaussian noise plus, if the link is blocked, an exponential excess."""

import math

from engine.arrays import kernel

_LOG_ROOT_TWO_PI = 0.5 * math.log(2 * math.pi)


@kernel
def log_clear_density(error: float, std: float) -> float:
    return -0.5 * (error / std) ** 2 - math.log(std) - _LOG_ROOT_TWO_PI


@kernel
def log_blocked_density(error: float, std: float, excess_mean: float) -> float:
    """The exponentially modified Gaussian: exp(σ²/2m² − e/m) Φ(e/σ − σ/m) / m."""
    ratio = std / excess_mean
    t = error / std - ratio
    if t > -25:
        return math.log(0.5 * math.erfc(-t / math.sqrt(2)) / excess_mean) - ratio * (t + 0.5 * ratio)
    # Φ underflows here: Mills' series.
    return log_clear_density(error, std) + math.log(ratio / -t * (1 - (1 - 3 / t**2) / t**2))


@kernel
def clear_and_blocked(error: float, std: float, excess_mean: float) -> tuple[float, float]:
    """Both densities, with short cuts far from the peak, for mixtures in which a wild component is the floor."""
    z, ratio = error / std, std / excess_mean
    if z < -9:
        return 0.0, 0.0
    if z > 9 + ratio:
        return 0.0, math.exp(ratio * (0.5 * ratio - z)) / excess_mean
    clear = math.exp(-0.5 * z * z - _LOG_ROOT_TWO_PI) / std
    if ratio > 10:
        return clear, math.exp(log_blocked_density(error, std, excess_mean))
    return clear, 0.5 * math.erfc((ratio - z) / math.sqrt(2)) * math.exp(ratio * (0.5 * ratio - z)) / excess_mean


@kernel
def wild_density(error: float, width: float) -> float:
    """Cauchy's: a reading that has little to do with the distance, and may be too short."""
    return width / (math.pi * (width * width + error * error))


@kernel
def link_information(std: float, share: float, excess_mean: float) -> float:
    """The Fisher information for a shift, ∫ f′²/f, when a link is blocked with probability `share`."""
    mean = excess_mean / std
    if share == 0 or mean < 1e-3:  # the error is Gaussian, or as good as
        return 1 / (std**2 + share * (2 - share) * excess_mean**2)
    reach, step, total = 8.0, 0.25, 0.0
    for i in range(int(2 * reach / step)):
        z = (i + 0.5) * step - reach
        clear = math.exp(log_clear_density(z, 1.0))
        blocked = math.exp(log_blocked_density(z, 1.0, mean))
        slope = share * (clear - blocked) / mean - (1 - share) * z * clear
        total += step * slope**2 / ((1 - share) * clear + share * blocked)
    tail = share * math.exp(log_blocked_density(reach, 1.0, mean)) / mean  # only the exponential is left out there
    return (total + tail) / std**2
