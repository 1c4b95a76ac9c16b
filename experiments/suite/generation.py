"""Generate a played suite. This is the entry point for the command line and for a worker's job."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from random import Random

from benchmarks.traces import Trace
from experiments.attempts import Attempt
from experiments.lab import Lab, VoidForks
from experiments.providers import CallsSpent, Meter, Provider, Stopped
from experiments.store import Store
from experiments.suite.injecting import Injection, Injector, locate
from experiments.suite.labelling import Dropped, make_trace
from experiments.suite.ledger import Entry, Ledger, read_ledger
from experiments.suite.planning import Order, Plan, draw_scenarios, list_orders
from experiments.suite.recordings import find_recording, replay_trace
from experiments.suite.scenarios import Scenario, Stage
from sandbox.gateway.wallet import BudgetSpent
from sandbox.model_calls import Usage

TASKS_FOR_EACH_TRACE = 12  # A model that never fails, or never succeeds, must not play for ever.
LEAST_TASKS = 30
WIDTH = 4  # Attempts at once, for each task in hand.


@dataclass(frozen=True)
class Progress:
    traces: int  # Made so far, before a resumption too.
    tasks: int  # Played and settled.
    usage: Usage  # Bought by this call.


@dataclass(frozen=True)
class Suite:
    """It has fewer traces than were wanted if the budget ended, or too few runs could be used."""

    traces: list[Trace]
    dropped: Counter[str]  # The tasks that gave none, by cause.
    entries: list[Entry]  # What came of each task.
    usage: Usage = field(default_factory=Usage)  # Bought by this call.
    budget_spent: bool = False


def generate_suite(
    plan: Plan,
    folder: Path,
    provider: Provider,
    *,
    workers: int = 3,
    max_calls: int | None = None,
    report: Callable[[Progress], None] = lambda progress: None,
    on_stop: Callable[[], None] = lambda: None,
) -> Suite:
    """Play tasks until the plan is filled, and keep the recordings in the folder.

    Called again on that folder, it resumes and buys no answer twice. The provider's budget, or
    `max_calls`, ends it with what is done. Whatever else the provider or `report` raises stops the
    work, and is raised. `on_stop` is called before the calls in flight are waited for.
    """
    meter = Meter(provider, max_calls)
    with Ledger(folder, plan.fingerprint) as ledger:
        generation = _Generation(plan, folder, meter, ledger, report)
        budget_spent = False
        try:
            generation.run(workers, on_stop)
        except (BudgetSpent, CallsSpent):
            budget_spent = True
    suite = collect_suite(plan, folder)
    return replace(suite, usage=meter.usage, budget_spent=budget_spent)


def collect_suite(plan: Plan, folder: Path) -> Suite:
    """Make the traces that the folder holds so far, in the order of the plan."""
    entries = list(read_ledger(folder).values())
    kept = {entry.order or 0: entry.kept for entry in entries if entry.kept}
    traces = [
        replay_trace(kept[order], folder, plan.tasks)
        for order in range(plan.count)
        if order in kept
    ]
    dropped = Counter(entry.dropped for entry in entries if entry.dropped)
    return Suite(traces, dropped, entries)


class _Generation:
    """Each task is played once, then serves the first open order that its outcome fits."""

    def __init__(
        self,
        plan: Plan,
        folder: Path,
        meter: Meter,
        ledger: Ledger,
        report: Callable[[Progress], None],
    ) -> None:
        self._plan = plan
        self._folder = folder
        self._meter = meter
        self._ledger = ledger
        self._report = report
        self._orders = list_orders(plan)
        most_tasks = max(LEAST_TASKS, TASKS_FOR_EACH_TRACE * plan.count)
        scenarios = list(islice(draw_scenarios(plan), most_tasks))
        self._half_done = [each for each in scenarios if self._is_half_done(each)]
        self._unplayed = (each for each in scenarios if each.name not in ledger.entries)
        self._lock = threading.RLock()
        self._labs: set[Lab] = set()
        self._is_stopped = False

    def run(self, workers: int, on_stop: Callable[[], None]) -> None:
        self._report_progress()
        with ThreadPoolExecutor(workers, "task") as pool:
            futures = [pool.submit(self._work) for _ in range(workers)]
            try:
                done, _ = wait(futures, return_when=FIRST_EXCEPTION)
                for future in done:
                    future.result()
            finally:
                self._stop()
                on_stop()

    def _work(self) -> None:
        while scenario := self._take_task():
            stage = scenario.set_stage(self._plan.tasks)
            with self._open_lab(scenario, stage) as lab:
                base = lab.play(stage.task)
                entry = self._claim_order(scenario, base)
                if not entry.is_settled:
                    self._settle(self._fill_order(lab, stage, scenario, base, entry))
            self._report_progress()

    def _take_task(self) -> Scenario | None:
        """Give the next task that was left half done or, while an order is open, a new one."""
        with self._lock:
            if self._half_done:
                return self._half_done.pop(0)
            return next(self._unplayed, None) if self._list_open_orders() else None

    def _is_half_done(self, scenario: Scenario) -> bool:
        entry = self._ledger.entries.get(scenario.name)
        return entry is not None and not entry.is_settled and (entry.order or 0) < self._plan.count

    def _list_open_orders(self) -> list[int]:
        taken = {entry.order for entry in self._ledger.entries.values() if not entry.dropped}
        return [number for number in range(self._plan.count) if number not in taken]

    def _claim_order(self, scenario: Scenario, base: Attempt) -> Entry:
        with self._lock:
            if claimed := self._ledger.entries.get(scenario.name):
                return claimed
            entry = Entry(
                plan=self._plan.fingerprint,
                task=scenario.name,
                family=scenario.family,
                shape=scenario.shape,
                succeeded=None if base.void else base.succeeded,
            )
            for number in self._list_open_orders():
                if base.void is None and base.failed == (self._orders[number].kind == "natural"):
                    entry.order = number
                    break
            else:
                entry.dropped = base.void.cause.value if base.void else "not_needed"
            self._ledger.note(entry)
            return entry

    def _fill_order(
        self, lab: Lab, stage: Stage, scenario: Scenario, base: Attempt, entry: Entry
    ) -> Entry:
        assert entry.order is not None
        order = self._orders[entry.order]
        try:
            injection = _find_faults(lab, stage, scenario, base, order)
            kept = scenario.model_copy(update={"kind": order.kind, "faults": injection.faults})
            make_trace(lab, stage, kept)
        except Dropped as cause:
            return entry.model_copy(update={"dropped": str(cause)})
        except VoidForks:
            return entry.model_copy(update={"dropped": "void_forks"})
        return entry.model_copy(update={"kept": kept})

    def _settle(self, entry: Entry) -> None:
        with self._lock:
            self._ledger.note(entry)

    def _report_progress(self) -> None:
        with self._lock:
            entries = self._ledger.entries.values()
            traces = sum(entry.kept is not None for entry in entries)
            tasks = sum(entry.is_settled for entry in entries)
            self._report(Progress(traces, tasks, self._meter.usage))

    @contextmanager
    def _open_lab(self, scenario: Scenario, stage: Stage) -> Iterator[Lab]:
        with (
            Store.open(find_recording(self._folder, scenario)) as store,
            Lab(stage.team, store, self._meter, width=WIDTH, seed=scenario.seed) as lab,
        ):
            with self._lock:
                if self._is_stopped:
                    raise Stopped("The work was stopped.")
                self._labs.add(lab)
            yield lab
            with self._lock:
                self._labs.remove(lab)

    def _stop(self) -> None:
        with self._lock:
            self._is_stopped = True
            for lab in self._labs:
                lab.stop()


def _find_faults(
    lab: Lab, stage: Stage, scenario: Scenario, base: Attempt, order: Order
) -> Injection:
    injector = Injector(lab, stage, Random(f"{scenario.seed}/faults"), order.layer)
    found: Injection | None = Injection(base)
    if order.kind == "injected":
        found = injector.find_fatal(base, order.position)
    elif order.kind == "recovered":
        found = injector.find_survived(base, locate(base, order.position))
    if found is None:
        raise Dropped("no_fatal_fault" if order.kind == "injected" else "no_fault_survived")
    return found
