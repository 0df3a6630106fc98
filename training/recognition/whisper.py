"""Whisper, run by transformers. It gives only the text: Emphora's aligner times the words."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from corpus.audio.decode import Samples, read_blocks
from corpus.audio.pieces import RATE, cut_at_pauses, is_silent
from corpus.errors import EmphoraError
from corpus.records.recogniser import RecogniserError
from corpus.support.hashing import digest
from corpus.text.forms import base_language

DEFAULT = "openai/whisper-small"
_BATCH = {"cpu": 4, "cuda": 16}  # stretches of one recording
# Whisper's own rules: a stretch that loops or is improbable is sampled again, unless it holds no speech.
# transformers measures the compression of tokens, for which its documentation gives 1.35.
_DECODING = {
    "return_timestamps": True,
    "temperature": (0.0, 0.2, 0.4, 0.6),
    "compression_ratio_threshold": 1.35,
    "logprob_threshold": -1.0,
    "no_speech_threshold": 0.6,
}
_WHISPERS_CODES = {"nb": "no", "jv": "jw", "fil": "tl", "cmn": "zh"}


class Whisper:
    """A Whisper model, from the Hugging Face hub or from a folder."""

    def __init__(self, model: str | None, device: str | None = None) -> None:
        self._model, self._device = model or DEFAULT, device
        self.is_named = bool(model)

    @cached_property
    def name(self) -> str:
        """The hub's name for the model, or else its folder's name and a digest of its weights."""
        folder = Path(self._model).expanduser()
        if not folder.is_dir():
            return self._model
        if not (weights := sorted(folder.glob("*.safetensors"))):
            raise RecogniserError(
                f"{folder} has no .safetensors file; give a folder that `save_pretrained` wrote"
            )
        return f"{folder.resolve().name} {digest(weights[0]).hex()[:12]}"

    def transcribe(self, audio: Path, language: str) -> str:
        """Return what is said in the recording, with punctuation."""
        import torch

        from training.tagger.devices import working_on

        processor, network = self._loaded
        options, pieces, texts = self._prompt(language), _sounding_pieces(audio), []
        while batch := list(islice(pieces, _BATCH.get(network.device.type, 4))):
            gpus = [network.device] * (network.device.type == "cuda")
            with working_on(network.device), torch.inference_mode(), torch.random.fork_rng(gpus):
                torch.manual_seed(0)
                tokens = network.generate(**self._features(batch), **options, **_DECODING)
            texts += processor.batch_decode(tokens, skip_special_tokens=True)
        return " ".join(" ".join(texts).split())

    def language_of(self, audio: Path) -> str | None:
        """Return the code of the language that Whisper hears in the first half minute."""
        from training.tagger.devices import working_on

        processor, network = self._loaded
        first = list(islice(_sounding_pieces(audio), 1))
        if not first or not self._languages:
            return None
        with working_on(network.device):
            [token] = network.detect_language(self._features(first)["input_features"])
        return str(processor.tokenizer.convert_ids_to_tokens(int(token))).strip("<|>")

    @property
    def _languages(self) -> dict[str, int]:
        settings = self._loaded[1].generation_config
        return settings.lang_to_id if getattr(settings, "is_multilingual", False) else {}

    def _prompt(self, language: str) -> dict[str, str]:
        code = _WHISPERS_CODES.get(base_language(language), base_language(language))
        if f"<|{code}|>" in self._languages:
            return {"language": code, "task": "transcribe"}
        if code != "en":
            raise EmphoraError(
                f"{self._model} does not know the language {language}; give the recording a text"
            )
        return {}

    def _features(self, pieces: Sequence[Samples]) -> dict[str, Any]:
        processor, network = self._loaded
        features = processor(pieces, sampling_rate=RATE, return_attention_mask=True, return_tensors="pt")
        return dict(features.to(network.device, network.dtype))

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        import torch
        import transformers

        from training.tagger.devices import choose_device, working_on

        transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
        transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        device, source = choose_device(self._device), str(Path(self._model).expanduser())
        try:
            if (
                kind := transformers.AutoConfig.from_pretrained(source, trust_remote_code=False).model_type
            ) != "whisper":
                raise RecogniserError(f"{self._model} is a {kind} model; give --recogniser a Whisper model")
            processor = transformers.WhisperProcessor.from_pretrained(source)
            network: Any = transformers.WhisperForConditionalGeneration.from_pretrained(
                source, use_safetensors=True, dtype=torch.float16 if device.type == "cuda" else torch.float32
            )
        except (OSError, ValueError) as error:
            cause = str(error).strip().partition("\n")[0][:160]
            raise RecogniserError(
                f"the recogniser {self._model} could not be loaded ({cause})\n"
                f"Check the network and the name, which is like {DEFAULT}, or give --recogniser a folder."
            ) from None
        with working_on(device):
            return processor, network.to(device).eval()


def _sounding_pieces(audio: Path) -> Iterator[Samples]:
    return (piece for piece in cut_at_pauses(read_blocks(audio, RATE)) if not is_silent(piece))
