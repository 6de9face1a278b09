"""Who does each stage: the model where it has the role, and builtin where it has not."""

from collections.abc import Callable, Mapping
from functools import cached_property, partial

from wikimem._core.config import ROLES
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
    """Asking who has a role may make a model sit that role's exam. `others` gives roles to other models."""

    def __init__(
        self,
        model: Model,
        others: Mapping[str, str],
        schema: Schema,
        prompts: Mapping[str, str],
        announce: Callable[[str, str], None],
    ) -> None:
        self.model, self._schema = model, schema
        models = {spec: model.beside(spec) for spec in others.values()} | {model.spec: model}
        exams = {spec: Exams(Prompter(own, schema, prompts), partial(announce, spec)) for spec, own in models.items()}
        specs = {role: others.get(role, model.spec) for role in ROLES}
        self.models = {role: models[spec] for role, spec in specs.items()}
        self.exams = {role: exams[spec] for role, spec in specs.items()}
        self._prompters = {role: Prompter(own, schema, prompts) for role, own in self.models.items()}

    def has(self, role: str) -> bool:
        return self.exams[role].passed(role)

    @staticmethod
    def needs_no_model(document: Document) -> bool:
        return is_structured(document)

    @cached_property
    def reader(self) -> ModelReader | None:
        """None where builtin reads. Its judge knows only its own claims, so it reads for a model that cannot judge."""
        if not self.has("read") or not self.judge:
            return None
        return self.reader_if(words_claims=self.has("check"))

    def reader_if(self, *, words_claims: bool) -> ModelReader:
        checker = ModelChecker(self._prompters["check"]) if words_claims else None
        return ModelReader(self._prompters["read"], checker, partial(stated_attribute, schema=self._schema))

    @cached_property
    def filer(self) -> Filer:
        return ModelFiler(self._prompters["file"]) if self.has("file") else BuiltinFiler()

    @cached_property
    def judge(self) -> Judge | None:
        if self.has("judge"):
            return ModelJudge(self._prompters["judge"])
        doubt = self.exams["judge"].result("doubt")
        return DoubtingJudge(self._prompters["judge"], doubt.threshold, doubt.certain) if doubt.passed else None

    @cached_property
    def checker(self) -> Checker | None:
        if self.has("check"):
            return ModelChecker(self._prompters["check"])
        caution = self.exams["check"].result("caution")
        return CautiousChecker(self._prompters["check"], caution.threshold) if caution.passed else None

    @cached_property
    def writer(self) -> Writer | None:
        may_write = self.has("check") and self.has("write")
        return ModelWriter(self._prompters["write"], ModelChecker(self._prompters["check"])) if may_write else None

    @cached_property
    def editor(self) -> Editor | None:
        return ModelEditor(self._prompters["judge"]) if self.has("judge") and self.has("file") else None

    @cached_property
    def answerer(self) -> Answerer:
        if not self.has("answer"):
            return BuiltinAnswerer(self._schema)
        return ModelAnswerer(self._prompters["answer"], self.checker, brief=not self.has("check"))
