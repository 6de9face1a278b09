"""Who does each stage: the model where it has the role, and builtin where it has not."""

from collections.abc import Callable, Mapping
from functools import cached_property, partial

from wikimem._core.schema import Schema
from wikimem._models import Model
from wikimem._sources import Document
from wikimem._stages.builtin.extract import is_structured, stated_attribute
from wikimem._stages.builtin.file import BuiltinFiler
from wikimem._stages.builtin.quoting import BuiltinAnswerer
from wikimem._stages.model.answer import ModelAnswerer
from wikimem._stages.model.check import CautiousChecker, ModelChecker
from wikimem._stages.model.edit import ModelEditor
from wikimem._stages.model.exams import Exams
from wikimem._stages.model.file import ModelFiler
from wikimem._stages.model.judge import DoubtingJudge, ModelJudge
from wikimem._stages.model.prompting import Prompter
from wikimem._stages.model.read import ModelReader
from wikimem._stages.model.write import ModelWriter
from wikimem._stages.protocols import Answerer, Checker, Editor, Filer, Judge, Writer


class Cast:
    """Asking who has a role may make the model sit that role's exam."""

    def __init__(
        self, model: Model, schema: Schema, prompts: Mapping[str, str], announce: Callable[[str], None]
    ) -> None:
        self.model, self._schema, self._prompter = model, schema, Prompter(model, schema, prompts)
        self.exams = Exams(self._prompter, announce)

    @staticmethod
    def needs_no_model(document: Document) -> bool:
        return is_structured(document)

    @cached_property
    def reader(self) -> ModelReader | None:
        """None where builtin reads. Its judge knows only its own claims, so it reads for a model that cannot judge."""
        if not self.exams.passed("read") or not self.judge:
            return None
        return self.reader_if(words_claims=self.exams.passed("check"))

    def reader_if(self, *, words_claims: bool) -> ModelReader:
        checker = ModelChecker(self._prompter) if words_claims else None
        return ModelReader(self._prompter, checker, partial(stated_attribute, schema=self._schema))

    @cached_property
    def filer(self) -> Filer:
        return ModelFiler(self._prompter) if self.exams.passed("file") else BuiltinFiler()

    @cached_property
    def judge(self) -> Judge | None:
        if self.exams.passed("judge"):
            return ModelJudge(self._prompter)
        doubt = self.exams.result("doubt")
        return DoubtingJudge(self._prompter, doubt.threshold, doubt.certain) if doubt.passed else None

    @cached_property
    def checker(self) -> Checker | None:
        if self.exams.passed("check"):
            return ModelChecker(self._prompter)
        caution = self.exams.result("caution")
        return CautiousChecker(self._prompter, caution.threshold) if caution.passed else None

    @cached_property
    def writer(self) -> Writer | None:
        may_write = self.exams.passed("check") and self.exams.passed("write")
        return ModelWriter(self._prompter, ModelChecker(self._prompter)) if may_write else None

    @cached_property
    def editor(self) -> Editor | None:
        return ModelEditor(self._prompter) if self.exams.passed("judge") and self.exams.passed("file") else None

    @cached_property
    def answerer(self) -> Answerer:
        if not self.exams.passed("answer"):
            return BuiltinAnswerer(self._schema)
        return ModelAnswerer(self._prompter, self.checker, brief=not self.exams.passed("check"))
