"""`score`: references and hypotheses in, error rates and paired differences out."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import Literal

import polars as pl

from asr_pipeline.api import sources
from asr_pipeline.api.off_record import on_the_record
from asr_pipeline.api.pairs import clips_and_pairs, scores_of
from asr_pipeline.api.results import Comparison, Scores, SystemScore
from asr_pipeline.api.sources import Hypothesis, Source, examples
from asr_pipeline.api.terms import start_term_recall
from asr_pipeline.errors import InputError
from asr_pipeline.formats import TranscriptFile
from asr_pipeline.formats.blanks import BlankMeaning
from asr_pipeline.helpers import Helpers
from asr_pipeline.metrics.clip_set import ClipSet, FigureRow, Statistics, read_scores
from asr_pipeline.metrics.coverage import REFERENCE_LENGTH
from asr_pipeline.metrics.wer import wer
from asr_pipeline.scoring.batches import Batches, OnProgress
from asr_pipeline.scoring.comparisons import rate_pairs
from asr_pipeline.scoring.copies import are_the_references, may_be_a_copy
from asr_pipeline.scoring.rules import Rules
from asr_pipeline.scoring.terms import recalled
from asr_pipeline.scoring.texts import counted_texts
from asr_pipeline.tables.columns import Named
from asr_pipeline.text.wrong_language import check_language

_COUNTS = ("words", "errors", "substitutions", "deletions", "insertions")
_FIGURES = (*_COUNTS, "n", "wer", "ci_low", "ci_high", "cpwer", "cpwer_n")
_GATE = ("coverage", "word_coverage", "complete")
# Beyond this, a list of every pair is too long to read.
_MOST_FOR_ALL_PAIRS = 8


def score(
    reference: Source,
    *hypotheses: Source,
    names: Sequence[str] = (),
    normalizer: str | None = None,
    language: str = "en",
    normalized: Literal["whisper"] | None = None,
    reference_format: str | None = None,
    hypothesis_format: str | None = None,
    reference_columns: Named | None = None,
    hypothesis_columns: Named | None = None,
    blank_references: BlankMeaning | None = None,
    aliases: Mapping[str, str] | None = None,
    off_record: Sequence[tuple[float, float]] = (),
    reference_omits_off_record: bool = False,
    terms: Mapping[str, Sequence[str]] | None = None,
    key_terms: bool = True,
    all_pairs: bool = False,
    min_coverage: float = 0.95,
    resamples: int = 1000,
    seed: int = 0,
    progress: OnProgress | None = None,
) -> Scores:
    """Score each hypothesis against the reference, and compare them with one another.

    Each is a path to a transcript file or folder, or a mapping of clip id to text.

    >>> [result] = score({"a": "It costs $5."}, {"a": "it cost five dollars"}).systems
    >>> result.errors, [word.kind for word in result.alignment("a")][:2]
    (1, ['hit', 'substitution'])

    Args:
        names: One for each hypothesis. By default they are named after their files.
        normalizer: "fair" (the default), "whisper", "numbers", "basic", "gladia" or "none".
        language: The language's code, for the clips to which the reference's table gives none.
        normalized: The normalizer that the references have already been through. They are left
            as they are, and the hypotheses get that normalizer.
        reference_format: A name in `asr_pipeline.formats.FORMATS`, in place of recognizing it.
        hypothesis_format: The same, for all hypotheses.
        reference_columns: A table's headers for some roles, as in `{"text": "Gesagt"}`.
        hypothesis_columns: The same, for all hypotheses.
        blank_references: Whether a blank reference is "silence" or "untranscribed". It is needed
            for a file with more than one blank in a hundred.
        aliases: From a speaker's label in the reference to the name of that person.
        off_record: Ranges of seconds, in the one recording, whose words are not scored.
        reference_omits_off_record: The reference has no words from those ranges, and so needs
            no times.
        terms: Your own lists of key terms, each under the name of its class.
        key_terms: False leaves out term recall, and the time that it takes.
        all_pairs: Compare every pair even of more than eight, not only each with the first.
        min_coverage: A hypothesis with a smaller share of the reference's clips, or of its
            words, is incomplete.
        resamples: Draws of the bootstrap.
        seed: The bootstrap's seed. It moves the intervals a little, and never a verdict.
        progress: Is called with what is being done, how much of it is done, and how much there is.

    Raises:
        InputError: A file or an argument is wrong. The message says how to mend it.
    """
    _check_arguments(len(hypotheses), names, min_coverage, resamples, seed)
    rules = _rules(normalizer, normalized)
    rules.normalizer(language)  # A wrong name is refused before any file is read.
    ours = sources.ReadAs("reference", reference_format, reference_columns, aliases)
    theirs = sources.ReadAs("hypothesis", hypothesis_format, hypothesis_columns)
    warnings: list[str] = []
    with Helpers() as helpers:
        if sources.are_large(hypotheses):
            helpers.expect(recalled if key_terms else counted_texts)
        truth, files = sources.read_all(reference, hypotheses, ours, theirs, helpers)
        # A normalizer empties a reference such as "Um."
        meaning = blank_references or ("silence" if normalized else None)
        truth = sources.with_blanks_settled(truth, reference, meaning)
        named = zip(names or sources.system_names(hypotheses), files, strict=True)
        paired = [sources.pair(name, file, truth) for name, file in named]
        _check_ids(truth, paired)
        _check_languages(truth, language)
        if blank := sources.untranscribed(truth):
            warnings.append(
                f"Clips without a reference are not scored ({len(blank):,}): {examples(blank)}"
            )
        truth, paired = on_the_record(
            truth, paired, off_record, reference_omits_off_record, warnings
        )

        languages = {key: truth.languages.get(key, language) for key in truth.transcripts}
        clips, pairs = clips_and_pairs(truth, paired, languages, rules)
        batches = Batches(helpers, progress)
        # The helpers begin with the terms, while this process goes on to WER and its intervals.
        if key_terms:
            term_recall = start_term_recall(pairs, truth, terms or {}, rules, batches)
        clip_scores = scores_of(pairs, rules, batches)
        setups = pl.DataFrame({"engine": [one.name for one in paired], "mode": "batch"})
        clip_set = ClipSet(
            clips.select("clip_id", REFERENCE_LENGTH),
            clips["clip_id"],
            setups,
            Statistics(resamples, seed, min_coverage),
        )
        scores = read_scores(clip_set, clip_scores.lazy(), [rules.name])
        rates = {row["engine"]: row for row in wer(clip_set, scores, clip_scores.lazy())}
        differences = rate_pairs(clip_set, scores, {})
        systems = tuple(_summaries(paired, truth, clip_scores, rates))
        recall = term_recall() if key_terms else {}
    systems = tuple(replace(one, key_terms=recall.get(one.system, {})) for one in systems)
    comparisons = _comparisons(systems, differences, all_pairs)
    if "said_turns" in pairs:
        unlabeled = (system.system for system in systems if system.cpwer is None)
        warnings += [f"{name}: no cpWER, as it does not tell speakers apart." for name in unlabeled]
    winners = {c.system for c in comparisons if c.verdict == "better"}
    winners |= {c.versus for c in comparisons if c.verdict == "worse"}
    for one, source, system in zip(paired, hypotheses, systems, strict=True):
        if system.errors or isinstance(source, Mapping) or isinstance(reference, Mapping):
            continue
        if _is_the_reference(one, Path(source), truth, Path(reference)):
            warnings.append(f"{one.name} is the reference itself, so its WER measures nothing.")
        elif one.name in winners:
            warnings.append(may_be_a_copy(one.name))
    spaceless = {rules.normalizer(code).by_character for code in set(languages.values())}
    if any(spaceless):
        which = "This language" if all(spaceless) else "One language"
        warnings.append(f"{which} is written without spaces: words are characters here.")
    return Scores(systems, comparisons, rules.name, truth.format, truth.left_out, tuple(warnings))


def _check_arguments(
    count: int, names: Sequence[str], min_coverage: float, resamples: int, seed: int
) -> None:
    if not count:
        raise InputError("There is nothing to score. Give a hypothesis after the reference.")
    if names and not len(names) == len(set(names)) == count:
        raise InputError(f"Give {count} different names, one for each hypothesis, or none.")
    if not (0 <= min_coverage <= 1 and 100 <= resamples <= 100_000 and seed >= 0):
        raise InputError(
            "min_coverage must be from 0 to 1, resamples from 100 to 100,000, and seed 0 or more."
        )


def _rules(name: str | None, normalized: str | None) -> Rules:
    if normalized not in (None, "whisper"):
        raise InputError("normalized can only be 'whisper'.")
    if normalized and name not in (None, normalized):
        raise InputError(
            f"References that are normalized by {normalized!r} can be scored under that "
            "normalizer alone. Leave the normalizer out."
        )
    return Rules(name or normalized or "fair", references_normalized=bool(normalized))


def _is_the_reference(
    hypothesis: Hypothesis, source: Path, truth: TranscriptFile, reference: Path
) -> bool:
    """`run` refuses such an engine. Here it may be meant, as a check of how a file is read."""
    written, said = (
        {clip_id: transcript.text for clip_id, transcript in side.transcripts.items()}
        for side in (hypothesis, truth)
    )
    return are_the_references(written, said, source, [reference])


def _check_languages(truth: TranscriptFile, language: str) -> None:
    said: dict[str | None, list[str]] = {}
    for clip_id, transcript in truth.transcripts.items():
        said.setdefault(truth.languages.get(clip_id), []).append(transcript.text)
    for own, texts in said.items():
        mend = "Name their language, as in --language {code}."
        if own:
            mend = f"Correct the language of the clips that are marked as {own}."
        check_language(texts, own or language, mend)


def _check_ids(truth: TranscriptFile, paired: list[Hypothesis]) -> None:
    if not truth.transcripts:
        raise InputError("The reference holds no transcripts. Check the file.")
    if not any(hypothesis.transcripts for hypothesis in paired):
        first = paired[0]
        raise InputError(
            f"No clip of {first.name} is in the reference. Read as {first.file.format}, its ids "
            f"are {examples(first.unmatched) or 'none'}. The reference's, read as {truth.format}, "
            f"are {examples(list(truth.transcripts))}. Make the ids agree, or name the formats."
        )


def _summaries(
    paired: list[Hypothesis],
    truth: TranscriptFile,
    clip_scores: pl.DataFrame,
    rates: Mapping[str, FigureRow],
) -> Iterator[SystemScore]:
    columns = ("clip_id", "reference", "transcript", "words", *_COUNTS[2:], "errors")
    rows = clip_scores.select("engine", *columns).sort("clip_id")
    by_system = rows.partition_by("engine", include_key=False, as_dict=True)
    for one in paired:
        yield SystemScore(
            system=one.name,
            **{name: rates[one.name][name] for name in (*_FIGURES, *_GATE)},
            missing=tuple(key for key in truth.transcripts if key not in one.transcripts),
            unmatched=one.unmatched,
            format=one.file.format,
            left_out=one.file.left_out,
            clips=by_system.get((one.name,), rows.clear().drop("engine")),
        )


def _comparisons(
    systems: Sequence[SystemScore], pairs: Sequence[FigureRow], all_pairs: bool
) -> tuple[Comparison, ...]:
    """Lists each system against every earlier one or, if there are many, against the first."""
    rows = {(row["engine"], row["other"]): row for row in pairs if row["metric"] == "wer"}
    listed = list(combinations(systems, 2))
    if len(systems) > _MOST_FOR_ALL_PAIRS and not all_pairs:
        listed = listed[: len(systems) - 1]
    comparisons = []
    for earlier, later in listed:
        # Two systems without a clip in common have no row.
        verdict = "too few" if earlier.complete and later.complete else "incomplete"
        row = rows.get((later.system, earlier.system), {"n": 0, "verdict": verdict})
        change, low, high = map(row.get, ("difference", "ci_low", "ci_high"))
        judged = row["verdict"], row.get("p_holm"), bool(row.get("borderline"))
        comparisons.append(
            Comparison(later.system, earlier.system, row["n"], change, low, high, *judged)
        )
    return tuple(comparisons)
