"""Trains QRad: whole reports first, then a copy of that decoder for plans and another for answers."""

from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import torch
from safetensors.torch import save_model
from torch import Tensor

from radline.domain.images import Pair
from radline.imaging.encoder import Encoder
from radline.imaging.features import FeatureCache, encoded
from radline.imaging.folder import ENCODER, WEIGHTS, Card
from radline.imaging.labels.sentences import without_particulars
from radline.imaging.labels.topics import is_made_by_rule
from radline.imaging.manifest import Case, Manifest
from radline.imaging.options import CxrOptions
from radline.imaging.precedents import Entry, Precedents
from radline.imaging.qrad.calibration import fit_share, fit_temperature, fit_threshold
from radline.imaging.qrad.decoder import Decoder, Shape
from radline.imaging.qrad.examples import Example, as_text, classes_in, make_examples
from radline.imaging.qrad.lessons import Learner, Lessons, collated, own_pair
from radline.imaging.qrad.model import Config, Generators, class_logits, class_questions, retrieval_vector
from radline.imaging.qrad.probe import MOST_IMAGES, Probe
from radline.imaging.qrad.questions import CLASS_TEMPLATES, Repertoire, class_question, content_words, tidy
from radline.imaging.qrad.words import Words
from radline.imaging.readers.radiographs import read_frontal
from radline.imaging.training import Schedule, Trainer, batched

_ENCODING_BATCH, _STANDARDISING_SAMPLE = 16, 4096


@dataclass(frozen=True)
class Recipe:
    grid: int
    width: int
    layers: int
    captions: Schedule
    questions: Schedule


RECIPES = {
    "small": Recipe(4, 128, 2, Schedule(1, 32, 1e-3, least_steps=50), Schedule(5, 32, 1e-3, 0.05, 300)),
    # The paper's decoder and fine-tuning. Its 400 epochs of pre-training took a cluster.
    "paper": Recipe(8, 768, 6, Schedule(20, 64, 1e-4), Schedule(60, 32, 5e-5, encoder_rate=1e-5)),
}


class QRadTraining:
    def __init__(self, manifest: Manifest, options: CxrOptions, trainer: Trainer) -> None:
        self.manifest, self.options, self.trainer = manifest, options, trainer
        self.recipe = RECIPES[options.recipe]
        self.encoder = Encoder(options.encoder, self.recipe.grid).to(trainer.device)
        self.features = FeatureCache(options.cache or trainer.work, f"{options.encoder} {self.recipe.grid}")
        self.features.fill(manifest, self._pixels, self.encoder, _ENCODING_BATCH, trainer)
        self._is_tuned = False

    def run(self, folder: Path, pairs: Sequence[list[Pair]]) -> None:
        """`pairs` are the converted reports of the manifest's cases."""
        everything = make_examples(self.manifest.cases, pairs)
        self.examples = [e for e in everything if e.case.split == "train"]
        self.classes = classes_in(self.examples)
        if not self.classes and not any(e.written or e.case.pairs for e in self.examples):
            raise self.manifest.refusal(
                "no training row has a report, a finding among its labels, or a question"
            )
        card = Card(kind="cxr", trained_on=self._description(), job=self.trainer.job, config={})
        self.words = Words.learn(self._texts())
        generators = self._learn(self._new_decoder(), card)
        vectors = self._retrieval_vectors(generators.answerer)
        validation = [e for e in everything if e.case.split == "validation" and e.labels is not None]
        probe = self._probe(generators.answerer) if validation else None
        config = self._config(generators.answerer, probe, validation)
        if self.trainer.accelerator.is_main_process:
            self._precedents(vectors, card).save(folder)
            if probe and config.probe_share:
                probe.save(folder)
            self.words.save(folder)
            self.encoder.save(folder / ENCODER)
            save_model(generators, str(folder / WEIGHTS))
            seen = (case.patient_id for case in self.manifest.cases if case.split != "test")
            card.model_copy(update={"config": config.model_dump(mode="json")}).with_patients(seen).save(
                folder
            )

    def _learn(self, decoder: Decoder, card: Card) -> Generators:
        variant, recipe = self.options.variant, self.recipe
        lessons = Lessons(self.words, self.classes, self.options.asks_classes, self.options.is_led)
        if variant == "retrieval":
            self._add_contexts(decoder, card)
        captions, questions = (
            replace(recipe.captions, batch=self.options.batch or recipe.captions.batch),
            recipe.questions.as_chosen(self.options),
        )
        if self.options.epochs:
            captions = replace(captions, epochs=min(captions.epochs, self.options.epochs), least_steps=0)

        def whole_reports(examples: Sequence[Example], random: Random) -> Any:
            images = [self.features[example.case] for example in examples]
            return collated(images, [[lessons.caption(example, random)] for example in examples])

        def second_stage(examples: Sequence[Example], random: Random) -> Any:
            images = [self._pixels(e.case.image) if tuned else self.features[e.case] for e in examples]
            if variant == "captioning":
                return collated(images, [[lessons.caption(example, random)] for example in examples])
            return collated(images, [lessons.plan_and_answers(example, random) for example in examples])

        if reported := [example for example in self.examples if example.pairs(self.classes)]:
            self.trainer.fit("Learning reports", Learner([decoder]), reported, whole_reports, captions)
        generators = Generators(decoder, deepcopy(decoder))
        tuned = self.encoder.requires_grad_() if questions.encoder_rate else None
        learning = [decoder] if variant == "captioning" else [decoder, generators.answerer]
        self.trainer.fit("Fine-tuning", Learner(learning, tuned), self.examples, second_stage, questions)
        self._is_tuned = tuned is not None
        return generators

    def _pixels(self, path: Path) -> Tensor:
        return self.encoder.resized(read_frontal(path).pixels)

    def _of_features(self, examples: Sequence[Example], work: Callable[[Tensor], Tensor]) -> Tensor:
        """`work` on each image's features, in batches that the processes share.

        A tuned encoder has outdated the cache. Its features are needed once, so they never go to disk.
        """

        def features(cases: Sequence[Case]) -> Iterator[Tensor]:
            if self._is_tuned:
                batches = encoded(
                    cases, lambda case: self._pixels(case.image), self.encoder, _ENCODING_BATCH, self.trainer
                )
                return (batch for _, batch in batches)
            return (
                torch.stack([self.features[case] for case in batch]).to(self.trainer.device)
                for batch in batched(cases, _ENCODING_BATCH)
            )

        with torch.inference_mode():
            outputs = self.trainer.shared(
                [example.case for example in examples],
                lambda cases: [work(batch).cpu().numpy() for batch in features(cases)],
            )
        return torch.from_numpy(np.concatenate(outputs))

    def _texts(self) -> Iterator[str]:
        for example in self.examples:
            yield example.case.indication
            for pair in (*example.pairs(self.classes), *map(own_pair, example.case.pairs)):
                yield from (tidy(pair.question), pair.answer)
        yield from (
            class_question(name, template) for name in self.classes for template in CLASS_TEMPLATES * 2
        )

    def _new_decoder(self) -> Decoder:
        torch.manual_seed(self.options.seed)
        tokens, width = self.features[self.examples[0].case].shape
        shape = Shape(
            image_tokens=tokens,
            image_width=width,
            vocabulary=len(self.words),
            classes=len(self.classes) if self.options.asks_classes else 0,
            width=self.recipe.width,
            layers=self.recipe.layers,
            heads=self.recipe.width // 32,
            dropout=0.1,
        )
        decoder = Decoder(shape)
        sample = self.examples[:: 1 + len(self.examples) // _STANDARDISING_SAMPLE]
        decoder.standardise.fit(self.features[example.case] for example in sample)
        return decoder.to(self.trainer.device)

    def _retrieval_vectors(self, decoder: Decoder) -> Tensor:
        return self._of_features(self.examples, lambda features: retrieval_vector(decoder, features))

    def _precedents(self, vectors: Tensor, card: Card) -> Precedents:
        entries = [
            Entry(
                case=card.pseudonym(example.case.image),
                patient=card.pseudonym(example.case.patient_id),
                labels=tuple(sorted(example.labels or ())),
                texts=(without_particulars(as_text(example.pairs(self.classes))),),
            )
            for example in self.examples
        ]
        return Precedents(entries, vectors[:, None].numpy())

    def _add_contexts(self, decoder: Decoder, card: Card) -> None:
        precedents = self._precedents(self._retrieval_vectors(decoder), card)

        def contexts(share: Sequence[int]) -> list[str]:
            patients = [[precedents.entries[at].patient] for at in share]
            found = precedents.nearest_each(0, precedents.vectors[list(share), 0], 1, patients)
            return [" ".join(precedents.entries[at].texts[0] for at in positions) for positions, _ in found]

        for example, context in zip(
            self.examples, self.trainer.shared(range(len(self.examples)), contexts), strict=True
        ):
            example.context = context

    def _probe(self, answerer: Decoder) -> Probe | None:
        """The paper's method has none, and a tuned encoder has already learned the labels to fit it on."""
        if self._is_tuned or not (self.options.is_led and self.classes):
            return None
        labelled = [example for example in self.examples if example.labels is not None]
        sample = Random(self.options.seed).sample(labelled, min(len(labelled), MOST_IMAGES))
        return Probe.fit(self._of_features(sample, answerer.standardise), self._truth(sample))

    def _truth(self, examples: Sequence[Example]) -> Tensor:
        return torch.tensor([[name in (e.labels or ()) for name in self.classes] for e in examples])

    def _config(self, answerer: Decoder, probe: Probe | None, validation: Sequence[Example]) -> Config:
        variant = self.options.variant
        classes = self.classes if self.options.asks_classes else []
        planned = {tidy(pair.question) for e in self.examples for pair in e.pairs(self.classes)}
        by_rule = set(filter(is_made_by_rule, planned))
        written = (planned - by_rule) | {pair.question for e in self.examples for pair in e.case.pairs}
        share, temperature, threshold = (
            self._calibrate(answerer, probe, validation) if classes and validation else (0, 1, 0.5)
        )
        return Config(
            optics=self.encoder.optics,
            shape=answerer.shape,
            classes=tuple(classes),
            repertoire=Repertoire(
                questions=frozenset(by_rule), words=frozenset(content_words(" ".join(written)))
            ),
            writes=("caption" if variant == "captioning" else "plan") if planned else None,
            reads_precedent=variant == "retrieval",
            probe_share=share,
            temperature=temperature,
            threshold=threshold if self.options.is_led else None,
        )

    def _calibrate(
        self, answerer: Decoder, probe: Probe | None, validation: Sequence[Example]
    ) -> tuple[float, float, float]:
        questions = class_questions(self.words, self.classes)
        logits = self._of_features(validation, lambda features: class_logits(answerer, questions, features))
        truth, share = self._truth(validation), 0.0
        if probe:
            probed = self._of_features(
                validation, lambda features: probe(answerer.standardise(features).cpu())
            )
            logits = logits.lerp(probed, share := fit_share(logits, probed, truth))
        temperature = fit_temperature(logits, truth)
        return share, temperature, fit_threshold((logits / temperature).sigmoid(), truth)

    def _description(self) -> str:
        counts = {
            "with their own reports": sum(bool(e.written) for e in self.examples),
            "with reports composed from labels, not by radiologists": sum(
                e.is_composed for e in self.examples
            ),
            "with questions and answers": sum(bool(e.case.pairs) for e in self.examples),
        }
        kinds = "; ".join(f"{count:,} {kind}" for kind, count in counts.items() if count)
        patients = len({example.case.patient_id for example in self.examples})
        return f"{len(self.examples):,} X-rays of {patients:,} patients in {self.manifest.name} ({kinds})"
