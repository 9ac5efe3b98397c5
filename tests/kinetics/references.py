"""Slow solutions that share no code with the package's kernels."""

import numpy as np
from scipy import optimize, sparse, special, stats
from scipy.sparse.linalg import spsolve


def master_equation(theta, size):
    """The bursty model's stationary molecule counts, by a linear solve on size x size states."""
    b, beta, gamma = 10.0 ** np.asarray(theta)
    counts, eye = np.arange(size), sparse.identity(size)
    jumps = np.tril(stats.geom.pmf(counts[:, None] - counts + 1, 1 / (1 + b)), -1)
    bursts = sparse.csr_array(jumps - np.diag(jumps.sum(axis=0)))
    lose, have = sparse.diags_array(counts[1:] * 1.0, offsets=1), sparse.diags_array(counts * 1.0)
    gain = sparse.diags_array(np.ones(size - 1), offsets=-1)
    room = sparse.diags_array(1.0 * (counts < size - 1))
    rates = sparse.kron(bursts, eye) + beta * (sparse.kron(lose, gain) - sparse.kron(have, room))
    rates = sparse.csc_array(rates + gamma * sparse.kron(eye, lose - have))
    rest = spsolve(rates[1:, 1:], -rates[1:, [0]].toarray().ravel())
    return np.r_[1, rest].reshape(size, size) / (1 + rest.sum())


def sequenced(molecules, noise, capture, shape):
    """Pass a joint distribution of molecules through a noise model."""

    def channel(size, rate, n_in):
        seen, present = np.arange(size)[:, None], np.arange(n_in)
        if noise == "poisson":
            return stats.poisson.pmf(seen, 10**rate * present)
        return stats.binom.pmf(seen, present, 10**rate if noise == "bernoulli" else 1)

    unspliced, spliced = map(channel, shape, capture, molecules.shape)
    return unspliced @ molecules @ spliced.T


def ages(beta, gamma):
    """A fine composite rule over burst ages, with the chance of being unspliced and spliced at each."""
    edges = np.r_[0, np.geomspace(1e-3 / max(beta, gamma), 45 / min(beta, gamma), 90)]
    x, w = np.polynomial.legendre.leggauss(8)
    t = (edges[:-1, None] + np.diff(edges)[:, None] * (x + 1) / 2).ravel()
    spliced = beta * t * np.exp(-min(beta, gamma) * t) * special.exprel(-abs(beta - gamma) * t)
    return (np.diff(edges)[:, None] * w / 2).ravel(), np.exp(-beta * t), spliced


def log_pgf(model, theta, v_u, v_s):
    """Each model's generating function, in closed form where there is one."""
    *first, beta, gamma = 10.0 ** np.asarray(theta)
    if model == "constitutive":
        return v_u / beta + v_s / gamma
    (b,) = first
    if model == "extrinsic":
        return -b * np.log(1 - v_u / beta - v_s / gamma)
    if model == "delayed_splicing":
        return b * v_u / (1 - b * v_u) / beta - np.log(1 - b * v_s) / gamma
    if model == "delay":
        old, rest = np.log(1 - b * (v_s + (v_u - v_s) * np.exp(-beta / gamma))), 1 - b * v_s
        return (old - np.log(1 - b * v_u)) / (beta * rest) - old / beta + b * v_s / rest / gamma
    weights, unspliced, spliced = ages(beta, gamma)
    z = b * (v_u[..., None] * unspliced + v_s[..., None] * spliced)
    return (z / (1 - z) if model == "bursty" else (1 - np.sqrt(1 - 4 * z)) / 2) @ weights


def fourier(model, theta, capture, shape, size=48, radius=0.6):
    """P[u, s] under Poisson noise by Cauchy's integral: accurate to about 1e-10, for the first few counts."""
    g = radius * np.exp(2j * np.pi * np.arange(size) / size)
    v_u, v_s = np.meshgrid(*(np.expm1(10.0**rate * (g - 1)) for rate in capture), indexing="ij")
    table = np.fft.fft2(np.exp(log_pgf(model, theta, v_u, v_s))).real[: shape[0], : shape[1]] / size**2
    return table / radius ** np.add.outer(np.arange(shape[0]), np.arange(shape[1]))


def panjer(theta, capture, shape):
    """The bursty model with Poisson noise as a compound Poisson law, with full relative accuracy."""
    b, beta, gamma = 10.0 ** np.asarray(theta)
    rates, (rows, columns) = 10.0 ** np.asarray(capture), shape
    weights, *left = ages(beta, gamma)
    a, c = (b * chance * -np.expm1(-rate) for chance, rate in zip(left, rates, strict=True))
    n, m, d = np.arange(rows)[:, None], np.arange(columns), 1 + a + c
    jumps = special.comb(n + m, n) * ((weights / d * (a / d) ** n) @ (c / d)[:, None] ** m)
    table = np.zeros(shape)
    table[0, 0] = np.exp(-weights @ ((a + c) / d))
    for j in range(1, columns):
        table[0, j] = (m * jumps[0])[1 : j + 1] @ table[0, j - 1 :: -1] / j
    lags = np.add.outer(m, m).ravel()
    for i in range(1, rows):
        table[i] = np.bincount(lags, ((n * jumps)[1 : i + 1].T @ table[i - 1 :: -1]).ravel())[:columns] / i

    def repeats(size, rate):
        one = np.r_[0, stats.poisson.pmf(np.arange(1, size), rate) / -np.expm1(-rate)]
        powers = [np.eye(size)[0]]
        for _ in range(size - 1):
            powers.append(np.convolve(powers[-1], one)[:size])
        return np.array(powers).T

    return repeats(rows, rates[0]) @ table @ repeats(columns, rates[1]).T


def exact_log_likelihood(theta, capture, states):
    """Of rows (u, s, cells)."""
    table = panjer(theta, capture, states[:, :2].max(axis=0) + 1)
    return states[:, 2] @ np.log(np.maximum(table[states[:, 0], states[:, 1]], 1e-300))


def careful_maximum(score, starts, bounds):
    """The best of simplex searches from every start."""
    options = {"xatol": 1e-3, "fatol": 1e-4}
    runs = [
        optimize.minimize(lambda x: -score(x), s, method="Nelder-Mead", bounds=bounds, options=options)
        for s in starts
    ]
    return -min(run.fun for run in runs)
