"""Finds the things that a sentence names only to say where something else is: "next to the heart"."""

from radline.nlp.text.tags import Tag, Tags

_IN_A_NOUN_PHRASE = {
    *("organ", "finding", "side", "level", "zone", "unit", "chest", "segment", "landmark"),
    *("article", "degree", "trait", "density", "time", "size"),
}


def landmarks(tags: Tags) -> set[Tag]:
    scope: set[Tag] = set()
    for cue in tags.of("landmark"):
        if cue.value == "inside" and not tags.up_to(cue).has("finding") and not tags.has("joint", "there"):
            continue  # in "no uptake within the nodule", the nodule is the subject
        phrase = _noun_phrase(cue, tags)
        if subjects := phrase.among("finding", "organ"):
            # Where it pushes the mediastinum to is not where it is.
            scope.update(phrase if cue.text.startswith("displac") else phrase.within(0, subjects[-1].end))
        elif phrase.has("chest") and not phrase.among("unit", "zone"):
            scope.update(phrase.of("segment"))  # "behind the anterior pleura" names no segment
    return scope


def _noun_phrase(cue: Tag, tags: Tags) -> Tags:
    phrase, last = Tags(), cue
    for tag in tags.past(cue):
        has_subject = bool(phrase.among("finding", "organ"))
        continues_list = has_subject and tag.means("joint", "and", "or") and tags.after(tag, 1).has("organ")
        belongs = tag.kind in _IN_A_NOUN_PHRASE or tag.first == last.first or continues_list
        # In "over the left base opacity is seen", the place has ended and a finding begins.
        starts_anew = (
            tag.kind == "finding" and phrase.among("unit", "zone") and not phrase.has("article", "the")
        )
        if tag.gap(last) > (1 if has_subject else 4) or not belongs or starts_anew:
            break
        phrase.append(tag)
        last = tag
    return phrase
