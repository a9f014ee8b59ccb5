"""The VBL paper's equations in NumPy, as printed but for the misprints: the oracle of the tests and the benchmark.

Axes: i anchors, k ranges, l components, t target particles, a anchor particles.
"""

from types import SimpleNamespace

import numpy as np
from scipy import stats
from scipy.special import digamma, softmax, xlogy


def paper_prior(scene):
    v = np.array([scene.los_strength, scene.nlos_strength], dtype=float)
    return SimpleNamespace(
        m=np.array([scene.los_mean, scene.nlos_mean], dtype=float),
        beta=np.full(2, scene.mean_strength),
        v=v,
        W=1 / (v * np.array([scene.los_std, scene.nlos_std]) ** 2),
        lam=np.array(scene.label_counts),
    )


def literal_vbl(r, heights, targets, anchors, prior, iterations):
    """`r` is (i, k), `targets` (t, 2) and `anchors` (i, a, 2). Returns the state after each iteration."""
    d = np.sqrt(((targets[None, :, None] - anchors[:, None]) ** 2).sum(axis=-1) + heights[:, None, None] ** 2)
    error = r[:, :, None, None] - d[:, None]  # (i, k, t, a)
    w, w_i = np.full(len(targets), 1 / len(targets)), np.full(anchors.shape[:2], 1 / len(targets))
    q, states = prior, []
    for _ in range(iterations):
        square = np.einsum("iklta,t,ia->ikl", _squares(error, q), w, w_i)
        gamma = softmax(_log_density(q, square) + digamma(q.lam) - digamma(q.lam.sum()), axis=2)  # (54), (30)

        count = gamma.sum(axis=(0, 1))  # (31)
        mean = np.einsum("ikta,t,ia->ik", error, w, w_i)
        xi = np.einsum("ikta,t,ia->ik", (error - mean[:, :, None, None]) ** 2, w, w_i)  # (71)
        chi = np.einsum("ikl,ik->l", gamma, mean) / count  # (68)
        sigma = (gamma * (mean[:, :, None] - chi) ** 2).sum(axis=(0, 1)) / count  # (69)
        delta = np.einsum("ikl,ik->l", gamma, xi) / count  # (70)
        beta = prior.beta + count  # (67)
        q = SimpleNamespace(
            beta=beta,
            m=(prior.beta * prior.m + count * chi) / beta,  # (33)
            v=prior.v + count,  # (34)
            W=1 / (1 / prior.W + count * (sigma + delta) + prior.beta * count / beta * (chi - prior.m) ** 2),  # (35)
            lam=prior.lam + count,  # (39)
        )

        squares = _squares(error, q)
        given_anchor = _log_density(q, np.einsum("iklta,t->ikal", squares, w))  # (53)
        w_i = softmax(np.einsum("ikl,ikal->ia", gamma, given_anchor), axis=1)  # (51)
        given_target = _log_density(q, np.einsum("iklta,ia->iktl", squares, w_i))  # (52)
        w = softmax(np.einsum("ikl,iktl->t", gamma, given_target))  # (50)
        states.append(SimpleNamespace(q=q, gamma=gamma, w=w, w_i=w_i, error=error))
    return states


def literal_elbo(state, prior):
    """(15), term by term."""
    q, gamma, w, w_i = state.q, state.gamma, state.w, state.w_i
    log_alpha = digamma(q.lam) - digamma(q.lam.sum())
    square = np.einsum("iklta,t,ia->ikl", _squares(state.error, q), w, w_i)
    labels = (gamma * (_log_density(q, square) + log_alpha) - xlogy(gamma, gamma)).sum()
    particles = -xlogy(w, len(w) * w).sum() - xlogy(w_i, len(w) * w_i).sum()

    share = stats.beta(*q.lam)
    shares = share.entropy() + share.expect(stats.beta(*prior.lam).logpdf)
    means = -0.5 * (
        prior.beta / q.beta + prior.beta * q.v * q.W * (q.m - prior.m) ** 2 - 1 + np.log(q.beta / prior.beta)
    )
    precisions = 0
    for part in range(2):  # in units of W̄, which the divergence does not depend on
        precision = stats.gamma(q.v[part] / 2, scale=2 * q.W[part] / prior.W[part])
        precisions += precision.entropy() + precision.expect(stats.gamma(prior.v[part] / 2, scale=2).logpdf)
    return labels + particles + shares + means.sum() + precisions


def _squares(error, q):
    return (error[:, :, None] - q.m[:, None, None]) ** 2  # (i, k, l, t, a)


def _log_density(q, square):
    return 0.5 * (np.log(2) + digamma(q.v / 2) + np.log(q.W) - np.log(2 * np.pi) - 1 / q.beta - q.v * q.W * square)
