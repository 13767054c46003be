"""Looks up many 64-bit hashes at once."""

from functools import cached_property

import numpy as np
from numpy import ndarray as Array


class Index:
    """Finds hashes among many, with about one look into memory for each."""

    def __init__(self, sorted_keys: Array) -> None:
        bits = len(sorted_keys).bit_length() + 1
        self.shift = np.uint64(64 - bits)
        self.keys = np.append(sorted_keys, np.uint64(2**64 - 1))
        counts = np.bincount((sorted_keys >> self.shift).astype(np.intp), minlength=1 << bits)
        self.first = (np.cumsum(counts) - counts).astype(np.int32)
        self.sieve_bits = min(bits + 5, 22)

    @cached_property
    def sieve(self) -> Array:
        """By leading bits, whether any key has them."""
        sieve = np.zeros(1 << self.sieve_bits, bool)
        sieve[self.keys >> np.uint64(64 - self.sieve_bits)] = True
        return sieve

    def find_rare(self, keys: Array) -> tuple[Array, Array]:
        """As `find`, but quicker when most of the keys are not here."""
        maybe = np.flatnonzero(self.sieve.take((keys >> np.uint64(64 - self.sieve_bits)).view(np.int64)))
        found, places = self.find(keys.take(maybe))
        return maybe.take(found), places

    def find(self, keys: Array) -> tuple[Array, Array]:
        """Which of the keys are here, and the first place of each."""
        places = self.first.take((keys >> self.shift).view(np.int64))
        there = self.keys.take(places)
        behind = np.flatnonzero(there < keys)
        while behind.size:
            places[behind] += 1
            there[behind] = further = self.keys.take(places[behind])
            behind = behind[further < keys[behind]]
        found = np.flatnonzero(there == keys)
        return found, places[found]
