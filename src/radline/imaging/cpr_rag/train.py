"""Trains CPR-RAG in three stages. Each leaves a whole model in the folder, and outdates those after it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import torch
from safetensors.torch import save_model
from torch import Tensor

from radline.domain.errors import InputError
from radline.domain.hashing import digest
from radline.imaging.cpr_rag import generator as generating
from radline.imaging.cpr_rag.encoders import SlabEncoder, VideoEncoder, volume_encoder
from radline.imaging.cpr_rag.model import LONGEST_REPORT, Config, encoder_source, load_reader, queries_of
from radline.imaging.cpr_rag.organs import ORGAN_LABELS, OrganLearner, OrganReader
from radline.imaging.cpr_rag.retrieval import Query, Retriever, Search, context_of, refined
from radline.imaging.cpr_rag.texts import CaseTexts, case_texts, outlined
from radline.imaging.features import FeatureCache
from radline.imaging.folder import CARD, ENCODER, FORMAT, WEIGHTS, Card, read_card
from radline.imaging.manifest import Case, Manifest
from radline.imaging.options import CtOptions
from radline.imaging.precedents import FILE, Entry, Precedents
from radline.imaging.readers.volumes import is_phantom, read_chest
from radline.imaging.training import Schedule, Trainer, batched

STAGES = ("organs", "index", "generator")
_STANDARDISING_SAMPLE, _SCANS_AT_ONCE = 1024, 64
_MOST_STEPS_A_SCAN = 5
"""A small set gets more epochs, but a handful of scans is soon known by heart."""


@dataclass(frozen=True)
class Recipe:
    organs: Schedule
    generator: Schedule
    wording: generating.Wording = "brief"
    recomputes: bool = False
    """Whether the generator trains with gradient checkpointing, which trades time for memory."""


RECIPES = {
    "small": Recipe(Schedule(10, 8, 1e-3, 0.05, least_steps=400), Schedule(4, 2, 1e-3)),
    "paper": Recipe(
        Schedule(10, 16, 3e-4, 0.05, least_steps=400),
        Schedule(5, 16, 5e-5, micro_batch=4),
        "paper",
        recomputes=True,
    ),
}


class CprRagTraining:
    def __init__(
        self, manifest: Manifest, folder: Path, card: Card | None, options: CtOptions, trainer: Trainer
    ) -> None:
        self.manifest, self.folder, self.options, self.trainer = manifest, folder, options, trainer
        self.recipe = RECIPES[options.recipe]
        self.card = card or Card(kind="ct", trained_on="", config={})
        data = digest(manifest.fingerprint(), options.recipe, options.seed)
        self.jobs = {
            "organs": digest(data, options.encoder),
            "index": digest(data, options.smoothing),
            "generator": digest(data, options.generator, options.retrieval, options.epochs, options.batch),
        }

    @property
    def config(self) -> Config:
        return Config.model_validate(self.card.config)

    def run(self) -> None:
        done, named = self.card.config.get("stages", {}), self.options.stage
        if not named and any(job != self.jobs[stage] for stage, job in done.items()):
            raise InputError(
                f"{self.folder} holds a model of other data or options; give another --out, or a --stage."
            )
        if named and (missing := [stage for stage in STAGES[: STAGES.index(named)] if stage not in done]):
            raise InputError(f"Run --stage {missing[0]} first.")
        stages = [named] if named else [stage for stage in STAGES if stage not in done]
        if "generator" in stages:
            self._revision  # noqa: B018 (a mistyped name fails now, not after hours of encoding)
        for stage in stages:
            earlier = {s: self.card.config["stages"][s] for s in STAGES[: STAGES.index(stage)]}
            self.trainer.job = digest(*earlier.values(), self.jobs[stage])
            changes = {"organs": self._organs, "index": self._index, "generator": self._generator}[stage]()
            self._finish({**changes, "stages": {**earlier, stage: self.jobs[stage]}})
            self.trainer.accelerator.free_memory()  # or scoring would load a second LLM beside the first

    def _finish(self, changes: dict[str, Any]) -> None:
        cases = self.manifest.of("train")
        was_simulated = "organs" in list(changes["stages"])[:-1] and self.config.is_simulated
        is_simulated = was_simulated or any(is_phantom(case.image) for case in cases)
        config = Config.model_validate(
            {**self.card.config, "generator": None, "is_simulated": is_simulated, **changes}
        )
        kind = "simulated chest phantoms, not real scans," if config.is_simulated else "chest CTs"
        trained_on = f"{len(cases):,} {kind} in {self.manifest.name}"
        update = {"config": config.model_dump(mode="json"), "trained_on": trained_on, "format": FORMAT}
        self.card = self.card.model_copy(update=update).with_scores("", {})
        self.card = self.card.with_patients(case.patient_id for case in cases)
        if self.trainer.accelerator.is_main_process:
            self.card.save(self.folder)
        self.trainer.accelerator.wait_for_everyone()
        self.card = read_card(
            self.folder
        )  # every process needs the index's salt, to know a patient's own cases
        self.trainer.accelerator.wait_for_everyone()

    @cached_property
    def _revision(self) -> str | None:
        return generating.current_revision(self.options.generator)

    @cached_property
    def _encoder(self) -> Any:
        if self.card.config and self.options.stage != "organs":
            source = encoder_source(self.folder, self.config, self.options.encoder)
            return volume_encoder(source, self.config.optics, self.trainer.device)
        return volume_encoder(self.options.encoder, None, self.trainer.device)

    @cached_property
    def _features(self) -> FeatureCache:
        is_saved = self.card.config and self.options.stage != "organs"
        name = self.config.encoder if is_saved else self.options.encoder
        features = FeatureCache(self.options.cache or self.trainer.work, name)
        training = replace(self.manifest, cases=self.manifest.of("train"))
        features.fill(
            training, lambda path: torch.from_numpy(read_chest(path).pixels), self._encoder, 2, self.trainer
        )
        self.manifest.cases = [*training.cases, *(c for c in self.manifest.cases if c.split != "train")]
        return features

    @cached_property
    def _cases(self) -> list[tuple[Case, CaseTexts]]:
        self._features  # noqa: B018 (filling it drops the scans that cannot be read)
        cases, is_whole = self.manifest.of("train"), self.options.recipe == "paper"
        texts = self.trainer.shared(cases, lambda own: [case_texts(case, is_whole) for case in own])
        return list(zip(cases, texts, strict=True))

    def _organs(self) -> dict[str, Any]:
        def collate(cases: Sequence[tuple[Case, CaseTexts]], random: Random) -> list[Tensor]:
            truth = [[name in texts.labels for name in ORGAN_LABELS] for _, texts in cases]
            return [torch.stack([self._features[case] for case, _ in cases]), torch.tensor(truth).float()]

        sample = [case for case, _ in self._cases[:: 1 + len(self._cases) // _STANDARDISING_SAMPLE]]
        tokens, width = self._features[sample[0]].shape
        torch.manual_seed(self.options.seed)
        reader = OrganReader(tokens, width)
        reader.standardise.fit(self._features[case] for case in sample)
        least_steps = min(self.recipe.organs.least_steps, _MOST_STEPS_A_SCAN * len(self._cases))
        schedule = replace(self.recipe.organs, least_steps=least_steps)
        self.trainer.fit("Learning organs", OrganLearner(reader), self._cases, collate, schedule)
        pretrained = self._encoder if isinstance(self._encoder, SlabEncoder | VideoEncoder) else None
        if self.trainer.accelerator.is_main_process:
            for outdated in (CARD, FILE, generating.FILE):
                (self.folder / outdated).unlink(missing_ok=True)
            save_model(reader, str(self.folder / WEIGHTS))
            if pretrained:
                pretrained.save(self.folder / ENCODER)
        return {
            "encoder": self.options.encoder,
            "optics": pretrained and pretrained.optics,
            "tokens": tokens,
            "width": width,
            "is_whole": self.options.recipe == "paper",
        }

    @cached_property
    def _queries(self) -> list[Query]:
        reader = load_reader(self.folder, self.config, self.trainer.device)

        def examine(cases: Sequence[Case]) -> list[Query]:
            queries = []
            for batch in batched(cases, _SCANS_AT_ONCE):
                features = torch.stack([self._features[case] for case in batch]).to(self.trainer.device)
                queries += queries_of(reader, features, [[self.card.pseudonym(c.patient_id)] for c in batch])
            return queries

        return self.trainer.shared([case for case, _ in self._cases], examine)

    def _index(self) -> dict[str, Any]:
        entries = [
            Entry(
                case=self.card.pseudonym(case.image),
                patient=self.card.pseudonym(case.patient_id),
                labels=tuple(sorted(texts.labels)),
                texts=texts.organs,
            )
            for case, texts in self._cases
        ]
        vectors = np.stack([query.embeddings for query in self._queries])
        if self.trainer.accelerator.is_main_process:
            Precedents(entries, vectors).save(self.folder)
        return {"smoothing": self.options.smoothing}

    def _contexts(self) -> list[dict[str, str]]:
        retriever, is_outlined = (
            Retriever(Precedents.load(self.folder), self.config.smoothing),
            not self.config.is_whole,
        )
        return self.trainer.shared(
            self._queries,
            lambda own: [
                context_of(refined(found), is_outlined) for found in retriever.retrieve(own, Search())
            ],
        )

    def _generator(self) -> dict[str, Any]:
        config, options, recipe = self.config, self.options, self.recipe
        contexts = self._contexts() if options.retrieval else [{}] * len(self._cases)
        lessons = [
            (case, context, texts.report if config.is_whole else outlined(texts))
            for (case, texts), context in zip(self._cases, contexts, strict=True)
        ]
        standardise = load_reader(self.folder, config, torch.device("cpu")).standardise

        def collate(batch: Sequence[tuple[Case, dict[str, str], str]], random: Random) -> generating.Batch:
            """Visual tokens are made as they are needed: those of all CT-RATE would fill 11 GB."""
            samples = [
                generating.Sample(generating.compressed(standardise(self._features[case])), context, report)
                for case, context, report in batch
            ]
            return generator.collate(samples, random)

        source = (
            str(Path(options.generator).resolve()) if Path(options.generator).is_dir() else options.generator
        )
        torch.manual_seed(options.seed)
        longest = LONGEST_REPORT[config.is_whole]
        generator = generating.Generator(source, self._revision, config.width, longest, recipe.wording)
        if recipe.recomputes:
            generator.recompute_activations()
        self.trainer.job = digest(self.trainer.job, self._revision, recipe.wording)
        self.trainer.fit(
            "Learning to write", generator, lessons, collate, recipe.generator.as_chosen(options)
        )
        if self.trainer.accelerator.is_main_process:
            generator.save(self.folder)
        return {
            "generator": source,
            "revision": self._revision,
            "reads_context": options.retrieval,
            "wording": recipe.wording,
        }
