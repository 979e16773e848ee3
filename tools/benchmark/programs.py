"""JAX programs of the kinds that people run, each with a choice made at run time.

Each entry of PROGRAMS gives a function, its arguments and the numbers of those
that it donates. An integer scalar of 0 takes the rare path and 1 the usual one.
"""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jax.tree_util import tree_map

Tree = Any
Program = tuple[Callable[..., Tree], tuple[Tree, ...], tuple[int, ...]]
PROGRAMS: dict[str, Callable[[], Program]] = {}


def program(make: Callable[[], Program]) -> Callable[[], Program]:
    PROGRAMS[make.__name__] = make
    return make


def normal(*shape: int) -> jax.Array:
    return 0.1 * jax.random.normal(jax.random.key(sum(shape)), shape, jnp.float32)


def network(*widths: int) -> Tree:
    return [(normal(a, b), normal(b)) for a, b in zip(widths, widths[1:], strict=False)]


def apply(layers: Tree, x: jax.Array) -> jax.Array:
    for weights, bias in layers:
        x = jnp.tanh(x @ weights + bias)
    return x


def loss(layers: Tree, x: jax.Array) -> jax.Array:
    return jnp.mean(apply(layers, x) ** 2)


def descend(layers: Tree, gradients: Tree) -> Tree:
    return tree_map(lambda p, g: p - 0.01 * g, layers, gradients)


def where(flag: jax.Array, new: Tree, old: Tree) -> Tree:
    return tree_map(lambda a, b: jnp.where(flag, a, b), new, old)


USUAL = jnp.int32(1)


@program
def periodic_evaluation() -> Program:
    """The held-out loss is written with jnp.where, so it runs on every step."""

    def step(
        count: jax.Array, layers: Tree, x: jax.Array, held: jax.Array, score: jax.Array
    ) -> Tree:
        layers = descend(layers, jax.grad(loss)(layers, x))
        return layers, jnp.where(count % 50 == 0, loss(layers, held), score)

    return step, (USUAL, network(96, 192, 16), normal(16, 96), normal(768, 96), normal()), ()


@program
def target_network() -> Program:
    """A slow copy of the weights is refreshed every hundredth step."""

    def train(online: Tree, slow: Tree, x: jax.Array) -> Tree:
        def step(i: jax.Array, state: Tree) -> Tree:
            scale, slow = state
            scale = scale - 0.1 * (apply(online, x * scale) - apply(slow, x)).mean()
            blend = tree_map(lambda s, o: 0.9 * s + 0.1 * scale * o, slow, online)
            return scale, lax.cond(i % 100 == 0, lambda: blend, lambda: slow)

        return lax.fori_loop(0, 200, step, (jnp.float32(1), slow))

    return train, (network(256, 256, 8), network(256, 256, 8), normal(1, 256)), ()


@program
def optimizer_every_k() -> Program:
    """The update is always computed, and kept with jnp.where on every fourth batch."""

    def step(count: jax.Array, layers: Tree, moment: Tree, total: Tree, x: jax.Array) -> Tree:
        total = tree_map(jnp.add, total, jax.grad(loss)(layers, x))
        new_moment = tree_map(lambda m, g: 0.99 * m + 0.01 * g * g, moment, total)
        update = tree_map(lambda m, g: g * lax.rsqrt(jnp.abs(m) + 1e-3), new_moment, total)
        new = (descend(layers, update), new_moment, tree_map(jnp.zeros_like, total))
        return where(count % 4 == 0, new, (layers, moment, total))

    state = [network(384, 512, 256) for _ in range(3)]
    return step, (USUAL, *state, normal(4, 384)), (1, 2, 3)


@program
def early_exit() -> Program:
    """A scan over layers that stops refining once the activations settle."""

    def run(weights: jax.Array, x: jax.Array) -> Tree:
        def layer(state: Tree, scanned: Tree) -> Tree:
            x, done = state
            index, w = scanned
            x = jnp.where(done, x, x + jnp.tanh(x @ w))
            return (x, done | (index >= 5) & (jnp.abs(x).mean() > 0)), None

        return lax.scan(layer, (x, False), (jnp.arange(24), weights))[0]

    return run, (normal(24, 128, 128), normal(64, 128)), ()


@program
def expert_statistics() -> Program:
    """Each token updates the running statistics of one expert out of four."""

    def run(tables: Tree, tokens: jax.Array) -> Tree:
        def route(tables: Tree, token: jax.Array) -> Tree:
            def update(k: int) -> Callable[[], Tree]:
                return lambda: [
                    0.99 * t + jnp.outer(token, token) if j == k else t
                    for j, t in enumerate(tables)
                ]

            return lax.switch(token[:4].argmax(), [update(k) for k in range(4)]), None

        return lax.scan(route, tables, tokens)[0]

    return run, ([normal(128, 128) for _ in range(4)], normal(256, 128)), ()


@program
def thinned_sampler() -> Program:
    """A Metropolis chain that stores every twentieth state."""

    def run(start: jax.Array, noise: jax.Array, samples: jax.Array) -> Tree:
        def step(i: jax.Array, state: Tree) -> Tree:
            x, samples = state
            proposal = x + 0.1 * noise[i % 64]
            x = jnp.where(x @ x - proposal @ proposal > -jnp.abs(noise[i % 64, 0]), proposal, x)
            return x, lax.cond(i % 20 == 0, lambda: samples.at[i // 20].set(x), lambda: samples)

        return lax.fori_loop(0, 2000, step, (start, samples))

    return run, (normal(256), normal(64, 256), normal(100, 256)), ()


@program
def conjugate_gradients() -> Program:
    """The residual is recomputed from scratch on every sixteenth iteration."""

    def solve(a: jax.Array, b: jax.Array) -> Tree:
        def product(v: jax.Array) -> jax.Array:
            return a.T @ (a @ v) + 10 * v

        def step(i: jax.Array, state: Tree) -> Tree:
            x, r, p = state
            ap = product(p)
            alpha = r @ r / (p @ ap)
            x = x + alpha * p
            new_r = jnp.where(i % 16 == 15, b - product(x), r - alpha * ap)
            return x, new_r, new_r + (new_r @ new_r) / (r @ r) * p

        return lax.fori_loop(0, 12, step, (jnp.zeros_like(b), b, b))[0]

    return solve, (normal(384, 384), normal(384)), ()


@program
def best_checkpoint() -> Program:
    """Keeps the weights with the lowest loss so far."""

    def train(layers: Tree, x: jax.Array) -> Tree:
        def step(i: jax.Array, state: Tree) -> Tree:
            layers, best, lowest = state
            value, gradients = jax.value_and_grad(loss)(layers, x)
            better = (value < lowest) & (i % 10 == 0)
            best, lowest = lax.cond(better, lambda: (layers, value), lambda: (best, lowest))
            return descend(layers, gradients), best, lowest

        return lax.fori_loop(0, 40, step, (layers, layers, jnp.float32(1e9)))[1:]

    return train, (network(256, 256, 32), normal(2, 256)), ()


@program
def sampling_or_greedy() -> Program:
    """Decoding sorts the logits for top-p sampling, then may discard that."""

    def choose(greedy: jax.Array, logits: jax.Array, noise: jax.Array) -> Tree:
        ranked = -jnp.sort(-logits)
        kept = jnp.cumsum(jax.nn.softmax(ranked), axis=-1) < 0.9
        floor = jnp.min(jnp.where(kept, ranked, jnp.inf), axis=-1, keepdims=True)
        sampled = jnp.argmax(jnp.where(logits >= floor, logits + noise, -jnp.inf), axis=-1)
        return jnp.where(greedy > 0, jnp.argmax(logits, axis=-1), sampled)

    return choose, (USUAL, normal(4, 4096), normal(4, 4096)), ()


@program
def replay_buffer() -> Program:
    """Rollouts append to a large donated buffer only while an episode is live."""

    def add(over: jax.Array, buffer: jax.Array, cursor: jax.Array, row: jax.Array) -> Tree:
        return lax.cond(
            over > 0, lambda: (buffer, cursor), lambda: (buffer.at[cursor].set(row), cursor + 1)
        )

    return add, (USUAL, normal(4096, 256), jnp.int32(3), normal(256)), (1,)


@program
def both_sides_needed() -> Program:
    """A choice between two cheap values: there is nothing to skip."""

    def run(flag: jax.Array, layers: Tree, x: jax.Array) -> Tree:
        hidden = apply(layers, x)
        return apply(layers, jnp.where(flag > 0, hidden, 0.5 * hidden + x))

    return run, (USUAL, network(192, 192, 192), normal(64, 192)), ()
