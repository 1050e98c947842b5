"""The story as one HTML file that needs no network."""

from collections.abc import Sequence

from mkl_core.presentation.markup import templates
from mkl_core.presentation.story.slides import Slide


def story_page(slides: Sequence[Slide]) -> str:
    """The slides turn with the keys or a clicker, and print one to a page."""
    return templates().get_template("story.html").render(title=slides[0].heading, slides=slides)
