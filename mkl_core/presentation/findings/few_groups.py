"""What to say in place of a finding when there are too few groups to test it."""

from mkl_core.data.dataset import Dataset
from mkl_core.phrases import counted, quote
from mkl_core.studies.relevance.few_groups import FewGroups


def too_few(dataset: Dataset, few: FewGroups, to: str) -> str:
    column = dataset.group_column
    held = f"{quote(column)} makes" if column else "the copied rows make"
    uneven = f", so unequal that they count as {few.worth}" if few.count >= few.needed else ""
    remedy = (
        f"Add groups. Or, if they are places or batches, stop grouping by {quote(column)} and use it as a category."
        if column
        else "Add cases that are not copies."
    )
    return (
        f"Too few groups to {to}: {held} {counted(few.count, 'group')}{uneven}, and about {few.needed} are needed. "
        f"{remedy}"
    )


def more(dataset: Dataset) -> str:
    """What there would have to be more of. More rows of the same groups tell little."""
    return "more groups" if dataset.group_column else "more rows"
