"""The samples that were picked for wet chemistry, each with its reason."""

from overtone.errors import listed
from overtone.present.blocks import Block, Table, detail
from overtone.present.page import MOST_LISTED
from overtone.workflows.picking import PickedSample, Picks


def reason_for(pick: PickedSample, is_first: bool) -> str:
    if is_first:
        place = "Tells most about the whole set"
    elif pick.stands_for >= 0.05:
        place = f"More like {pick.stands_for:.0%} of the samples than any earlier pick is"
    else:
        place = "Of a rare kind that no earlier pick covers"
    if pick.distance is not None:
        side = "beyond" if pick.distance > 1 else "within"
        place += f"; {side} the model's limit, at a distance of {pick.distance:.1f}"
    return place


def reasons_for(picks: Picks) -> list[str]:
    return [reason_for(one, place == 0) for place, one in enumerate(picks.chosen)]


def pick_blocks(picks: Picks) -> list[Block]:
    named = enumerate(zip(picks.chosen, reasons_for(picks), strict=True), 1)
    rows = [[str(place), one.sample, reason] for place, (one, reason) in named]
    blocks: list[Block] = [
        detail(
            "Each is the sample whose lab value would teach most, given those before it. So any "
            "first part of the list is a good choice too."
        ),
        Table([["Order", "Sample", "Reason"], *rows]),
    ]
    if picks.bad:
        blocks.append(f"Passed over for a scan that seems bad: {listed(picks.bad, MOST_LISTED)}.")
    if picks.unlike and picks.unlike > 0.5:
        blocks.append(
            f"{picks.unlike:.0%} of the samples lie beyond the model's limit. That is taken as a "
            "change to learn from: make sure that they are of the model's product."
        )
    return blocks
