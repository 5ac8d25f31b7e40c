"""A vLLM server: its transcription route, its realtime socket, and chat for Nemotron Transcribe."""

import base64
import dataclasses
import json
import re
from collections.abc import Mapping, Sequence
from typing import IO, Any

import httpx

from asr_pipeline.engines.engine import (
    Capabilities,
    Exchange,
    Frame,
    Receipts,
    SocketStream,
    Stream,
    Task,
    WebSocketEndpoint,
)
from asr_pipeline.engines.failure import ErrorClass, Failure, no_transcript
from asr_pipeline.engines.locales import language_hint
from asr_pipeline.engines.openai import append_event
from asr_pipeline.engines.openai_compatible import (
    OpenAICompatible,
    OpenAICompatibleSettings,
)
from asr_pipeline.formats.vendors import openai as openai_format
from asr_pipeline.formats.vendors.vendor import label, string
from asr_pipeline.formats.words import as_written, segment_words
from asr_pipeline.values import Mode, Transcript, Word

# NVIDIA's recommended instructions. The wording changes the transcript.
_PLAIN = (
    "Audio transcription. Language: as spoken. Wording: verbatim, including fillers and "
    "repetitions. Formatting: punctuation and capitalization. Output: transcript only."
)
_WITH_TERMS = "Transcribe with punctuation and capitalization."
_WITH_SPEAKERS = (
    "Transcribe this audio with punctuation and capitalization. Include all spoken words and "
    "verbal fillers. Write numbers in their standard written form. "
    "Put speaker tags <spk:0> <spk:1> <spk:2> <spk:3> on the transcription."
)
_SPEAKER_TAG = re.compile(r"<spk:(\d+)>")
# Keeping the speaker tags keeps every other special token too.
_NOT_SPEECH = re.compile(r"\A.*</think>|<\|[^|<>]*\|>", re.DOTALL)
# Qwen3-ASR opens each stretch of audio by naming its language.
_QWEN_HEADER = re.compile(r"language \w+<asr_text>")
_QWEN_HEADER_SO_FAR = re.compile(r"(?<!\w)language( \w*)?\Z")


class VllmSettings(OpenAICompatibleSettings):
    # Both follow from the model's name, unless it is served under another.
    realtime: bool | None = None
    chat: bool | None = None
    instruction: str | None = None
    word_times: bool = False


class VllmStream(SocketStream):
    def __init__(self, task: Task, address: WebSocketEndpoint) -> None:
        super().__init__(task, address)
        self.ready = False
        self._text = ""

    def opening(self) -> Sequence[Frame]:
        session = {"type": "session.update", "model": self.task.model}
        if language := language_hint(self.task.language):
            session["language"] = language
        # Unlike OpenAI's, this first commit starts the decoder.
        start = {"type": "input_audio_buffer.commit"}
        return [json.dumps({**session, **self.task.options}), json.dumps(start)]

    def audio(self, pcm: bytes) -> Sequence[Frame]:
        return [append_event(pcm)]

    def end_signal(self) -> Sequence[Frame]:
        return [json.dumps({"type": "input_audio_buffer.commit", "final": True})]

    def receive(self, frame: Frame) -> None:
        message = json.loads(frame)
        match message["type"]:
            case "session.created" | "session.updated":
                self.ready = True
            case "transcription.delta":
                self._text += message["delta"]
                self._show(self._text)
            case "transcription.done":
                if not self.finishing:
                    raise Failure(ErrorClass.DROPPED, "the model stopped before the audio ended")
                self.done = True
                self._show(string(message["text"]))
            case "error":
                ours = message.get("code") != "processing_error"
                error_class = ErrorClass.REJECTED if ours else ErrorClass.SERVER_ERROR
                raise Failure(error_class, f"{message.get('code')}: {message['error']}")
            case unknown:
                raise Failure(ErrorClass.PROTOCOL_ERROR, f"unknown message type {unknown!r}")

    def _show(self, text: str) -> None:
        if "qwen" in (self.task.model or "").lower() and not self.done:
            text = _QWEN_HEADER_SO_FAR.sub("", text)
        # The protocol cannot take a delta back, so each counts as locked.
        self.screen.show("all", " ".join(_QWEN_HEADER.sub(" ", text).split()), locked=True)


def read_chat(reply: Mapping[str, Any]) -> Transcript:
    [choice] = reply["choices"]
    if choice["finish_reason"] == "length":
        raise Failure(
            ErrorClass.NEVER_FINISHED,
            "the reply was cut off at its token limit; lower max_audio_s, or raise max_tokens "
            "in options",
            retry=False,
        )
    if choice["finish_reason"] != "stop":
        raise Failure(ErrorClass.SERVER_ERROR, f"the reply ended in {choice['finish_reason']}")
    if (content := choice["message"]["content"]) is None:
        raise no_transcript("content")
    untagged, *turns = _SPEAKER_TAG.split(_NOT_SPEECH.sub(" ", content))
    words = segment_words(untagged)
    for speaker, text in zip(turns[::2], turns[1::2], strict=True):
        words += segment_words(text, speaker=speaker)
    transcript = Transcript.from_words(words, label(reply.get("model")))
    if (alignment := reply.get("ctc_timestamps")) and words:
        return dataclasses.replace(transcript, words=_timed(transcript, alignment))
    return transcript if turns else dataclasses.replace(transcript, words=())


def _timed(transcript: Transcript, alignment: Mapping[str, Any]) -> tuple[Word, ...]:
    if alignment["error"] is not None:
        raise Failure(ErrorClass.SERVER_ERROR, f"no word times: {alignment['error']}")
    aligned = openai_format.words(alignment["words"])
    timed = as_written(transcript.text, aligned)
    if timed is None:
        return tuple(aligned or transcript.words)
    pairs = zip(timed, transcript.words, strict=True)
    return tuple(word._replace(speaker=tagged.speaker) for word, tagged in pairs)


class Vllm(OpenAICompatible):
    settings_type = VllmSettings
    settings: VllmSettings
    fixed_options = OpenAICompatible.fixed_options | {
        "type",
        "messages",
        "n",
        "skip_special_tokens",
    }

    def _chats(self) -> bool:
        named = re.search("nemotron.*transcribe", self.model("batch") or "", re.IGNORECASE)
        return bool(named) if self.settings.chat is None else self.settings.chat

    def capabilities(self, mode: Mode) -> Capabilities | None:
        model = (self.model(mode) or "").lower()
        if mode == "streaming":
            named = "realtime" in model
            streams = named if self.settings.realtime is None else self.settings.realtime
            return Capabilities() if streams else None
        if self._chats():
            # Forty minutes and their transcript fit the 65,536-token context; an hour may not.
            return Capabilities(
                language=False,
                max_keyterms=200,
                speaker_labels=True,
                max_audio_s=self.settings.max_audio_s or 2400,
            )
        batch = super().capabilities(mode)
        # The route accepts a prompt for any model, but only some read it.
        return batch if "whisper" in model else batch and dataclasses.replace(batch, max_keyterms=0)

    def problems(self) -> list[str]:
        problems = super().problems()
        if not self.model("batch"):
            problems.append("model is not set; give the name under which vLLM serves it")
        return problems

    def stream(self, task: Task) -> Stream:
        url = f"{self.websocket_origin()}/v1/realtime"
        return VllmStream(task, WebSocketEndpoint(url, self.bearer()))

    def submit(self, task: Task, wav: IO[bytes], receipts: Receipts) -> Exchange[Transcript | None]:
        if not self._chats():
            return (yield from super().submit(task, wav, receipts))
        audio = {"url": f"data:audio/wav;base64,{base64.b64encode(wav.read()).decode()}"}
        content = [
            {"type": "text", "text": self._instruction(task)},
            {"type": "audio_url", "audio_url": audio},
        ]
        body = {
            "model": task.model,
            "messages": [{"role": "user", "content": content}],
            "temperature": 0,
            "max_tokens": 16_384,
            "skip_special_tokens": False,
            "chat_template_kwargs": {"enable_thinking": False},
        }
        if self.settings.word_times:
            body["mm_processor_kwargs"] = {"capture_ctc_timestamps": True}
        url = f"{self.http_origin()}/v1/chat/completions"
        body |= task.options
        response = yield httpx.Request("POST", url, headers=self.bearer(), json=body)
        return read_chat(response.json())

    def _instruction(self, task: Task) -> str:
        usual = _WITH_SPEAKERS if task.speaker_labels else _WITH_TERMS if task.keyterms else _PLAIN
        terms = f" Context terms: {', '.join(task.keyterms)}." if task.keyterms else ""
        return (self.settings.instruction or usual) + terms
