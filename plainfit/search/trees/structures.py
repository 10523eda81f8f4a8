"""The ways in which conditions sort rows into leaves. A condition is a place in a `Pool`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Self

import numpy as np

from plainfit.formula.conditionals import branches, shape
from plainfit.formula.tree import Node, Number, call
from plainfit.problem.dataset import Flags, Positions
from plainfit.search.trees.pool import ALWAYS, Pool

_LONGEST_RULE = 3


@dataclass(frozen=True)
class Structure:
    """`owners` says where each condition stands."""

    conditions: tuple[int, ...] = ()
    owners: tuple[int, ...] = ()

    @property
    def count(self) -> int:
        """Of its leaves."""
        raise NotImplementedError

    def leaves(self, truth: Flags) -> Positions:
        """Each row's leaf."""
        raise NotImplementedError

    def grown(self, most: int) -> Iterator[Self]:
        """Each way to add a last condition, within `most` leaves or rules."""
        raise NotImplementedError

    def written(self, pool: Pool, values: Sequence[float]) -> Node:
        raise NotImplementedError

    def sides(self, slot: int) -> tuple[Sequence[int], Sequence[int]]:
        """The leaves that a row can move to as that condition becomes true, and those it leaves."""
        raise NotImplementedError

    def shrunk(self) -> Iterator[Self]:
        """Of rules: without each condition, and without each rule."""
        pairs = list(zip(self.owners, self.conditions, strict=True))
        shorter = [pairs[:at] + pairs[at + 1 :] for at in range(len(pairs))]
        for kept in shorter + [[p for p in pairs if p[0] != at] for at in set(self.owners)]:
            order = sorted({owner for owner, _ in kept})
            owners = tuple(order.index(owner) for owner, _ in kept)
            yield replace(self, conditions=tuple(each for _, each in kept), owners=owners)

    def put(self, slot: int, condition: int) -> Self:
        own = self.conditions
        return replace(self, conditions=(*own[:slot], condition, *own[slot + 1 :]))

    def _with(self, owner: int) -> Self:
        return replace(self, conditions=(*self.conditions, ALWAYS), owners=(*self.owners, owner))

    def _rules(self) -> list[list[int]]:
        found: list[list[int]] = [[] for _ in set(self.owners)]
        for owner, condition in zip(self.owners, self.conditions, strict=True):
            found[owner].append(condition)
        return found


@dataclass(frozen=True)
class Tree(Structure):
    """Condition i moves the rows that meet it from the leaf that owns it to the new leaf i + 1."""

    merging: bool = True  # whether a split between equal values is left out when it is written

    @property
    def count(self) -> int:
        return len(self.conditions) + 1

    def leaves(self, truth: Flags) -> Positions:
        found = np.zeros(truth.shape[1], np.intp)
        for at, (owner, condition) in enumerate(zip(self.owners, self.conditions, strict=True)):
            found += ((found == owner) & truth[condition]) * (at + 1 - owner)
        return found

    def grown(self, most: int) -> Iterator[Self]:
        return map(self._with, range(self.count if self.count < most else 0))

    def sides(self, slot: int) -> tuple[Sequence[int], Sequence[int]]:
        sides = [slot + 1], [self.owners[slot]]
        for at in range(slot + 1, len(self.owners)):
            for side in sides:
                side += [at + 1] * (self.owners[at] in side)
        return sides

    def written(self, pool: Pool, values: Sequence[float]) -> Node:
        nodes: list[Node] = [*map(Number, values)]
        for at in reversed(range(len(self.owners))):
            condition, yes, no = self.conditions[at], nodes[at + 1], nodes[self.owners[at]]
            if condition % 2:
                condition, yes, no = condition ^ 1, no, yes
            node = yes if self.merging and yes == no else call("if", pool.trees[condition], yes, no)
            # A chain of `else` alone would be read as rules.
            if not at and node is not yes and branches(no) and shape(node) != "tree":
                node = call("if", pool.trees[condition ^ 1], no, yes)
            nodes[self.owners[at]] = node
        return nodes[0]


@dataclass(frozen=True)
class RuleList(Structure):
    """A row's leaf is the first rule whose conditions it meets, or the one after the last."""

    longest: int = _LONGEST_RULE

    @property
    def count(self) -> int:
        return len(set(self.owners)) + 1

    def leaves(self, truth: Flags) -> Positions:
        found, left = np.zeros(truth.shape[1], np.intp), truth[ALWAYS]
        for rule in self._rules():
            left = left & ~_met(rule, truth)
            found += left
        return found

    def grown(self, most: int) -> Iterator[Self]:
        yield from (self._with(at) for at, r in enumerate(self._rules()) if len(r) < self.longest)
        for at in range(self.count if self.count <= most else 0):
            yield replace(self, owners=tuple(o + (o >= at) for o in self.owners))._with(at)

    def sides(self, slot: int) -> tuple[Sequence[int], Sequence[int]]:
        return [self.owners[slot]], range(self.owners[slot] + 1, self.count)

    def written(self, pool: Pool, values: Sequence[float]) -> Node:
        """Neighbours with one value become one rule, with `or`."""
        node: Node = Number(values[-1])
        waiting: list[list[int]] = []
        for at, rule in reversed(list(enumerate(self._rules()))):
            waiting.insert(0, rule)
            if not at or values[at - 1] != values[at]:
                if (value := Number(values[at])) != node:
                    node = call("if", _any_of(waiting, pool), value, node)
                waiting = []
        return node


@dataclass(frozen=True)
class RuleSet(Structure):
    """Leaf 0 has the rows that meet at least `needed` rules. A checklist's have one condition."""

    needed: int = 1

    @property
    def count(self) -> int:
        return 1 + bool(self.conditions)

    def leaves(self, truth: Flags) -> Positions:
        met = np.zeros(truth.shape[1], np.intp)
        for rule in self._rules():
            met += _met(rule, truth)
        return (met < self.needed) * (self.count - 1)

    def grown(self, most: int) -> Iterator[Self]:
        if (count := len(self.conditions)) < most:
            yield self._with(count)
            if count:
                yield replace(self, needed=self.needed + 1)._with(count)

    def sides(self, slot: int) -> tuple[Sequence[int], Sequence[int]]:
        return [0], [1]

    def written(self, pool: Pool, values: Sequence[float]) -> Node:
        rules = sorted(self._rules())
        if values[0] == values[-1]:
            return Number(values[0])
        if self.needed in (1, len(rules)):
            test = _any_of(rules if self.needed == 1 else [list(self.conditions)], pool)
        else:
            total = reduce(lambda a, b: call("+", a, b), (pool.trees[c] for [c] in rules))
            test = call(">=", total, Number(float(self.needed)))
        return call("if", test, *map(Number, values))


def _met(rule: Sequence[int], truth: Flags) -> Flags:
    return np.asarray(reduce(np.logical_and, (truth[condition] for condition in rule)))


def _any_of(rules: Sequence[Sequence[int]], pool: Pool) -> Node:
    """Conditions that all the rules share are written once."""

    def all_of(conditions: set[int], *rest: Node) -> Node:
        return _joined("and", [*(pool.trees[each] for each in sorted(conditions)), *rest])

    shared = set(rules[0]).intersection(*rules)
    own = [set(rule) - shared for rule in rules]
    return all_of(shared, *[_joined("or", list(map(all_of, own)))] if all(own) else [])


def _joined(op: str, parts: Sequence[Node]) -> Node:
    return call(op, *parts) if parts[1:] else parts[0]
