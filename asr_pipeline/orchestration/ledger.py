"""Compares what Dagster shows with what the study holds, and says how to make them agree.

The results folder is the truth, and Dagster's records are a copy of it. So it does not matter which
route built a table, or what was stopped partway.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import Any

import dagster as dg

from asr_pipeline.orchestration.assets.checks import CHECKS, failed_engines
from asr_pipeline.orchestration.assets.derived import SOURCES
from asr_pipeline.orchestration.assets.graph import ENGINE_TAG, partition_key
from asr_pipeline.orchestration.assets.outputs import Output, outputs, sources
from asr_pipeline.orchestration.liveness import backfills_under_way, runs_under_way
from asr_pipeline.study.steps import CONDITION, TRANSCRIBE, Builder, Part, StepPart, overlap
from asr_pipeline.study.study import Study

# The tags from which Dagster works out "Unsynced".
_VERSION = "dagster/data_version"
_INPUT_VERSION, _INPUT_POINTER = "dagster/input_data_version", "dagster/input_event_pointer"
_IDS_A_QUERY = 500


@dataclass
class Corrections:
    """What has to be recorded, in the order in which it must be."""

    wipe: set[str] = field(default_factory=set)
    observe: list[Output] = field(default_factory=list)
    materialize: list[tuple[StepPart, list[Output]]] = field(default_factory=list)
    fail: list[tuple[StepPart, list[Output]]] = field(default_factory=list)
    checks: list[dg.AssetCheckEvaluation] = field(default_factory=list)

    def names(self) -> list[str]:
        """The assets that Dagster shows wrongly, their checks aside."""
        tasks = (output for _, found in (*self.materialize, *self.fail) for output in found)
        return sorted({*self.wipe, *(o.name for o in (*self.observe, *tasks))})


class Ledger:
    """Reads Dagster's records for a builder whose tasks have all been attempted."""

    def __init__(self, instance: dg.DagsterInstance, builder: Builder) -> None:
        self._instance, self._builder, study = instance, builder, builder.study
        # Asked before and after, since an engine that ends meanwhile would look unfinished.
        self._busy_engines = self._running_engines()
        files = list(sources(study))
        self._outputs = {
            task: [Output(name, task.part, state="failed") for name in task.step.makes]
            if builder.errors.get(task)
            else outputs(study, task)
            for task in builder.tasks()
        }
        self._busy_engines |= self._running_engines()
        self._by_name: dict[str, list[Output]] = {}
        for output in (*files, *(o for found in self._outputs.values() for o in found)):
            self._by_name.setdefault(output.name, []).append(output)
        self._records: dict[tuple[str, Part, int | None], dg.EventLogRecord | None] = {}
        self._plans: dict[tuple[str, str | None], Any] = {}
        self._newest_id = 0

    def corrections(self) -> Corrections:
        found = Corrections(wipe=self._to_wipe())
        found.observe = edited_files(self._instance, self._builder.study)
        changed = {(source.name, source.part) for source in found.observe}
        for task, each in self._outputs.items():
            if task.step is TRANSCRIBE and task.part[1] in self._busy_engines:
                continue
            inputs = list(self._inputs(task))
            inputs_changed = any((output.name, output.part) in changed for output in inputs)
            done, failed = [], []
            for output in each:
                wiped = output.name in found.wipe
                if output.state != "done":
                    failed += [output] if self._must_fail(task, output, wiped) else []
                elif wiped or _version(self._latest(output)) != output.version:
                    changed.add((output.name, output.part))
                    done.append(output)
                elif inputs_changed or self._later_run(output) or self._unsynced(output, inputs):
                    done.append(output)
            found.materialize += [(task, done)] if done else []
            found.fail += [(task, failed)] if failed else []
        found.checks = list(self._checks(found))
        return found

    def _inputs(self, task: StepPart) -> Iterator[Output]:
        parts, datasets = [task.part], self._builder.study.config.datasets
        if task.step is CONDITION and (parent := datasets[task.part[0]].parent):
            parts.insert(0, (parent,))
        for name, part in product(task.step.reads, parts):
            yield from (o for o in self._by_name[name] if overlap(o.part, part))

    def _running_engines(self) -> set[str]:
        runs = runs_under_way(self._instance, self._builder.study.results)
        return {run.tags[ENGINE_TAG] for run in runs if ENGINE_TAG in run.tags}

    def _to_wipe(self) -> set[str]:
        """The engines' assets that have a green partition with clips still to send.

        Dagster can make a partition missing only by forgetting the whole asset, whose other
        partitions are then recorded again. That would mislead a run that is under way.
        """
        waiting = (o for each in self._outputs.values() for o in each if o.state == "waiting")
        names = {output.name for output in waiting if self._is_green(output)}
        return set() if not names or self._busy_engines or self._backfilling else names

    @cached_property
    def _backfilling(self) -> bool:
        return bool(backfills_under_way(self._instance))

    def _must_fail(self, task: StepPart, output: Output, wiped: bool) -> bool:
        """A task that has failed must be red. One that could not start must just not be green."""
        if output.state == "failed" and not self._builder.could_not_start(task):
            return wiped or self._later_run(output) is not dg.DagsterRunStatus.FAILURE
        return not wiped and self._is_green(output)

    def _is_green(self, output: Output) -> bool:
        failed = self._later_run(output) is dg.DagsterRunStatus.FAILURE
        return self._latest(output) is not None and not failed

    def _later_run(self, output: Output) -> dg.DagsterRunStatus | None:
        """How a run ended that set out to make the output after it was last made, and did not."""
        if output.name not in self._known:
            return None
        record = self._latest(output)
        # Most assets were never planned since, in any partition, which one query shows for all.
        for partition in (None, partition_key(output.part)):
            plan = self._plan(output.name, partition)
            if plan is None or (record and record.storage_id > plan.storage_id):
                return None
        run = self._instance.get_run_by_id(plan.run_id)
        return run.status if run and run.is_finished else None

    def _plan(self, name: str, partition: str | None) -> Any:
        if (key := (name, partition)) not in self._plans:
            latest = self._instance.get_latest_planned_materialization_info
            self._plans[key] = latest(dg.AssetKey(name), partition)
        return self._plans[key]

    def _unsynced(self, output: Output, inputs: list[Output]) -> bool:
        """Dagster's own rule: an input has had another version since the output was made."""
        tags = _tags(self._latest(output))
        for each in inputs:
            if (pointer := tags.get(f"{_INPUT_POINTER}/{each.name}")) is None:
                return True
            seen_id, now = int(pointer) if pointer.isdigit() else 0, self._latest(each)
            newer = now and now.storage_id > seen_id
            if newer and _version(now) != _version(self._latest(each, before=seen_id + 1)):
                return True
        return False

    def _checks(self, found: Corrections) -> Iterator[dg.AssetCheckEvaluation]:
        """Those whose result has changed, or is older than their asset's last materialization."""
        remade = {output.name for _, each in (*found.materialize, *found.fail) for output in each}
        remade |= found.wipe
        for check in (check for check in CHECKS if check.asset in self._by_name):
            now = check.evaluate(self._builder.study)
            last = self._instance.get_latest_asset_check_evaluation_record(check.spec.key)
            same = last and getattr(last.evaluation, "description", None) == now.description
            made = self._known.get(check.asset)
            outdated = last and last.event and made and made.timestamp > last.event.timestamp
            if not same or outdated or check.asset in remade:
                yield now

    @cached_property
    def _known(self) -> dict[str, dg.EventLogEntry | None]:
        """The assets of which Dagster has any record, each with its last materialization."""
        records = self._instance.get_asset_records([dg.AssetKey(name) for name in self._by_name])
        entries = [record.asset_entry for record in records]
        return {entry.asset_key.path[0]: entry.last_materialization for entry in entries}

    def _latest(self, output: Output, before: int | None = None) -> dg.EventLogRecord | None:
        name = output.name
        if name not in self._known:
            return None
        if (key := (name, output.part, before)) not in self._records:
            if before is None:
                newest = _newest(self._instance, self._by_name[name])
                self._records |= {(name, part, None): record for part, record in newest.items()}
            else:
                self._records[key] = _fetch(self._instance, output, before)
        return self._records[key]

    def events(self, found: Corrections) -> Iterator[dg.AssetObservation | dg.AssetMaterialization]:
        """The observations and materializations. Record each before you take the next."""
        if found.wipe:
            self._instance.wipe_assets([dg.AssetKey(name) for name in found.wipe])
        for source in found.observe:
            partition, tags = partition_key(source.part), {_VERSION: source.version}
            yield dg.AssetObservation(source.name, None, source.metadata(), partition, tags)
        previous = found.observe[-1:]
        for task, each in found.materialize:
            records = [*self._records.values(), *(_fetch(self._instance, o) for o in previous)]
            self._newest_id = max([self._newest_id, *(r.storage_id for r in records if r)])
            for output in each:
                partition, tags = partition_key(task.part), self._provenance(task, output)
                metadata = failed_engines(output.name, found.checks) | output.metadata()
                yield dg.AssetMaterialization(output.name, None, metadata, partition, tags)
            previous = each[-1:]

    def _provenance(self, task: StepPart, output: Output) -> dict[str, str]:
        tags = {_VERSION: output.version, "dagster/code_version": "none"}
        for each in self._inputs(task):
            self._latest(each)
            tags[f"{_INPUT_VERSION}/{each.name}"] = each.version or "none"
        newest = max([self._newest_id, *(r.storage_id for r in self._records.values() if r)])
        return tags | {f"{_INPUT_POINTER}/{name}": str(newest) for name in task.step.reads}


def edited_files(instance: dg.DagsterInstance, study: Study) -> list[Output]:
    """The user's files that have changed since they were last observed."""
    every = list(sources(study))
    newest = {name: _newest(instance, [s for s in every if s.name == name]) for name in SOURCES}
    return [each for each in every if _version(newest[each.name][each.part]) != each.version]


def _newest(
    instance: dg.DagsterInstance, partitions: list[Output]
) -> dict[Part, dg.EventLogRecord | None]:
    """The last record of each of one asset's partitions. Two queries fetch hundreds of them."""
    if len(partitions) < 2:
        return {output.part: _fetch(instance, output) for output in partitions}
    key, kinds = dg.AssetKey(name := partitions[0].name), dg.DagsterEventType
    kind = kinds.ASSET_OBSERVATION if name in SOURCES else kinds.ASSET_MATERIALIZATION
    ids = list(instance.get_latest_storage_id_by_partition(key, kind).values())
    found: dict[str | None, dg.EventLogRecord] = {}
    for some in (ids[start : start + _IDS_A_QUERY] for start in range(0, len(ids), _IDS_A_QUERY)):
        records = _records(instance, dg.AssetRecordsFilter(key, storage_ids=some), len(some))
        found |= {record.partition_key: record for record in records}
    return {output.part: found.get(partition_key(output.part)) for output in partitions}


def _fetch(
    instance: dg.DagsterInstance, output: Output, before: int | None = None
) -> dg.EventLogRecord | None:
    partitions = [partition] if (partition := partition_key(output.part)) else None
    wanted = dg.AssetRecordsFilter(dg.AssetKey(output.name), partitions, before_storage_id=before)
    return next(iter(_records(instance, wanted, 1)), None)


def _records(
    instance: dg.DagsterInstance, wanted: dg.AssetRecordsFilter, limit: int
) -> Sequence[dg.EventLogRecord]:
    is_source = wanted.asset_key.path[0] in SOURCES
    fetch = instance.fetch_observations if is_source else instance.fetch_materializations
    return fetch(wanted, limit).records


def _tags(record: dg.EventLogRecord | None) -> dict[str, str]:
    event = record and (record.asset_materialization or record.asset_observation)
    return dict(event.tags or {}) if event else {}


def _version(record: dg.EventLogRecord | None) -> str | None:
    return _tags(record).get(_VERSION)
