"""A budget that holds under concurrent calls: reserve the worst case, then settle."""

import threading
from collections.abc import Callable

from sandbox.gateway.stalls import Stalls
from sandbox.outcomes import PlatformFault


class BudgetSpent(PlatformFault):
    """The next call cannot be paid for. `needed` is its worst case, in nano-dollars."""

    def __init__(self, needed: int) -> None:
        super().__init__(needed)
        self.needed = needed

    def __str__(self) -> str:
        return f"The budget is spent: the next model call may cost ${self.needed / 1e9:.4f}."


class Wallet:
    """`draw(shortfall)` returns what it grants: 0, or at least the shortfall.

    It runs on the reserving thread, one at a time. Without it the wallet is unlimited.
    """

    def __init__(self, draw: Callable[[int], int] | None = None) -> None:
        self._draw = draw
        self._settled = threading.Condition()
        self._granted = 0
        self._reserved = 0
        self.spent = 0

    @classmethod
    def holding(cls, amount: int | None) -> "Wallet":
        """A wallet with this much and no more. None is unlimited."""
        wallet = cls(None if amount is None else lambda _: 0)
        wallet._granted = amount or 0
        return wallet

    def reserve(self, amount: int, stalls: Stalls | None = None) -> None:
        with self._settled:
            while not self._covers(amount):
                if not self._reserved:
                    raise BudgetSpent(amount)
                # Calls in flight nearly always cost less than they reserved.
                with (stalls or Stalls()).waiting():
                    self._settled.wait()
            self._reserved += amount

    def settle(self, reserved: int, cost: int) -> None:
        with self._settled:
            self._reserved -= reserved
            self.spent += cost
            self._settled.notify_all()

    def _covers(self, amount: int) -> bool:
        shortfall = self.spent + self._reserved + amount - self._granted
        if self._draw is None or shortfall <= 0 or amount == 0:
            return True
        granted = self._draw(shortfall)
        self._granted += granted
        return granted >= shortfall
