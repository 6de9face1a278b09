"""Turning text into vectors."""

import os
import re
import threading
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wikimem._core.config import DEFAULT_EMBEDDING
from wikimem._core.errors import ModelUnavailable
from wikimem._core.values import digest
from wikimem._models.cache import user_cache

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Vectors = NDArray[np.float32]

WordWeight = Callable[[str], float]
_DEFAULT_FILE = "onnx/model_quantized.onnx"
_TOKENIZER_FILES = ["config.json", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json"]
# fastembed adds no prefixes, and these families need them: (query, passage).
_FOR_SEARCH = ("Represent this sentence for searching relevant passages: ", "")
_INSTRUCTED = ("Instruct: Given a question, retrieve passages that answer it\nQuery:", "")
_PREFIXES = {
    "e5": ("query: ", "passage: "),
    "nomic": ("search_query: ", "search_document: "),
    "embeddinggemma": ("task: search result | query: ", "title: none | text: "),
    "qwen3": _INSTRUCTED,
    "papr": _INSTRUCTED,
    "arctic.*v2.0": ("query: ", ""),
    "arctic|mxbai|bge-(?:small|base|large)-en": _FOR_SEARCH,
}
_BATCH = 8
_FEW = 16  # texts that are embedded sooner one by one than fastembed is imported
_loading = threading.Lock()  # fastembed refuses a model that another thread has just added


def model_cache() -> Path:
    """fastembed's own default is the temp directory, which does not last."""
    if given := os.environ.get("FASTEMBED_CACHE_PATH"):
        return Path(given)
    return user_cache() / "models"


def download(repository: str, model_file: str) -> Path:
    """The model's folder, fetched from the Hugging Face hub the first time."""
    folder = model_cache() / repository.replace("/", "--")
    if not all((folder / name).exists() for name in (model_file, "tokenizer.json", "config.json")):
        from huggingface_hub import snapshot_download
        from huggingface_hub.utils import disable_progress_bars  # type: ignore[attr-defined]

        with disable_progress_bars():
            snapshot_download(repository, allow_patterns=[model_file, *_TOKENIZER_FILES], local_dir=folder)
    return folder


@cache
def _load(name: str) -> Any:
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    if any(name.lower() == known["model"].lower() for known in TextEmbedding.list_supported_models()):
        return TextEmbedding(name, cache_dir=str(model_cache()))
    folder = (
        Path(name)
        if Path(name).is_dir()
        else download(name, _DEFAULT_FILE if name == DEFAULT_EMBEDDING else "onnx/model.onnx")
    )
    file = next(
        f
        for f in ("onnx/model.onnx", "model.onnx", _DEFAULT_FILE, "model_quantized.onnx", "model_optimized.onnx", "")
        if (folder / f).exists()
    )
    if not file:
        raise FileNotFoundError(f"{folder} has no model.onnx")
    label = f"wikimem/{digest(name)}"
    TextEmbedding.add_custom_model(label, PoolingType.MEAN, True, ModelSource(hf=label), 0, model_file=file)
    return TextEmbedding(label, cache_dir=str(model_cache()), specific_model_path=str(folder))


@cache
def _query_encoder() -> Callable[[str, WordWeight], "Vectors"]:
    """The default model as fastembed runs it, without the second that importing fastembed takes."""
    import numpy as np
    import onnxruntime
    from tokenizers import Tokenizer

    folder, options = download(DEFAULT_EMBEDDING, _DEFAULT_FILE), onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # for a few words, waking a pool costs more than it saves
    session = onnxruntime.InferenceSession(str(folder / _DEFAULT_FILE), options, ["CPUExecutionProvider"])
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(256)

    def encode(text: str, weight_of: WordWeight) -> "Vectors":
        tokens = tokenizer.encode(text)
        spans = (None if word is None else tokens.word_to_chars(word) for word in tokens.word_ids)
        weights = [weight_of(text[slice(*span)] if span else "") for span in spans]
        ids = np.array([tokens.ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return np.average(np.asarray(session.run(None, inputs)[0]), axis=1, weights=weights)

    return encode


@cache
def _reranker(name: str) -> Any:
    from fastembed.common.model_description import ModelSource
    from fastembed.rerank.cross_encoder import TextCrossEncoder

    if any(name.lower() == known["model"].lower() for known in TextCrossEncoder.list_supported_models()):
        return TextCrossEncoder(name, cache_dir=str(model_cache()))
    folder, label = Path(name) if Path(name).is_dir() else download(name, "onnx/model.onnx"), f"wikimem/{digest(name)}"
    TextCrossEncoder.add_custom_model(label, ModelSource(hf=label), "onnx/model.onnx")
    return TextCrossEncoder(label, cache_dir=str(model_cache()), specific_model_path=str(folder))


def _unavailable(what: str, error: Exception, hint: str) -> ModelUnavailable:
    cause = (str(error).strip() or type(error).__name__).splitlines()[0][:160]
    return ModelUnavailable(f"The {what} cannot be loaded ({cause}).", hint=hint)


def rerank(name: str, query: str, texts: list[str]) -> list[float]:
    """A cross-encoder's logit for each text."""
    try:
        with _loading:
            model = _reranker(name)
    except Exception as error:  # the hub, ONNX Runtime and the tokenizer share no base class
        raise _unavailable(f"reranker {name}", error, "Check the network, and reranker in wikimem.toml.") from None
    return list(model.rerank(query, texts, batch_size=_BATCH))


class Embedder:
    def __init__(self, name: str, root: Path) -> None:
        folder = root / Path(name).expanduser()
        self._name = str(folder) if folder.is_dir() else name
        families = (pair for family, pair in _PREFIXES.items() if re.search(rf"(?i)\b(?:{family})\b", Path(name).name))
        self._prefixes = next(families, ("", ""))
        self._failure: ModelUnavailable | None = None

    @property
    def identity(self) -> str:
        """Differs between any two models, and when the files of a local one change."""
        files = sorted(Path(self._name).rglob("*.onnx")) if Path(self._name).is_absolute() else []
        return digest(
            self._name + self._prefixes[1], *(f"{file.stat().st_size} {file.stat().st_mtime_ns}" for file in files)
        )

    def query(self, text: str, weight_of: WordWeight = lambda _: 1.0) -> "Vectors":
        """Only the default model can weigh the words, since its vector is known to be the mean of its tokens'."""
        if self._name == DEFAULT_EMBEDDING:
            return unit_length(self._loaded(_query_encoder)(text, weight_of))[0]  # type: ignore[no-any-return]
        return unit_length(list(self._model().query_embed([self._prefixes[0] + text])))[0]  # type: ignore[no-any-return]

    def passages(self, texts: Sequence[str]) -> "Vectors":
        if self._name == DEFAULT_EMBEDDING and len(texts) <= _FEW:
            return unit_length([self.query(text) for text in texts])
        prefixed = [self._prefixes[1] + text for text in texts]
        return unit_length(list(self._model().passage_embed(prefixed, batch_size=_BATCH)))

    def _model(self) -> Any:
        return self._loaded(lambda: _load(self._name))

    def _loaded(self, load: Callable[[], Any]) -> Any:
        if not self._failure:
            try:
                with _loading:
                    return load()
            except Exception as error:
                hint = 'Check the network, or set embedding_model in wikimem.toml to a local folder or to "none".'
                self._failure = _unavailable(f"embedding model {self._name}", error, hint)
        raise self._failure


def unit_length(rows: Any) -> "Vectors":
    import numpy as np

    vectors = np.array(rows, dtype=np.float32)
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    return vectors
