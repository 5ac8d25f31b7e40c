"""The Dagster home that release 0.1.0 made still opens, with its history."""

import os
from unittest import mock

import dagster as dg
import yaml

from asr_pipeline.orchestration.instance import keeping_log_open, open_instance

RELEASED_STORAGE = """run_storage:
  module: asr_pipeline.dagster_storage
  class: RunStorage
  config:
    base_dir:
      env: DAGSTER_HOME

event_log_storage:
  module: asr_pipeline.dagster_storage
  class: EventStorage
  config:
    base_dir:
      env: DAGSTER_HOME
"""


@mock.patch.dict(os.environ)
def test_the_released_settings_are_upgraded_and_the_users_own_are_kept(project):
    project.config = {"datasets": {"a": {"path": "a"}}, "engines": {"w": {"kind": "whisper"}}}
    with open_instance(study := project.study()) as instance:
        instance.report_runless_asset_event(dg.AssetMaterialization("wer"))
    home = project.data / "dagster"
    # These are the files that the released classes used.
    assert {home / "event_log.db", home / "history/runs.db"} <= set(home.rglob("*.db"))
    today = (home / "dagster.yaml").read_text()
    own = "\n# Mine.\nretention:\n  sensor:\n    purge_after_days: 3\n"
    (home / "dagster.yaml").write_text(today.partition("# The figures")[0] + RELEASED_STORAGE + own)

    with open_instance(study) as instance:
        assert instance.get_latest_materialization_event(dg.AssetKey("wer"))
    upgraded = (home / "dagster.yaml").read_text()
    assert (yaml.safe_load(upgraded), own in upgraded) == (yaml.safe_load(today + own), True)


@mock.patch.dict(os.environ)
def test_a_burst_of_events_is_seen_at_once_by_others_and_leaves_no_connection_open(project):
    project.config = {"datasets": {"a": {"path": "a"}}, "engines": {"w": {"kind": "whisper"}}}
    with open_instance(project.study()) as instance:
        with keeping_log_open(instance):
            instance.report_runless_asset_event(dg.AssetMaterialization("wer"))
            assert project.dagster().get_latest_materialization_event(dg.AssetKey("wer"))
        instance.report_runless_asset_event(dg.AssetMaterialization("cost"))
        assert len(instance.all_asset_keys()) == 2
        assert not (project.data / "dagster" / "event_log.db-wal").exists()
