"""Enrolment: from a heap of sources to the best samples of one person's eyes.

A person's two irises are as unlike as two strangers'. So two eyes are taken for one person's only on
evidence: they were in one burst, frame or record, or the caller has said which is the left and the right.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, compress, product
from typing import NamedTuple, NoReturn, TypeAlias

import numpy as np

from iriscap.access.matcher import distances_within_bursts, owners_in, require_unlike
from iriscap.access.results import EyeSources
from iriscap.access.samples import EncodedSample, Sources, encode_sources, eye_of, sample_of
from iriscap.errors import BadInput, Duplicate, Reason, Retry
from iriscap.formats.iso import Side
from iriscap.iris import check_speckle, encode
from iriscap.match import DEFAULT_FALSE_ACCEPT_RATE, Gallery, compare, distances, threshold
from iriscap.store import Sample
from iriscap.template import Template
from iriscap.values import Eye

SAMPLES_PER_EYE = 3
AGREEMENT_RATE = 1e-4
"""How often two different eyes that are handed in together, by mistake, may be taken for one."""

SAY_WHICH = (
    "If these are the two eyes of one person, say which is which: "
    "--left and --right on the command line, or left= and right= in Python."
)

Group: TypeAlias = list[EncodedSample]
"""The samples of one eye."""


@dataclass(frozen=True)
class Chosen:
    """What an enrolment will store, and what it tells the caller about that."""

    sources: tuple[EyeSources, ...]
    samples: list[Sample]
    templates: list[Template]
    """Up to three of each eye, the best first."""
    skipped: list[str]
    """Each source that was left out, and why."""
    live: bool

    @property
    def eyes(self) -> int:
        """1 or 2."""
        return len(self.sources)

    @property
    def images(self) -> list[bytes]:
        """The cropped eye of each template as a JPEG file, which a later release can encode again."""
        return [each.content for each in self.samples]


def check_enrolment(
    sources: Sources | Chosen = (),
    *,
    left: Sources = (),
    right: Sources = (),
    gallery: Gallery | None = None,
    false_accept_rate: float = DEFAULT_FALSE_ACCEPT_RATE,
) -> Chosen:
    """Make the checks of `Register.enrol`, for a caller who stores the templates elsewhere.

    Raises `Retry` if the pictures are too poor or may be of several people, and `Duplicate` if `gallery`
    has one of the eyes. It adds nothing to the gallery.
    """
    chosen = choose(sources, left=left, right=right)
    if gallery and (owners := owners_in(gallery, chosen.templates, false_accept_rate)):
        raise Duplicate(min(owners))
    return chosen


def choose(sources: Sources | Chosen = (), *, left: Sources = (), right: Sources = ()) -> Chosen:
    """The best samples of one person's one or two eyes. Raises Retry if they may be of several people."""
    if isinstance(sources, Chosen):  # An import has chosen already, on another core.
        return sources
    samples, skipped = encode_sources(sources, left=left, right=right, enrolable=True)
    groups = group_by_eye(samples)
    eyes = one_person(groups)
    strays = [group for group in groups if group not in eyes]
    _require_clear_case(eyes, strays)
    skipped += [f"{each.label}: it matches no other sample." for each in chain(*strays)]

    best = [kept for part, eye in enumerate(eyes) for kept in _best_of(eye, part)]
    # A burst's picture is a blend of frames that moved, so a reader looks at the frames themselves instead.
    check_speckle([each.original for each in best if not each.original.live])
    across = distances_within_bursts(samples)
    if len(eyes) == 2:
        across += [compare(a.template, b.template).apparent_distance for a, b in product(*eyes)]
    require_unlike(across, threshold(AGREEMENT_RATE, max(len(across), 1)), "distance between the two eyes")
    return Chosen(
        sources=tuple(map(_sources_of, eyes)),
        samples=[each.sample for each in best],
        templates=[each.template for each in best],
        skipped=skipped,
        live=all(each.original.live for each in best),
    )


class _Kept(NamedTuple):
    original: Eye
    sample: Sample
    template: Template
    """Of the sample as it is stored, so that making it again gives the same bits."""


def _best_of(eye: Group, part: int) -> list[_Kept]:
    """A picture that only just passed may be refused once it is compressed. The next then takes its place."""
    kept, refusals = list[_Kept](), []
    for each in sorted(eye, key=lambda each: -each.quality.score):
        if len(kept) < SAMPLES_PER_EYE:
            sample = sample_of(each.eye, part)
            try:
                kept.append(_Kept(each.eye, sample, encode(eye_of(sample))))
            except Retry as retry:
                refusals.append(retry)
    if not kept:
        raise refusals[0]
    return kept


def group_by_eye(samples: Sequence[EncodedSample]) -> list[Group]:
    """Gather the samples that match each other, directly or through others."""
    templates = [each.template for each in samples]
    labels = np.arange(len(samples))
    for first, second in np.argwhere(distances(templates, templates) < _agreement_limit(len(samples))):
        labels[labels == labels[second]] = labels[first]
    return [list(compress(samples, labels == label)) for label in dict.fromkeys(labels)]


def one_person(groups: list[Group]) -> list[Group]:
    """The eye with the most samples, and the one other eye that evidence ties to it, if there is one."""
    main = max(groups, key=len)
    face_ids = {each.face_id for each in main} - {None}
    tied = [
        group
        for group in groups
        if group is not main
        and any(each.face_id in face_ids for each in group)
        and not _sides(group) & _sides(main)
    ]
    most = max(map(len, tied), default=0)
    fellows = [group for group in tied if len(group) == most]
    return [group for group in groups if group is main or [group] == fellows]


def require_confirmation(chosen: Chosen, confirm: Sources, false_accept_rate: float) -> None:
    """A fresh capture must pass as it would at the door, or the enrolment would be of no use."""
    fresh, _ = encode_sources(confirm)
    gaps = distances([each.template for each in fresh], chosen.templates)
    nearest, limit = gaps.min(axis=1), threshold(false_accept_rate, gaps.size)
    # A face that shows only one of two chosen eyes, beside another, proves that they are two people's.
    of_a_pair = [gap for each, gap in zip(fresh, nearest, strict=True) if each.eye.face_id]
    distance = float(max(nearest.min(), *of_a_pair) if chosen.eyes == 2 and of_a_pair else nearest.min())
    if not distance < limit:
        raise Retry(Reason.SAMPLES_DISAGREE, "distance of the confirming capture", distance, limit)


def _require_clear_case(eyes: list[Group], strays: list[Group]) -> None:
    """A lone sample that matches nothing may be a poor picture. It is left out if the rest outvote it."""
    groups = eyes + strays
    for group in groups:
        if len(_sides(group)) == 2:
            left, right = (_of_side(group, side)[0].label for side in (Side.LEFT, Side.RIGHT))
            raise BadInput(f"{left} and {right} show the same eye, which cannot be both left and right.")

    for side in (Side.LEFT, Side.RIGHT):
        claims = sorted((each for group in groups if (each := _of_side(group, side))), key=len, reverse=True)
        if len(claims) > 1 and not _outvote(claims[:1], claims[1:]):
            labels = f"{claims[0][0].label} and {claims[1][0].label}"
            _refuse(
                groups, claims[1], f"{labels} hold two different {side.name.lower()} eyes, so two people's."
            )

    if strays and not _outvote(eyes, strays):
        stray = max(strays, key=len)
        _refuse(groups, stray, f"{stray[0].label} is not the eye of {eyes[0][0].label}.", SAY_WHICH)


def _outvote(kept: list[Group], strays: list[Group]) -> bool:
    all_alone = all(len(group) == 1 for group in strays)
    return all_alone and max(map(len, kept)) > 1 and sum(map(len, kept)) > len(strays)


def _refuse(groups: list[Group], stray: Group, which_sources: str, advice: str = "") -> NoReturn:
    others = [each.template for group in groups if stray[0] not in group for each in group]
    distance = float(distances([each.template for each in stray], others).min())
    limit = _agreement_limit(sum(map(len, groups)))
    retry = Retry(Reason.SAMPLES_DISAGREE, "distance", distance, limit, advice)
    retry.add_note(which_sources)  # Apart from the message, which is logged: a file's name may be a person's.
    raise retry


def _agreement_limit(samples: int) -> float:
    return threshold(AGREEMENT_RATE, max(samples * (samples - 1) // 2, 1))


def _sides(group: Group) -> set[Side]:
    return {each.side for each in group} - {Side.UNKNOWN}


def _of_side(group: Group, side: Side) -> Group:
    return [each for each in group if each.side is side]


def _sources_of(eye: Group) -> EyeSources:
    side = next((side.name.lower() for side in _sides(eye)), None)
    return EyeSources(tuple(dict.fromkeys(each.label for each in eye)), side)
